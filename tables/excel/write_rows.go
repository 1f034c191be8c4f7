package excel

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"ccvfs/batch"
)

// What a cell holds.
const (
	maxDigits     = 15
	maxCharacters = 32767
)

type sheetColumn struct {
	name, letters string
	style         int
}

// rowWriter spells the rows of a sheet.
type rowWriter struct {
	to      io.Writer
	columns []sheetColumn
	rows    int

	xml, number, value []byte
}

func (w *rowWriter) writeRows(b *batch.Batch) error {
	if w.rows+b.Rows > maxRows {
		return fmt.Errorf("a sheet holds at most %d rows; write CSV or Parquet instead", maxRows)
	}
	w.xml = w.xml[:0]
	for row := range b.Rows {
		w.rows++
		w.number = strconv.AppendInt(w.number[:0], int64(w.rows), 10)
		w.xml = append(append(append(w.xml, `<row r="`...), w.number...), `">`...)
		kept := !slices.ContainsFunc(b.Cols, func(v *batch.Vector) bool {
			return !v.Nulls.Has(row) && (!v.Type.Kind.HasSpans() || len(v.Bytes(row)) > 0)
		})
		for i, v := range b.Cols {
			if err := w.appendCell(w.columns[i], v, row, kept && i == 0); err != nil {
				return fmt.Errorf("row %d, column %s: %w", w.rows, w.columns[i].name, err)
			}
		}
		w.xml = append(w.xml, "</row>"...)
	}
	_, err := w.to.Write(w.xml)
	return err
}

// appendCell gives the cell the style keptRow if it is to keep its row from looking blank.
func (w *rowWriter) appendCell(column sheetColumn, v *batch.Vector, row int, keepsRow bool) (err error) {
	null := v.Nulls.Has(row)
	if null && !keepsRow {
		return nil
	}
	xml := append(append(append(w.xml, `<c r="`...), column.letters...), w.number...)
	if keepsRow {
		column.style = keptRowStyle
	}
	if column.style != 0 {
		xml = strconv.AppendInt(append(xml, `" s="`...), int64(column.style), 10)
	}
	if null {
		w.xml = append(xml, `"/>`...)
		return nil
	}
	var exact bool
	if w.value, exact = appendStored(w.value[:0], v, row); exact {
		if v.Type.Kind == batch.Boolean {
			xml = append(xml, `" t="b`...)
		}
		w.xml = append(append(append(xml, `"><v>`...), w.value...), "</v></c>"...)
		return nil
	}
	w.value = v.AppendShortText(w.value[:0], row)
	xml, err = appendEscaped(append(xml, `" t="inlineStr"><is><t xml:space="preserve">`...), w.value)
	w.xml = append(xml, "</t></is></c>"...)
	return err
}

// appendStored appends a value as the number that Excel stores, and reports whether that changes nothing.
func appendStored(dst []byte, v *batch.Vector, row int) ([]byte, bool) {
	var micros int64
	var inRange bool
	switch v.Type.Kind {
	case batch.Boolean, batch.Integer, batch.BigInt, batch.Decimal:
		dst = v.AppendText(dst, row)
		whole, _, _ := bytes.Cut(bytes.TrimPrefix(dst, []byte("-")), []byte("."))
		digits := bytes.Trim(dst, "-0.")
		return dst, len(whole) <= maxDigits && len(digits)-bytes.Count(digits, []byte(".")) <= maxDigits
	case batch.Double:
		return v.AppendText(dst, row), !math.IsNaN(v.Floats[row]) && !math.IsInf(v.Floats[row], 0)
	case batch.Date:
		days := v.Ints[row] - epoch1900
		return strconv.AppendInt(dst, days, 10), days >= firstTrue
	case batch.Time:
		micros = v.Ints[row]
		inRange = micros >= 0 && micros < batch.Day
	case batch.DateTime:
		micros = v.Ints[row] - epoch1900*batch.Day
		inRange = micros >= firstTrue*batch.Day
	}
	if !inRange || micros%millisecond != 0 {
		return dst, false
	}
	return batch.AppendDouble(dst, float64(micros/millisecond)/float64(batch.Day/millisecond)), true
}

// appendEscaped is the inverse of appendContent.
func appendEscaped(dst, text []byte) ([]byte, error) {
	if !utf8.Valid(text) {
		return dst, errors.New("a cell cannot hold bytes that are not text; write them with HEX or TO_BASE64")
	}
	length := 0
	for at, letter := range string(text) {
		length += utf16.RuneLen(letter)
		switch {
		case letter == '<', letter == '>', letter == '&', letter == '\r':
			dst = append(strconv.AppendInt(append(dst, "&#"...), int64(letter), 10), ';')
		case letter < ' ' && letter != '\t' && letter != '\n', letter == 0xfffe, letter == 0xffff, letter == '_' && startsUnit(text[at:]):
			dst = fmt.Appendf(dst, "_x%04X_", letter)
		default:
			dst = utf8.AppendRune(dst, letter)
		}
	}
	if length > maxCharacters {
		return dst, fmt.Errorf("the text has %d characters, and a cell holds at most %d", length, maxCharacters)
	}
	return dst, nil
}

// startsUnit reports whether text would read as an escaped unit, should an underscore follow its digits.
func startsUnit(text []byte) bool {
	_, ok := escapedUnit(append(slices.Clone(text[:min(len(text), len("_x0000"))]), '_'))
	return ok
}
