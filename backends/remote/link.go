package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"ccvfs/batch"
	"ccvfs/settings"
)

// Link is the way to one server. It owns the connections, and so can tell a
// slow server, which keeps bytes moving, from one that has stopped answering.
type Link struct {
	timeout time.Duration
	roots   *x509.CertPool // nil: the system's
	secrets []string
	slots   chan struct{}

	born     time.Time
	moved    atomic.Int64 // when bytes last moved, since born
	answered atomic.Bool
	hangUps  atomic.Int64

	mu    sync.Mutex
	conns map[*conn]bool // nil once closed
}

// NewLink touches no network. No error of its store will show the secrets given or those in s.
func NewLink(s settings.Store, secrets ...string) (*Link, error) {
	l := &Link{
		timeout: cmp.Or(s.Timeout, 10*time.Second),
		secrets: append(s.Secrets(), secrets...),
		born:    time.Now(),
		conns:   map[*conn]bool{},
	}
	if s.Connections > 0 {
		l.slots = make(chan struct{}, s.Connections)
	}
	if s.CAFile != "" {
		pem, err := os.ReadFile(s.CAFile)
		if err != nil {
			return nil, fmt.Errorf("caFile: %w", err)
		}
		if l.roots = x509.NewCertPool(); !l.roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("caFile: %s has no PEM certificate", s.CAFile)
		}
	}
	return l, nil
}

// TLS verifies servers against caFile, or else the system's authorities.
func (l *Link) TLS() *tls.Config { return &tls.Config{RootCAs: l.roots} }

// HTTP makes a client that leaves bodies as stored. It speaks HTTP/1.1, because
// parallel ranges are faster on connections of their own.
func (l *Link) HTTP() *http.Client {
	return &http.Client{Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         l.Dial,
		TLSClientConfig:     l.TLS(),
		DisableCompression:  true,
		MaxIdleConnsPerHost: 128,
		IdleConnTimeout:     time.Minute,
	}}
}

// Dial opens a connection that the link watches.
func (l *Link) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	plain, err := (&net.Dialer{Timeout: l.timeout / 2}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conns == nil {
		return nil, errors.Join(Mark(ErrRefused, "the store is closed"), plain.Close())
	}
	c := &conn{plain, l}
	l.conns[c] = true
	return c, nil
}

type conn struct {
	net.Conn
	link *Link
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.link.answered.Store(true)
		c.link.moved.Store(int64(time.Since(c.link.born)))
	}
	return n, err
}

func (c *conn) Write(p []byte) (int, error) {
	const bulk = 8 << 10 // a request is smaller, and would get through to a dead server too
	n, err := c.Conn.Write(p)
	if n >= bulk {
		c.link.moved.Store(int64(time.Since(c.link.born)))
	}
	return n, err
}

func (c *conn) Close() error {
	c.link.mu.Lock()
	delete(c.link.conns, c)
	c.link.mu.Unlock()
	return c.Conn.Close()
}

// hangUp closes every connection. Drivers open new ones, unless this is for good.
func (l *Link) hangUp(forGood bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for c := range l.conns {
		_ = c.Conn.Close()
	}
	if clear(l.conns); forGood {
		l.conns = nil
	}
}

// Do makes a call within the limit on calls, again and again while it fails in
// a way that may pass. Someone is waiting for a statement, so it gives up in seconds.
func (l *Link) Do(ctx context.Context, call func(context.Context) error) error {
	return l.retry(ctx, l.timeout, call)
}

// doSlow is Do for a call that the server may work on in silence, such as syncing a large file.
func (l *Link) doSlow(ctx context.Context, call func(context.Context) error) error {
	return l.retry(ctx, 6*l.timeout, call)
}

func (l *Link) retry(ctx context.Context, patience time.Duration, call func(context.Context) error) error {
	const attempts, throttledAttempts = 6, 12
	var spent time.Duration
	for attempt, pause := 1, 50*time.Millisecond; ; attempt, pause = attempt+1, min(2*pause, 16*time.Second) {
		took, err := l.attempt(ctx, patience, call)
		spent += took
		// A server that has answered before gets a second chance: one connection may have gone stale.
		outOfTime := spent >= patience && (attempt > 1 || !l.answered.Load())
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, ErrThrottled) && attempt < throttledAttempts:
		case permanent(err), attempt >= attempts, outOfTime:
			return err
		}
		if err := Sleep(ctx, pause+rand.N(pause/2)); err != nil {
			return err
		}
	}
}

func (l *Link) attempt(ctx context.Context, patience time.Duration, call func(context.Context) error) (time.Duration, error) {
	select {
	case l.slots <- struct{}{}:
		defer func() { <-l.slots }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	started, hangUps := time.Now(), l.hangUps.Load()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan struct{})
	defer close(done)
	go func() {
		for wait := patience; wait > 0; wait = patience - time.Since(l.born) + time.Duration(l.moved.Load()) {
			select {
			case <-done:
				return
			case <-time.After(wait):
			}
		}
		l.hangUps.Add(1)
		cancel()
		l.hangUp(false)
	}()
	err := batch.Guard(func() error { return call(ctx) }) // what a server sends can make a library panic
	if err != nil && l.hangUps.Load() != hangUps {
		err = fmt.Errorf("no answer for %v; raise timeout if the server is just slow", patience)
	}
	return time.Since(started), err
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// ask is Do for a call with a result. It returns as soon as ctx ends, whether or not the driver heeds it.
func ask[T any](ctx context.Context, l *Link, call func(context.Context) (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		done <- l.Do(ctx, func(ctx context.Context) (err error) {
			result, err = call(ctx)
			return err
		})
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
