package batch

// Batch is a run of rows, held by column. It may have rows and no columns.
type Batch struct {
	Rows int
	Cols []*Vector
	// Origin is set on batches that come straight from a file format.
	Origin Origin
}

// New returns an empty batch with a vector for each column.
func New(columns []Column) *Batch {
	b := &Batch{Cols: make([]*Vector, len(columns))}
	for i, column := range columns {
		b.Cols[i] = &Vector{Type: column.Type}
	}
	return b
}

// Clone copies the rows, so that they outlive the call that lent them.
func (b *Batch) Clone() *Batch {
	clone := &Batch{Rows: b.Rows, Cols: make([]*Vector, len(b.Cols))}
	for i, col := range b.Cols {
		clone.Cols[i] = col.Clone()
	}
	return clone
}

// Gather makes b the given rows of from, in that order. It borrows from's text.
func (b *Batch) Gather(from *Batch, rows []int32) {
	for len(b.Cols) < len(from.Cols) {
		b.Cols = append(b.Cols, new(Vector))
	}
	b.Rows, b.Cols, b.Origin = len(rows), b.Cols[:len(from.Cols)], nil
	for i, col := range from.Cols {
		b.Cols[i].Gather(col, rows)
	}
}

// Origin ties the rows of a batch to their file. It may be slow: it serves
// messages, rejects and statements that ask for line numbers.
type Origin interface {
	// Line is the physical line on which a row starts, or its row number in a
	// format without lines. Both count from 1.
	Line(row int) int64
	// Record is a row as the file spells it, or nil in a format without lines.
	Record(row int) []byte
	// Unread lists the records in this batch's stretch of the file that could not be made rows.
	Unread() []Fault
}

// Fault is a record that is not a row: it has too many fields, say.
type Fault struct {
	Line   int64
	Column string // empty when the whole record is at fault
	Reason string
	Record string
}

// Bound says that only rows with Low <= value <= High in one column are wanted,
// so that blocks without any can be skipped. It is a hint: other rows may still come.
type Bound struct {
	// Column is a position among the scanned columns.
	Column int
	// Low and High hold one value of the column's type, or are nil for an open end.
	Low, High *Vector
	// Nulls says that NULL is wanted too.
	Nulls bool
}

// End is the highest or the lowest values of one of the scanned columns.
type End struct {
	Column int
	High   bool
}
