package sftp

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/pkg/sftp"

	"ccvfs/backends/remote"
)

const (
	// A session has at most this many bytes in flight, however fast the line, so large reads need several.
	sshWindow    = 2 << 20
	mostSessions = 8

	safePacket    = 32 << 10  // what every server must take
	openSSHPacket = 255 << 10 // what OpenSSH takes since it began to state its limits
)

// session is one connection. Any number of calls share it.
type session struct {
	*sftp.Client
	packet int
	load   int // bytes and calls in flight; guarded by the pool
}

type pool struct {
	login login
	first sync.Mutex // held while logging in with no session to fall back on
	// lanes has a token for each large transfer that may start. The others wait
	// here, in order, and not behind a busy session while new ones are opening.
	lanes chan struct{}

	mu       sync.Mutex
	sessions []*session
	opening  int
	most     int
}

func newPool(login login) *pool {
	p := &pool{login: login, most: min(cmp.Or(login.Connections, mostSessions), mostSessions), lanes: make(chan struct{}, mostSessions+1)}
	p.addLane()
	return p
}

func (p *pool) addLane() {
	select {
	case p.lanes <- struct{}{}:
	default:
	}
}

// use runs call, which moves about so many bytes, on the least busy session.
func (p *pool) use(ctx context.Context, bytes int, call func(*session) error) error {
	if bytes >= sshWindow/4 {
		p.grow()
	}
	if bytes >= sshWindow {
		select {
		case <-p.lanes:
			defer p.addLane()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	load := bytes + 4<<10
	s, err := p.take(ctx, load)
	if err != nil {
		return err
	}
	err = call(s)
	p.mu.Lock()
	s.load -= load
	p.mu.Unlock()
	if status, ok := errors.AsType[*sftp.StatusError](err); ok {
		return remote.Mark(remote.ErrRefused, "the server refused: %v", status)
	}
	return err
}

// refused reports whether the server answered, with a no.
func refused(err error) bool {
	_, status := errors.AsType[*sftp.StatusError](err)
	return status || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
}

func (p *pool) take(ctx context.Context, load int) (*session, error) {
	p.first.Lock()
	defer p.first.Unlock()
	for {
		if s := p.leastBusy(load); s != nil {
			return s, nil
		}
		if err := p.open(ctx); err != nil {
			return nil, err
		}
	}
}

func (p *pool) leastBusy(load int) *session {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.sessions) == 0 {
		return nil
	}
	s := slices.MinFunc(p.sessions, func(a, b *session) int { return a.load - b.load })
	s.load += load
	return s
}

// grow opens another session in the background, unless one is idle.
func (p *pool) grow() {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := slices.ContainsFunc(p.sessions, func(s *session) bool { return s.load == 0 })
	if idle || len(p.sessions) == 0 || len(p.sessions)+p.opening >= p.most {
		return
	}
	p.opening++
	go func() {
		err := p.open(context.Background())
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.opening--; err != nil && len(p.sessions) > 0 {
			p.most = len(p.sessions) // the server allows no more
		}
	}()
}

func (p *pool) open(ctx context.Context) error {
	conn, err := p.login.dial(ctx)
	if err != nil {
		return err
	}
	client, err := sftp.NewClient(conn, sftp.MaxPacketUnchecked(openSSHPacket), sftp.UseFstat(true))
	if err != nil {
		_ = conn.Close()
		return err
	}
	s := &session{Client: client, packet: safePacket}
	if _, ok := client.HasExtension("limits@openssh.com"); ok && strings.Contains(string(conn.ServerVersion()), "OpenSSH") {
		s.packet = openSSHPacket
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sessions = append(p.sessions, s)
	p.addLane()
	go func() {
		_ = client.Wait()
		_ = conn.Close()
		p.mu.Lock()
		defer p.mu.Unlock()
		p.sessions = slices.DeleteFunc(p.sessions, func(other *session) bool { return other == s })
	}()
	return nil
}

// inPackets reads or writes all packets of p at once, and returns how much
// succeeded from its start. The library's own way takes a short read for the end of the file.
func (s *session) inPackets(transfer func([]byte, int64) (int, error), p []byte, offset int64) (int, error) {
	errs := make([]error, (len(p)+s.packet-1)/s.packet)
	var all sync.WaitGroup
	for i := range errs {
		start := i * s.packet
		all.Go(func() { _, errs[i] = transfer(p[start:min(start+s.packet, len(p))], offset+int64(start)) })
	}
	all.Wait()
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return i * s.packet, errs[i]
	}
	return len(p), nil
}
