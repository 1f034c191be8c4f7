package excel

import (
	"encoding/xml"
	"errors"
	"io"
	"path"
	"strings"

	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/codec"
)

// archive is the parts of an xlsx file. Their names match in any case.
type archive struct {
	*codec.Archive
	file     io.ReaderAt
	names    map[string]string
	settings settings.Settings
}

// relation links a part to another.
type relation struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

type relations []relation

// target finds a part by the last word of its type, in which strict and transitional workbooks agree.
func (all relations) target(kind string) string {
	for _, r := range all {
		if path.Base(r.Type) == kind {
			return r.Target
		}
	}
	return ""
}

// openXLSX reads the few small parts that describe a workbook, and none of its sheets.
func openXLSX(file *io.SectionReader, s settings.Settings) (*book, error) {
	zip, err := codec.OpenArchive(file, file.Size())
	if err != nil {
		return nil, err
	}
	a := &archive{zip, file, map[string]string{}, s}
	for _, name := range zip.AllNames() {
		a.names[strings.ToLower(strings.TrimPrefix(name, "/"))] = name
	}
	main, err := a.workbookPart()
	if err != nil {
		return nil, err
	}
	var workbook struct {
		Properties []struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := a.decode(main, &workbook); err != nil {
		return nil, err
	}
	related, err := a.relations(main)
	if err != nil {
		return nil, err
	}
	byID := make(map[string]relation, len(related))
	for _, r := range related {
		byID[r.ID] = r
	}
	b := &book{from1904: len(workbook.Properties) > 0 && workbook.Properties[0].From1904}
	var parts []string
	for _, entry := range workbook.Sheets {
		if r, ok := byID[entry.ID]; !ok || path.Base(r.Type) == "worksheet" { // not a chart, a dialog or macros
			hidden := entry.State != "" && entry.State != "visible"
			b.sheets = append(b.sheets, tables.Sheet{Name: string(unescapeUnits([]byte(entry.Name))), Hidden: hidden})
			parts = append(parts, r.Target)
		}
	}
	b.open = func(index int) (sheet, error) {
		if b.styles, err = a.styles(related.target("styles")); err != nil {
			return nil, err
		}
		if part := related.target("sharedStrings"); a.has(part) {
			splitter, err := a.split(part, "si")
			if err != nil {
				return nil, err
			}
			b.strings.source = &xlsxStrings{splitter: splitter}
		}
		splitter, err := a.split(parts[index], "row", "hyperlink", "mergeCell")
		return &xlsxSheet{splitter: splitter, book: b}, err
	}
	return b, nil
}

func (a *archive) workbookPart() (string, error) {
	if !a.has("_rels/.rels") {
		return "", errors.New("this zip is no xlsx workbook; if it is another kind of spreadsheet, save it as xlsx")
	}
	root, err := a.relations("")
	main := root.target("officeDocument")
	if strings.EqualFold(path.Ext(main), ".bin") {
		return "", errors.New("this is a binary xlsb workbook; save it as xlsx")
	}
	return main, err
}

func (a *archive) has(part string) bool { return a.names[strings.ToLower(part)] != "" }

// open also returns the part's size.
func (a *archive) open(part string) (io.ReadCloser, int64, error) {
	name := a.names[strings.ToLower(part)]
	if name == "" {
		return nil, 0, damaged("its part %q is missing", part)
	}
	plain, err := a.Open(a.file, name)
	return plain, a.Size(name), err
}

func (a *archive) decode(part string, into any) error {
	plain, size, err := a.open(part)
	if err != nil {
		return err
	}
	defer plain.Close()
	const amplification = 16 // of encoding/xml, at worst
	if size > room()/amplification {
		return tooLarge("reading the workbook's part " + part + " takes")
	}
	text, err := io.ReadAll(plain)
	if err != nil {
		return err
	}
	if err := xml.Unmarshal(text, into); err != nil {
		return damaged("%s: %v", part, err)
	}
	return nil
}

// relations lists what a part links to, with targets as the archive names them.
func (a *archive) relations(part string) (relations, error) {
	dir, name := path.Split(part)
	var list struct {
		All relations `xml:"Relationship"`
	}
	err := a.decode(dir+"_rels/"+name+".rels", &list)
	for i, r := range list.All {
		if r.Target = strings.ReplaceAll(r.Target, `\`, "/"); !path.IsAbs(r.Target) {
			r.Target = path.Join("/", dir, r.Target)
		}
		list.All[i].Target = r.Target[1:]
	}
	return list.All, err
}

func (a *archive) styles(part string) ([]style, error) {
	if part == "" {
		return nil, nil
	}
	var sheet struct {
		Formats []struct {
			ID   int    `xml:"numFmtId,attr"`
			Code string `xml:"formatCode,attr"`
		} `xml:"numFmts>numFmt"`
		Cells []struct {
			Format int `xml:"numFmtId,attr"`
		} `xml:"cellXfs>xf"`
	}
	err := a.decode(part, &sheet)
	custom := map[int]style{}
	for _, format := range sheet.Formats {
		custom[format.ID] = styleOfCode(format.Code)
	}
	styles := make([]style, len(sheet.Cells))
	for i, cell := range sheet.Cells {
		styles[i] = styleOf(cell.Format, custom)
	}
	return styles, err
}
