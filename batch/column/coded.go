package column

import "ccvfs/batch"

// Coded reduces columns that all have Codes to one row for each combination
// of codes, so that work on their values is done only for those rows.
type Coded struct {
	// Distinct has those rows, without codes, and Firsts says where each was.
	Distinct batch.Batch
	Firsts   []int32

	codes, combined []uint32
	byCode          []int32
}

// Reduce reports whether the codes are few enough to save work, and if so fills Distinct and Firsts.
func (c *Coded) Reduce(cols []*batch.Vector, rows int) bool {
	combinations := 1
	for _, v := range cols {
		if combinations *= codeCount(v); len(v.Codes) == 0 || 2*combinations > rows {
			return false
		}
	}
	if len(cols) == 0 {
		return false
	}
	c.combine(cols)
	c.byCode, c.Firsts = batch.Resize(c.byCode, combinations), c.Firsts[:0]
	seen := c.byCode
	clear(seen)
	for row, code := range c.codes {
		if seen[code] != 0 {
			continue
		}
		seen[code] = 1
		if c.Firsts = append(c.Firsts, int32(row)); len(c.Firsts) == combinations {
			break
		}
	}
	c.Distinct.Gather(&batch.Batch{Cols: cols}, c.Firsts)
	for _, v := range c.Distinct.Cols {
		v.Codes = v.Codes[:0]
	}
	return true
}

// codeCount counts NULL as the code after a column's last.
func codeCount(v *batch.Vector) int { return v.CodeCount + Bit(len(v.Nulls) > 0) }

// combine makes one code of each row's codes.
func (c *Coded) combine(cols []*batch.Vector) {
	if c.codes = cols[0].Codes; len(cols) == 1 && len(cols[0].Nulls) == 0 {
		return
	}
	c.combined = append(c.combined[:0], c.codes...)
	codes, weight := c.combined, uint32(1)
	for i, v := range cols {
		if i > 0 && v.CodeCount > 1 {
			for row, code := range v.Codes[:len(codes)] {
				codes[row] += code * weight
			}
		}
		for row := range v.Nulls.All() {
			codes[row] += (uint32(v.CodeCount) - v.Codes[row]) * weight
		}
		weight *= uint32(codeCount(v))
	}
	c.codes = codes
}

// Spread gives each row, in the memory of out, the answer for its distinct row.
func (c *Coded) Spread(out, answers []int32) []int32 {
	byCode := c.byCode
	for i, row := range c.Firsts {
		byCode[c.codes[row]] = answers[i]
	}
	out = batch.Resize(out, len(c.codes))
	for row, code := range c.codes {
		out[row] = byCode[code]
	}
	return out
}

// Select lists in out the rows that equal one of the given distinct rows, which may lie in out.
func (c *Coded) Select(out, distinct []int32) []int32 {
	wanted, kept := c.byCode, int32(0)
	clear(wanted)
	for _, i := range distinct {
		wanted[c.codes[c.Firsts[i]]] = 1
	}
	out = out[:len(c.codes)]
	for row, code := range c.codes {
		out[kept] = int32(row)
		kept += wanted[code]
	}
	return out[:kept]
}

// GatherCoded is v.Gather, with the rows as the codes of text.
func GatherCoded(v, values *batch.Vector, rows []int32) {
	v.Gather(values, rows)
	if len(v.Spans) > 0 {
		v.Codes, v.CodeCount = batch.Resize(v.Codes, len(rows)), values.Len()
		for i, row := range rows {
			v.Codes[i] = uint32(row)
		}
	}
}
