package s3

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"ccvfs/settings"
)

// Vendor is how a service departs from Amazon's.
type Vendor struct {
	// host is the endpoint for a region, as the text before and after it.
	host [2]string
	// variables name the key's id, its secret and a session token in the environment.
	variables [][3]string
	// forbidOverwrite is the header that stands in for If-None-Match.
	forbidOverwrite string
	listsByMarker   bool
}

// Amazon is S3 itself, and any service that follows it closely.
func Amazon() Vendor { return Vendor{} }

// Aliyun is OSS.
func Aliyun() Vendor {
	return Vendor{
		host: [2]string{"oss-", ".aliyuncs.com"},
		variables: [][3]string{
			{"OSS_ACCESS_KEY_ID", "OSS_ACCESS_KEY_SECRET", "OSS_SESSION_TOKEN"},
			{"ALIBABA_CLOUD_ACCESS_KEY_ID", "ALIBABA_CLOUD_ACCESS_KEY_SECRET", "ALIBABA_CLOUD_SECURITY_TOKEN"},
		},
		forbidOverwrite: "x-oss-forbid-overwrite",
	}
}

// Tencent is COS.
func Tencent() Vendor {
	return Vendor{
		host:            [2]string{"cos.", ".myqcloud.com"},
		variables:       [][3]string{{"TENCENTCLOUD_SECRET_ID", "TENCENTCLOUD_SECRET_KEY", "TENCENTCLOUD_SESSION_TOKEN"}},
		forbidOverwrite: "x-cos-forbid-overwrite",
		listsByMarker:   true,
	}
}

func (v Vendor) amazon() bool { return v.variables == nil }

// complete fills in what follows from the vendor. Amazon's credentials never go to another.
func (v Vendor) complete(s settings.Store) (settings.Store, error) {
	if (s.AccessKeyID == "") != (s.SecretKey == "") {
		return s, errors.New("give both accessKeyId and secretAccessKey, or neither")
	}
	if s.Endpoint != "" && !strings.Contains(s.Endpoint, "://") {
		s.Endpoint = "https://" + s.Endpoint
	}
	endpoint, err := url.Parse(s.Endpoint)
	if err != nil || endpoint.User != nil {
		return s, errors.New("endpoint must be a URL without credentials, such as https://host:9000")
	}
	if v.amazon() {
		return s, nil
	}
	for _, names := range v.variables {
		if s.AccessKeyID == "" {
			s.AccessKeyID, s.SecretKey, s.SessionToken = os.Getenv(names[0]), os.Getenv(names[1]), os.Getenv(names[2])
		}
	}
	before, after := v.host[0], v.host[1]
	switch s.Region = strings.TrimPrefix(s.Region, before); {
	case s.Endpoint == "" && s.Region == "":
		return s, fmt.Errorf("set region, or an endpoint such as %sREGION%s", before, after)
	case s.Endpoint == "":
		s.Endpoint = "https://" + before + s.Region + after
	case strings.HasSuffix(endpoint.Hostname(), after):
		region := strings.TrimSuffix(strings.TrimPrefix(endpoint.Hostname(), before), after)
		s.Region = cmp.Or(s.Region, strings.TrimSuffix(region, "-internal"))
	}
	return s, nil
}

// pathStyle is what self-hosted servers want. The clouds want the bucket in the host name.
func (v Vendor) pathStyle(endpoint string) bool {
	for _, cloud := range []string{".amazonaws.com", ".aliyuncs.com", ".myqcloud.com"} {
		if strings.Contains(endpoint, cloud) {
			return false
		}
	}
	return v.amazon() && endpoint != ""
}
