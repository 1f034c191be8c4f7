package datax

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ccvfs/backends/database"
	"ccvfs/batch"
	"ccvfs/engine/syntax"
	"ccvfs/migrate"
	"ccvfs/tables/codec"
)

// writer is what a writer plugin asks for.
type writer struct {
	target   migrate.TargetConfig
	settings layer
	database bool
	pace     migrate.Pace
	// errorLimit applies if the job has none.
	errorLimit  int
	quoteAdvice string

	verb, table, onDuplicate string
	columns                  []string
	types                    []batch.Type
	before, after            []string
}

func readWriter(o *object, stdout io.Writer) *writer {
	w := &writer{verb: "INSERT", table: "output", quoteAdvice: "set another fieldDelimiter"}
	switch name, p := plugin(o, "txtfilewriter", "streamwriter", "ftpwriter", "osswriter", "hdfswriter", "mysqlwriter", "postgresqlwriter", "gpdbwriter"); name {
	case "":
	case "mysqlwriter", "postgresqlwriter", "gpdbwriter":
		w.readDatabase(name, p)
	case "streamwriter":
		w.readStream(p, stdout)
	default:
		w.readFiles(name, p)
	}
	return w
}

func (w *writer) steps(numerals []int) (steps []migrate.Step) {
	insert := w.verb + " INTO " + targetName + "." + syntax.QuoteName(w.table)
	if len(w.columns) > 0 {
		insert += " (" + database.List(w.columns, syntax.QuoteName) + ")"
	}
	for _, statement := range w.before {
		steps = append(steps, migrate.Step{SQL: statement, Target: targetName})
	}
	insert += " SELECT * FROM " + sourceName + "." + syntax.QuoteName(inputName) + w.onDuplicate
	steps = append(steps, migrate.Step{SQL: insert, Numerals: numerals, Types: w.types})
	for _, statement := range w.after {
		steps = append(steps, migrate.Step{SQL: statement, Target: targetName})
	}
	return steps
}

func (w *writer) readDatabase(name string, p *object) {
	scheme := "postgresql"
	if w.database = true; name == "mysqlwriter" {
		scheme = "mysql"
	}
	connection := p.only("connection")
	w.target.Location, w.target.Session = readJDBC(connection, scheme), p.texts("session")
	w.settings.check("user", p.required("username"), p, "username")
	w.settings.copy("password", p, "password")

	table := strings.Join(connection.texts("table"), ",")
	if w.table = unquote(table); table == "" || strings.ContainsAny(table, ",[") {
		connection.fail("table", "must name exactly one table")
	}
	statements := func(key string) (texts []string) {
		for _, text := range p.texts(key) {
			if strings.TrimSpace(text) != "" {
				texts = append(texts, strings.ReplaceAll(text, "@table", table))
			}
		}
		return texts
	}
	w.before, w.after = statements("preSql"), statements("postSql")

	if columns := p.texts("column"); len(columns) == 0 {
		p.fail("column", "is required")
	} else if !slices.Equal(columns, []string{"*"}) {
		for _, column := range columns {
			w.columns = append(w.columns, unquote(column))
		}
	}
	w.pace.PartRows, w.pace.PartBytes = max(p.number("batchSize"), 0), max(p.number("batchByteSize"), 0)
	p.choice("emptyAsNull", "true")
	w.readWriteMode(p)
	if name == "gpdbwriter" {
		w.errorLimit = p.number("segment_reject_limit") - 1
		p.allow("copy_queue_size", "num_copy_processor", "num_copy_writer")
	}
}

func (w *writer) readWriteMode(p *object) {
	mode := strings.Join(strings.Fields(strings.ToLower(p.text("writeMode", "insert"))), " ")
	switch mode = strings.TrimSuffix(mode, " into"); {
	case mode == "insert", mode == "insert ignore", mode == "replace":
		w.verb = strings.ToUpper(mode)
	case strings.HasPrefix(mode, "update"):
		every := syntax.QuoteName(migrate.EveryColumn)
		w.onDuplicate = " ON DUPLICATE KEY UPDATE " + every + " = VALUES(" + every + ")"
	default:
		p.fail("writeMode", "is %q, but only insert, insert ignore, replace or update is supported", mode)
	}
}

func (w *writer) readStream(p *object, stdout io.Writer) {
	w.settings = layer{{Key: "quote", Value: "none"}, {Key: "writeMode", Value: "overwrite"}}
	w.readText(p, "\t", "null")
	w.target.Names = &migrate.FileNames{Dir: ".", Stem: p.text("fileName", "output")}
	prints := p.flag("print", true)
	switch w.target.Location = p.text("path", ""); {
	case w.target.Location != "" && p.has("fileName"):
	case prints:
		w.target.Stream = stdout
	default:
		w.target.Stream = io.Discard
	}
}

func (w *writer) readFiles(name string, p *object) {
	root := readStore(name, p, &w.settings)
	names := &migrate.FileNames{Dir: ".", Tagged: true, Prefix: true}
	var folder string
	if name == "osswriter" {
		folder, names.Stem = path.Split(p.required("object"))
		if p.flag("writeSingleObject", false) {
			names.Tagged, names.Prefix = false, false
		} else if size := p.number("maxFileSize"); size > 0 {
			w.settings.set("maxFileSize", strconv.Itoa(size)+"MiB")
		}
		p.allow("maxFileSize")
	} else {
		folder, names.Stem = p.required("path"), p.required("fileName")
	}
	if strings.Contains(names.Stem, "/") {
		p.fail("fileName", "cannot hold a folder")
	}
	if w.target.Names, w.target.Location = names, folder; root != "" {
		w.target.Location = root + (&url.URL{Path: path.Join("/", folder)}).EscapedPath()
	}
	w.settings.check("writeMode", cmp.Or(p.required("writeMode"), "append"), p, "writeMode")
	w.settings.check("compress", p.text("compress", "none"), p, "compress")
	switch suffix := p.text("suffix", ""); name {
	case "txtfilewriter":
		p.note("txtfilewriter never adds it", "suffix")
	case "hdfswriter":
		w.readHive(p)
		return
	case "osswriter":
		if suffix != "" && names.Tagged {
			names.Suffix = "." + strings.TrimPrefix(suffix, ".")
		}
	default:
		names.Suffix = suffix
	}
	config := p.child("csvWriterConfig")
	w.quoteAdvice = `set "fileFormat": "csv", which quotes it, or another fieldDelimiter`
	w.readText(p, ",", "null")
	readQuoting(config, p.choice("fileFormat", "text", "csv") == "csv", &w.settings)
	w.settings.set("quoteAll", fmt.Sprint(config.flag("forceQualifier", false)))
	w.settings.copy("colSep", config, "delimiter")
}

// readText reads the keys of delimited text.
func (w *writer) readText(p *object, separator, null string) {
	s := &w.settings
	if given, ok := p.verbatim("nullFormat"); ok {
		null = given
	}
	w.columns = p.texts("header")
	*s = append(*s, layer{{Key: "format", Value: "csv"}, {Key: "keepEmpty", Value: "true"}, {Key: "nullFormat", Value: null}}...)
	s.set("header", fmt.Sprint(len(w.columns) > 0))
	s.check("colSep", p.text("fieldDelimiter", separator), p, "fieldDelimiter")
	s.copy("lineSep", p, "lineDelimiter")
	s.copy("encoding", p, "encoding")
	if p.allow("format"); p.has("dateFormat") {
		s.copy("dateFormat", p, "dateFormat")
	} else {
		s.copy("dateFormat", p, "format")
	}
}

// readHive reads the format and the typed columns of hdfswriter.
func (w *writer) readHive(p *object) {
	p.required("fileType")
	if format := p.choice("fileType", "text", "orc", "parquet"); format == "text" {
		w.readText(p, ",", `\N`)
		w.settings.set("quote", "none")
		// Hadoop knows a codec only by its suffix.
		compression, _ := codec.For("", strings.ToLower(p.text("compress", "none")))
		w.target.Names.Suffix = compression.Suffix()
	} else {
		w.settings.set("format", format)
		p.allow("fieldDelimiter", "encoding")
	}
	w.columns = nil
	for _, column := range p.children("column") {
		w.columns, w.types = append(w.columns, column.required("name")), append(w.types, hiveType(column))
	}
	if len(w.columns) == 0 {
		p.fail("column", "is required")
	}
}

func hiveType(column *object) (t batch.Type) {
	name := strings.ToLower(strings.ReplaceAll(column.required("type"), " ", ""))
	if sizes := regexp.MustCompile(`^decimal\(([1-9]|[12]\d|3[0-8]),([12]?\d)\)$`).FindStringSubmatch(name); sizes != nil {
		t.Kind = batch.Decimal
		t.Size, _ = strconv.Atoi(sizes[1])
		t.Scale, _ = strconv.Atoi(sizes[2])
		return t
	}
	switch base, _, _ := strings.Cut(name, "("); base {
	case "", "string", "varchar", "char":
	case "tinyint", "smallint", "int":
		t.Kind = batch.Integer
	case "bigint":
		t.Kind = batch.BigInt
	case "float", "double":
		t.Kind = batch.Double
	case "boolean":
		t.Kind = batch.Boolean
	case "date":
		t.Kind = batch.Date
	case "timestamp":
		t = batch.Type{Kind: batch.DateTime, Scale: 6}
	default:
		column.fail("type", "is %s, which is not supported", name)
	}
	return t
}
