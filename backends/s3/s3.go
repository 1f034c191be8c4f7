// Package s3 is the driver for Amazon S3 and the services that speak its
// protocol, Aliyun OSS and Tencent COS among them. Of this module it imports
// only backends, remote and settings.
package s3

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"ccvfs/backends"
	"ccvfs/backends/remote"
	"ccvfs/settings"
)

// Driver is one bucket.
type Driver struct {
	link   *remote.Link
	vendor Vendor
	bucket string
	access settings.Store

	mu     sync.Mutex
	client *s3.Client // made by the first call
	// unsigned is why requests carry no credentials, unless the user asked for that.
	unsigned error

	kept atomic.Int64 // bytes of small drafts that wait in memory
}

// New touches no network.
func New(link *remote.Link, vendor Vendor, bucket string, access settings.Store) (*Driver, error) {
	access, err := vendor.complete(access)
	return &Driver{link: link, vendor: vendor, bucket: bucket, access: access}, err
}

// Traits says that reads are pinned to an ETag.
func (*Driver) Traits() remote.Traits { return remote.Traits{Calls: 64, Pinned: true} }

// List follows every page.
func (d *Driver) List(ctx context.Context, dir string) ([]backends.Entry, error) {
	var entries []backends.Entry
	prefix := remote.Prefix(dir)
	for after := ""; ; {
		page, err := d.page(ctx, prefix, after, 1000)
		if err != nil {
			return nil, err
		}
		for _, entry := range page.entries {
			entry.Path = strings.TrimSuffix(strings.TrimPrefix(entry.Path, prefix), "/")
			entries = append(entries, entry)
		}
		switch {
		case !page.more && len(entries) == 0 && dir != "":
			return nil, fs.ErrNotExist
		case !page.more:
			return entries, nil
		case page.next == "" || page.next == after:
			return nil, remote.Mark(remote.ErrRefused, "the server cut a listing short and gave no way to continue it")
		}
		after = page.next
	}
}

// page is part of a listing. Its entries' paths are whole keys.
type page struct {
	entries []backends.Entry
	more    bool
	next    string
}

func (d *Driver) page(ctx context.Context, prefix, after string, most int32) (page, error) {
	var from *string
	if after != "" {
		from = &after
	}
	if d.vendor.listsByMarker {
		out, err := call(ctx, d, (*s3.Client).ListObjects, &s3.ListObjectsInput{
			Bucket: &d.bucket, Prefix: &prefix, Delimiter: new("/"), Marker: from, MaxKeys: &most, EncodingType: types.EncodingTypeUrl,
		})
		if err != nil {
			return page{}, err
		}
		p := page{describe(out.Contents, out.CommonPrefixes, out.EncodingType), aws.ToBool(out.IsTruncated), decode(out.NextMarker, out.EncodingType)}
		if p.next == "" {
			for _, entry := range p.entries {
				p.next = max(p.next, entry.Path)
			}
		}
		return p, nil
	}
	out, err := call(ctx, d, (*s3.Client).ListObjectsV2, &s3.ListObjectsV2Input{
		Bucket: &d.bucket, Prefix: &prefix, Delimiter: new("/"), ContinuationToken: from, MaxKeys: &most, EncodingType: types.EncodingTypeUrl,
	})
	if err != nil {
		return page{}, err
	}
	return page{describe(out.Contents, out.CommonPrefixes, out.EncodingType), aws.ToBool(out.IsTruncated), aws.ToString(out.NextContinuationToken)}, nil
}

func describe(objects []types.Object, folders []types.CommonPrefix, encoding types.EncodingType) []backends.Entry {
	entries := make([]backends.Entry, 0, len(objects)+len(folders))
	for _, o := range objects {
		key := decode(o.Key, encoding)
		entries = append(entries, backends.Entry{
			Path: key, Dir: strings.HasSuffix(key, "/"), Size: aws.ToInt64(o.Size), ModTime: aws.ToTime(o.LastModified), Version: version(o.ETag),
		})
	}
	for _, folder := range folders {
		entries = append(entries, backends.Entry{Path: decode(folder.Prefix, encoding), Dir: true})
	}
	return entries
}

// decode undoes the escaping that lets XML carry any key, if the server did it.
func decode(key *string, encoding types.EncodingType) string {
	if plain, err := url.QueryUnescape(aws.ToString(key)); err == nil && encoding == types.EncodingTypeUrl {
		return plain
	}
	return aws.ToString(key)
}

func version(etag *string) string { return strings.Trim(aws.ToString(etag), `"`) }

// Stat takes a key that others start with for a folder, unless it holds bytes itself.
func (d *Driver) Stat(ctx context.Context, key string) (backends.Entry, error) {
	file, fileErr := backends.Entry{}, fs.ErrNotExist
	if key != "" {
		var out *s3.HeadObjectOutput
		if out, fileErr = call(ctx, d, (*s3.Client).HeadObject, &s3.HeadObjectInput{Bucket: &d.bucket, Key: &key}); fileErr == nil {
			file = backends.Entry{Size: aws.ToInt64(out.ContentLength), ModTime: aws.ToTime(out.LastModified), Version: version(out.ETag)}
		}
	}
	// A policy that allows only a prefix answers 403 for the prefix's own key.
	if file.Size > 0 || fileErr != nil && !errors.Is(fileErr, fs.ErrNotExist) && !errors.Is(fileErr, fs.ErrPermission) {
		return file, fileErr
	}
	below, err := d.page(ctx, remote.Prefix(key), "", 1)
	switch {
	case err == nil && (key == "" || below.more || len(below.entries) > 0):
		return backends.Entry{Dir: true}, nil
	case err == nil, fileErr == nil && errors.Is(err, fs.ErrPermission):
		return file, fileErr
	}
	return file, err
}

// Read fetches one range of one ETag.
func (d *Driver) Read(ctx context.Context, file backends.Entry, p []byte, offset int64) (int, error) {
	out, err := call(ctx, d, (*s3.Client).GetObject, &s3.GetObjectInput{
		Bucket: &d.bucket, Key: &file.Path, Range: new(remote.Range(p, offset)), IfMatch: new(`"` + file.Version + `"`),
	})
	if err != nil {
		return 0, err
	}
	return remote.Answer{Body: out.Body, ContentRange: aws.ToString(out.ContentRange), Version: version(out.ETag)}.Fill(file, p, offset)
}

// Remove deletes one object: OSS and COS refuse the SDK's request to delete many.
func (d *Driver) Remove(ctx context.Context, key string) error {
	_, err := call(ctx, d, (*s3.Client).DeleteObject, &s3.DeleteObjectInput{Bucket: &d.bucket, Key: &key})
	return err
}
