package catalog

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/infer"
)

// FilesColumns are the columns of the system table files. The first three need no file opened.
var FilesColumns = []batch.Column{
	{Name: "table_schema"}, {Name: "table_name"}, {Name: "path"},
	{Name: "size", Type: batch.Type{Kind: batch.BigInt}},
	{Name: "modified", Type: batch.Type{Kind: batch.DateTime}},
	{Name: "format"}, {Name: "compress"}, {Name: "col_sep"},
	{Name: "header", Type: batch.Type{Kind: batch.Boolean}},
	{Name: "skip_rows", Type: batch.Type{Kind: batch.BigInt}},
	{Name: "settings"}, {Name: "columns"},
	{Name: "verified", Type: batch.Type{Kind: batch.Boolean}},
	{Name: "warning"}, {Name: "error"},
}

// settingColumns are the settings that have one of FilesColumns to themselves.
var settingColumns = map[string]string{"format": "format", "colSep": "col_sep", "header": "header", "skipRows": "skip_rows"}

// Report returns the rows of the system table files for one listed table. A file that cannot be read gives a row with the reason.
func (s *Schema) Report(ctx context.Context, table Listing) (*batch.Batch, error) {
	row := map[string]string{"table_schema": s.Name, "table_name": table.Name, "path": table.Path}
	if !table.ModTime.IsZero() {
		row["size"], row["modified"] = strconv.FormatInt(table.Size, 10), table.ModTime.UTC().Format("2006-01-02 15:04:05")
	}
	var mu sync.Mutex
	var warnings []string
	err := s.inspect(tables.WithWarnings(ctx, func(message string) {
		mu.Lock()
		defer mu.Unlock()
		warnings = append(warnings, message)
	}), table.Name, row)
	if err != nil {
		row["error"] = err.Error()
	}
	row["warning"] = strings.Join(warnings, "\n")
	b := batch.New(FilesColumns)
	b.Rows = 1
	for i, column := range FilesColumns {
		cell := new(batch.Vector)
		if text := row[column.Name]; text == "" {
			cell.AppendNull()
		} else {
			cell.AppendString(strings.ToValidUTF8(text, "\ufffd"))
		}
		if err := infer.Cast(b.Cols[i], cell, 0); err != nil {
			return nil, err
		}
	}
	return b, ctx.Err()
}

// inspect fills in what was detected. A small table is read whole, to find any fault; a large one shows that of its last scan.
func (s *Schema) inspect(ctx context.Context, name string, row map[string]string) error {
	t, err := s.pin(ctx, name)
	if err != nil {
		return err
	}
	choice, _ := t.members[0].choose("")
	row["size"], row["format"], row["compress"] = strconv.FormatInt(t.Size, 10), choice.Name, string(choice.Codec)
	if err := t.Describe(ctx); err != nil {
		return err
	}
	pieces := piecesOf(t.members)
	if len(pieces) == 0 {
		return nil
	}
	var pairs, columns []string
	for _, pair := range pieces[0].reading() {
		pairs = append(pairs, pair.Key+"="+pair.Value)
		if column, ok := settingColumns[pair.Key]; ok {
			row[column] = pair.Value
		}
	}
	if row["header"] != "" && row["skip_rows"] == "" {
		row["skip_rows"] = "0"
	}
	var scan Scan
	for _, column := range t.columns[:t.own] {
		columns, scan.Columns = append(columns, column.Name+" "+column.Type.String()), append(scan.Columns, column.Column)
	}
	unverified := func(p *piece) bool { return !p.reader.Verified(t.ownPlaces()) }
	row["settings"], row["columns"] = strings.Join(pairs, " "), strings.Join(columns, ", ")
	row["verified"] = strconv.FormatBool(!slices.ContainsFunc(pieces, unverified))
	if t.small() {
		stream, err := t.Scan(ctx, scan)
		if err != nil {
			return err
		}
		return batch.Each(ctx, stream, func(*batch.Batch) error { return nil })
	}
	for _, p := range pieces {
		for _, warning := range p.reader.Warnings(t.ownPlaces()) {
			tables.Warn(ctx, p.path()+": "+warning)
		}
		if err, failed := s.view.catalog.faults.Get(p.key); failed {
			return err
		}
	}
	return nil
}

// Reading lists the settings, given or detected, under which the table's first file is read.
func (t *Table) Reading() []settings.Pair {
	t.mu.Lock()
	defer t.mu.Unlock()
	if pieces := piecesOf(t.members); len(pieces) > 0 {
		return pieces[0].reading()
	}
	return nil
}

// reading lists the settings, given or detected, under which the piece is read.
func (p *piece) reading() []settings.Pair {
	choice, _ := p.member.choose(p.name)
	detected := p.file.Outline().Detected
	pairs := slices.DeleteFunc(p.member.Given(settings.Reading), func(given settings.Pair) bool {
		return given.Key == "format" || slices.ContainsFunc(detected, func(pair settings.Pair) bool { return pair.Key == given.Key })
	})
	if !slices.ContainsFunc(detected, func(pair settings.Pair) bool { return pair.Key == "format" }) {
		pairs = slices.Insert(pairs, 0, settings.Pair{Key: "format", Value: choice.Name})
	}
	return append(pairs, detected...)
}
