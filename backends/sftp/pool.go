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
	"golang.org/x/crypto/ssh"

	"ccvfs/backends/remote"
)

const (
	// A session has at most this many bytes in flight, however fast the line, so large reads need several.
	sshWindow       = 2 << 20
	mostSessions    = 16
	mostConnections = 8
	openSSHSessions = 8 // on one connection, which costs both ends less than a login for each
	lanesPerSession = 2 // so that one transfer runs while the next opens its file

	safePacket    = 32 << 10  // what every server must take
	openSSHPacket = 255 << 10 // what OpenSSH takes since it began to state its limits
)

// session is one channel of a connection. Any number of calls share it.
type session struct {
	*sftp.Client
	conn   *connection
	packet int
	load   int // bytes and calls in flight; guarded by the pool
}

type connection struct {
	*ssh.Client
	sessions int // open or opening; guarded by the pool
}

type pool struct {
	login login
	first sync.Mutex // held while logging in with no session to fall back on
	// lanes has a token for each large transfer that may start. The others wait
	// here, in order, and not behind a busy session while new ones are opening.
	lanes chan struct{}

	mu       sync.Mutex
	sessions []*session
	dialing  int
	// most is the limit on connections, and each that on the sessions of one. The server may lower both.
	most, each int
}

func newPool(login login) *pool {
	p := &pool{login: login, lanes: make(chan struct{}, lanesPerSession*mostSessions)}
	p.most = min(cmp.Or(login.Connections, mostConnections), mostConnections)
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
		if err := p.connect(ctx); err != nil {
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
	conns := map[*connection]bool{}
	for _, s := range p.sessions {
		if conns[s.conn] = true; s.load == 0 {
			return
		}
	}
	for conn := range conns {
		if conn.sessions < p.each {
			conn.sessions++
			go p.share(conn)
			return
		}
	}
	if count := len(conns) + p.dialing; len(conns) > 0 && count < p.most && count*p.each < mostSessions {
		p.dialing++
		go func() {
			err := p.connect(context.Background())
			p.mu.Lock()
			defer p.mu.Unlock()
			if p.dialing--; err != nil && len(p.sessions) > 0 {
				p.most = max(p.most-1, 1)
			}
		}()
	}
}

func (p *pool) share(conn *connection) {
	if p.open(conn) != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.each = max(p.each-1, 1)
	}
}

func (p *pool) connect(ctx context.Context) error {
	conn, err := p.login.dial(ctx)
	if err == nil {
		if err = p.open(&connection{conn, 1}); err != nil {
			_ = conn.Close()
		}
	}
	return err
}

// open adds a session, with which its connection ends.
func (p *pool) open(conn *connection) error {
	client, err := sftp.NewClient(conn.Client, sftp.MaxPacketUnchecked(openSSHPacket), sftp.UseFstat(true))
	if err != nil {
		return err
	}
	s, openSSH := &session{Client: client, conn: conn, packet: safePacket}, strings.Contains(string(conn.ServerVersion()), "OpenSSH")
	if _, ok := client.HasExtension("limits@openssh.com"); ok && openSSH {
		s.packet = openSSHPacket
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.each == 0 {
		if p.each = 1; openSSH {
			p.each = openSSHSessions
		}
	}
	p.sessions = append(p.sessions, s)
	for range lanesPerSession {
		p.addLane()
	}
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
