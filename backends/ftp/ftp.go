// Package ftp is the driver for FTP and FTPS servers, in passive mode. Of this
// module it imports only backends, remote and settings.
package ftp

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/jlaffaye/ftp"

	"ccvfs/backends"
	"ccvfs/backends/remote"
	"ccvfs/settings"
)

// Driver is one folder of one server.
type Driver struct {
	pool *pool
	root string
}

// New touches no network. Root is an absolute path, or relative to the folder that a login starts in.
func New(link *remote.Link, address, root string, secure bool, s settings.Store) *Driver {
	return &Driver{pool: newPool(link, address, secure, s), root: root}
}

// Traits allows few calls, since each takes a connection and servers limit those.
func (*Driver) Traits() remote.Traits {
	return remote.Traits{Calls: 4, Tick: time.Second, InOrder: true}
}

// enter changes to dir, and checks that no link has led out of the root.
func (d *Driver) enter(c *conn, dir string) error {
	resolved, err := c.changeDir(dir)
	if err == nil && dir == d.root {
		c.realRoot = resolved
	}
	if err != nil || c.realRoot != "" && remote.Confine(c.realRoot, resolved) == nil {
		return err
	}
	// The root may be a link, and lead elsewhere by now.
	if c.realRoot, err = c.changeDir(d.root); err != nil {
		return err
	}
	if resolved, err = c.changeDir(dir); err != nil {
		return err
	}
	return remote.Confine(c.realRoot, resolved)
}

// List leaves out links, since FTP cannot tell where one leads.
func (d *Driver) List(ctx context.Context, dir string) (entries []backends.Entry, err error) {
	err = d.pool.use(ctx, func(c *conn) error {
		if err := d.enter(c, dir); refused(err) {
			return d.whyShut(c, dir, err)
		} else if err != nil {
			return err
		}
		entries, err = c.list(dir)
		return err
	})
	return entries, err
}

// whyShut tells a folder that is forbidden from one that is missing, which a glob would pass over. Both get the same reply.
func (d *Driver) whyShut(c *conn, dir string, refusal error) error {
	if dir == d.root {
		return refusal
	}
	if err := d.enter(c, path.Dir(dir)); refused(err) {
		return d.whyShut(c, path.Dir(dir), refusal)
	} else if err != nil {
		return err
	}
	lines, err := c.lines()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(lines, func(line *ftp.Entry) bool { return line.Name == path.Base(dir) && line.Type == ftp.EntryTypeFolder }) {
		return denied(refusal)
	}
	return refusal
}

// lines lists the current folder, with its hidden files.
func (c *conn) lines() ([]*ftp.Entry, error) {
	if c.IsTimePreciseInList() {
		return c.List("")
	}
	return c.List("-a")
}

// list describes the current folder, which is dir.
func (c *conn) list(dir string) (entries []backends.Entry, err error) {
	lines, err := c.lines()
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{".": true, "..": true}
	for _, line := range lines {
		if seen[line.Name] = true; line.Type == ftp.EntryTypeLink {
			continue
		}
		entry := remote.Describe(line.Name, line.Type == ftp.EntryTypeFolder, int64(line.Size), line.Time)
		if !entry.Dir && !c.IsTimePreciseInList() {
			if entry, err = c.describe(path.Join(dir, line.Name), entry.Size); refused(err) {
				continue // deleted since
			} else if err != nil {
				return nil, err
			}
		}
		entries = append(entries, entry)
	}
	// The library drops lines that it cannot parse, and a glob must not miss a file.
	names, err := c.NameList("")
	if err != nil && !refused(err) { // some servers refuse to list an empty folder
		return nil, err
	}
	for _, name := range names {
		if name = path.Base(name); seen[name] {
			continue
		}
		if entry, err := c.stat(path.Join(dir, name)); err == nil {
			entries = append(entries, entry)
		} else if !refused(err) {
			return nil, err
		}
	}
	return entries, nil
}

// describe asks for a file's time, which a plain listing gives only to the minute.
func (c *conn) describe(name string, size int64) (entry backends.Entry, err error) {
	var modified time.Time
	if c.IsGetTimeSupported() {
		modified, err = c.GetTime(c.absolute(name))
	}
	return remote.Describe(path.Base(name), false, size, modified), err
}

func (c *conn) stat(name string) (backends.Entry, error) {
	if err := c.ChangeDir(c.absolute(name)); !refused(err) {
		return backends.Entry{Path: path.Base(name), Dir: true}, err
	}
	size, err := c.FileSize(c.absolute(name))
	if err != nil {
		return backends.Entry{}, err
	}
	return c.describe(name, size)
}

// Stat refuses a file that is a link.
func (d *Driver) Stat(ctx context.Context, name string) (entry backends.Entry, err error) {
	err = d.pool.use(ctx, func(c *conn) error {
		if entry, err = c.stat(name); err != nil || name == d.root {
			return err
		} else if entry.Dir {
			return d.enter(c, name)
		}
		if err := d.enter(c, path.Dir(name)); err != nil || c.IsTimePreciseInList() {
			return err
		}
		return c.refuseLink(entry.Path)
	})
	return entry, err
}

// refuseLink looks for a name in the current folder. Servers differ in how they
// list one name, and take it for a pattern, so the whole folder is the last resort.
func (c *conn) refuseLink(name string) error {
	for _, argument := range []string{"./" + name, "-a"} {
		lines, err := c.List(argument)
		if err != nil && !refused(err) {
			return err
		}
		i := slices.IndexFunc(lines, func(line *ftp.Entry) bool { return path.Base(line.Name) == name })
		if i >= 0 && lines[i].Type == ftp.EntryTypeLink {
			return remote.Mark(fs.ErrNotExist, "links are not followed over FTP")
		} else if i >= 0 {
			break
		}
	}
	return nil
}

// Read starts a download at offset, and breaks it off once p is full.
func (d *Driver) Read(ctx context.Context, file backends.Entry, p []byte, offset int64) (n int, err error) {
	err = d.pool.use(ctx, func(c *conn) error {
		body, err := c.RetrFrom(c.absolute(file.Path), uint64(offset))
		if refused(err) {
			if _, missing := c.FileSize(c.absolute(file.Path)); missing == nil {
				return remote.Mark(fs.ErrPermission, "the server refused to send the file: %v", err)
			}
		}
		if err != nil {
			return err
		}
		n, err = io.ReadFull(body, p)
		if err == nil && offset+int64(n) == file.Size {
			_, _ = body.Read(make([]byte, 1)) // reaching the end spares the server an abort
		}
		ending := body.Close()
		switch {
		case err == nil:
			c.spoilt = ending != nil // servers differ in how many replies follow an abort
			return nil
		case ending == nil && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)):
			if size, err := c.FileSize(c.absolute(file.Path)); err == nil && size < file.Size {
				return backends.ErrChanged
			}
		}
		return err
	})
	return n, err
}

// Remove deletes a file.
func (d *Driver) Remove(ctx context.Context, name string) error {
	return d.pool.use(ctx, func(c *conn) error {
		if err := d.enter(c, path.Dir(name)); err != nil {
			return err
		}
		err := c.Delete(c.absolute(name))
		if refused(err) { // with one code for a file that is missing and one that is protected
			if _, err := c.FileSize(c.absolute(name)); err != nil {
				return err
			}
		}
		return denied(err)
	})
}
