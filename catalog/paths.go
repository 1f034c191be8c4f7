package catalog

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables/infer"
)

// Columns that every table answers to.
const (
	FileColumn   = "__cc_src_file"
	URLColumn    = "__cc_src_url"
	LineColumn   = "__cc_src_line"   // bigint; always Hidden
	RecordColumn = "__cc_src_record" // the row as its file spells it; always Hidden
)

// readPaths makes columns of the key=value folders, and adds those that every table has.
func (t *Table) readPaths() {
	var keys []string
	values := make([]map[string]string, len(t.members))
	for i, m := range t.members {
		for folder := range strings.SplitSeq(path.Dir(m.entry.Path), "/") {
			key, value, ok := strings.Cut(folder, "=")
			if !ok || key == "" || t.declares(key) {
				continue
			}
			if values[i] == nil {
				values[i] = map[string]string{}
			}
			values[i][strings.ToLower(key)] = value
			if !slices.ContainsFunc(keys, func(known string) bool { return strings.EqualFold(known, key) }) {
				keys = append(keys, key)
			}
		}
	}
	paths := &batch.Batch{Rows: len(t.members)}
	add := func(name string, vector *batch.Vector, hidden bool) {
		paths.Cols = append(paths.Cols, vector)
		t.pathColumns = append(t.pathColumns, Column{Name: name, Type: vector.Type, Hidden: hidden, PerFile: true})
	}
	if t.folders = t.portion.Folders; len(t.portion.Files) == 0 {
		for _, key := range keys {
			t.folders = append(t.folders, folderColumn{key, folderRule(folderCells(values, key))})
		}
	}
	for _, folder := range t.folders {
		typed, _ := folder.Rule.Convert(infer.NewStyle(settings.Default()), folderCells(values, folder.Key), new(batch.Vector), nil)
		add(folder.Key, typed, false)
	}
	varchar := batch.Type{Size: 512}
	files, addresses := &batch.Vector{Type: varchar}, &batch.Vector{Type: varchar}
	t.paths = sync.OnceValue(func() *batch.Batch {
		for _, m := range t.members {
			full, address := m.source.Locate(m.entry.Path)
			files.AppendString(strings.ToValidUTF8(full, "\ufffd"))
			addresses.AppendString(address)
		}
		return paths
	})
	add(FileColumn, files, !t.Settings.WithMetaFields)
	add(URLColumn, addresses, !t.Settings.WithMetaFields)
	t.pathColumns = append(t.pathColumns,
		Column{Name: LineColumn, Type: batch.Type{Kind: batch.BigInt}, Hidden: true},
		Column{Name: RecordColumn, Hidden: true})
}

func (t *Table) declares(name string) bool {
	return slices.ContainsFunc(t.Settings.Declared, func(column settings.Column) bool { return strings.EqualFold(column.Name, name) })
}

// folderColumn is a key of key=value folders, with the rule that fits all its values.
type folderColumn struct {
	Key  string
	Rule infer.Rule
}

func folderCells(values []map[string]string, key string) *batch.Vector {
	cells := new(batch.Vector)
	for _, ofFile := range values {
		value, ok := ofFile[strings.ToLower(key)]
		if decoded, err := url.PathUnescape(value); err == nil {
			value = decoded
		}
		if !ok || value == "__HIVE_DEFAULT_PARTITION__" {
			cells.AppendNull()
		} else {
			cells.AppendString(strings.ToValidUTF8(value, "\ufffd"))
		}
	}
	return cells
}

// folderRule types one key's values as a column of a file would be.
func folderRule(cells *batch.Vector) infer.Rule {
	var evidence infer.Evidence
	style := infer.NewStyle(settings.Default())
	evidence.ObserveAll(style, cells)
	verdict := evidence.Judge(style, evidence)
	rule := infer.Rule{Type: verdict.Shape.Type(), Spelling: verdict.Spelling}
	if _, misfits := rule.Convert(style, cells, new(batch.Vector), nil); len(misfits) > 0 {
		return infer.Rule{}
	}
	return rule
}
