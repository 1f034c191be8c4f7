package s3

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"ccvfs/backends"
	"ccvfs/backends/remote"
)

// Draft is a multipart upload, which is unseen until it is completed. A file of
// one part waits in memory instead, while there is room, and takes one request.
func (d *Driver) Draft(key string) remote.Draft { return &draft{Driver: d, key: key} }

type draft struct {
	*Driver
	key   string
	whole []byte

	starting sync.Mutex // guards id and parts
	id       *string
	parts    []types.CompletedPart
}

func (d *draft) Put(ctx context.Context, part remote.Part) error {
	const room = 64 << 20
	if size := int64(len(part.Data)); part.Number == 1 && part.Last && d.id == nil && (size == 0 || d.kept.Load()+size <= room) {
		d.kept.Add(size)
		d.whole = bytes.Clone(part.Data)
		return nil
	}
	id, err := d.start(ctx)
	if err != nil {
		return err
	}
	number := new(int32(part.Number))
	out, err := call(ctx, d.Driver, (*s3.Client).UploadPart, &s3.UploadPartInput{
		Bucket: &d.bucket, Key: &d.key, UploadId: id, PartNumber: number, Body: bytes.NewReader(part.Data),
	})
	if err != nil {
		return err
	}
	d.starting.Lock()
	defer d.starting.Unlock()
	d.parts = append(d.parts, types.CompletedPart{PartNumber: number, ETag: out.ETag})
	return nil
}

func (d *draft) start(ctx context.Context) (*string, error) {
	d.starting.Lock()
	defer d.starting.Unlock()
	if d.id == nil {
		// Were this cancelled midway, the upload could begin without Discard learning its id.
		ctx := context.WithoutCancel(ctx)
		out, err := call(ctx, d.Driver, (*s3.Client).CreateMultipartUpload, &s3.CreateMultipartUploadInput{Bucket: &d.bucket, Key: &d.key})
		if err != nil {
			return nil, err
		}
		d.id = out.UploadId
	}
	return d.id, nil
}

func (d *draft) Publish(ctx context.Context, replace bool) error {
	var guard []func(*s3.Options)
	if header := d.vendor.forbidOverwrite; !replace && header != "" {
		guard = append(guard, s3.WithAPIOptions(smithyhttp.SetHeaderValue(header, "true")))
	} else if !replace {
		guard = append(guard, s3.WithAPIOptions(smithyhttp.SetHeaderValue("If-None-Match", "*")))
	}
	err := d.commit(ctx, guard...)
	if errors.Is(err, errors.ErrUnsupported) {
		err = d.commit(ctx)
	}
	switch {
	case errors.Is(err, backends.ErrChanged):
		return fs.ErrExist
	case err == nil:
		d.forget()
	}
	return err
}

func (d *draft) commit(ctx context.Context, options ...func(*s3.Options)) error {
	if d.id == nil {
		_, err := call(ctx, d.Driver, (*s3.Client).PutObject, &s3.PutObjectInput{Bucket: &d.bucket, Key: &d.key, Body: bytes.NewReader(d.whole)}, options...)
		return err
	}
	slices.SortFunc(d.parts, func(a, b types.CompletedPart) int { return int(aws.ToInt32(a.PartNumber) - aws.ToInt32(b.PartNumber)) })
	_, err := call(ctx, d.Driver, (*s3.Client).CompleteMultipartUpload, &s3.CompleteMultipartUploadInput{
		Bucket: &d.bucket, Key: &d.key, UploadId: d.id, MultipartUpload: &types.CompletedMultipartUpload{Parts: d.parts},
	}, options...)
	return err
}

func (d *draft) forget() {
	d.kept.Add(-int64(len(d.whole)))
	d.whole = nil
}

func (d *draft) Discard(ctx context.Context) error {
	if d.forget(); d.id == nil {
		return nil
	}
	_, err := call(ctx, d.Driver, (*s3.Client).AbortMultipartUpload, &s3.AbortMultipartUploadInput{Bucket: &d.bucket, Key: &d.key, UploadId: d.id})
	return err
}
