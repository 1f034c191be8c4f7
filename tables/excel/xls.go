package excel

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/richardlehane/mscfb"

	"ccvfs/tables"
)

var errOldXLS = errors.New("this workbook is from Excel 95 or earlier; save it as xlsx")

// openXLS reads a BIFF8 workbook into memory, since its sectors may lie in any order.
func openXLS(file io.Reader) (*book, error) {
	stream, err := readAll(file)
	if err == nil && stream[0] != recordBOF&0xff {
		stream, err = workbookStream(stream)
	}
	if err != nil {
		return nil, err
	}
	const biff8 = 0x0600
	r := records{rest: stream}
	if !r.next() || r.kind != recordBOF || r.int(2) != biff8 {
		return nil, errOldXLS
	}
	b := new(book)
	var offsets, formats []int
	var sharedStrings records
	custom := map[int]style{}
	for r.next() && r.kind != recordEOF {
		switch r.kind {
		case recordFilePass:
			return nil, errPassword
		case recordDateMode:
			b.from1904 = r.int(2) == 1
		case recordFormat:
			id := r.int(2)
			custom[id] = styleOfCode(string(r.appendString(nil, 2)))
		case recordXF:
			r.skip(2)
			formats = append(formats, r.int(2))
		case recordSST:
			sharedStrings = r
		case recordBoundSheet:
			const worksheet = 0
			if offset, state, kind := r.int(4), r.int(1), r.int(1); kind == worksheet {
				b.sheets = append(b.sheets, tables.Sheet{Name: string(r.appendString(nil, 1)), Hidden: state&3 != 0})
				offsets = append(offsets, offset)
			}
		}
	}
	if r.kind != recordEOF || r.short {
		return nil, damaged("its list of sheets and styles is cut short")
	}
	for _, format := range formats {
		b.styles = append(b.styles, styleOf(format, custom))
	}
	sharedStrings.skip(8) // their counts, which programs get wrong
	b.strings.source = &xlsStrings{sharedStrings}
	b.open = func(index int) (sheet, error) { return openXLSSheet(b, stream[min(offsets[index], len(stream)):]) }
	return b, nil
}

// workbookStream takes the workbook out of a compound file.
func workbookStream(data []byte) ([]byte, error) {
	container, err := mscfb.New(bytes.NewReader(data))
	if err != nil {
		return nil, damaged("%v", err)
	}
	missing := errors.New("this is another kind of Office document, not a workbook")
	for _, entry := range container.File {
		switch name := strings.ToLower(entry.Name); {
		case len(entry.Path) > 0: // of an embedded document
		case name == "encryptedpackage":
			return nil, errPassword
		case name == "book":
			missing = errOldXLS
		case name == "workbook":
			if entry.Size < 0 || entry.Size > int64(len(data)) {
				return nil, damaged("it is cut short")
			}
			stream := make([]byte, entry.Size)
			if _, err := io.ReadFull(entry, stream); err != nil {
				return nil, damaged("it is cut short (%v)", err)
			}
			return stream, nil
		}
	}
	return nil, missing
}

// xlsStrings is the shared strings of an xls file.
type xlsStrings struct{ records }

func (s *xlsStrings) extend(table *stringTable) error {
	for range 1024 {
		if !s.more() {
			return io.EOF
		}
		if table.data = s.appendString(table.data, 2); s.short {
			return damaged("shared string %d is cut short", len(table.ends))
		}
		table.end()
	}
	return nil
}

func (*xlsStrings) Close() error { return nil }
