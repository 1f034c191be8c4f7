package catalog

import (
	"context"
	"slices"
	"strings"

	"ccvfs/backends"
	"ccvfs/backends/glob"
	"ccvfs/settings"
	"ccvfs/tables"
)

// mapping is one table of dbsJson, within its source.
type mapping struct {
	table   string // a file, a glob, or either with #sheet
	name    string
	dir     string   // the folder that lists name
	files   []string // in place of table
	columns []settings.Column
	pairs   []settings.Pair
	// covers is set for a glob without a name of the user's, which also maps each file that it matches.
	covers glob.Pattern
}

// joinsTables reports whether the mapping is of a glob, or of book#a_b as CloudCanal calls sheets a and b together.
func (m *mapping) joinsTables() bool {
	sheets := m.sheetRanges()
	return strings.Contains(m.table, "*") || len(sheets) > 1 && strings.HasSuffix(m.table, "#"+strings.Join(sheets, "_"))
}

func (m *mapping) sheetRanges() (sheets []string) {
	for _, pair := range m.pairs {
		if pair.Key == "sheetRanges" {
			sheets = append(sheets, pair.Value)
		}
	}
	return sheets
}

// fileOf is the mapping's file or glob, if it maps that member of it. As in Excel, a sheet's name matches in any case.
func (m *mapping) fileOf(member string) (file string, ok bool) {
	suffix := withMember("", member)
	at := len(m.table) - len(suffix)
	return m.table[:max(at, 0)], at >= 0 && strings.EqualFold(m.table[at:], suffix)
}

// mappings are those of one source, which may have one for each of its files.
type mappings struct {
	byTable  map[string][]*mapping // in lower case
	named    map[string][]*mapping // by folder
	covering []*mapping
}

func (x *mappings) add(m *mapping) {
	if x.byTable == nil {
		x.byTable, x.named = map[string][]*mapping{}, map[string][]*mapping{}
	}
	table := strings.ToLower(m.table)
	if x.byTable[table] = append(x.byTable[table], m); m.name != "" {
		x.named[m.dir] = append(x.named[m.dir], m)
	}
	if m.covers != nil {
		x.covering = append(x.covering, m)
	}
}

// has reports whether another mapping has the same name or, without one, the same table.
func (x *mappings) has(m *mapping) bool {
	if m.name != "" {
		return slices.ContainsFunc(x.named[m.dir], func(other *mapping) bool { return strings.EqualFold(other.name, m.name) })
	}
	return slices.ContainsFunc(x.byTable[strings.ToLower(m.table)], func(other *mapping) bool { return other.name == "" && other.table == m.table })
}

// exact prefers a mapping without a name, which says what the file itself is.
func (x *mappings) exact(file, member string) (found *mapping) {
	for _, m := range x.byTable[strings.ToLower(withMember(file, member))] {
		if mapped, ok := m.fileOf(member); ok && mapped == file && (found == nil || m.name == "") {
			found = m
		}
	}
	return found
}

// reading is the settings that some files of a table share.
type reading struct {
	settings.Settings
	fingerprint string
	// sheets are the sheets or zip entries asked for by name.
	sheets []string
}

// layers works out the settings of one table's files: those of their source, a mapping, and the overrides of a connection.
type layers struct {
	ref       reference
	overrides []settings.Pair
	made      map[layerKey]*reading
	literal   map[*mapping]bool // whether what looks like a glob is a file's name
}

type layerKey struct {
	mapping *mapping
	format  string
}

func newLayers(ref reference, overrides []settings.Pair) *layers {
	if ref.mapping == nil {
		ref.mapping = ref.source.mappings.exact(ref.path, ref.member)
	}
	return &layers{ref: ref, overrides: overrides, made: map[layerKey]*reading{}, literal: map[*mapping]bool{}}
}

// ofTable gives the settings of the table as a whole.
func (l *layers) ofTable(ctx context.Context) (settings.Settings, error) {
	file := backends.Entry{Path: l.ref.path}
	if l.ref.file != nil {
		file = *l.ref.file
	}
	m, err := l.mappingOf(ctx, file)
	if err != nil {
		return settings.Settings{}, err
	}
	return l.under(m)
}

func (l *layers) ofFile(ctx context.Context, file backends.Entry) (*reading, error) {
	m, err := l.mappingOf(ctx, file)
	key := layerKey{m, file.Format}
	if r := l.made[key]; r != nil || err != nil {
		return r, err
	}
	under, err := l.under(m)
	r := &reading{Settings: formatted(under, file), fingerprint: under.Fingerprint()}
	if l.ref.member != "" {
		r.sheets = []string{l.ref.member}
		if m != nil && len(m.sheetRanges()) > 0 {
			if _, own := m.fileOf(l.ref.member); own {
				r.sheets = under.SheetRanges
			}
		}
	}
	l.made[key] = r
	return r, err
}

func (l *layers) under(m *mapping) (layered settings.Settings, err error) {
	if layered = l.ref.source.Settings; m != nil {
		if layered, err = layered.With(m.pairs...); len(m.columns) > 0 {
			layered.Declared = m.columns
		}
	}
	if err != nil || len(l.overrides) == 0 {
		return layered, err
	}
	return layered.With(l.overrides...)
}

// mappingOf gives a sheet the mapping of its workbook only if the workbook stands for that sheet.
func (l *layers) mappingOf(ctx context.Context, file backends.Entry) (*mapping, error) {
	if l.ref.mapping != nil {
		return l.ref.mapping, nil
	}
	if own := l.find(ctx, file.Path, l.ref.member); own != nil || l.ref.member == "" {
		return own, nil
	}
	book := l.find(ctx, file.Path, "")
	if book == nil || file.Version == "" { // a glob has no sheets of its own
		return book, nil
	}
	under, err := l.under(book)
	sheets := under.SheetRanges
	if err == nil && len(sheets) == 0 {
		var all []tables.Sheet
		all, err = l.ref.source.sheetsOf(ctx, file, under)
		if first := slices.IndexFunc(all, func(sheet tables.Sheet) bool { return !sheet.Hidden }); first >= 0 {
			sheets = []string{all[first].Name}
		}
	}
	// A zip stands for all its entries.
	if len(sheets) == 0 || slices.ContainsFunc(sheets, func(sheet string) bool { return strings.EqualFold(sheet, l.ref.member) }) {
		return book, err
	}
	return nil, err
}

// find takes the mapping of a file or sheet over that of a glob that matches it.
func (l *layers) find(ctx context.Context, file, member string) *mapping {
	source := l.ref.source
	if m := source.mappings.exact(file, member); m != nil {
		return m
	}
	for _, m := range source.mappings.covering {
		pattern, ok := m.fileOf(member)
		if !ok || !m.covers.Match(file+m.table[len(pattern):]) {
			continue
		}
		if _, known := l.literal[m]; !known {
			_, err := source.Stat(ctx, pattern)
			l.literal[m] = err == nil
		}
		if !l.literal[m] {
			return m
		}
	}
	return nil
}
