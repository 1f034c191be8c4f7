package json

import (
	"cmp"
	"context"
	"encoding/base64"
	"io"
	"math"
	"path"
	"strconv"
	"strings"

	"golang.org/x/text/transform"

	"ccvfs/batch"
	"ccvfs/tables"
	"ccvfs/tables/blocks"
)

// Write writes an object for each row: as an array if the name ends in .json, and otherwise one to a line.
func (Format) Write(ctx context.Context, out tables.Output) error {
	return encoded(out, func(out tables.Output) error { return writeObjects(ctx, out) })
}

// encoded lets write give UTF-8, whatever the file's encoding.
func encoded(out tables.Output, write func(tables.Output) error) error {
	if out.Settings.Encoding == nil {
		return write(out)
	}
	encoder := transform.NewWriter(out.To, out.Settings.Encoding.NewEncoder())
	out.To = encoder
	return cmp.Or(write(out), encoder.Close())
}

func writeObjects(ctx context.Context, out tables.Output) error {
	inArray := strings.EqualFold(path.Ext(out.Name), ".json")
	before, after := "{", "}\n"
	if inArray {
		before, after = ",\n{", "}"
	}
	keys := spellKeys(out.Columns)
	encode := func(text []byte, b *batch.Batch) ([]byte, error) {
		for row := range b.Rows {
			text = append(text, before...)
			for i, col := range b.Cols {
				text = AppendValue(append(text, keys[i]...), col, row)
			}
			text = append(text, after...)
		}
		return text, nil
	}
	closing := "[]\n"
	err := blocks.Write(ctx, out.Rows, encode, func(text []byte) error {
		if inArray && closing[0] == '[' {
			text[0], closing = '[', "\n]\n" // in place of the first comma
		}
		_, err := out.To.Write(text)
		return err
	})
	if err == nil && inArray {
		_, err = io.WriteString(out.To, closing)
	}
	return err
}

// spellKeys gives what precedes each column's value. A repeated name gets a number, as most readers keep one value for a key.
func spellKeys(columns []batch.Column) [][]byte {
	keys := make([][]byte, len(columns))
	taken, given := map[string]bool{}, map[string]bool{}
	for _, column := range columns {
		given[column.Name] = true
	}
	for i, column := range columns {
		name := column.Name
		for n := 2; taken[name] || name != column.Name && given[name]; n++ {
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
	case batch.Integer, batch.BigInt:
		return strconv.AppendInt(dst, v.Ints[row], 10)
	case batch.Decimal:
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
