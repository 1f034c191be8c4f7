// Package series has what window functions and variances compute from sorted rows
// that it knows only by number. The row path and batches share it. It imports nothing from this module.
package series

// Span is the rows from Start up to End.
type Span struct{ Start, End int }

// Len is the number of rows.
func (s Span) Len() int { return s.End - s.Start }

// Last stands for the last row in Nth.
const Last = 0

// Nth returns a row, counting from 1, if the span has so many.
func (s Span) Nth(n int) (row int, ok bool) {
	if n == Last {
		return s.End - 1, s.Len() > 0
	}
	return s.Start + n - 1, s.Len() >= n
}

// Break says how a row differs from the one before it.
type Break uint8

// The breaks, from the weakest.
const (
	Tie Break = iota
	NewPeers
	NewPartition
)

// Place is where a row stands.
type Place struct {
	Row       int
	Partition Span
	// Peers are the rows that sort as equal to this one.
	Peers Span

	runs   int // of peers in the partition, up to this one
	breaks []Break
}

// Before returns the place before the first of some rows.
func Before(breaks []Break) Place { return Place{Row: -1, breaks: breaks} }

// MoveTo moves forward to a row.
func (p *Place) MoveTo(row int) {
	for p.Row = row; row >= p.Peers.End; p.runs++ {
		if p.Peers.End == p.Partition.End {
			p.Partition, p.runs = p.following(NewPartition), 0
		}
		p.Peers = p.following(NewPeers)
	}
}

// following returns the rows behind the peers, up to the next break that is as strong as b.
func (p *Place) following(b Break) Span {
	end, breaks := p.Peers.End+1, p.breaks
	for end < len(breaks) && breaks[end] < b {
		end++
	}
	return Span{p.Peers.End, end}
}

// Ordinal returns the window function of a name that numbers rows, or nil.
func Ordinal(name string, tiles int) func(*Place) int {
	switch name {
	case "row_number":
		return func(p *Place) int { return p.Row - p.Partition.Start + 1 }
	case "rank":
		return func(p *Place) int { return p.Peers.Start - p.Partition.Start + 1 }
	case "dense_rank":
		return func(p *Place) int { return p.runs }
	case "ntile":
		return func(p *Place) int {
			row, each, larger := p.Row-p.Partition.Start, p.Partition.Len()/tiles, p.Partition.Len()%tiles
			return max(row/(each+1), (row-larger)/max(each, 1)) + 1
		}
	}
	return nil
}

// Fraction returns the window function of a name that places rows between 0 and 1, or nil.
func Fraction(name string) func(*Place) float64 {
	switch name {
	case "percent_rank":
		return func(p *Place) float64 {
			return float64(p.Peers.Start-p.Partition.Start) / float64(max(p.Partition.Len()-1, 1))
		}
	case "cume_dist":
		return func(p *Place) float64 { return float64(p.Peers.End-p.Partition.Start) / float64(p.Partition.Len()) }
	}
	return nil
}
