// Package excel reads the sheets of xlsx and xls workbooks as untyped cells, and
// writes xlsx. It may import tables, its other subpackages and the packages below it.
package excel

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"ccvfs/tables"
	"ccvfs/tables/codec"
	"ccvfs/tables/csv"
)

// The size of a sheet.
const (
	maxRows    = 1 << 20
	maxColumns = 1 << 14
)

// Format tells xlsx from xls by content, whatever the file is called.
type Format struct{}

// Sheets lists the worksheets. Delimited text that poses as a workbook has none.
func (Format) Sheets(_ context.Context, in tables.Input) ([]tables.Sheet, error) {
	b, err := openBook(in)
	switch {
	case errors.Is(err, errPlainText):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return b.sheets, b.Close()
}

// Open describes one sheet.
func (Format) Open(ctx context.Context, in tables.Input) (tables.Layout, error) {
	layout, err := survey(ctx, in, in.Settings.SkipFooter > 0)
	if errors.Is(err, errPlainText) {
		tables.Warn(ctx, "this is no workbook, so it is read as delimited text")
		return csv.Format{}.Open(ctx, in)
	}
	return layout, err
}

// book is an open workbook of either kind.
type book struct {
	sheets   []tables.Sheet
	from1904 bool
	styles   []style
	strings  sharedStrings
	// open starts reading sheets[index].
	open func(index int) (sheet, error)
}

func (b *book) Close() error { return b.strings.Close() }

// sheet hands out its rows in stretches, which can then be read in parallel.
type sheet interface {
	// next returns io.EOF after the last stretch.
	next() (stretch, error)
	// progress is the share of the sheet that has been handed out.
	progress() float64
	io.Closer
}

// stretch passes its rows to visit, in order. It runs at most once, and only lends the cells.
type stretch func(visit func(row) error) error

var errPlainText = errors.New("this is plain text, not a workbook")

func openBook(in tables.Input) (*book, error) {
	file := io.NewSectionReader(in.File, 0, in.Size())
	if in.Codec != codec.None {
		plain, err := in.Plain()
		if err != nil {
			return nil, err
		}
		defer plain.Close()
		data, err := readAll(plain)
		if err != nil {
			return nil, err
		}
		file = io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
	}
	head := make([]byte, min(file.Size(), 512))
	if _, err := io.ReadFull(file, head); err != nil {
		return nil, err
	}
	starts := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	switch {
	case len(head) == 0:
		return nil, errors.New("the file is empty, so it is no workbook")
	case starts("PK\x03\x04"):
		return openXLSX(file, in.Settings)
	case starts("\xd0\xcf\x11\xe0"), starts("\x09") && bytes.IndexByte(head, 0) >= 0:
		return openXLS(io.NewSectionReader(file, 0, file.Size()))
	case bytes.HasPrefix(bytes.TrimLeft(head, "\xef\xbb\xbf\xff\xfe\x00 \t\r\n"), []byte("<")), starts("MIME-Version:"):
		return nil, errors.New("this is an HTML or XML page, not a workbook; open it in Excel and save it as xlsx or CSV")
	case starts("\xff\xfe"), starts("\xfe\xff"), in.Settings.Encoding != nil, bytes.IndexByte(head, 0) < 0:
		return nil, errPlainText
	}
	return nil, errors.New("this is neither an xlsx nor an xls workbook")
}

// openSheet opens the sheet that the input names, or else the first one that is visible.
func openSheet(in tables.Input) (*book, sheet, error) {
	b, err := openBook(in)
	if err != nil {
		return nil, nil, err
	}
	name := in.Member
	if in.Codec == codec.Zip {
		name = "" // Member named the workbook
	}
	index := slices.IndexFunc(b.sheets, func(s tables.Sheet) bool { return name == "" && !s.Hidden || strings.EqualFold(s.Name, name) })
	if index < 0 {
		return nil, nil, missingSheet(name, b.sheets)
	}
	s, err := b.open(index)
	return b, s, err
}

func missingSheet(name string, sheets []tables.Sheet) error {
	if name == "" {
		return errors.New("the workbook has no visible worksheet")
	}
	names := make([]string, len(sheets))
	for i, s := range sheets {
		names[i] = s.Name
	}
	return fmt.Errorf("there is no sheet %q, only %q", name, names)
}

// room bounds what must be held in memory whole: a workbook's strings, or an xls or compressed workbook.
func room() int64 { return min(debug.SetMemoryLimit(-1)/4, 1<<30) }

func tooLarge(what string) error {
	return fmt.Errorf("%s more than %s: the most is a quarter of --memory-limit, up to 1 GiB", what, humanize.IBytes(uint64(room())))
}

func readAll(r io.Reader) ([]byte, error) {
	most := room()
	data, err := io.ReadAll(io.LimitReader(r, most+1))
	if int64(len(data)) > most {
		return nil, tooLarge("the workbook takes")
	}
	return data, err
}

var errPassword = errors.New("the workbook is protected by a password; save a copy without one")

func damaged(format string, args ...any) error {
	return fmt.Errorf("the workbook is damaged: "+format, args...)
}
