package excel

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"

	"ccvfs/batch"
	"ccvfs/tables"
)

// Write streams an xlsx workbook of one sheet. A value that Excel would change,
// such as a decimal of more than 15 digits, is written as text.
func (Format) Write(ctx context.Context, out tables.Output) error {
	archive := zip.NewWriter(out.To)
	archive.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) { return flate.NewWriter(to, 3) })
	w, err := startSheet(archive, out)
	if err != nil {
		return errors.Join(err, out.Rows.Close())
	}
	if err := batch.InOrder(ctx, out.Rows, w.writeRows); err != nil {
		return err
	}
	if _, err := io.WriteString(w.to, "</sheetData></worksheet>"); err != nil {
		return err
	}
	return archive.Close()
}

const (
	declaration   = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	schemas       = "http://schemas.openxmlformats.org/"
	mainSpace     = `xmlns="` + schemas + `spreadsheetml/2006/main"`
	relationTypes = schemas + "officeDocument/2006/relationships"
	contentTypes  = "application/vnd.openxmlformats-"

	typesPart = `<Types xmlns="` + schemas + `package/2006/content-types">` +
		`<Default Extension="rels" ContentType="` + contentTypes + `package.relationships+xml"/>` +
		`<Default Extension="xml" ContentType="application/xml"/>` +
		`<Override PartName="/xl/workbook.xml" ContentType="` + contentTypes + `officedocument.spreadsheetml.sheet.main+xml"/>` +
		`<Override PartName="/xl/styles.xml" ContentType="` + contentTypes + `officedocument.spreadsheetml.styles+xml"/>` +
		`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="` + contentTypes + `officedocument.spreadsheetml.worksheet+xml"/></Types>`
	rootRelations = `<Relationships xmlns="` + schemas + `package/2006/relationships">` +
		`<Relationship Id="rId1" Type="` + relationTypes + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`
	workbookPart = `<workbook ` + mainSpace + ` xmlns:r="` + relationTypes + `">` +
		`<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`
	workbookRelations = `<Relationships xmlns="` + schemas + `package/2006/relationships">` +
		`<Relationship Id="rId1" Type="` + relationTypes + `/worksheet" Target="worksheets/sheet1.xml"/>` +
		`<Relationship Id="rId2" Type="` + relationTypes + `/styles" Target="styles.xml"/></Relationships>`
	stylesPart = `<styleSheet ` + mainSpace + `><numFmts count="%d">%s</numFmts>` +
		`<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>` +
		`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>` +
		`<cellXfs count="%d"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>%s</cellXfs>` +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`
)

// startSheet writes all that comes before the rows.
func startSheet(archive *zip.Writer, out tables.Output) (w *rowWriter, err error) {
	if suffix := strings.ToLower(path.Ext(out.Name)); suffix == ".xls" || suffix == ".xlsm" {
		return nil, fmt.Errorf("%s files cannot be written; name the file .xlsx", suffix)
	}
	if len(out.Columns) > maxColumns {
		return nil, fmt.Errorf("a sheet holds at most %d columns", maxColumns)
	}
	w = new(rowWriter)
	formats, header := numberFormats{keptRowFormat}, &batch.Batch{Rows: 1}
	var widths []byte
	for i, column := range out.Columns {
		w.columns = append(w.columns, sheetColumn{column.Name, columnName(i), formats.styleFor(column.Type)})
		// Excel shows ### for a number that is wider than its column.
		widths = fmt.Appendf(widths, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, max(len(numberFormat(column.Type))+2, 18))
		header.Cols = append(header.Cols, new(batch.Vector))
		header.Cols[i].AppendString(column.Name)
	}
	if len(widths) > 0 {
		widths = fmt.Appendf(nil, "<cols>%s</cols>", widths)
	}
	for _, part := range [][2]string{
		{"[Content_Types].xml", typesPart}, {"_rels/.rels", rootRelations},
		{"xl/workbook.xml", workbookPart}, {"xl/_rels/workbook.xml.rels", workbookRelations}, {"xl/styles.xml", formats.part()},
		{"xl/worksheets/sheet1.xml", "<worksheet " + mainSpace + ">" + string(widths) + "<sheetData>"},
	} {
		if w.to, err = archive.Create(part[0]); err == nil {
			_, err = io.WriteString(w.to, declaration+part[1])
		}
		if err != nil {
			return nil, err
		}
	}
	if out.Settings.Header.Or(true) {
		err = w.writeRows(header)
	}
	return w, err
}

// numberFormats lists the codes of the styles from 1 on. Style 0 is General.
type numberFormats []string

const keptRowStyle = 1

func (f *numberFormats) styleFor(t batch.Type) int {
	code := numberFormat(t)
	if code != "" && !slices.Contains(*f, code) {
		*f = append(*f, code)
	}
	return slices.Index(*f, code) + 1
}

func (f numberFormats) part() string {
	const firstCustomID = 164
	var codes, styles []byte
	for i, code := range f {
		codes = fmt.Appendf(codes, `<numFmt numFmtId="%d" formatCode="%s"/>`, firstCustomID+i, code)
		styles = fmt.Appendf(styles, `<xf numFmtId="%d" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>`, firstCustomID+i)
	}
	return fmt.Sprintf(stylesPart, len(f), codes, len(f)+1, styles)
}

func numberFormat(t batch.Type) string {
	fraction := ""
	if t.Scale > 0 {
		fraction = "." + strings.Repeat("0", t.Scale)
	}
	milliseconds := fraction[:min(len(fraction), len(".000"))]
	switch t.Kind {
	case batch.BigInt, batch.Decimal:
		return "0" + fraction
	case batch.Date:
		return "yyyy-mm-dd"
	case batch.Time:
		return "hh:mm:ss" + milliseconds
	case batch.DateTime:
		return "yyyy-mm-dd hh:mm:ss" + milliseconds
	}
	return ""
}
