package json

import (
	"context"
	"encoding/base64"
	"io"
	"math"
	"path"
	"strconv"
	"strings"

	"ccvfs/batch"
	"ccvfs/tables"
)

// Write writes an object for each row: as an array if the name ends in .json, and otherwise one to a line.
func (Format) Write(ctx context.Context, out tables.Output) error {
	if !strings.EqualFold(path.Ext(out.Name), ".json") {
		return writeObjects(ctx, out, "", "\n", func(text []byte) error {
			_, err := out.To.Write(text)
			return err
		})
	}
	opened := false
	err := writeObjects(ctx, out, ",\n", "", func(text []byte) error {
		if !opened {
			opened, text[0] = true, '['
		}
		_, err := out.To.Write(text)
		return err
	})
	if err != nil {
		return err
	}
	closing := "\n]\n"
	if !opened {
		closing = "[]\n"
	}
	_, err = io.WriteString(out.To, closing)
	return err
}

// writeObjects encodes batches in parallel and passes their text to write in row order.
func writeObjects(ctx context.Context, out tables.Output, before, after string, write func([]byte) error) error {
	const heldBack = 4 << 20 // how much a part may encode before it waits for its turn
	keys := spellKeys(out.Columns)
	var turns batch.Turns
	var buffers batch.Locals[[]byte]
	return batch.Run(ctx, out.Rows, func(ctx context.Context, seq int, part batch.Part) error {
		buffer := buffers.Take()
		defer buffers.Give(buffer)
		flush := func() error {
			text := *buffer
			*buffer = text[:0]
			if err := turns.Wait(ctx, seq); err != nil || len(text) == 0 {
				return err
			}
			return write(text)
		}
		err := part(ctx, func(b *batch.Batch) error {
			text := *buffer
			for row := range b.Rows {
				text = append(append(text, before...), '{')
				for i, col := range b.Cols {
					text = AppendValue(append(text, keys[i]...), col, row)
				}
				text = append(append(text, '}'), after...)
			}
			if *buffer = text; seq > 0 && len(text) < heldBack {
				return nil
			}
			return flush()
		})
		if err == nil {
			err = flush()
		}
		if *buffer = (*buffer)[:0]; err == nil {
			turns.Done(seq)
		}
		return err
	})
}

// spellKeys gives what precedes each column's value. A repeated name gets a number, as most readers keep one value for a key.
func spellKeys(columns []batch.Column) [][]byte {
	keys := make([][]byte, len(columns))
	taken := map[string]bool{}
	for i, column := range columns {
		name := column.Name
		for n := 2; taken[name]; n++ {
			name = column.Name + "_" + strconv.Itoa(n)
		}
		if taken[name] = true; i > 0 {
			keys[i] = []byte{','}
		}
		keys[i] = append(AppendString(keys[i], []byte(name)), ':')
	}
	return keys
}

// AppendValue appends one row of a vector as JSON on one line. Bytes become base64.
func AppendValue(dst []byte, v *batch.Vector, row int) []byte {
	if v.Nulls.Has(row) {
		return append(dst, "null"...)
	}
	switch v.Type.Kind {
	case batch.Text:
		return AppendString(dst, v.Bytes(row))
	case batch.Bytes:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Bytes(row)), '"')
	case batch.JSON:
		return appendOnOneLine(dst, v.Bytes(row))
	case batch.Boolean:
		return strconv.AppendBool(dst, v.Ints[row] != 0)
	case batch.Integer, batch.BigInt, batch.Decimal:
		return v.AppendText(dst, row)
	case batch.Double:
		if f := v.Floats[row]; !math.IsNaN(f) && !math.IsInf(f, 0) {
			return batch.AppendDouble(dst, f)
		}
	}
	return append(v.AppendShortText(append(dst, '"'), row), '"')
}

// appendOnOneLine drops a document's line breaks, which can only lie between its tokens, and the indents after them.
func appendOnOneLine(dst, document []byte) []byte {
	indent := false
	for _, c := range document {
		if indent = c == '\n' || c == '\r' || indent && (c == ' ' || c == '\t'); !indent {
			dst = append(dst, c)
		}
	}
	return dst
}

// AppendString appends UTF-8 text as a JSON string.
func AppendString(dst, text []byte) []byte {
	const digits = "0123456789abcdef"
	dst = append(dst, '"')
	for {
		plain := plainEnd(text, 0)
		if dst = append(dst, text[:plain]...); plain == len(text) {
			return append(dst, '"')
		}
		c := text[plain]
		if short := strings.IndexByte(escaped, c); short >= 0 {
			dst = append(dst, '\\', escapeLetters[short])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', digits[c>>4], digits[c&15])
		}
		text = text[plain+1:]
	}
}
