package settings

import (
	"fmt"
	"time"
)

// Store says where a remote store is and how to log in.
type Store struct {
	Endpoint    string
	CAFile      string
	Timeout     time.Duration // of silence; 0: the default
	Connections int           // calls at once; 0: the store's default

	// SFTP, FTP, HTTP and HDFS.
	User          string
	Password      string
	KeyFile       string // also a Google service account's JSON key
	KeyPassphrase string
	KnownHosts    string
	HostKey       string
	BearerToken   string
	ImplicitTLS   Option[bool]

	// S3, OSS and COS.
	Region       string
	PathStyle    Option[bool]
	Profile      string
	Anonymous    bool
	AccessKeyID  string
	SecretKey    string
	SessionToken string

	// Azure.
	AccountName      string
	AccountKey       string
	SASToken         string
	ConnectionString string

	// Kafka, with User, Password and KeyFile.
	Protocol  string
	Mechanism string
	CertFile  string

	// Google.
	ClientEmail  string
	PrivateKey   string
	PrivateKeyID string
}

// Secrets lists the values that no message may show.
func (s Store) Secrets() []string {
	return []string{s.Password, s.KeyPassphrase, s.BearerToken, s.SecretKey, s.SessionToken,
		s.AccountKey, s.SASToken, s.ConnectionString, s.PrivateKey}
}

var storeKeys = []*Key{
	storeText("endpoint", func(s *Store) *string { return &s.Endpoint }),
	storeText("caFile", func(s *Store) *string { return &s.CAFile }),
	{"timeout", Access, one(func(s *Settings) *time.Duration { return &s.Store.Timeout }, parseTimeout)},
	{"connections", Access, one(func(s *Settings) *int { return &s.Store.Connections }, atLeast(1))},

	storeText("user", func(s *Store) *string { return &s.User }),
	storeText("password", func(s *Store) *string { return &s.Password }),
	storeText("keyFile", func(s *Store) *string { return &s.KeyFile }),
	storeText("keyPassphrase", func(s *Store) *string { return &s.KeyPassphrase }),
	storeText("knownHosts", func(s *Store) *string { return &s.KnownHosts }),
	storeText("hostKey", func(s *Store) *string { return &s.HostKey }),
	storeText("bearerToken", func(s *Store) *string { return &s.BearerToken }),
	{"implicitTls", Access, optional(func(s *Settings) *Option[bool] { return &s.Store.ImplicitTLS }, parseBool)},

	storeText("region", func(s *Store) *string { return &s.Region }),
	{"pathStyle", Access, optional(func(s *Settings) *Option[bool] { return &s.Store.PathStyle }, parseBool)},
	storeText("profile", func(s *Store) *string { return &s.Profile }),
	{"anonymous", Access, one(func(s *Settings) *bool { return &s.Store.Anonymous }, parseBool)},
	storeText("accessKeyId", func(s *Store) *string { return &s.AccessKeyID }),
	storeText("secretAccessKey", func(s *Store) *string { return &s.SecretKey }),
	storeText("sessionToken", func(s *Store) *string { return &s.SessionToken }),
	// Aliyun's and Tencent's names for the same pair.
	storeText("accessKeySecret", func(s *Store) *string { return &s.SecretKey }),
	storeText("secretId", func(s *Store) *string { return &s.AccessKeyID }),
	storeText("secretKey", func(s *Store) *string { return &s.SecretKey }),

	storeText("accountName", func(s *Store) *string { return &s.AccountName }),
	storeText("accountKey", func(s *Store) *string { return &s.AccountKey }),
	storeText("sasToken", func(s *Store) *string { return &s.SASToken }),
	storeText("connectionString", func(s *Store) *string { return &s.ConnectionString }),

	storeText("clientEmail", func(s *Store) *string { return &s.ClientEmail }),
	storeText("privateKey", func(s *Store) *string { return &s.PrivateKey }),
	storeText("privateKeyId", func(s *Store) *string { return &s.PrivateKeyID }),
}

func storeText(name string, field func(*Store) *string) *Key {
	return &Key{name, Access, one(func(s *Settings) *string { return field(s.Store) }, verbatim)}
}

func parseTimeout(text string) (time.Duration, error) {
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return 0, fmt.Errorf("%q is not a length of time such as 30s", text)
	}
	return timeout, nil
}
