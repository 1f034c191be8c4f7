// Package lines reads and writes the text format: lines, with no quoting and
// nothing detected. Of this module it imports batch, settings, tables and tables/delimited.
package lines

import (
	"cmp"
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
		return !c.Constant.Given && (!isText(c.Column) || c.Field > 0)
	})
	if typed || len(s.Declared) > 0 && s.ColSep != "" {
		d = delimited.Dialect{Sep: s.ColSep, Escape: s.Escape}
	}
	return delimited.Open(in, d.Quote, func(*delimited.Head) delimited.Dialect { return d })
}

// Write writes one column of text as it is, and several with colSep between them, or else a comma.
func (Format) Write(ctx context.Context, out tables.Output) error {
	s := out.Settings
	d := delimited.Dialect{Sep: s.ColSep, Escape: s.Escape}
	if len(out.Columns) > 1 {
		d.Sep = cmp.Or(d.Sep, ",")
	} else if d.Sep == "" && len(out.Columns) == 1 && isText(out.Columns[0]) {
		d = delimited.Dialect{Verbatim: true}
	}
	return delimited.Write(ctx, out, d, s.Header.Or(false), "")
}

func isText(c batch.Column) bool { return c.Type.Kind == batch.Text || c.Type.Kind == batch.Bytes }
