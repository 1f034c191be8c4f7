package series

// Frame picks the rows that a window function sees from each row.
type Frame struct {
	Start, End Edge
	Descending bool
	// Width is the number of columns that the edges read.
	Width int
}

// SameForPeers reports whether rows that sort as equal have the same frame.
func (f Frame) SameForPeers() bool { return f.Start.Unit != ByRows && f.End.Unit != ByRows }

// Edge is one end of a frame. The zero Edge is that of the partition.
type Edge struct {
	Unit Unit
	// Distance is negative for PRECEDING. ByValue, only its sign counts.
	Distance int
	// ByValue, the edge is where the column Key reaches the current row's value in the column Bound.
	Key, Bound int
}

// Unit is what an edge is measured in.
type Unit uint8

// The units.
const (
	Unbounded Unit = iota
	ByRows
	AtPeers
	ByValue
)

// Columns are the keys and bounds of the edges, for each row.
type Columns interface {
	IsNull(column, row int) bool
	// Compare orders two values of one type. NULL is the least.
	Compare(column, row, otherColumn, otherRow int) int
}

// Framer finds the frame of each row in turn.
type Framer struct {
	Frame
	Columns Columns

	latest Span
}

// Around returns the frame of a row.
func (f *Framer) Around(p *Place) Span {
	start := f.find(&f.Start, p, f.latest.Start, 0)
	end := f.find(&f.End, p, f.latest.End, 1)
	f.latest = Span{start, end}
	return Span{start, max(start, end)}
}

// find returns the first row at an edge if past is 0, and the first row behind it if past is 1.
func (f *Framer) find(e *Edge, p *Place, latest, past int) int {
	switch {
	case e.Unit == Unbounded:
		return p.Partition.Start + past*p.Partition.Len()
	case e.Unit == ByRows:
		return p.Partition.clamp(p.Row + e.Distance + past)
	case e.Unit == AtPeers || f.Columns.IsNull(e.Key, p.Row):
		return p.Peers.Start + past*p.Peers.Len()
	}
	// An edge can also move back, as a month after January 30 at noon is later than a month after January 31 at dawn.
	row := p.Partition.clamp(latest)
	for row > p.Partition.Start && f.side(e, row-1, p.Row) >= past {
		row--
	}
	for row < p.Partition.End && f.side(e, row, p.Row) < past {
		row++
	}
	return row
}

func (s Span) clamp(row int) int { return max(s.Start, min(row, s.End)) }

// side is negative for a row before the current row's edge, and positive for one behind it.
func (f *Framer) side(e *Edge, row, current int) int {
	switch {
	case !f.Columns.IsNull(e.Bound, current):
		return f.directed(f.Columns.Compare(e.Key, row, e.Bound, current))
	case f.Columns.IsNull(e.Key, row):
		return f.directed(-1)
	}
	return -e.Distance // the bound is beyond the calendar
}

func (f *Framer) directed(order int) int {
	if f.Descending {
		return -order
	}
	return order
}
