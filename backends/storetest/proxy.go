package storetest

import (
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// Proxy passes connections on loopback to a server.
type Proxy struct {
	net.Listener
	// Fetched counts the bytes that the server has sent.
	Fetched atomic.Int64

	delay   time.Duration
	meddle  atomic.Pointer[func() Fault]
	buffers sync.Pool
}

// Fault is what becomes of something that the server sends.
type Fault int

// The faults.
const (
	Pass  Fault = iota
	Reset       // the connection is reset instead
	Cut         // half arrives, and the connection is closed in good order
	Stall       // nothing more arrives, and the connection stays open
)

type packet struct {
	buffer *[256 << 10]byte
	length int
	due    time.Time
}

// NewProxy adds roundTrip to each exchange with the server, and to connecting.
func NewProxy(server string, roundTrip time.Duration) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{Listener: listener, delay: roundTrip / 2}
	go accept(listener, func(client *net.TCPConn) {
		time.Sleep(roundTrip)
		conn, err := net.Dial("tcp", server)
		if err != nil {
			return
		}
		defer conn.Close()
		var both sync.WaitGroup
		both.Go(func() { p.relay(client, conn.(*net.TCPConn), false) })
		both.Go(func() { p.relay(conn.(*net.TCPConn), client, true) })
		both.Wait()
	})
	return p, nil
}

// accept serves each connection and then closes it, until the listener is closed.
func accept(listener net.Listener, serve func(*net.TCPConn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			serve(conn.(*net.TCPConn))
		}()
	}
}

// Meddle has decide called before each delivery from the server. Calls may overlap.
func (p *Proxy) Meddle(decide func() Fault) { p.meddle.Store(&decide) }

func (p *Proxy) relay(from, to *net.TCPConn, answers bool) {
	line := make(chan packet, 128)
	go func() {
		defer close(line)
		for {
			buffer, ok := p.buffers.Get().(*[256 << 10]byte)
			if !ok {
				buffer = new([256 << 10]byte)
			}
			n, err := from.Read(buffer[:])
			if err != nil {
				return
			}
			if answers {
				p.Fetched.Add(int64(n))
			}
			line <- packet{buffer, n, time.Now().Add(p.delay)}
		}
	}()
	fault := Pass
	for packet := range line {
		if fault != Pass {
			continue
		}
		time.Sleep(time.Until(packet.due))
		if decide := p.meddle.Load(); decide != nil && answers {
			fault = (*decide)()
		}
		switch fault {
		case Pass:
			if _, err := to.Write(packet.buffer[:packet.length]); err != nil {
				fault = Reset
			}
		case Cut:
			_, _ = to.Write(packet.buffer[:packet.length/2])
		case Reset:
			_ = to.SetLinger(0)
		}
		if fault == Cut || fault == Reset {
			_, _ = from.Close(), to.Close()
		}
		p.buffers.Put(packet.buffer)
	}
	if fault != Stall {
		_ = to.CloseWrite()
	}
}
