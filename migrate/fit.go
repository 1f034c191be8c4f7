package migrate

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"ccvfs/backends/database"
	"ccvfs/batch"
	"ccvfs/tables/infer"
)

// fitted is a batch in the types of its target. It keeps every row in its place.
type fitted struct {
	batch.Batch
	source *batch.Batch
	// misfits says, for each row that the target cannot hold exactly, what is first wrong with it.
	misfits map[int]database.Refusal

	converted []batch.Vector
	kept      []int32
	sifted    batch.Batch
}

func (f *fitted) fit(b *batch.Batch, columns []database.Column) {
	f.source, f.Rows, f.Cols, f.misfits = b, b.Rows, f.Cols[:0], nil
	if f.converted == nil {
		f.converted = make([]batch.Vector, len(columns))
	}
	for i := range columns {
		column, v := &columns[i], b.Cols[i]
		if to := &f.converted[i]; column.AnyNumber && column.Type.Kind == batch.Text || !holds(column.Type, v) {
			to.Reset(column.Type)
			f.convert(to, v, column)
			v = to
		}
		f.Cols = append(f.Cols, v)
		if column.NotNull {
			for row := range v.Nulls.All() {
				f.refuse(row, column, errors.New("NULL in a column that is NOT NULL"))
			}
		}
		for row := 0; column.Check != nil && row < b.Rows; row++ {
			if v.Nulls.Has(row) {
				continue
			}
			if err := column.Check(v, row); err != nil {
				f.refuse(row, column, err)
			}
		}
	}
}

func (f *fitted) refuse(row int, column *database.Column, reason error) {
	if f.misfits == nil {
		f.misfits = map[int]database.Refusal{}
	}
	if _, known := f.misfits[row]; !known {
		f.misfits[row] = database.Refusal{Column: column.Name, Reason: reason.Error()}
	}
}

// holds reports whether a vector can be sent as it is to a column of type t.
func holds(t batch.Type, v *batch.Vector) bool {
	from := v.Type
	within := func(least, most, step int64) bool {
		for _, n := range v.Ints {
			if n < least || n > most || step > 1 && n%step != 0 {
				return false
			}
		}
		return !v.Wide()
	}
	const unbounded = 1<<63 - 1
	switch {
	case t == from:
		return true
	case t.Kind == batch.Text && (from.Kind == batch.Text || from.Kind == batch.JSON):
		for row := 0; t.Size > 0 && row < len(v.Spans); row++ {
			if value := v.Bytes(row); len(value) > t.Size && utf8.RuneCount(value) > t.Size {
				return false
			}
		}
		return true
	case t.Kind == batch.Integer && from.Kind.Exact() && from.Scale == 0:
		return within(-1<<31, 1<<31-1, 1)
	case t.Kind == batch.BigInt && from.Kind.Exact() && from.Scale == 0:
		return !v.Wide()
	case t.Kind == batch.Decimal && from.Kind.Exact() && from.Scale == t.Scale:
		if t.Size >= len(batch.Pow10) {
			return !v.Wide()
		}
		return within(1-batch.Pow10[t.Size], batch.Pow10[t.Size]-1, 1)
	case t.Kind == from.Kind && t.Kind >= batch.Time:
		return t.Scale >= from.Scale || within(-unbounded, unbounded, batch.Pow10[6-t.Scale])
	}
	return false
}

// convert appends each value as to's type, or NULL where it is a misfit.
func (f *fitted) convert(to, from *batch.Vector, column *database.Column) {
	if from.Type.Kind == batch.Text && !to.Type.Kind.HasSpans() {
		// Most batches have no misfit. The others are gone through again, for the reasons.
		if _, misfits := (infer.Rule{Type: to.Type, Declared: true}).Convert(new(infer.Style), from, to, nil); len(misfits) == 0 {
			return
		}
		to.Reset(to.Type)
	}
	for row := appendCommon(to, from); row < from.Len(); row = appendCommon(to, from) {
		var err error
		switch {
		case from.Nulls.Has(row):
			to.AppendNull()
		case column.AnyNumber:
			err = appendNumeral(to, from, row)
		default:
			if err = infer.Cast(to, from, row); err != nil && column.Truth && appendTruth(to, from, row) {
				err = nil
			}
		}
		if err != nil {
			f.refuse(row, column, err)
			to.AppendNull()
		}
	}
	for row := range from.Nulls.All() {
		to.Nulls.Set(row)
	}
}

// appendCommon converts the next values for as long as that takes no spelling, and returns the row at which it stops.
// It takes a NULL for the zero that it holds.
func appendCommon(to, from *batch.Vector) (row int) {
	if len(from.Ints) == 0 || to.Wide() {
		return to.Len()
	}
	t, given, rest, ints := to.Type, from.Type, from.Ints[to.Len():], to.Ints
	switch gain := t.Scale - given.Scale; {
	case t.Kind == batch.Date && given.Kind == batch.DateTime:
		for i := 0; i < len(rest) && rest[i]%batch.Day == 0; i++ {
			ints = append(ints, rest[i]/batch.Day)
		}
	case t.Kind == batch.DateTime && given.Kind == batch.Date:
		for _, days := range rest {
			ints = append(ints, days*batch.Day)
		}
	case t.Kind == batch.Decimal && given.Kind.Exact() && gain >= 0 && gain <= min(t.Size, 18):
		bound := batch.Pow10[min(t.Size, 18)-gain]
		for i := 0; i < len(rest) && rest[i] < bound && rest[i] > -bound; i++ {
			ints = append(ints, rest[i]*batch.Pow10[gain])
		}
	case t.Kind == batch.Double && given.Kind.Exact() && given.Scale < len(batch.Pow10):
		const bound = 1e15 // a double keeps any 15 digits
		for i := 0; i < len(rest) && rest[i] < bound && rest[i] > -bound; i++ {
			to.Floats = append(to.Floats, float64(rest[i])/float64(batch.Pow10[given.Scale]))
		}
	}
	to.Ints = ints
	return to.Len()
}

// appendNumeral appends a number as text, with the digits it was given.
func appendNumeral(to, from *batch.Vector, row int) error {
	start := len(to.Data)
	spelled := from.AppendText(to.Data, row)
	text := bytes.TrimSpace(spelled[start:])
	if !isNumeral(text) {
		// It may yet be a way to write NULL.
		number := batch.Vector{Type: batch.Type{Kind: batch.Double}}
		if err := infer.Cast(&number, from, row); err != nil {
			return err
		}
		return infer.Cast(to, &number, 0)
	}
	if to.Type.Size > 0 && len(text) > to.Type.Size {
		return fmt.Errorf("%s does not fit %s", infer.Quote(text), to.Type)
	}
	to.Data = append(spelled[:start], text...)
	to.EndValue(start)
	return nil
}

func isNumeral(text []byte) bool {
	_, err := strconv.ParseFloat(string(text), 64)
	// Go also reads hexadecimal numbers.
	return !errors.Is(err, strconv.ErrSyntax) && bytes.IndexByte(text, 'x') < 0 && bytes.IndexByte(text, 'X') < 0
}

func appendTruth(to, from *batch.Vector, row int) bool {
	truth := batch.Vector{Type: batch.Type{Kind: batch.Boolean}}
	return infer.Cast(&truth, from, row) == nil && infer.Cast(to, &truth, 0) == nil
}
