package excel

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"ccvfs/batch"
	"ccvfs/tables"
)

// Write writes an xlsx workbook of one sheet. A value that Excel would change,
// such as a number of more than 15 digits, is written as text.
func (Format) Write(ctx context.Context, out tables.Output) (err error) {
	file := excelize.NewFile()
	defer func() { err = errors.Join(err, file.Close()) }()
	w, err := startSheet(file, out)
	if err != nil {
		return errors.Join(err, out.Rows.Close())
	}
	if err := batch.InOrder(ctx, out.Rows, w.writeBatch); err != nil {
		return err
	}
	if err := w.sheet.Flush(); err != nil {
		return err
	}
	return file.Write(out.To)
}

type sheetWriter struct {
	sheet   *excelize.StreamWriter
	columns []batch.Column
	styles  []int // of each column
	keptRow int   // a style
	rows    int
	values  []any
}

func startSheet(file *excelize.File, out tables.Output) (w *sheetWriter, err error) {
	if suffix := strings.ToLower(path.Ext(out.Name)); suffix == ".xls" || suffix == ".xlsm" {
		return nil, fmt.Errorf("%s files cannot be written; name the file .xlsx", suffix)
	}
	if len(out.Columns) > maxColumns {
		return nil, fmt.Errorf("a sheet holds at most %d columns", maxColumns)
	}
	w = &sheetWriter{columns: out.Columns, styles: make([]int, len(out.Columns)), values: make([]any, len(out.Columns))}
	if w.sheet, err = file.NewStreamWriter(file.GetSheetName(0)); err != nil {
		return nil, err
	}
	if w.keptRow, err = file.NewStyle(&excelize.Style{CustomNumFmt: new(keptRowFormat)}); err != nil {
		return nil, err
	}
	for i, column := range out.Columns {
		if format := numberFormat(column.Type); format != "" {
			// Excel shows ### for a number that is wider than its column.
			w.styles[i], err = file.NewStyle(&excelize.Style{CustomNumFmt: &format})
			err = errors.Join(err, w.sheet.SetColWidth(i+1, i+1, float64(max(len(format)+2, 14))))
		}
		if err == nil {
			w.values[i], err = textValue(column.Name)
		}
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", column.Name, err)
		}
	}
	if out.Settings.Header.Or(true) {
		err = w.writeRow()
	}
	return w, err
}

func numberFormat(t batch.Type) string {
	fraction := ""
	if t.Scale > 0 {
		fraction = "." + strings.Repeat("0", t.Scale)
	}
	switch t.Kind {
	case batch.BigInt, batch.Decimal:
		return "0" + fraction
	case batch.Date:
		return "yyyy-mm-dd"
	case batch.Time:
		return "hh:mm:ss" + fraction[:min(len(fraction), len(".000"))]
	case batch.DateTime:
		return "yyyy-mm-dd hh:mm:ss" + fraction[:min(len(fraction), len(".000"))]
	}
	return ""
}

func (w *sheetWriter) writeRow() error {
	if w.rows++; w.rows > maxRows {
		return fmt.Errorf("a sheet holds at most %d rows; write CSV or Parquet instead", maxRows)
	}
	return w.sheet.SetRow("A"+strconv.Itoa(w.rows), w.values)
}

func (w *sheetWriter) writeBatch(b *batch.Batch) (err error) {
	for row := range b.Rows {
		blank := true
		for i, col := range b.Cols {
			if w.values[i], err = w.cellValue(i, col, row); err != nil {
				return fmt.Errorf("row %d, column %s: %w", w.rows+1, w.columns[i].Name, err)
			}
			blank = blank && (w.values[i] == nil || w.values[i] == "")
		}
		if blank && len(w.values) > 0 {
			w.values[0] = excelize.Cell{StyleID: w.keptRow, Value: w.values[0]}
		}
		if err := w.writeRow(); err != nil {
			return err
		}
	}
	return nil
}

func (w *sheetWriter) cellValue(column int, v *batch.Vector, row int) (any, error) {
	switch {
	case v.Nulls.Has(row):
		return nil, nil
	case v.Type.Kind == batch.Boolean:
		return v.Ints[row] != 0, nil
	}
	if number, exact := asNumber(v, row); exact {
		return excelize.Cell{StyleID: w.styles[column], Value: number}, nil
	}
	return textValue(string(v.AppendShortText(nil, row)))
}

// asNumber gives a value as Excel stores numbers and dates, and reports whether that changes nothing.
func asNumber(v *batch.Vector, row int) (float64, bool) {
	switch v.Type.Kind {
	case batch.Integer, batch.BigInt, batch.Decimal:
		text := string(v.AppendText(make([]byte, 0, 32), row))
		number, _ := strconv.ParseFloat(text, 64)
		return number, math.Abs(number) < 1e15 && len(strings.Trim(strings.Replace(text, ".", "", 1), "-0")) <= 15
	case batch.Double:
		number := v.Floats[row]
		return number, !math.IsNaN(number) && !math.IsInf(number, 0)
	case batch.Date:
		days := v.Ints[row] - epoch1900
		return float64(days), days >= firstTrue
	case batch.Time:
		micros := v.Ints[row]
		return float64(micros) / float64(batch.Day), micros >= 0 && micros < batch.Day && micros%millisecond == 0
	case batch.DateTime:
		micros := v.Ints[row] - epoch1900*batch.Day
		return float64(micros/millisecond) / float64(batch.Day/millisecond), micros >= firstTrue*batch.Day && micros%millisecond == 0
	}
	return 0, false
}

// textValue refuses what excelize would cut or replace without a word.
func textValue(text string) (any, error) {
	length := 0
	for at, letter := range text {
		invalid := letter == '\ufffd' && !strings.HasPrefix(text[at:], "\ufffd")
		if invalid || letter < ' ' && !strings.ContainsRune("\t\r\n", letter) || letter == 0xfffe || letter == 0xffff {
			return nil, fmt.Errorf("a cell cannot hold the character %q; remove it, or write the value with HEX()", text[at:at+1])
		}
		length += utf16.RuneLen(letter)
	}
	if length > excelize.TotalCellChars {
		return nil, fmt.Errorf("the text has %d characters, and a cell holds at most %d", length, excelize.TotalCellChars)
	}
	if !strings.Contains(text, "_x") {
		return text, nil
	}
	// Excel reads _x0041_ as A, but not when it is spread over several runs.
	var runs []excelize.RichTextRun
	for run := range strings.SplitAfterSeq(text, "_") {
		runs = append(runs, excelize.RichTextRun{Text: run})
	}
	return runs, nil
}
