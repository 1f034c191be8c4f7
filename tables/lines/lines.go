// Package lines reads and writes the text format: lines, with no quoting and
// nothing detected. Of this module it imports batch, settings, tables and tables/delimited.
package lines

import (
	"context"
	"slices"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/delimited"
)

// Format is the text format.
type Format struct{}

// Open gives one verbatim column or, under a declared schema, the fields between each colSep.
func (Format) Open(_ context.Context, in tables.Input) (tables.Layout, error) {
	s := in.Settings
	d := delimited.Dialect{Verbatim: true}
	typed := slices.ContainsFunc(s.Declared, func(c settings.Column) bool {
		return !c.Constant.Given && (c.Type.Kind != batch.Text && c.Type.Kind != batch.Bytes || c.Field > 0)
	})
	if typed || len(s.Declared) > 0 && s.ColSep != "" {
		d = delimited.Dialect{Sep: s.ColSep, Escape: s.Escape}
	}
	return delimited.Open(in, func(*delimited.Head) delimited.Dialect { return d })
}
