package catalog

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"ccvfs/settings"
	"ccvfs/tables"
)

// DbsJSON verifies every table and spells the catalog as dbsJson. A table that cannot be read is left out, with a warning.
func (v *View) DbsJSON(ctx context.Context) ([]byte, error) {
	schemas, err := v.Schemas(ctx)
	if err != nil {
		return nil, err
	}
	db := dbJSON[object]{DB: Name}
	for _, schema := range schemas {
		listings, err := schema.Tables(ctx)
		if err != nil {
			return nil, err
		}
		spec := schemaJSON[object]{Schema: schema.Source.fullPath(schema.Dir), Tables: []object{}}
		if schema.Source.File != "" && !schema.Source.Remote {
			spec.Schema = schema.Source.fullPath(schema.Source.File)
		}
		if schema.Dir == "." && schema.Name != sourceName(lastElement(spec.Schema)) {
			spec.Name = schema.Name
		}
		for _, listing := range listings {
			if table, err := schema.export(ctx, listing); err != nil {
				tables.Warn(ctx, fmt.Sprintf("left out %s: %v", listing.Name, err))
			} else {
				spec.Tables = append(spec.Tables, table)
			}
		}
		db.Schemas = append(db.Schemas, spec)
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode([]dbJSON[object]{db}); err != nil {
		return nil, err
	}
	return text.Bytes(), ctx.Err()
}

func (s *Schema) export(ctx context.Context, listing Listing) (object, error) {
	t, err := s.pin(ctx, listing.Name)
	if err == nil {
		err = t.Analyze(ctx)
	}
	if err != nil {
		return object{}, err
	}
	table := object{pairs: []settings.Pair{{Key: "table", Value: listing.Path}}}
	if slices.ContainsFunc(s.mapped(), func(m *mapping) bool { return m.name == listing.Name }) {
		table.pairs = append(table.pairs, settings.Pair{Key: "name", Value: listing.Name})
	}
	if t.Settings.WithMetaFields {
		table.pairs = append(table.pairs, settings.Pair{Key: "withMetaFields", Value: "true"})
	}
	columns, pieces, own := t.Settings.Declared, piecesOf(t.members), len(table.pairs)
	if len(columns) > 0 || len(pieces) != 1 || t.schema.Blank || pieces[0].reading()[0].Value == "text" {
		// Several files are matched by name, and a line is no field: neither can be pinned down by idx.
		table.pairs = append(table.pairs, t.Settings.Given(settings.Reading)...)
	} else {
		table.pairs = append(table.pairs, pieces[0].pinned(t.own)...)
		for place, column := range t.columns[:t.own] {
			if reader := pieces[0].reader; !reader.Appended(place) {
				columns = append(columns, settings.Column{Column: column.Column, Field: reader.Field(place)})
			}
		}
	}
	if sheets := t.members[0].pieceNames(); len(sheets) == 1 && strings.HasSuffix(listing.Path, "#"+sheets[0]) {
		table.pairs = slices.DeleteFunc(table.pairs, func(pair settings.Pair) bool { return pair.Key == "sheetRanges" }) // those are the workbook's
	}
	slices.SortStableFunc(table.pairs[own:], func(a, b settings.Pair) int { return strings.Compare(a.Key, b.Key) })
	for _, column := range columns {
		table.columns = append(table.columns, column.JSON())
	}
	return table, nil
}

// pinned lists the settings under which declared columns read what inferred ones did.
func (p *piece) pinned(columns int) []settings.Pair {
	pairs, given := p.reading(), p.member.Settings
	if p.file.Untyped() && !p.file.Outline().Keyed && !given.SkipEmptyRows.Given {
		pairs = append(pairs, settings.Pair{Key: "skipEmptyRows", Value: "true"})
	}
	var separators []byte
	for place := range columns {
		if rule := p.reader.Rule(place); rule.Spelling.DecimalSep != 0 && !rule.Type.Kind.HasSpans() {
			separators = append(separators, rule.Spelling.DecimalSep)
		}
	}
	if separators = slices.Compact(separators); len(separators) == 1 && given.DecimalSep == 0 {
		pairs = append(pairs, settings.Pair{Key: "decimalSep", Value: string(separators)})
	}
	return pairs
}

// object is a table of dbsJson as it is written, with its keys in order.
type object struct {
	pairs   []settings.Pair
	columns []settings.ColumnJSON
}

func (o object) MarshalJSON() ([]byte, error) {
	var members [][]byte
	for rest := o.pairs; len(rest) > 0; {
		key := rest[0].Key
		var values []string
		for ; len(rest) > 0 && rest[0].Key == key; rest = rest[1:] {
			values = append(values, rest[0].Value)
		}
		text, err := json.Marshal(values)
		if err != nil {
			return nil, err
		}
		if len(values) == 1 && (values[0] == "true" || values[0] == "false") || key == "skipRows" && json.Valid([]byte(values[0])) {
			text = []byte(values[0])
		} else if len(values) == 1 && key != "sheetRanges" {
			text = text[1 : len(text)-1]
		}
		members = append(members, fmt.Appendf(nil, "%q:%s", key, text))
	}
	if len(o.columns) > 0 {
		text, err := json.Marshal(o.columns)
		if err != nil {
			return nil, err
		}
		members = append(members, append([]byte(`"columns":`), text...))
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}
