// Package wire speaks MySQL's client protocol. It exists beside the server in
// go-mysql-server so that rows go from batches to bytes on all cores, and so that
// an error in mid-result reaches the client. It may import engine, accounts and batch.
package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"ccvfs/accounts"
	"ccvfs/batch"
	"ccvfs/engine"
)

// Server serves an engine. Set its fields before calling Serve.
type Server struct {
	Engine *engine.Engine
	Users  []*accounts.User
	// Certificate is offered to every client. One that comes from another host must take it.
	Certificate    tls.Certificate
	MaxConnections int
	Log            *slog.Logger

	metrics metrics
}

// Serve accepts connections until ctx is done, then closes them and the listener.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	var connections sync.WaitGroup
	defer connections.Wait()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for {
		socket, err := listener.Accept()
		switch {
		case err == nil:
			connections.Go(func() { s.serve(ctx, socket) })
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default: // out of descriptors, most likely, until some client leaves
			s.Log.Warn("cannot accept a connection", "error", err)
			time.Sleep(100 * time.Millisecond)
		}
	}
}

func (s *Server) serve(ctx context.Context, socket net.Conn) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	c := &conn{server: s, id: s.Engine.NewID(), link: newLink(socket), hangUp: hangUp, statements: map[uint32]*prepared{}}
	c.log = s.Log.With("connection", c.id, "client", socket.RemoteAddr().String())

	s.metrics.accepted.Add(1)
	defer s.metrics.connections.Add(-1)
	if s.metrics.connections.Add(1) > int64(s.MaxConnections) {
		c.log.Warn("connection refused", "reason", "too many connections", "limit", s.MaxConnections)
		c.sendError(errTooManyConnections)
		_ = c.flush()
		return
	}
	err := batch.Guard(func() error {
		defer c.endSession()
		if err := c.handshake(ctx); err != nil {
			return err
		}
		return c.serve(ctx)
	})
	if errors.Is(err, batch.ErrPanic) {
		c.log.Error("connection failed", "error", err)
	}
	c.log.Debug("connection closed", "error", err)
}
