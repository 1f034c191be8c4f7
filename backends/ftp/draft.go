package ftp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path"

	"ccvfs/backends/remote"
)

// Draft is a hidden neighbour of the file. Its parts are one transfer, since
// many servers refuse to resume an upload.
func (d *Driver) Draft(name string) remote.Draft {
	return &draft{Driver: d, Neighbour: remote.NeighbourOf(name)}
}

type draft struct {
	*Driver
	remote.Neighbour
	begun bool

	pipe  *io.PipeWriter // into the transfer of a file of several parts
	ended chan struct{}
	err   error // of that transfer, once it has ended
}

func (d *draft) Put(ctx context.Context, part remote.Part) error {
	if part.Number == 1 && part.Last {
		return d.store(ctx, bytes.NewReader(part.Data), func() int64 { return int64(len(part.Data)) })
	}
	if part.Number == 1 {
		d.startTransfer(context.WithoutCancel(ctx))
	}
	_, err := d.pipe.Write(part.Data)
	if err == nil && !part.Last {
		return nil
	}
	_ = d.pipe.Close()
	<-d.ended
	if d.err != nil && part.Number > 1 {
		return remote.Mark(remote.ErrRefused, "the upload broke off: %v", d.err)
	}
	return d.err
}

func (d *draft) startTransfer(ctx context.Context) {
	reader, writer := io.Pipe()
	d.pipe, d.ended = writer, make(chan struct{})
	go func() {
		defer close(d.ended)
		defer reader.Close()
		const endless = 1 << 62
		counted := &io.LimitedReader{R: reader, N: endless}
		d.err = d.store(ctx, counted, func() int64 { return endless - counted.N })
	}()
}

// store checks the size afterwards, because a server takes a lost data connection for the end of the file.
func (d *draft) store(ctx context.Context, data io.Reader, sent func() int64) error {
	return d.pool.use(ctx, func(c *conn) error {
		if err := d.makeFolder(c, path.Dir(d.Name)); err != nil {
			return err
		}
		d.begun = true
		if err := c.Stor(c.absolute(d.Hidden), data); err != nil {
			return denied(err)
		}
		size, err := c.FileSize(c.absolute(d.Hidden))
		if err == nil && size != sent() {
			return errors.New("the server did not get the whole file")
		}
		return denied(err)
	})
}

// makeFolder checks each folder before it makes one in it, so that no link leads it out of the root.
func (d *Driver) makeFolder(c *conn, dir string) error {
	enter := func() error {
		if len(dir) <= len(d.root) && d.root != "." { // the root, or a folder above it
			return c.ChangeDir(c.absolute(dir))
		}
		return d.enter(c, dir)
	}
	if err := enter(); !refused(err) || dir == path.Dir(dir) {
		return err
	}
	if err := d.makeFolder(c, path.Dir(dir)); err != nil {
		return err
	}
	made := c.MakeDir(c.absolute(dir)) // another upload may have been quicker
	if err := enter(); !refused(err) || made == nil {
		return err
	}
	return denied(made)
}

func (c *conn) moves() remote.Moves {
	return remote.Moves{
		Rename:  func(from, to string) error { return c.Rename(c.absolute(from), c.absolute(to)) },
		Remove:  func(name string) error { return c.Delete(c.absolute(name)) },
		Refused: refused,
		Stat: func(name string) error {
			_, err := c.FileSize(c.absolute(name))
			return err
		},
	}
}

func (d *draft) Publish(ctx context.Context, replace bool) error {
	return d.pool.use(ctx, func(c *conn) error { return denied(d.Neighbour.Publish(c.moves(), replace)) })
}

func (d *draft) Discard(ctx context.Context) error {
	if d.pipe != nil {
		_ = d.pipe.Close()
		<-d.ended
	}
	if !d.begun {
		return nil
	}
	if err := d.pool.use(ctx, func(c *conn) error { return denied(d.Restore(c.moves())) }); err != nil {
		return err
	}
	return d.Remove(ctx, d.Hidden)
}
