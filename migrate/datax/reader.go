package datax

import (
	"fmt"
	"slices"
	"strings"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/settings/datefmt"
)

// reader is what a reader plugin asks for.
type reader struct {
	location string
	local    bool
	paths    []string
	// depth bounds how many folders down the paths are followed; 0 sets no bound.
	depth    int
	optional bool // whether no files is a success
	settings layer
	// columns is empty for all fields.
	columns  []settings.Column
	numerals []int
}

func readReader(o *object) (r reader) {
	name, p := plugin(o, "txtfilereader", "ftpreader", "ossreader", "hdfsreader")
	if name == "" {
		return r
	}
	root := readStore(name, p, &r.settings)
	r.location, r.local = root+"/", root == ""
	pathKey, format := "path", "csv"
	switch name {
	case "ftpreader":
		r.depth = p.number("maxTraversalLevel")
	case "ossreader":
		pathKey, r.optional = "object", p.flag("successOnNoObject", false)
	case "hdfsreader":
		p.required("fileType")
		format = p.choice("fileType", "csv", "text", "orc", "parquet")
	}
	if r.paths = p.texts(pathKey); len(r.paths) == 0 {
		p.fail(pathKey, "is required")
	}
	p.choice("fileFormat", "csv", "text")
	p.allow("bufferSize")
	if format == "orc" || format == "parquet" {
		r.settings.set("format", format)
		p.allow("fieldDelimiter", "encoding", "compress", "nullFormat")
	} else {
		r.readDialect(p)
	}
	if given := p.texts("column"); !slices.Equal(given, []string{"*"}) {
		for _, column := range p.children("column") {
			r.addColumn(column)
		}
	}
	return r
}

func (r *reader) readDialect(p *object) {
	s, config := &r.settings, p.child("csvReaderConfig")
	*s = append(*s, layer{{Key: "format", Value: "csv"}, {Key: "header", Value: "false"}, {Key: "keepEmpty", Value: "true"}, {Key: "decimalSep", Value: "."}}...)
	s.check("colSep", config.text("delimiter", p.text("fieldDelimiter", ",")), p, "fieldDelimiter")
	s.copy("encoding", p, "encoding")
	s.copy("compress", p, "compress")
	s.copy("lineSep", config, "recordDelimiter")
	s.set("skipRows", map[bool]string{false: "0", true: "1"}[p.flag("skipHeader", false)])
	s.set("trim", fmt.Sprint(config.flag("trimWhitespace", true)))
	if null, given := p.verbatim("nullFormat"); given {
		s.set("nullFormat", null)
	}
	readQuoting(config, true, s)
	config.choice("useComments", "false")
	config.allow("comment", "safetySwitch", "skipEmptyRecords", "caseSensitive", "captureRawRecord")
}

// readQuoting reads the keys that csvReaderConfig and csvWriterConfig share.
func readQuoting(config *object, quoted bool, into *layer) {
	quote := config.text("textQualifier", `"`)
	if !config.flag("useTextQualifier", quoted) {
		quote = "none"
	}
	into.check("quote", quote, config, "textQualifier")
	if config.choice("escapeMode", "1", "2") == "2" {
		into.set("escape", `\`)
	}
}

func (r *reader) addColumn(o *object) {
	column := settings.Column{Field: o.number("index"), DateFormat: o.text("format", "")}
	column.Constant.Value, column.Constant.Given = o.verbatim("value")
	if column.Name = fmt.Sprint("index ", column.Field); column.Constant.Given == o.has("index") || column.Field < 0 {
		o.fail("index", "must be given, from 0, unless value is")
	}
	if column.Constant.Given || slices.ContainsFunc(r.columns, func(other settings.Column) bool { return other.Name == column.Name }) {
		column.Name = fmt.Sprint("entry ", len(r.columns))
	}
	o.allow("name")
	o.required("type")
	switch o.choice("type", "string", "long", "double", "boolean", "date") {
	case "long": // which has no bound in DataX
		column.Type = batch.Type{Kind: batch.Decimal, Size: 38}
	case "double": // which keeps its text
		r.numerals = append(r.numerals, len(r.columns))
	case "boolean":
		column.Type.Kind = batch.Boolean
	case "date":
		column.Type = batch.Type{Kind: batch.DateTime, Scale: 6}
		if slices.Contains([]string{"", "yyyy-MM-dd", "yyyy-MM-dd HH:mm:ss"}, column.DateFormat) {
			column.DateFormat = "" // these are read fastest without a pattern
			break
		}
		if pattern, err := datefmt.Compile(column.DateFormat); err != nil {
			o.fail("format", "is not supported as given: %v", err)
		} else if !pattern.HasDate() {
			column.Type.Kind = batch.Time
		}
	}
	if column.Type.Kind < batch.Time {
		column.DateFormat = ""
	}
	r.columns = append(r.columns, column)
}

// unquote takes the quotes off each part of a name, since DataX pastes names into SQL.
func unquote(name string) string {
	return strings.NewReplacer("`", "", `"`, "").Replace(strings.TrimSpace(name))
}
