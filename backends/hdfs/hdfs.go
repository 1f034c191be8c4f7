// Package hdfs is the driver for Hadoop's file system, without Kerberos. Of
// this module it imports only backends, remote and settings.
package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/user"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"ccvfs/backends"
	"ccvfs/backends/remote"
	"ccvfs/settings"
)

// Driver is one cluster.
type Driver struct {
	link *remote.Link
	host string
	user string

	mu     sync.Mutex
	client *hdfs.Client
}

// New touches no network. Host is a name node, several with commas between
// them, or a name service from Hadoop's configuration.
func New(link *remote.Link, host string, s settings.Store) *Driver {
	return &Driver{link: link, host: host, user: cmp.Or(s.User, os.Getenv("HADOOP_USER_NAME"))}
}

// Traits says that a file is written as one stream.
func (*Driver) Traits() remote.Traits { return remote.Traits{Calls: 32, InOrder: true} }

func (d *Driver) connect() (*hdfs.Client, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.client != nil {
		return d.client, nil
	}
	conf, err := hadoopconf.LoadFromEnvironment()
	if err != nil {
		return nil, remote.Mark(remote.ErrRefused, "Hadoop's configuration: %v", err)
	}
	options := hdfs.ClientOptionsFromConf(conf)
	if options.KerberosClient != nil {
		return nil, remote.Mark(remote.ErrRefused, "Hadoop's configuration asks for Kerberos, which is not supported")
	}
	if options.Addresses = conf.NamenodesForNameservice(d.host); len(options.Addresses) == 0 {
		for address := range strings.SplitSeq(d.host, ",") {
			if _, _, err := net.SplitHostPort(address); err != nil {
				address += ":8020"
			}
			options.Addresses = append(options.Addresses, address)
		}
	}
	options.User, options.NamenodeDialFunc, options.DatanodeDialFunc = d.user, d.link.Dial, d.link.Dial
	if me, err := user.Current(); err == nil {
		options.User = cmp.Or(d.user, me.Username)
	}
	client, err := hdfs.NewClient(options)
	if err != nil {
		return nil, err
	}
	d.client = client
	return client, nil
}

// use runs call with the client. One that has lost its name node shuns it for seconds, so it is replaced.
func (d *Driver) use(call func(*hdfs.Client) error) error {
	client, err := d.connect()
	if err != nil {
		return err
	}
	err = call(client)
	if answer, ok := errors.AsType[interface {
		error
		hdfs.Error
	}](err); ok {
		reason, _, _ := strings.Cut(answer.Message(), "\n")
		if strings.HasSuffix(answer.Exception(), ".ParentNotDirectoryException") {
			return remote.Mark(fs.ErrNotExist, "%s", reason)
		}
		return remote.Mark(remote.ErrRefused, "%s: %s", answer.Exception(), reason)
	}
	if err != nil && strings.Contains(err.Error(), "no available namenodes") {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.client == client {
			d.client = nil
			_ = client.Close()
		}
	}
	return err
}

// Close stops the renewal of leases.
func (d *Driver) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.client != nil {
		_ = d.client.Close() // the link has closed its connection
		d.client = nil
	}
	return nil
}

// List describes a folder.
func (d *Driver) List(_ context.Context, dir string) (entries []backends.Entry, err error) {
	err = d.use(func(client *hdfs.Client) error {
		folder, err := client.Open(dir)
		if err != nil {
			return err
		} else if !folder.Stat().IsDir() {
			return remote.Mark(fs.ErrNotExist, "not a folder")
		}
		infos, err := folder.Readdir(0)
		for _, info := range infos {
			entries = append(entries, describe(info))
		}
		return err
	})
	return entries, err
}

// Stat describes a file or folder.
func (d *Driver) Stat(_ context.Context, name string) (entry backends.Entry, err error) {
	err = d.use(func(client *hdfs.Client) error {
		info, err := client.Stat(name)
		if err == nil {
			entry = describe(info)
		}
		return err
	})
	return entry, err
}

func describe(info fs.FileInfo) backends.Entry {
	entry := remote.Describe(info.Name(), info.IsDir(), info.Size(), info.ModTime())
	if status, ok := info.Sys().(*hdfs.FileStatus); ok && !entry.Dir {
		entry.Version = fmt.Sprintf("%d/%s", status.GetFileId(), entry.Version)
	}
	return entry
}

func fileID(version string) string {
	id, _, _ := strings.Cut(version, "/")
	return id
}

// Read refuses another file under the same name. Only appending changes one in place.
func (d *Driver) Read(_ context.Context, file backends.Entry, p []byte, offset int64) (n int, err error) {
	err = d.use(func(client *hdfs.Client) error {
		reader, err := client.Open(file.Path)
		if err != nil {
			return err
		}
		defer reader.Close()
		if now := describe(reader.Stat()); fileID(now.Version) != fileID(file.Version) || now.Size < file.Size {
			return backends.ErrChanged
		}
		if n, err = reader.ReadAt(p, offset); errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		}
		return err
	})
	return n, err
}

// Remove deletes a file.
func (d *Driver) Remove(_ context.Context, name string) error {
	return d.use(func(client *hdfs.Client) error { return client.Remove(name) })
}

// Draft is a hidden neighbour of the file.
func (d *Driver) Draft(name string) remote.Draft {
	return &draft{Driver: d, Neighbour: remote.NeighbourOf(name)}
}

type draft struct {
	*Driver
	remote.Neighbour
	begun  bool
	writer *hdfs.FileWriter
}

func (d *draft) Put(ctx context.Context, part remote.Part) error {
	if part.Number == 1 {
		if err := d.start(ctx); err != nil {
			return err
		}
	}
	var err error
	if len(part.Data) > 0 { // an empty write would start a block that never completes
		_, err = d.writer.Write(part.Data)
	}
	if err == nil && part.Last {
		err = d.closeWriter(ctx)
	}
	if err != nil && part.Number > 1 {
		return remote.Mark(remote.ErrRefused, "the upload broke off: %v", err)
	}
	return err
}

func (d *draft) start(ctx context.Context) error {
	if err := d.Discard(ctx); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return d.use(func(client *hdfs.Client) (err error) {
		if err = client.MkdirAll(path.Dir(d.Name), 0o755); err == nil {
			d.begun = true
			d.writer, err = client.Create(d.Hidden)
		}
		return err
	})
}

// closeWriter waits for the name node to hear of the last block.
func (d *draft) closeWriter(ctx context.Context) error {
	err := d.writer.Close()
	for pause := 5 * time.Millisecond; hdfs.IsErrReplicating(err) && pause < 30*time.Second; pause *= 2 {
		if err = remote.Sleep(ctx, pause); err == nil {
			err = d.writer.Close()
		}
	}
	if err == nil {
		d.writer = nil
	}
	return err
}

// Publish always replaces: the library has no rename that refuses a taken name.
func (d *draft) Publish(context.Context, bool) error {
	return d.use(func(client *hdfs.Client) error { return client.Rename(d.Hidden, d.Name) })
}

func (d *draft) Discard(ctx context.Context) error {
	if d.writer != nil {
		_ = d.writer.Abandon() // frees its connection; the file goes next
		d.writer = nil
	}
	if !d.begun {
		return nil
	}
	return d.Remove(ctx, d.Hidden)
}
