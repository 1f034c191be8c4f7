// Package azure is the driver for Azure Blob Storage. Of this module it imports
// only backends, remote and settings.
package azure

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"ccvfs/backends"
	"ccvfs/backends/remote"
	"ccvfs/settings"
)

// Driver is one container.
type Driver struct{ client *container.Client }

// New touches no network. With no key or token, a public container can still be read.
func New(link *remote.Link, name string, s settings.Store) (*Driver, error) {
	options := &container.ClientOptions{}
	options.Transport, options.Retry.MaxRetries = link.HTTP(), -1
	if s.ConnectionString == "" && s.AccountName == "" && s.Endpoint == "" {
		s.ConnectionString, s.AccountName = os.Getenv("AZURE_STORAGE_CONNECTION_STRING"), os.Getenv("AZURE_STORAGE_ACCOUNT")
	}
	if s.ConnectionString != "" {
		client, err := container.NewClientFromConnectionString(s.ConnectionString, name, options)
		if err != nil {
			return nil, errors.New("connectionString is not as the Azure portal gives it") // err may quote it
		}
		return &Driver{client}, nil
	}
	if s.AccountName = cmp.Or(s.AccountName, os.Getenv("AZURE_STORAGE_ACCOUNT")); s.AccountName == "" && s.Endpoint == "" {
		return nil, errors.New("set accountName, endpoint or connectionString")
	}
	if s.AccountKey == "" && s.SASToken == "" && !s.Anonymous {
		s.AccountKey, s.SASToken = os.Getenv("AZURE_STORAGE_KEY"), os.Getenv("AZURE_STORAGE_SAS_TOKEN")
	}
	address := strings.TrimSuffix(cmp.Or(s.Endpoint, s.AccountName+".blob.core.windows.net"), "/") + "/" + name
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	if s.AccountKey == "" {
		client, err := container.NewClientWithNoCredential(strings.TrimSuffix(address+"?"+strings.TrimPrefix(s.SASToken, "?"), "?"), options)
		return &Driver{client}, err
	}
	key, err := container.NewSharedKeyCredential(s.AccountName, s.AccountKey)
	if err != nil || s.AccountName == "" {
		return nil, errors.New("accountKey must be base64, and needs accountName")
	}
	client, err := container.NewClientWithSharedKeyCredential(address, key, options)
	return &Driver{client}, err
}

// Traits says that reads are pinned to an ETag.
func (*Driver) Traits() remote.Traits { return remote.Traits{Calls: 64, Pinned: true} }

// List follows every page.
func (d *Driver) List(ctx context.Context, dir string) ([]backends.Entry, error) {
	return d.list(ctx, dir, true)
}

func (d *Driver) list(ctx context.Context, dir string, all bool) ([]backends.Entry, error) {
	prefix := remote.Prefix(dir)
	options := &container.ListBlobsHierarchyOptions{Prefix: &prefix}
	if !all {
		options.MaxResults = new(int32(1))
	}
	var entries []backends.Entry
	for pages := d.client.NewListBlobsHierarchyPager("/", options); pages.More() && (all || entries == nil); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, translate(err)
		}
		if page.Segment == nil {
			return nil, errors.New("the server sent an empty listing")
		}
		for _, folder := range page.Segment.BlobPrefixes {
			entries = append(entries, backends.Entry{Path: strings.TrimSuffix(strings.TrimPrefix(value(folder.Name), prefix), "/"), Dir: true})
		}
		for _, item := range page.Segment.BlobItems {
			p := value(item.Properties)
			entries = append(entries, backends.Entry{
				Path: strings.TrimPrefix(value(item.Name), prefix), Size: value(p.ContentLength), ModTime: value(p.LastModified), Version: version(p.ETag),
			})
		}
	}
	if entries == nil && dir != "" {
		return nil, fs.ErrNotExist
	}
	return entries, nil
}

// Stat takes a name that others start with for a folder, unless it holds bytes itself.
func (d *Driver) Stat(ctx context.Context, name string) (backends.Entry, error) {
	file, fileErr := backends.Entry{}, fs.ErrNotExist
	if name != "" {
		p, err := d.client.NewBlobClient(name).GetProperties(ctx, nil)
		file = backends.Entry{Size: value(p.ContentLength), ModTime: value(p.LastModified), Version: version(p.ETag)}
		fileErr = translate(err)
	}
	if file.Size > 0 || fileErr != nil && !errors.Is(fileErr, fs.ErrNotExist) {
		return file, fileErr
	}
	_, err := d.list(ctx, name, false)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) && name != "" {
		return file, fileErr
	}
	return backends.Entry{Dir: true}, err
}

// Read fetches one range of one ETag.
func (d *Driver) Read(ctx context.Context, file backends.Entry, p []byte, offset int64) (int, error) {
	out, err := d.client.NewBlobClient(file.Path).DownloadStream(ctx, &blob.DownloadStreamOptions{
		Range:            blob.HTTPRange{Offset: offset, Count: int64(len(p))},
		AccessConditions: when(blob.ModifiedAccessConditions{IfMatch: new(azcore.ETag(`"` + file.Version + `"`))}),
	})
	if err != nil {
		return 0, translate(err)
	}
	return remote.Answer{Body: out.Body, ContentRange: value(out.ContentRange), Version: version(out.ETag)}.Fill(file, p, offset)
}

// Remove deletes a blob.
func (d *Driver) Remove(ctx context.Context, name string) error {
	_, err := d.client.NewBlobClient(name).Delete(ctx, nil)
	return translate(err)
}

// Draft stages blocks, which are unseen until their list is committed.
func (d *Driver) Draft(name string) remote.Draft {
	return &draft{client: d.client.NewBlockBlobClient(name), tag: rand.Text()}
}

type draft struct {
	client *blockblob.Client
	tag    string // keeps these blocks apart from another writer's
	blocks int
}

func (d *draft) blockID(number int) string {
	return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s%010d", d.tag, number))
}

func (d *draft) Put(ctx context.Context, part remote.Part) error {
	if len(part.Data) == 0 {
		return nil
	}
	if part.Last {
		d.blocks = part.Number
	}
	_, err := d.client.StageBlock(ctx, d.blockID(part.Number), streaming.NopCloser(bytes.NewReader(part.Data)), nil)
	return translate(err)
}

func (d *draft) Publish(ctx context.Context, replace bool) error {
	ids := make([]string, d.blocks)
	for i := range ids {
		ids[i] = d.blockID(i + 1)
	}
	var options blockblob.CommitBlockListOptions
	if !replace {
		options.AccessConditions = when(blob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)})
	}
	_, err := d.client.CommitBlockList(ctx, ids, &options)
	if err = translate(err); errors.Is(err, backends.ErrChanged) {
		return fs.ErrExist
	}
	return err
}

// Discard leaves the blocks to Azure, which has no call to drop them and does so itself after a week.
func (*draft) Discard(context.Context) error { return nil }

func when(conditions blob.ModifiedAccessConditions) *blob.AccessConditions {
	return &blob.AccessConditions{ModifiedAccessConditions: &conditions}
}

func version(etag *azcore.ETag) string { return strings.Trim(string(value(etag)), `"`) }

func value[T any](pointer *T) (zero T) {
	if pointer == nil {
		return zero
	}
	return *pointer
}

// translate keeps only the code of an answer: the SDK's text has the whole request and response.
func translate(err error) error {
	answer, ok := errors.AsType[*azcore.ResponseError](err)
	switch {
	case !ok:
		return err
	case answer.ErrorCode == "ContainerNotFound":
		return remote.Mark(remote.ErrRefused, "there is no such container")
	case answer.ErrorCode == "BlobAlreadyExists":
		return fs.ErrExist
	}
	return remote.Status(answer.StatusCode, answer.ErrorCode)
}
