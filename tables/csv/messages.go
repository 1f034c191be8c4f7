package csv

import (
	"cmp"
	"slices"
	"strconv"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/delimited"
)

func messageDialect(s settings.Settings) delimited.Dialect {
	return delimited.Dialect{Sep: cmp.Or(s.ColSep, ","), Quote: s.Quote.Or('"'), Escape: s.Escape}
}

// MessageFields names the fields of the first message by position, as messages have no header.
func (Format) MessageFields(known []tables.Field, messages *batch.Vector, s settings.Settings) ([]tables.Field, error) {
	if len(known) == 0 {
		for i := range delimited.MessageWidth(messageDialect(s), messages, s) {
			known = append(known, tables.Field{Name: "c" + strconv.Itoa(i+1), Untyped: true})
		}
	}
	return known, nil
}

// Decoder makes a row of each message. It detects nothing.
func (Format) Decoder(fields []tables.Field, wanted []int, s settings.Settings) tables.Decoder {
	width, positions := len(fields), slices.Clone(wanted)
	for _, column := range s.Declared {
		if column.Metadata != "" || column.Constant.Given {
			continue
		}
		width = max(width, column.Field+1)
		if at := slices.IndexFunc(wanted, func(field int) bool { return fields[field].Name == column.Name }); at >= 0 {
			positions[at] = column.Field
		}
	}
	return delimited.Decoder(messageDialect(s), width, positions, s)
}
