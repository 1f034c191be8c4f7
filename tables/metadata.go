package tables

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables/infer"
)

// OpColumn is the column in which a table of changes has the kind of each.
const OpColumn = "__cc_op"

// The kinds of change. An update is two rows, the old one first.
const (
	Insert       = "INSERT"
	UpdateBefore = "UPDATE_BEFORE"
	UpdateAfter  = "UPDATE_AFTER"
	Delete       = "DELETE"
)

// Retracts reports whether a kind of change takes its row away.
func Retracts(op []byte) bool { return string(op) == Delete || string(op) == UpdateBefore }

// MessageFormat is a Format whose records can also come one to a message.
type MessageFormat interface {
	Format
	// MessageFields lists the known fields, and then any others that the
	// messages have. Given no known ones, it starts with those of the format's own envelope.
	MessageFields(known []Field, messages *batch.Vector, s settings.Settings) ([]Field, error)
	// Decoder reads the wanted fields for one goroutine. Unless columns are
	// declared, it fails with ErrGuess at a message that has other fields.
	Decoder(fields []Field, wanted []int, s settings.Settings) Decoder
}

// Decoder makes untyped rows of messages. The Line of their Origin is the place of a message in
// the vector, the spare capacity of whose Data is free for use. An empty message has no rows.
type Decoder func(messages *batch.Vector, emit batch.Emit) error

// lineField stands, in place of a field, for Origin.Line.
const lineField = -2

// fileMetadata has the values that are the same for all rows of a file, but for those that are NULL.
func fileMetadata(ctx context.Context, format Format, in Input) (map[settings.Metadata]string, error) {
	if len(in.Settings.Declared)+len(in.Settings.Appended) == 0 {
		return nil, nil
	}
	entry := in.File.Entry()
	values := map[settings.Metadata]string{
		settings.FilePath: in.Path, settings.FileName: path.Base(entry.Path), settings.FileURL: in.URL,
		settings.FileSize: strconv.FormatInt(entry.Size, 10), settings.FileModified: "", settings.FileSheet: in.Member,
	}
	if !entry.ModTime.IsZero() {
		values[settings.FileModified] = entry.ModTime.UTC().Format("2006-01-02T15:04:05.000Z")
	}
	wanted := slices.ContainsFunc(in.Settings.Appended, func(c settings.Column) bool { return c.Metadata == settings.FileSheet })
	if workbook, ok := format.(Workbook); ok && wanted && in.Member == "" {
		sheets, err := workbook.Sheets(ctx, in)
		if first := slices.IndexFunc(sheets, func(sheet Sheet) bool { return !sheet.Hidden }); first >= 0 {
			values[settings.FileSheet] = sheets[first].Name
		}
		return values, err
	}
	return values, nil
}

// metadataColumn finds the values of a column that is declared with a key.
func (f *File) metadataColumn(declared settings.Column, outline Outline) (column, error) {
	// Metadata is not spelled as the file's cells are.
	c := column{name: declared.Name, field: outline.fieldOf(declared.Metadata), declared: &declared, style: new(infer.Style)}
	value, ofFile := f.metadata[declared.Metadata]
	switch {
	case declared.Metadata == "":
		return c, fmt.Errorf("column %s has a type but no key; set metadata.field.expression.%[1]s", c.name)
	case declared.Metadata == settings.FileLine:
		c.field = lineField
	case ofFile:
		declared.Constant = settings.Option[string]{Value: strings.ToValidUTF8(value, "\ufffd"), Given: value != ""}
	case c.field == noField && strings.HasPrefix(string(declared.Metadata), "value."):
		return c, fmt.Errorf("column %s: only the format canal-json has the metadata %s", c.name, declared.Metadata)
	case c.field == noField:
		return c, fmt.Errorf("column %s: only a topic has the metadata %s", c.name, declared.Metadata)
	}
	return c, nil
}

func (o Outline) fieldOf(key settings.Metadata) int {
	return slices.IndexFunc(o.Fields, func(field Field) bool { return field.Metadata == key })
}

// withMetadata adds the columns that follow a file's own.
func (f *File) withMetadata(columns []column, outline Outline) ([]column, error) {
	appended := f.appended
	if outline.fieldOf(settings.ChangeKind) != noField {
		appended = append(slices.Clip(appended), settings.Column{Name: OpColumn, Metadata: settings.ChangeKind})
	}
	for _, declared := range appended {
		c, err := f.metadataColumn(declared, outline)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(columns, func(other column) bool { return strings.EqualFold(other.name, c.name) }) {
			return nil, fmt.Errorf("a metadata column is called %s, like a column that the table has already", c.name)
		}
		c.appended = true
		columns = append(columns, c)
	}
	return columns, nil
}

// HasChanges reports whether the rows are changes, with their kind in OpColumn.
func (f *File) HasChanges() bool { return f.Outline().fieldOf(settings.ChangeKind) != noField }

// Appended reports whether a column is one of those that follow the file's own.
func (r *Reader) Appended(place int) bool {
	return r.picks[place].column != nil && r.picks[place].appended
}

// spoiledMessages lists the lines of the changes that have a bad row, and keeps one fault
// for each. Their other rows go too, as half of an update would be a delete.
func (r *Reader) spoiledMessages(faults map[int32]batch.Fault) map[int64]bool {
	if r.known.outline.fieldOf(settings.ChangeKind) == noField {
		return nil
	}
	lines := map[int64]bool{}
	for _, row := range slices.Sorted(maps.Keys(faults)) {
		if line := faults[row].Line; lines[line] {
			delete(faults, row)
		} else {
			lines[line] = true
		}
	}
	return lines
}
