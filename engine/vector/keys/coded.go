package keys

import "ccvfs/batch"

// coded reduces a batch whose columns all have Codes to one row for each
// combination of codes, so that only those rows are hashed.
type coded struct {
	scratch  Scratch
	distinct batch.Batch
	firsts   []int32 // the row of the batch behind each distinct row
	codes    []uint32
	byCode   []int32
}

// decode returns nil unless the codes are few enough to save work.
func (s *Scratch) decode(cols []*batch.Vector, rows int) *coded {
	combinations := 1
	for _, v := range cols {
		if combinations *= v.CodeCount + 1; len(v.Codes) == 0 || 2*combinations > rows {
			return nil
		}
	}
	if len(cols) == 0 {
		return nil
	}
	if s.coded == nil {
		s.coded = new(coded)
	}
	c := s.coded
	c.combine(cols, rows)
	c.byCode, c.firsts = batch.Resize(c.byCode, combinations), c.firsts[:0]
	seen := c.byCode
	clear(seen)
	for row, code := range c.codes {
		if seen[code] == 0 {
			seen[code] = 1
			c.firsts = append(c.firsts, int32(row))
		}
	}
	c.distinct.Gather(&batch.Batch{Cols: cols}, c.firsts)
	for _, v := range c.distinct.Cols {
		v.Codes = v.Codes[:0]
	}
	return c
}

// combine makes one code of each row's codes, in which NULL counts as the code after a column's last.
func (c *coded) combine(cols []*batch.Vector, rows int) {
	c.codes = batch.Resize(c.codes, rows)
	codes, weight := c.codes, uint32(1)
	for i, v := range cols {
		if i == 0 {
			copy(codes, v.Codes)
		} else {
			for row, code := range v.Codes[:len(codes)] {
				codes[row] += code * weight
			}
		}
		for row := range v.Nulls.All() {
			codes[row] += (uint32(v.CodeCount) - v.Codes[row]) * weight
		}
		weight *= uint32(v.CodeCount + 1)
	}
}

// spread turns what Add found for the distinct rows into its results for the whole batch.
func (c *coded) spread(s *Scratch, distinctIDs, distinctFresh []int32) (ids, fresh []int32) {
	byCode := c.byCode
	for i, row := range c.firsts {
		byCode[c.codes[row]] = distinctIDs[i]
	}
	ids = s.ids[:len(c.codes)]
	for row, code := range c.codes {
		ids[row] = byCode[code]
	}
	for i, distinctRow := range distinctFresh {
		distinctFresh[i] = c.firsts[distinctRow]
	}
	return ids, distinctFresh
}
