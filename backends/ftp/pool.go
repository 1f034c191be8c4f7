package ftp

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"net"
	"net/textproto"
	"path"
	"strings"
	"sync"

	"github.com/jlaffaye/ftp"

	"ccvfs/backends/remote"
	"ccvfs/settings"
)

// conn is a control connection, which does one thing at a time.
type conn struct {
	*ftp.ServerConn
	home     string
	realRoot string
	spoilt   bool
}

func (c *conn) absolute(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(c.home, name)
}

// changeDir returns where the server says that it has gone.
func (c *conn) changeDir(dir string) (string, error) {
	if err := c.ChangeDir(c.absolute(dir)); err != nil {
		return "", err
	}
	resolved, err := c.CurrentDir()
	return strings.ReplaceAll(resolved, `""`, `"`), err
}

type pool struct {
	link           *remote.Link
	address        string
	user, password string
	tls            *tls.Config // nil for plain FTP
	implicit       bool        // TLS starts with the first byte, and not after AUTH TLS

	mu   sync.Mutex
	idle []*conn
}

func newPool(link *remote.Link, address string, secure bool, s settings.Store) *pool {
	p := &pool{link: link, address: address, user: cmp.Or(s.User, "anonymous"), password: s.Password}
	if secure || s.ImplicitTLS.Value {
		host, port, _ := net.SplitHostPort(address)
		p.tls, p.implicit = link.TLS(), s.ImplicitTLS.Or(port == "990")
		p.tls.ServerName = host
	}
	return p
}

// use lends call a connection, and keeps it unless it may be out of step with the server.
func (p *pool) use(ctx context.Context, call func(*conn) error) error {
	c, err := p.take(ctx)
	if err != nil {
		return err
	}
	err = call(c)
	answered := err == nil || refused(err) || errors.Is(err, fs.ErrNotExist)
	p.mu.Lock()
	defer p.mu.Unlock()
	if answered && !c.spoilt {
		p.idle = append(p.idle, c)
	} else {
		_ = c.Quit()
	}
	if !answered { // the server has most likely timed out the idle ones too
		for _, c := range p.idle {
			_ = c.Quit()
		}
		p.idle = nil
	}
	switch reply, ok := errors.AsType[*textproto.Error](err); {
	case ok && reply.Code == ftp.StatusFileUnavailable:
		return remote.Mark(fs.ErrNotExist, "no such file or folder, or no right to it: %v", reply)
	case refused(err), errors.Is(err, ftp.ErrInvalidCommand):
		return remote.Mark(remote.ErrRefused, "%v", err)
	}
	return err
}

func (p *pool) take(ctx context.Context) (*conn, error) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		defer p.mu.Unlock()
		c := p.idle[last]
		p.idle = p.idle[:last]
		return c, nil
	}
	p.mu.Unlock()
	server, err := ftp.Dial(p.address, p.options(context.WithoutCancel(ctx))...)
	if err != nil {
		return nil, denied(err)
	}
	c := &conn{ServerConn: server}
	if err = server.Login(p.user, p.password); err == nil {
		c.home, err = server.CurrentDir()
	}
	if err != nil {
		_ = server.Quit()
		return nil, denied(err)
	}
	return c, nil
}

// refused reports whether the server answered, with a no that is about the request and not the moment.
func refused(err error) bool {
	reply, ok := errors.AsType[*textproto.Error](err)
	return ok && (reply.Code >= 500 || reply.Code == ftp.StatusFileActionIgnored)
}

// denied keeps a refusal from being taken for a missing file.
func denied(err error) error {
	if refused(err) {
		return remote.Mark(fs.ErrPermission, "the server refused: %v", err)
	}
	return err
}
