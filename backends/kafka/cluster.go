// Package kafka reads and writes topics. A cluster is a store whose files are
// its topics, and it opens stretches of their partitions as backends.Log.
// Of this module it imports only backends, settings and batch.
package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"ccvfs/backends"
	"ccvfs/settings"
)

// Cluster is safe for concurrent use.
type Cluster struct {
	seeds   []string
	options []kgo.Opt
	timeout time.Duration

	mu     sync.Mutex
	client *kgo.Client // made on first use
}

// Open touches no network. brokers has addresses with commas between them, and secure verifies them if TLS is asked for.
func Open(brokers string, s settings.Store, secure *tls.Config) (*Cluster, error) {
	c := &Cluster{seeds: addresses(brokers), timeout: cmp.Or(s.Timeout, 10*time.Second)}
	if len(c.seeds) == 0 {
		return nil, errors.New("no broker is named")
	}
	c.options = []kgo.Opt{
		kgo.SeedBrokers(c.seeds...), kgo.ClientID("ccvfs"), kgo.DialTimeout(c.timeout), kgo.RetryTimeout(c.timeout / 4),
		kgo.RequestTimeoutOverhead(min(max(c.timeout, time.Second), time.Minute)),
		kgo.MaxVersions(kversion.V2_8_0()), // later requests know topics by id, and no longer by name
	}
	if strings.HasSuffix(s.Protocol, "SSL") || s.Protocol == "" && s.CAFile+s.CertFile != "" {
		if s.CertFile != "" {
			certificate, err := tls.LoadX509KeyPair(s.CertFile, cmp.Or(s.KeyFile, s.CertFile))
			if err != nil {
				return nil, fmt.Errorf("certFile: %w", err)
			}
			secure.Certificates = []tls.Certificate{certificate}
		}
		c.options = append(c.options, kgo.DialTLSConfig(secure))
	}
	switch login := (scram.Auth{User: s.User, Pass: s.Password}); {
	case s.Mechanism == "SCRAM-SHA-256":
		c.options = append(c.options, kgo.SASL(login.AsSha256Mechanism()))
	case s.Mechanism == "SCRAM-SHA-512":
		c.options = append(c.options, kgo.SASL(login.AsSha512Mechanism()))
	case s.Mechanism != "" || strings.HasPrefix(s.Protocol, "SASL"):
		c.options = append(c.options, kgo.SASL(plain.Auth{User: s.User, Pass: s.Password}.AsMechanism()))
	}
	return c, nil
}

func addresses(brokers string) (all []string) {
	for address := range strings.FieldsFuncSeq(strings.ToLower(brokers), func(r rune) bool { return r == ',' || r == ';' || r == ' ' }) {
		if _, _, err := net.SplitHostPort(address); err != nil {
			address += ":9092"
		}
		all = append(all, address)
	}
	return all
}

// Has reports whether all the given brokers are among those that the cluster was opened with.
func (c *Cluster) Has(brokers string) bool {
	named := addresses(brokers)
	return len(named) > 0 && !slices.ContainsFunc(named, func(address string) bool { return !slices.Contains(c.seeds, address) })
}

func (c *Cluster) connect() (_ *kgo.Client, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.client == nil {
		c.client, err = kgo.NewClient(c.options...)
	}
	return c.client, err
}

// Close hangs up.
func (c *Cluster) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.client != nil {
		c.client.Close()
	}
	return nil
}

// patiently repeats a call while the cluster says that it is worth it, as it does while a partition changes its leader.
func (c *Cluster) patiently(ctx context.Context, call func(*kgo.Client) error) error {
	client, err := c.connect()
	if err != nil {
		return err
	}
	for deadline, pause := time.Now().Add(c.timeout), 20*time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := call(client)
		if ctx.Err() != nil && err != nil {
			return context.Cause(ctx)
		} else if err == nil || !kerr.IsRetriable(err) && !errors.Is(err, errLeaderLost) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

var errLeaderLost = errors.New("the partition's leader does not answer")

// describe gives one topic, or all of them for an empty name.
func describe(ctx context.Context, client *kgo.Client, topic string, create bool) ([]kmsg.MetadataResponseTopic, error) {
	request := kmsg.NewPtrMetadataRequest()
	if request.AllowAutoTopicCreation = create; topic != "" {
		request.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
	}
	response, err := request.RequestWith(ctx, client)
	switch {
	case err != nil:
		return nil, err
	case topic == "":
		return response.Topics, nil
	case len(response.Topics) != 1 || response.Topics[0].ErrorCode == kerr.UnknownTopicOrPartition.Code:
		return nil, noTopic(topic)
	}
	return response.Topics, kerr.ErrorForCode(response.Topics[0].ErrorCode)
}

type noTopic string

func (t noTopic) Error() string { return "there is no topic " + string(t) }
func (noTopic) Unwrap() error   { return fs.ErrNotExist }

// CheckName refuses what cannot be the name of a topic.
func CheckName(topic string) error {
	if !regexp.MustCompile(`^[\w.-]{1,249}$`).MatchString(topic) {
		return fmt.Errorf("%q is not the name of one topic", topic)
	}
	return nil
}

func (c *Cluster) topics(ctx context.Context, topic string) (topics []kmsg.MetadataResponseTopic, err error) {
	err = c.patiently(ctx, func(client *kgo.Client) (err error) {
		topics, err = describe(ctx, client, topic, false)
		return err
	})
	return topics, err
}

func topicEntry(name string) backends.Entry { return backends.Entry{Path: name, Format: "json"} }

// List lists the topics, but for Kafka's own.
func (c *Cluster) List(ctx context.Context, dir string) (entries []backends.Entry, err error) {
	if dir != "." {
		return nil, fs.ErrNotExist
	}
	topics, err := c.topics(ctx, "")
	for _, topic := range topics {
		if !topic.IsInternal && topic.Topic != nil {
			entries = append(entries, topicEntry(*topic.Topic))
		}
	}
	slices.SortFunc(entries, backends.ByPath)
	return entries, err
}

// Stat finds a topic.
func (c *Cluster) Stat(ctx context.Context, name string) (backends.Entry, error) {
	if name == "." {
		return backends.Entry{Path: name, Dir: true}, nil
	} else if CheckName(name) != nil {
		return backends.Entry{}, noTopic(name)
	}
	_, err := c.topics(ctx, name)
	return topicEntry(name), err
}

var errNoBytes = errors.New("a topic is read with SELECT and written with INSERT, and is no file")

// Create fails: a Producer writes topics.
func (*Cluster) Create(context.Context, string) (backends.Upload, error) { return nil, errNoBytes }

// Remove fails: no topic is ever deleted.
func (*Cluster) Remove(context.Context, string) error { return errNoBytes }

// Locate gives the URL of a topic or a partition.
func (c *Cluster) Locate(name string) (full, url string) {
	if url = "kafka://" + strings.Join(c.seeds, ","); name != "." {
		url += "/" + name
	}
	return url, url
}
