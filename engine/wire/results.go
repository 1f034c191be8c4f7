package wire

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/dolthub/vitess/go/mysql"

	"ccvfs/batch"
	"ccvfs/engine"
)

// The types of columns and parameters.
const (
	typeTiny      = 1
	typeShort     = 2
	typeLong      = 3
	typeFloat     = 4
	typeDouble    = 5
	typeNull      = 6
	typeTimestamp = 7
	typeLongLong  = 8
	typeInt24     = 9
	typeDate      = 10
	typeTime      = 11
	typeDateTime  = 12
	typeYear      = 13
	typeJSON      = 245
	typeDecimal   = 246
	typeTinyBlob  = 249
	typeBlob      = 252
	typeVarString = 253
)

const (
	utf8Charset   = 255
	binaryCharset = 63

	blobFlag   = 1 << 4
	binaryFlag = 1 << 7

	nullValue = 0xfb
)

// column is a column of a result, as a client is told of it.
type column struct {
	batch.Column
	engine.Origin
}

func columnsOf(result *engine.Result) []column {
	columns := make([]column, len(result.Columns))
	for i := range columns {
		c := column{result.Columns[i], result.Origins[i]}
		if c.Type.Kind == batch.Boolean && c.Table == "" {
			c.Type.Kind = batch.BigInt // a comparison is a number to MySQL's clients, not a BIT
		}
		columns[i] = c
	}
	return columns
}

func (c column) definition() []byte {
	t := c.Type
	charset, flags, decimals := binaryCharset, binaryFlag, t.Scale
	fraction := t.Scale + min(t.Scale, 1) // the digits and their point
	var code byte
	var length int
	switch t.Kind {
	case batch.Text, batch.Bytes:
		if code, length = typeVarString, t.Size; t.Kind == batch.Text {
			charset, flags, length = utf8Charset, 0, 4*t.Size
		}
		if t.Size == 0 {
			code, flags, length = typeBlob, flags|blobFlag, math.MaxUint32
		}
	case batch.JSON:
		code, flags, length = typeJSON, flags|blobFlag, math.MaxUint32
	case batch.Boolean:
		code, length = typeTiny, 1
	case batch.Integer:
		code, length = typeLong, 11
	case batch.BigInt:
		code, length = typeLongLong, 20
	case batch.Decimal:
		code, length = typeDecimal, 1+t.Size-t.Scale+fraction
	case batch.Double:
		code, length, decimals = typeDouble, 22, 31
	case batch.Date:
		code, length = typeDate, 10
	case batch.Time:
		code, length = typeTime, 10+fraction
	case batch.DateTime:
		code, length = typeDateTime, 19+fraction
	}
	if t.Kind.Exact() || t.Kind == batch.Double {
		flags = 0
	}
	var p []byte
	for _, name := range []string{"def", c.Schema, c.Table, c.Table, c.Name, c.Name} {
		p = appendCounted(p, name)
	}
	const fixedPart = 12
	p = binary.LittleEndian.AppendUint32(append16(append(p, fixedPart), charset), uint32(length))
	return append(append16(append(p, code), flags), byte(decimals), 0, 0)
}

func (c *conn) status(extra int) int {
	if c.session.Number("autocommit") != 0 {
		extra |= mysql.ServerStatusAutocommit
	}
	if c.session.InTransaction() {
		extra |= mysql.ServerInTransaction
	}
	return extra
}

func (c *conn) sendOK(affected int64, status int) {
	p := append(appendLength([]byte{mysql.OKPacket}, uint64(affected)), 0)
	c.send(append16(append16(p, c.status(status)), len(c.session.Warnings())))
}

func (c *conn) sendEOF(status int) {
	c.send(append16(append16([]byte{mysql.EOFPacket}, len(c.session.Warnings())), c.status(status)))
}

func (c *conn) sendError(err error) {
	failure := engine.SQLError(err)
	c.send(append(append16([]byte{mysql.ErrPacket}, failure.Num), "#"+failure.State+failure.Message...))
}

func (c *conn) sendColumns(columns []column, status int) {
	for _, column := range columns {
		c.send(column.definition())
	}
	c.sendEOF(status)
}

func (c *conn) sendResult(ctx context.Context, result *engine.Result, appendRow rowFormat, status int) error {
	if result.Rows == nil {
		c.sendOK(result.Affected, status)
		return nil
	}
	columns := columnsOf(result)
	c.send(appendLength(nil, uint64(len(columns))))
	c.sendColumns(columns, status)
	err := encodeRows(ctx, result.Rows, columns, appendRow, func(run []byte) error {
		rows, err := c.sendRun(run)
		c.server.metrics.rows.Add(int64(rows))
		return err
	})
	if err == nil {
		c.sendEOF(status)
	}
	return err
}

// rowFormat appends one row of a batch as the payload of a packet.
type rowFormat func(dst []byte, columns []column, b *batch.Batch, row int) []byte

// encodeRows turns a stream into runs of packets in parallel, and delivers them in order. It closes the stream.
func encodeRows(ctx context.Context, rows batch.Stream, columns []column, appendRow rowFormat, deliver func(run []byte) error) error {
	const runSize = 1 << 20
	var turns batch.Turns
	var buffers batch.Locals[[]byte]
	return batch.Run(ctx, rows, func(ctx context.Context, seq int, part batch.Part) error {
		buffer := buffers.Take()
		defer buffers.Give(buffer)
		flush := func(run []byte) error {
			*buffer = run[:0]
			if err := turns.Wait(ctx, seq); err != nil {
				return err
			}
			return deliver(run)
		}
		err := part(ctx, func(b *batch.Batch) error {
			run := *buffer
			for row := range b.Rows {
				start := len(run)
				run = appendRow(append(run, 0, 0, 0, 0), columns, b, row)
				binary.LittleEndian.PutUint32(run[start:], uint32(len(run)-start-4))
				if len(run) >= runSize {
					if err := flush(run); err != nil {
						return err
					}
					run = run[:0]
				}
			}
			*buffer = run
			return nil
		})
		if err == nil {
			err = flush(*buffer)
		}
		if *buffer = (*buffer)[:0]; err == nil {
			turns.Done(seq)
		}
		return err
	})
}

func appendTextRow(dst []byte, _ []column, b *batch.Batch, row int) []byte {
	for _, v := range b.Cols {
		if v.Nulls.Has(row) {
			dst = append(dst, nullValue)
		} else {
			dst = appendText(dst, v, row)
		}
	}
	return dst
}

func appendText(dst []byte, v *batch.Vector, row int) []byte {
	if v.Type.Kind.HasSpans() {
		return appendCounted(dst, v.Bytes(row))
	}
	start := len(dst) // no number or time is as long as 251 bytes, so its length is one byte
	dst = v.AppendText(append(dst, 0), row)
	dst[start] = byte(len(dst) - start - 1)
	return dst
}

func appendBinaryRow(dst []byte, columns []column, b *batch.Batch, row int) []byte {
	const reservedBits = 2
	nulls := len(dst) + 1
	dst = append(dst, make([]byte, 1+(len(columns)+reservedBits+7)/8)...)
	for i, v := range b.Cols {
		if v.Nulls.Has(row) {
			dst[nulls+(i+reservedBits)/8] |= 1 << ((i + reservedBits) % 8)
			continue
		}
		switch columns[i].Type.Kind {
		case batch.Boolean:
			dst = append(dst, byte(v.Ints[row]))
		case batch.Integer:
			dst = binary.LittleEndian.AppendUint32(dst, uint32(v.Ints[row]))
		case batch.BigInt:
			dst = binary.LittleEndian.AppendUint64(dst, uint64(v.Ints[row]))
		case batch.Double:
			dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Floats[row]))
		case batch.Date:
			dst = appendDay(append(dst, 4), v.Ints[row])
		case batch.DateTime:
			days, clock := batch.SplitDateTime(v.Ints[row])
			dst = appendClock(appendDay(append(dst, 11), days), clock)
		case batch.Time:
			micros, negative := v.Ints[row], byte(0)
			if micros < 0 {
				micros, negative = -micros, 1
			}
			dst = appendClock(binary.LittleEndian.AppendUint32(append(dst, 12, negative), uint32(micros/batch.Day)), micros%batch.Day)
		default:
			dst = appendText(dst, v, row)
		}
	}
	return dst
}

func appendDay(dst []byte, days int64) []byte {
	year, month, day := batch.Civil(days)
	return append(append16(dst, year), byte(month), byte(day))
}

func appendClock(dst []byte, micros int64) []byte {
	seconds := micros / batch.Second
	return binary.LittleEndian.AppendUint32(append(dst, byte(seconds/3600), byte(seconds/60%60), byte(seconds%60)), uint32(micros%batch.Second))
}
