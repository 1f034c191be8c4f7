package wire

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/dolthub/vitess/go/mysql"

	"ccvfs/accounts"
	"ccvfs/engine"
	"ccvfs/engine/syntax"
)

// The commands of the protocol that its library for Go does not name.
const (
	comStatistics = 0x09
	comChangeUser = 0x11
)

var (
	errTooManyConnections = mysql.NewSQLError(mysql.ERConCount, "08004", "Too many connections")
	errPacketTooLarge     = mysql.NewSQLError(mysql.ERNetPacketTooLarge, "08S01", "Got a packet bigger than 'max_allowed_packet' bytes")
	errUnknownCommand     = mysql.NewSQLError(mysql.ERUnknownComError, "08S01", "Unknown command")
	errMalformed          = mysql.NewSQLError(1835, "HY000", "Malformed communication packet")
	errTLSRequired        = mysql.NewSQLError(3159, "HY000", "connections from other hosts must use TLS")
)

// conn is one client.
type conn struct {
	*link
	server *Server
	id     uint32
	log    *slog.Logger
	hangUp context.CancelFunc
	inbox  chan request

	nonce           []byte
	multiStatements bool
	listingTime     time.Duration // spent in listFields

	session *engine.Session
	// unwatch keeps the end of the session from ending the connection.
	unwatch       func() bool
	statements    map[uint32]*prepared
	lastStatement uint32
}

type request struct {
	payload []byte
	seq     byte
	err     error
}

func (c *conn) startSession(ctx context.Context, user *accounts.User, schema string) error {
	c.session = c.server.Engine.Connect(c.id, user, c.socket.RemoteAddr().String())
	c.unwatch = context.AfterFunc(c.session.Life(), c.hangUp)
	if schema == "" {
		return nil
	}
	return c.session.Use(ctx, schema)
}

func (c *conn) endSession() {
	for id := range c.statements {
		c.closeStatement(id)
	}
	if c.session != nil {
		c.unwatch()
		c.session.Close()
		c.session = nil
	}
}

// listen reads ahead of the command being run, so that a client that leaves stops its statement.
func (c *conn) listen(ctx context.Context) {
	in := bufio.NewReader(c.socket)
	for {
		var r request
		if r.payload, r.seq, r.err = receive(in, engine.MaxStatementSize); r.err != nil && !errors.Is(r.err, errPacketTooLarge) {
			c.hangUp()
			return
		}
		select {
		case c.inbox <- r:
		case <-ctx.Done():
		}
		if r.err != nil || ctx.Err() != nil {
			return
		}
	}
}

func (c *conn) next(ctx context.Context, patience time.Duration) ([]byte, error) {
	select {
	case r := <-c.inbox:
		if c.seq = r.seq; r.err != nil {
			c.sendError(r.err)
			_ = c.flush()
		}
		return r.payload, r.err
	case <-time.After(patience):
		return nil, os.ErrDeadlineExceeded
	case <-ctx.Done():
		return nil, io.EOF
	}
}

func (c *conn) serve(ctx context.Context) error {
	c.inbox = make(chan request)
	go c.listen(ctx)
	for {
		c.patience = time.Duration(c.session.Number("net_write_timeout")) * time.Second
		packet, err := c.next(ctx, time.Duration(c.session.Number("wait_timeout"))*time.Second)
		if err != nil {
			return err
		}
		r := &reader{rest: packet}
		switch command := byte(r.number(1)); command {
		case mysql.ComQuit:
			return nil
		case comChangeUser:
			err = c.changeUser(ctx, r)
		default:
			if failure := c.obey(ctx, command, r); failure != nil {
				c.sendError(failure)
			}
			err = c.flush()
		}
		if err != nil {
			return err
		}
	}
}

// obey answers a command, unless it returns the error that is the answer.
func (c *conn) obey(ctx context.Context, command byte, r *reader) error {
	switch command {
	case mysql.ComQuery:
		return c.query(ctx, string(r.rest))
	case mysql.ComPing:
		return c.acknowledge(nil)
	case mysql.ComInitDB:
		return c.acknowledge(c.session.Use(ctx, string(r.rest)))
	case mysql.ComResetConnection:
		user, schema := c.session.User(), c.session.Schema()
		c.endSession()
		return c.acknowledge(c.startSession(ctx, user, schema))
	case mysql.ComFieldList:
		return c.listFields(ctx, r.terminated())
	case mysql.ComSetOption:
		c.multiStatements = r.number(2) == 0
		c.sendEOF(0)
	case comStatistics:
		m := &c.server.metrics
		c.send(fmt.Appendf(nil, "Threads: %d  Questions: %d", m.connections.Load(), m.statements.Load()))
	case mysql.ComPrepare:
		return c.prepare(ctx, string(r.rest))
	case mysql.ComStmtClose:
		c.closeStatement(uint32(r.number(4)))
	case mysql.ComStmtSendLongData:
		if p := c.statements[uint32(r.number(4))]; p != nil {
			p.addLongData(r)
		}
	case mysql.ComStmtExecute, mysql.ComStmtFetch, mysql.ComStmtReset:
		return c.obeyPrepared(ctx, command, r)
	default:
		return errUnknownCommand
	}
	return nil
}

func (c *conn) acknowledge(err error) error {
	if err == nil {
		c.sendOK(0, 0)
	}
	return err
}

func (c *conn) query(ctx context.Context, text string) error {
	texts := syntax.Split(text)
	if len(texts) == 0 || len(texts) > 1 && !c.multiStatements {
		texts = []string{text}
	}
	for i, text := range texts {
		status := 0
		if i+1 < len(texts) {
			status = mysql.ServerMoreResultsExists
		}
		err := c.run(ctx, text, func(result *engine.Result) error { return c.sendResult(ctx, result, appendTextRow, status) })
		if err != nil {
			return err
		}
	}
	return nil
}

// run runs one statement, hands its result to deliver, and accounts for it.
func (c *conn) run(ctx context.Context, text string, deliver func(*engine.Result) error) (err error) {
	m, start := &c.server.metrics, time.Now()
	m.running.Add(1)
	defer func() {
		took := time.Since(start)
		m.running.Add(-1)
		m.statements.Add(1)
		m.microseconds.Add(took.Microseconds())
		if err != nil {
			m.failures.Add(1)
			failure := engine.SQLError(err)
			c.log.Info("statement failed", "user", c.session.User().Name, "took", took, "code", failure.Num, "error", failure.Message)
		}
		if c.log.Enabled(ctx, slog.LevelDebug) {
			c.log.Debug("statement", "user", c.session.User().Name, "took", took, "sql", syntax.Redacted(text))
		}
	}()
	statement, err := c.session.Parse(text)
	if err != nil {
		return err
	}
	result, err := c.session.Exec(ctx, statement)
	if err != nil {
		return err
	}
	return deliver(result)
}

func (c *conn) describe(ctx context.Context, text string) ([]column, error) {
	statement, err := c.session.Parse(text)
	if err != nil {
		return nil, err
	}
	result, err := c.session.Describe(ctx, statement)
	if err != nil {
		return nil, err
	}
	return columnsOf(result), nil
}

// listFields serves name completion. The mysql client asks about every table
// as it connects, which must not open every file of a large folder.
func (c *conn) listFields(ctx context.Context, table string) error {
	const budget = time.Second
	if c.listingTime < budget {
		start := time.Now()
		ctx, cancel := context.WithTimeout(ctx, budget)
		defer cancel()
		columns, err := c.describe(ctx, "SELECT * FROM "+syntax.QuoteName(table))
		if c.listingTime += time.Since(start); err != nil && ctx.Err() == nil {
			return err
		}
		for _, column := range columns {
			c.send(append(column.definition(), nullValue)) // with its default
		}
	}
	c.sendEOF(0)
	return nil
}
