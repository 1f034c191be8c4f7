package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"ccvfs/backends/remote"
)

// call makes one request of the SDK.
func call[In, Out any](ctx context.Context, d *Driver,
	method func(*s3.Client, context.Context, *In, ...func(*s3.Options)) (*Out, error), in *In, options ...func(*s3.Options),
) (*Out, error) {
	client, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	out, err := method(client, ctx, in, options...)
	if err != nil {
		return nil, d.translate(client, err)
	}
	return out, nil
}

func (d *Driver) connect(ctx context.Context) (*s3.Client, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.client != nil {
		return d.client, nil
	}
	var shared aws.Config
	if d.vendor.amazon() {
		var err error
		shared, err = config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(d.access.Profile), config.WithLogger(logging.Nop{}))
		if err != nil {
			return nil, remote.Mark(remote.ErrRefused, "%v", err)
		}
	}
	shared.Credentials = d.credentials(ctx, shared.Credentials)
	if ctx.Err() != nil {
		return nil, ctx.Err() // the search for credentials was cut short
	}
	d.client = s3.NewFromConfig(shared, func(o *s3.Options) {
		o.Region = cmp.Or(d.access.Region, o.Region, "us-east-1")
		if d.access.Endpoint != "" {
			o.BaseEndpoint = &d.access.Endpoint
		}
		o.UsePathStyle = d.access.PathStyle.Or(d.vendor.pathStyle(aws.ToString(o.BaseEndpoint)))
		client := d.link.HTTP()
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		o.HTTPClient, o.Retryer = client, aws.NopRetryer{}
		// Checksums bring aws-chunked bodies, which other services refuse.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.ContinueHeaderThresholdBytes = -1 // saves a round trip for each part
	})
	return d.client, nil
}

// credentials are those given, or else the chain's. With none, a public bucket can still be read.
func (d *Driver) credentials(ctx context.Context, chain aws.CredentialsProvider) aws.CredentialsProvider {
	switch s := d.access; {
	case s.Anonymous:
		return nil
	case s.AccessKeyID != "":
		return credentials.NewStaticCredentialsProvider(s.AccessKeyID, s.SecretKey, s.SessionToken)
	case chain == nil:
		d.unsigned = errors.New("none are set")
		return nil
	}
	if _, d.unsigned = chain.Retrieve(ctx); d.unsigned != nil {
		return nil
	}
	return chain
}

func (d *Driver) translate(client *s3.Client, err error) error {
	answer, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok || answer.HTTPStatusCode() < 300 {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	region := answer.Response.Header.Get("x-amz-bucket-region")
	if region != "" && region != client.Options().Region && d.vendor.amazon() {
		d.client = s3.New(client.Options(), func(o *s3.Options) { o.Region = region })
		return fmt.Errorf("the bucket is in the region %s", region)
	}
	var code, detail string
	if api, ok := errors.AsType[smithy.APIError](err); ok && answer.Response.Request.Method != http.MethodHead {
		code = api.ErrorCode()
		detail = strings.TrimSuffix(code+": "+api.ErrorMessage(), ": ")
	}
	switch {
	case code == "NoSuchBucket":
		return remote.Mark(remote.ErrRefused, "there is no bucket %s", d.bucket)
	case code == "FileAlreadyExists":
		return fs.ErrExist
	case code == "RequestTimeout", code == "ConditionalRequestConflict":
		return errors.New(detail)
	case code == "NotImplemented":
		return remote.Mark(errors.Join(remote.ErrRefused, errors.ErrUnsupported), "%s", detail)
	case answer.HTTPStatusCode() == http.StatusForbidden && d.unsigned != nil:
		detail = fmt.Sprintf("set accessKeyId and secretAccessKey, since no credentials were found (%v)", d.unsigned)
		d.client = nil // look for them again next time
	}
	return remote.Status(answer.HTTPStatusCode(), detail)
}
