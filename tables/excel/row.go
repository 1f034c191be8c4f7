package excel

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"ccvfs/batch"
	"ccvfs/tables/grid"
)

// row is the cells of a row that hold something.
type row struct {
	number int // from 1
	cells  []cell
}

// clone copies a row into the memory of cells.
func (r row) clone(cells []cell) row {
	cells = batch.Resize(cells, len(r.cells))
	for i, c := range r.cells {
		c.raw = append(cells[i].raw[:0], c.raw...)
		cells[i] = c
	}
	return row{r.number, cells}
}

// blank looks at shared strings last, as they may not be loaded.
func (b *book) blank(r row) bool {
	for _, shared := range []bool{false, true} {
		for i := range r.cells {
			if c := &r.cells[i]; (c.kind == sharedCell) == shared && b.filled(c) {
				return false
			}
		}
	}
	return true
}

// size is about how many bytes a row takes once it is spelled out.
func (b *book) size(r row) (size int) {
	for _, c := range r.cells {
		if c.kind == sharedCell {
			c.raw, _ = b.strings.lookUp(c.raw)
		}
		size += len(c.raw)
	}
	return size
}

func checkRowSize(r row, size int, most int64) error {
	if int64(size) > most {
		return fmt.Errorf("row %d holds more than %s; raise maxRecordSize", r.number, humanize.IBytes(uint64(most)))
	}
	return nil
}

// spellRow spells out the given number of columns.
func (b *book) spellRow(r row, width int) (grid.Row, error) {
	spelled := make(grid.Row, width)
	for i := range r.cells {
		if c := &r.cells[i]; !c.null() && c.column < width {
			text, mark, err := b.spell(nil, c)
			if err != nil {
				return nil, fmt.Errorf("cell %s: %w", c.name(r.number), err)
			}
			spelled[c.column] = grid.Cell{Text: text, Mark: mark}
		}
	}
	return spelled, nil
}

// isTotal reports whether a row looks like a total. Its label and one number tell, so it spells no more.
func (b *book) isTotal(r row) bool {
	isNumber := func(c cell) bool { return c.kind == numberCell || c.kind == resultCell }
	label := slices.IndexFunc(r.cells, func(c cell) bool { return b.filled(&c) })
	if label < 0 || isNumber(r.cells[label]) {
		return false
	}
	text, mark, _ := b.spell(nil, &r.cells[label])
	spelled := grid.Row{{Text: text, Mark: mark}}
	if slices.ContainsFunc(r.cells, func(c cell) bool { return isNumber(c) || c.kind == uncomputedCell }) {
		spelled = append(spelled, grid.Cell{Text: []byte("0"), Mark: batch.Literal})
	}
	return grid.IsTotal(spelled)
}
