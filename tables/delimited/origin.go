package delimited

import (
	"fmt"

	"ccvfs/batch"
	"ccvfs/tables/blocks"
)

// origin ties a batch to its block.
type origin struct {
	*parser
	block blocks.Block
	first int // the batch's first row among the block's
	bad   []record

	// The latest place asked about and its line, from which the next is counted.
	at   uint32
	line int64
}

func (o *origin) lineAt(at uint32) int64 {
	if at < o.at {
		o.line -= int64(o.ends.count(o.block.Data[at:o.at]))
	} else {
		o.line += int64(o.ends.count(o.block.Data[o.at:at]))
	}
	o.at = at
	return o.line
}

func (o *origin) Line(row int) int64 {
	if o.indexed && o.index.flat {
		return o.block.Line + int64(o.first+row)
	}
	start, _ := o.extent(o.first + row)
	return o.lineAt(start)
}

func (o *origin) Record(row int) []byte {
	start, end := o.extent(o.first + row)
	return o.block.Data[start:end:end]
}

func (o *origin) Unread() []batch.Fault {
	var faults []batch.Fault
	for _, r := range o.bad {
		fault := batch.Fault{Line: o.lineAt(r.start), Record: string(o.block.Data[r.start:r.end])}
		fault.Column, fault.Reason = o.explain(r)
		faults = append(faults, fault)
	}
	return faults
}

func (o *origin) explain(r record) (column, reason string) {
	if r.flaw != sound {
		return "", r.flaw.reason()
	}
	fields := int(r.fields)
	reason = fmt.Sprintf("%s where %d should be", plural(fields, "field"), o.width)
	for _, declared := range o.settings.Declared {
		if !declared.Constant.Given && declared.Field >= fields {
			column, reason = declared.Name, fmt.Sprintf("idx %d is past the end of a row of %s", declared.Field, plural(fields, "field"))
			break
		}
	}
	switch {
	case fields > o.width:
		reason += "; look for a separator inside a value, check colSep and skipRows, or set ignoreExtraFields=true"
	case o.Sep == "":
		reason += "; set colSep"
	default:
		reason += "; check colSep, or set padShortRows=true to fill it with NULL"
	}
	if o.block.Last && r.start >= o.endOfRows() {
		reason += "; skipFooter leaves out a footer"
	}
	return column, reason
}

// endOfRows is the place at which the block's last row ends.
func (o *origin) endOfRows() (end uint32) {
	if o.rows() > 0 {
		_, end = o.extent(o.rows() - 1)
	}
	return end
}

func (f flaw) reason() string {
	if f == backslashedQuote {
		return `a quote follows a backslash; set escape=\ if that is how the file spells quotes`
	}
	return "a quote is never closed; set quote=none if quotes are plain text in this file"
}
