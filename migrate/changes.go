package migrate

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ccvfs/backends/database"
	"ccvfs/batch"
	"ccvfs/tables"
)

// When a query reads changes, its input has their kind as one more column at the end.

const asPlainRows = "to write each change as a plain row, name " + tables.OpColumn + " in the query"

var errChangesCombined = errors.New("the query reads changes, and once it has grouped, joined, sorted or limited them, " +
	"or used NOW() or a subquery, an update or a delete can no longer retract its row; " + asPlainRows)

var opColumn = database.Column{Name: tables.OpColumn}

func (f *fitted) op(row int) []byte { return f.Cols[len(f.Cols)-1].Bytes(row) }

// startsUpdate reports whether a row is the old half of an update whose new half is the next.
func (f *fitted) startsUpdate(row int) bool {
	return row+1 < f.Rows && string(f.op(row)) == tables.UpdateBefore && string(f.op(row+1)) == tables.UpdateAfter && f.line(row, 0) == f.line(row+1, 0)
}

// refuseWholeUpdates keeps the old half of an update from deleting a row whose new half does not fit.
func (f *fitted) refuseWholeUpdates() {
	for row := range f.misfits {
		if row > 0 && f.startsUpdate(row-1) {
			f.refuse(row-1, &opColumn, errors.New("the new row of this update was rejected"))
		}
	}
}

// applier applies changes to a table by its key, some thousands at a time: first
// their deletes, and then in order the rows that no later change deletes.
type applier struct {
	*change
	*courier
	encode database.Encoder
	// key has the columns of the table's key, and keyPlaces their places in the load.
	key       []database.Column
	keyPlaces []int

	pending part
	rowKeys []string // of the pending rows
	// deleted has, for each deleted key, how many rows were pending at the time. deletes has their values.
	deleted map[string]int
	deletes []any
}

func (c *change) applyChanges(ctx context.Context, conn database.Conn, table *database.Table, in *input) error {
	load, err := c.bind(table, &input{columns: in.columns[:len(in.columns)-1]})
	if err != nil {
		return err
	} else if load.Ignore || len(load.Updates) > 0 {
		return errors.New("changes are applied by key, so they take neither IGNORE nor ON DUPLICATE KEY; " + asPlainRows)
	}
	a := &applier{change: c, deleted: map[string]int{}}
	if !a.findKey(load) {
		return fmt.Errorf("updates and deletes need a primary or unique key of %s among the columns that are written; %s", c, asPlainRows)
	}
	load.Conflict = database.Conflict{}
	for _, place := range a.keyPlaces {
		load.Key = append(load.Key, load.Columns[place])
	}
	for _, column := range load.Columns {
		load.Updates = append(load.Updates, database.Update{Column: column.Name, From: column.Name})
	}
	if c.share != nil {
		if err := c.claim(ctx, conn, table, in); err != nil {
			return err
		}
	}
	a.courier, a.encode = c.couriers(conn, 1, load, nil)[0], c.target.db.Encoder(load)
	if err := a.connect(ctx); err != nil {
		return err
	}
	var rows, keys fitted
	columns := append(slices.Clip(load.Columns), opColumn)
	err = batch.InOrder(ctx, in.rows, func(b *batch.Batch) error {
		rows.fit(b, columns)
		picked := &batch.Batch{Rows: b.Rows}
		for _, place := range a.keyPlaces {
			picked.Cols = append(picked.Cols, b.Cols[place])
		}
		keys.fit(picked, a.key)
		return a.add(ctx, &rows, &keys)
	})
	if err == nil {
		err = a.flush(ctx)
	}
	if err == nil {
		err = c.tally.finish()
	}
	if err != nil {
		return err
	}
	return c.share.commit(ctx, a.conn, c.tally.counts())
}

// findKey takes the first key that the load has all of.
func (a *applier) findKey(load database.Load) bool {
	for _, names := range load.Table.Keys {
		a.key, a.keyPlaces = nil, nil
		for place, column := range load.Columns {
			if column.NotNull = true; slices.Contains(names, column.Name) {
				a.key, a.keyPlaces = append(a.key, column), append(a.keyPlaces, place)
			}
		}
		if len(a.key) == len(names) {
			return true
		}
	}
	return false
}

func (a *applier) add(ctx context.Context, rows, keys *fitted) (err error) {
	tally := a.change.tally
	tally.given.Add(int64(rows.Rows))
	// Of a row that goes, only the key has to fit.
	for row := range rows.misfits {
		if tables.Retracts(rows.op(row)) {
			delete(rows.misfits, row)
		}
	}
	for row, why := range keys.misfits {
		rows.refuse(row, &database.Column{Name: why.Column}, &why)
	}
	rows.refuseWholeUpdates()
	for row := 0; row < rows.Rows && err == nil; row++ {
		switch _, misfit := rows.misfits[row]; {
		case misfit:
			err = tally.refuse(rows.badRow(row, 0))
		case !tables.Retracts(rows.op(row)):
			a.pending.put(rows, row, row+1, 0, a.encode, a.load.Tolerant)
			a.rowKeys = append(a.rowKeys, keyOf(keys, row))
		case rows.startsUpdate(row) && keyOf(keys, row) == keyOf(keys, row+1): // deleting it would set off foreign keys
			tally.written.Add(1)
		default:
			tally.written.Add(1)
			err = a.delete(ctx, keys, row)
		}
	}
	const mostPending = 4 << 20
	if err == nil && len(a.pending.Data)+len(a.pending.records.Data)+64*len(a.deletes) >= mostPending {
		return a.flush(ctx)
	}
	return err
}

func keyOf(keys *fitted, row int) string {
	var key []byte
	for _, v := range keys.Cols {
		key = v.AppendText(key, row)
		key = binary.BigEndian.AppendUint32(key, uint32(len(key)))
	}
	return string(key)
}

func (a *applier) delete(ctx context.Context, keys *fitted, row int) error {
	// Where one row can depend on another, a delete may not overtake anything.
	if table := a.load.Table; (table.SelfReferring || table.Triggers) && len(a.rowKeys)+len(a.deletes) > 0 {
		if err := a.flush(ctx); err != nil {
			return err
		}
	}
	a.deleted[keyOf(keys, row)] = len(a.rowKeys)
	for i, v := range keys.Cols {
		switch column := a.key[i]; {
		case column.Type.Kind == batch.Bytes:
			a.deletes = append(a.deletes, append([]byte{}, v.Bytes(row)...))
		case column.Type.Kind.Exact() && column.Type.Kind != batch.Decimal:
			a.deletes = append(a.deletes, v.Ints[row])
		case column.Native == "timestamptz":
			a.deletes = append(a.deletes, string(v.AppendText(nil, row))+"+00")
		default:
			a.deletes = append(a.deletes, string(v.AppendText(nil, row)))
		}
	}
	return nil
}

func (a *applier) flush(ctx context.Context) error {
	// MySQL would compare a decimal with text as a double.
	tuple := ",(" + database.List(a.key, func(column database.Column) string {
		if column.Type.Kind == batch.Decimal {
			return "CAST(? AS " + column.Type.String() + ")"
		}
		return "?"
	}) + ")"
	for values := range slices.Chunk(a.deletes, 200*len(a.key)) {
		statement := fmt.Sprintf("DELETE FROM %s WHERE (%s) IN (%s)",
			a.load.Table.In(a.db), database.Names(a.db, a.key), strings.Repeat(tuple, len(values)/len(a.key))[1:])
		if err := a.conn.Exec(ctx, statement, values...); err != nil {
			return err
		}
	}
	p := a.survivors()
	a.change.tally.written.Add(int64(len(a.rowKeys) - len(p.Ends)))
	a.pending, a.rowKeys, a.deletes = part{}, a.rowKeys[:0], a.deletes[:0]
	clear(a.deleted)
	return a.deliver(ctx, p)
}

// survivors are the pending rows that no later change has deleted.
func (a *applier) survivors() *part {
	from, to := &a.pending, new(part)
	for row, key := range a.rowKeys {
		if len(from.files) > 0 && from.files[0].first == row {
			to.files, from.files = append(to.files, fileRun{len(to.Ends), from.files[0].name}), from.files[1:]
		}
		if row < a.deleted[key] {
			continue
		}
		to.Data = append(to.Data, from.Between(row, row+1)...)
		if to.Ends, to.lines = append(to.Ends, len(to.Data)), append(to.lines, from.lines[row]); a.load.Tolerant {
			to.records.AppendBytes(from.records.Bytes(row))
		}
	}
	return to
}
