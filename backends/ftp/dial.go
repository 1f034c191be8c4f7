package ftp

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net"
	"time"

	"github.com/jlaffaye/ftp"
)

func (p *pool) options(ctx context.Context) []ftp.DialOption {
	config := p.tls.Clone()
	control := true // all connections after the first carry data
	options := []ftp.DialOption{ftp.DialWithDialFunc(func(network, address string) (net.Conn, error) {
		c, err := p.link.Dial(ctx, network, address)
		switch {
		case err != nil:
		case config != nil && (p.implicit || !control):
			c = &tlsConn{Conn: tls.Client(c, config)}
		case config == nil && control:
			c = &lineConn{Conn: c, lines: bufio.NewReader(c)}
		}
		control = false
		return c, err
	})}
	if config == nil {
		return options
	}
	// Servers want data connections to resume the TLS session of their control connection.
	config.ClientSessionCache = tls.NewLRUClientSessionCache(1)
	if p.implicit {
		return append(options, ftp.DialWithTLS(config))
	}
	return append(options, ftp.DialWithExplicitTLS(config))
}

// tlsConn reads what the server has sent before it ends an upload. Closing with
// session tickets unread would reset the connection, and lose the end of the file.
type tlsConn struct {
	*tls.Conn
	read bool
}

func (c *tlsConn) Read(p []byte) (int, error) {
	c.read = true
	return c.Conn.Read(p)
}

func (c *tlsConn) Close() error {
	if c.CloseWrite() == nil && !c.read {
		_ = c.SetReadDeadline(time.Now().Add(5 * time.Second))
		_, _ = io.Copy(io.Discard, c.Conn)
	}
	return c.NetConn().Close()
}

// lineConn withholds a line that is cut short. The library would take it for
// the whole reply, and so a size of 70000 for 70.
type lineConn struct {
	net.Conn
	lines *bufio.Reader
	rest  []byte
}

func (c *lineConn) Read(p []byte) (int, error) {
	if len(c.rest) == 0 {
		line, err := c.lines.ReadBytes('\n')
		if err != nil {
			return 0, err
		}
		c.rest = line
	}
	n := copy(p, c.rest)
	c.rest = c.rest[n:]
	return n, nil
}
