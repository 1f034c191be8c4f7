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

// tail is the latest rows, as many as may be a footer.
type tail []row

func (t *tail) add(r row) {
	var spare []cell
	if len(*t) == grid.FooterRows {
		spare, *t = (*t)[0].cells, slices.Delete(*t, 0, 1)
	}
	*t = append(*t, r.clone(spare))
}

// footerWarnings spells out the rows only if the last may be a footer, as they may call for all the shared strings.
func (b *book) footerWarnings(last tail, width int) []string {
	if len(last) == 0 || !b.mayBeFooter(last[len(last)-1], width) {
		return nil
	}
	rows := make([]grid.Row, len(last))
	for i, r := range last {
		rows[i], _ = b.spellRow(r, width) // a scan that uses a damaged cell reports it
	}
	return grid.FooterWarnings(grid.WithoutEmpty(rows))
}

func (b *book) mayBeFooter(r row, width int) bool {
	var label []byte
	values := 0
	for _, c := range r.cells {
		if c.null() || c.column >= width {
			continue
		}
		if values++; len(label) == 0 {
			label, _, _ = b.spell(nil, &c)
		}
	}
	return grid.MayBeFooter(label, values, width)
}
