package gdrive

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/url"
	"strings"
)

// A spreadsheet is read through the Sheets API, which has the stored values and
// no limit on size, unlike Drive's export. It is handed on as the least that an
// xlsx file must hold, so that it is read, copied and mounted as any workbook is.

// spreadsheet is the part of the API's answer that is asked for.
type spreadsheet struct {
	Sheets []struct {
		Properties tab
		Data       []struct {
			StartRow int
			RowData  []struct{ Values []cell }
		}
	}
}

type tab struct {
	Title          string
	Hidden         bool
	SheetType      string
	GridProperties struct{ RowCount, ColumnCount int }
}

type cell struct {
	EffectiveValue struct {
		NumberValue json.Number
		StringValue *string
		BoolValue   *bool
		ErrorValue  *struct{ Type string }
	}
	EffectiveFormat struct{ NumberFormat struct{ Type string } }
}

func (a *api) spreadsheet(ctx context.Context, id string, query url.Values) (book spreadsheet, err error) {
	err = a.link.Do(ctx, func(ctx context.Context) error {
		book = spreadsheet{}
		return a.getJSON(ctx, a.sheets+"/spreadsheets/"+id, query, &book)
	})
	return book, err
}

const (
	mainSpace     = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	relationSpace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	contentType   = "application/vnd.openxmlformats-officedocument.spreadsheetml."
	// styles numbers a date 1, a time 2, and a date with a time 3.
	styles = `<styleSheet ` + mainSpace + `><fonts count="1"><font/></fonts><fills count="1"><fill><patternFill patternType="none"/></fill></fills>` +
		`<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>` +
		`<cellXfs count="4"><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="21"/><xf numFmtId="22"/></cellXfs></styleSheet>`
)

func (a *api) workbook(ctx context.Context, id string) ([]byte, error) {
	book, err := a.spreadsheet(ctx, id, url.Values{"fields": {"sheets.properties"}})
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	add := func(name string) func(text string) {
		part, _ := archive.Create(name) // writing to memory does not fail
		write := func(text string) { _, _ = part.Write([]byte(text)) }
		write(xml.Header)
		return write
	}
	var sheets, relations, types strings.Builder
	for i, sheet := range book.Sheets {
		tab, name := sheet.Properties, fmt.Sprintf("worksheets/sheet%d.xml", i+1)
		if tab.SheetType == "OBJECT" { // a chart
			continue
		}
		if err := a.writeTab(ctx, id, tab, add("xl/"+name)); err != nil {
			return nil, err
		}
		state := map[bool]string{false: "visible", true: "hidden"}[tab.Hidden]
		fmt.Fprintf(&sheets, `<sheet name="%s" sheetId="%d" state="%s" r:id="%s"/>`, escape(tab.Title), i+1, state, fmt.Sprint("s", i+1))
		relations.WriteString(relation(fmt.Sprint("s", i+1), "worksheet", name))
		types.WriteString(override(name, "worksheet"))
	}
	const packaging = "http://schemas.openxmlformats.org/package/2006/"
	add("xl/styles.xml")(styles)
	add("xl/workbook.xml")(`<workbook ` + mainSpace + ` xmlns:r="` + relationSpace + `"><sheets>` + sheets.String() + `</sheets></workbook>`)
	add("xl/_rels/workbook.xml.rels")(`<Relationships xmlns="` + packaging + `relationships">` + relations.String() + relation("styles", "styles", "styles.xml") + `</Relationships>`)
	add("_rels/.rels")(`<Relationships xmlns="` + packaging + `relationships">` + relation("book", "officeDocument", "xl/workbook.xml") + `</Relationships>`)
	add("[Content_Types].xml")(`<Types xmlns="` + packaging + `content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		override("workbook.xml", "sheet.main") + override("styles.xml", "styles") + types.String() + `</Types>`)
	err = archive.Close()
	return out.Bytes(), err
}

func relation(id, kind, target string) string {
	return fmt.Sprintf(`<Relationship Id="%s" Type="%s/%s" Target="%s"/>`, id, relationSpace, kind, target)
}

func override(name, kind string) string {
	return fmt.Sprintf(`<Override PartName="/xl/%s" ContentType="%s%s+xml"/>`, name, contentType, kind)
}

// writeTab reads windows of rows to the end of the grid: a window that comes back short proves nothing.
func (a *api) writeTab(ctx context.Context, id string, tab tab, write func(string)) error {
	const cellsAtOnce = 200_000
	write(`<worksheet ` + mainSpace + `><sheetData>`)
	rows, step := tab.GridProperties.RowCount, max(cellsAtOnce/max(tab.GridProperties.ColumnCount, 1), 1)
	for first := 1; first <= rows; first += step {
		window, err := a.spreadsheet(ctx, id, url.Values{
			"ranges": {fmt.Sprintf("'%s'!%d:%d", strings.ReplaceAll(tab.Title, "'", "''"), first, min(first+step-1, rows))},
			"fields": {"sheets.data(startRow,rowData.values(effectiveValue,effectiveFormat.numberFormat.type))"},
		})
		if err != nil {
			return err
		}
		for _, sheet := range window.Sheets {
			for _, grid := range sheet.Data {
				for i, row := range grid.RowData {
					write(rowXML(grid.StartRow+i+1, row.Values))
				}
			}
		}
	}
	write(`</sheetData></worksheet>`)
	return nil
}

var (
	dateStyles  = map[string]int{"DATE": 1, "TIME": 2, "DATE_TIME": 3}
	errorValues = map[string]string{
		"NULL_VALUE": "#NULL!", "DIVIDE_BY_ZERO": "#DIV/0!", "REF": "#REF!", "NAME": "#NAME?", "NUM": "#NUM!", "N_A": "#N/A",
	}
)

func rowXML(number int, cells []cell) string {
	var row strings.Builder
	for column, c := range cells {
		start := fmt.Sprintf(`<c r="%s%d"`, columnName(column), number)
		switch v := c.EffectiveValue; {
		case v.NumberValue != "":
			fmt.Fprintf(&row, `%s s="%d"><v>%s</v></c>`, start, dateStyles[c.EffectiveFormat.NumberFormat.Type], v.NumberValue)
		case v.StringValue != nil:
			fmt.Fprintf(&row, `%s t="inlineStr"><is><t xml:space="preserve">%s</t></is></c>`, start, escape(*v.StringValue))
		case v.BoolValue != nil:
			fmt.Fprintf(&row, `%s t="b"><v>%d</v></c>`, start, map[bool]int{true: 1}[*v.BoolValue])
		case v.ErrorValue != nil:
			fmt.Fprintf(&row, `%s t="e"><v>%s</v></c>`, start, cmp.Or(errorValues[v.ErrorValue.Type], "#VALUE!"))
		}
	}
	if row.Len() == 0 {
		return ""
	}
	return fmt.Sprintf(`<row r="%d">%s</row>`, number, row.String())
}

func columnName(index int) string {
	if index < 0 {
		return ""
	}
	return columnName(index/26-1) + string(rune('A'+index%26))
}

// escape spells what XML cannot hold as xlsx does, and guards text that looks like that spelling.
func escape(text string) string {
	var out strings.Builder
	for i, r := range text {
		switch {
		case r < ' ' && r != '\n', r == 0xFFFE, r == 0xFFFF, r == '_' && len(text) > i+6 && text[i+1] == 'x' && text[i+6] == '_':
			fmt.Fprintf(&out, "_x%04X_", r)
		case strings.ContainsRune(`<>&"`, r):
			fmt.Fprintf(&out, "&#%d;", r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
