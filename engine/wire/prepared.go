package wire

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"math"

	"github.com/dolthub/vitess/go/mysql"

	"ccvfs/batch"
	"ccvfs/engine"
	"ccvfs/engine/syntax"
)

// The bounds of what one connection may hold.
const (
	maxStatements = 16382
	maxCursors    = 16
)

// prepared is a statement with parameters. Each execution plans it anew, with their values in place.
type prepared struct {
	template syntax.Template
	// types has two bytes for each parameter. A client sends them only when they change.
	types    []byte
	longData map[int][]byte
	longSize int
	cursor   *cursor
}

func (c *conn) prepare(ctx context.Context, text string) error {
	template := syntax.NewTemplate(text)
	switch {
	case len(c.statements) >= maxStatements:
		return mysql.NewSQLError(1461, "42000", "Can't create more than %d prepared statements", maxStatements)
	case template.Parameters() > math.MaxUint16:
		return mysql.NewSQLError(1390, "HY000", "Prepared statement contains too many placeholders")
	}
	columns, err := c.describe(ctx, template.Sample())
	if err != nil {
		return err
	}
	c.lastStatement++
	c.statements[c.lastStatement] = &prepared{template: template, longData: map[int][]byte{}}
	parameters := make([]column, template.Parameters())
	for i := range parameters {
		parameters[i].Column = batch.Column{Name: "?", Type: batch.Type{Size: 16383}}
	}
	reply := binary.LittleEndian.AppendUint32([]byte{mysql.OKPacket}, c.lastStatement)
	c.send(append(append16(append16(reply, len(columns)), len(parameters)), 0, 0, 0))
	for _, group := range [][]column{parameters, columns} {
		if len(group) > 0 {
			c.sendColumns(group, 0)
		}
	}
	return nil
}

func (c *conn) closeStatement(id uint32) {
	if p := c.statements[id]; p != nil {
		p.reset()
		delete(c.statements, id)
	}
}

func (p *prepared) reset() {
	clear(p.longData)
	if p.longSize = 0; p.cursor != nil {
		p.cursor.close()
		p.cursor = nil
	}
}

// addLongData has no answer, so the execution reports data that is too long.
func (p *prepared) addLongData(r *reader) {
	parameter := int(r.number(2))
	if p.longSize += len(r.rest); p.longSize <= engine.MaxStatementSize {
		p.longData[parameter] = append(p.longData[parameter], r.rest...)
	}
}

func (c *conn) obeyPrepared(ctx context.Context, command byte, r *reader) error {
	id := uint32(r.number(4))
	p := c.statements[id]
	switch {
	case p == nil:
		return mysql.NewSQLError(1243, "HY000", "Unknown prepared statement handler (%d)", id)
	case command == mysql.ComStmtExecute:
		return c.execute(ctx, p, r)
	case command == mysql.ComStmtReset:
		p.reset()
		return c.acknowledge(nil)
	case p.cursor == nil:
		return mysql.NewSQLError(1421, "HY000", "The statement (%d) has no open cursor", id)
	}
	return c.fetch(p, r.number(4))
}

func (c *conn) execute(ctx context.Context, p *prepared, r *reader) error {
	const readOnlyCursor = 1
	wantsCursor := r.number(1)&readOnlyCursor != 0
	r.take(4)
	literals, err := p.literals(r)
	if p.reset(); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer func() {
		if p.cursor == nil {
			stop()
		}
	}()
	return c.run(ctx, p.template.Fill(literals), func(result *engine.Result) error {
		// A client that gets no cursor reads all the rows at once.
		if !wantsCursor || result.Rows == nil || c.openCursors() >= maxCursors {
			return c.sendResult(ctx, result, appendBinaryRow, 0)
		}
		columns := columnsOf(result)
		p.cursor = openCursor(ctx, stop, result.Rows, columns)
		c.send(appendLength(nil, uint64(len(columns))))
		c.sendColumns(columns, mysql.ServerCursorExists)
		return nil
	})
}

func (c *conn) openCursors() (open int) {
	for _, p := range c.statements {
		if p.cursor != nil {
			open++
		}
	}
	return open
}

// cursor is a result that waits, with its scan paused, for the client to fetch it.
type cursor struct {
	packets *bufio.Reader
	close   func()
}

// openCursor takes over a statement's rows, and the function that stops it.
func openCursor(ctx context.Context, stop func(), rows batch.Stream, columns []column) *cursor {
	out, in := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		in.CloseWithError(encodeRows(ctx, rows, columns, appendBinaryRow, func(run []byte) (err error) {
			if len(run) > 0 {
				_, err = in.Write(run)
			}
			return err
		}))
	}()
	return &cursor{bufio.NewReaderSize(out, 64<<10), func() {
		stop()
		out.Close()
		<-done
	}}
}

func (c *conn) fetch(p *prepared, rows uint64) error {
	var packet []byte
	for ; rows > 0; rows-- {
		packet = batch.Resize(packet, 4)
		_, err := io.ReadFull(p.cursor.packets, packet)
		if err == nil {
			packet = batch.Resize(packet, int(binary.LittleEndian.Uint32(packet)))
			_, err = io.ReadFull(p.cursor.packets, packet)
		}
		if err != nil {
			if p.reset(); err != io.EOF { // a wrapped EOF is a cut file
				return err
			}
			c.sendEOF(mysql.ServerCursorLastRowSent)
			return nil
		}
		c.send(packet)
		c.server.metrics.rows.Add(1)
	}
	c.sendEOF(mysql.ServerCursorExists)
	return nil
}
