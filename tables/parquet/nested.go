package parquet

import (
	"ccvfs/tables/columnar"
)

// nested is the state of a reader whose leaf is part of a nested column.
type nested struct {
	// The levels of the batch's entries.
	batchRepetitions, batchDefinitions []uint32
	// Levels that were decoded to find where a row ends, and belong to later batches.
	pendingRepetitions, pendingDefinitions []uint32
	run                                    columnar.Cells
}

func (c *cursor) readNested(column *columnar.Column, readers []*reader, rows int) error {
	for _, r := range readers {
		if err := r.readRows(rows); err != nil {
			return err
		}
	}
	c.assemble(column, readers, readers[0].position)
	return nil
}

// readRows collects the levels and values of whole rows, from as many pages as they span.
func (r *reader) readRows(rows int) error {
	r.batchRepetitions, r.batchDefinitions = r.batchRepetitions[:0], r.batchDefinitions[:0]
	r.cells.Reset(r.field.Type)
	for len(r.pendingDefinitions) > 0 || r.left > 0 || r.unread > 0 {
		if err := r.decodeLevels(); err != nil {
			return err
		}
		taken, values := 0, 0
		for ; taken < len(r.pendingRepetitions); taken++ {
			if r.pendingRepetitions[taken] == 0 {
				if rows == 0 {
					break
				}
				rows--
			}
			if r.pendingDefinitions[taken] == r.defined {
				values++
			}
		}
		if err := r.keep(taken, values); err != nil || len(r.pendingRepetitions) > 0 {
			return err
		}
	}
	if rows > 0 {
		return columnar.Short()
	}
	return nil
}

func (r *reader) decodeLevels() (err error) {
	if len(r.pendingDefinitions) > 0 {
		return nil
	}
	if err := r.fill(); err != nil {
		return err
	}
	n := min(r.left, 4096)
	r.left -= n
	if r.pendingRepetitions, err = r.repetitions.take(n); err != nil {
		return err
	}
	r.pendingDefinitions, err = r.definitions.take(n)
	return err
}

// keep adds pending entries, and the values among them, to the batch.
func (r *reader) keep(entries, values int) error {
	if err := r.source.SpendOnElements(int64(entries)); err != nil {
		return err
	}
	r.batchRepetitions, r.pendingRepetitions = append(r.batchRepetitions, r.pendingRepetitions[:entries]...), r.pendingRepetitions[entries:]
	r.batchDefinitions, r.pendingDefinitions = append(r.batchDefinitions, r.pendingDefinitions[:entries]...), r.pendingDefinitions[entries:]
	if err := r.values(&r.run, values); err != nil {
		return err
	}
	return r.cells.Append(&r.run, r.source)
}

// assemble finds the rows, NULLs and lengths of a column and its kids in the levels of their first leaves.
func (c *cursor) assemble(column *columnar.Column, readers []*reader, firstLeaf int) {
	at := c.nodes[column.ID]
	r := readers[at.leaf-firstLeaf]
	counts := column.Shape == columnar.List || column.Shape == columnar.Map
	r.nulls, column.Counts = r.nulls[:0], column.Counts[:0]
	rows := 0
	for i, definition := range r.batchDefinitions {
		repetition := r.batchRepetitions[i]
		if repetition <= at.repeats && definition >= at.exists {
			if rows%64 == 0 {
				r.nulls = append(r.nulls, 0)
			}
			if definition < at.defined {
				r.nulls.Set(rows)
			} else if counts {
				column.Counts = append(column.Counts, 0)
			}
			rows++
		}
		if repetition <= at.repeats+1 && definition > at.defined && len(column.Counts) > 0 {
			column.Counts[len(column.Counts)-1]++
		}
	}
	if column.Shape != columnar.Scalar {
		column.Cells.Nulls = append(column.Cells.Nulls[:0], r.nulls...)
	} else if column.Cells.Len() == rows-r.nulls.Count() {
		column.Cells.Spread(r.nulls, rows)
	} else {
		column.Cells.Reset(column.Type) // the levels are damaged, which rendering reports
	}
	for _, kid := range column.Kids {
		c.assemble(kid, readers, firstLeaf)
	}
}
