package migrate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"ccvfs/backends/database"
	"ccvfs/batch"
	"ccvfs/catalog"
	"ccvfs/engine"
	"ccvfs/tables/infer"
)

// databaseSchema lets queries read a database target.
type databaseSchema struct{ *target }

func (s databaseSchema) Tables(ctx context.Context) (names []string, err error) {
	err = s.connected(ctx, func(conn database.Conn) error {
		names, err = conn.Tables(ctx)
		return err
	})
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, stagingPrefix) }), err
}

func (s databaseSchema) Table(ctx context.Context, name string) (engine.Table, error) {
	found := databaseTable{target: s.target}
	err := s.connected(ctx, func(conn database.Conn) (err error) {
		found.table, err = s.describe(ctx, conn, name)
		return err
	})
	return found, err
}

func (t *target) describe(ctx context.Context, conn database.Conn, name string) (*database.Table, error) {
	table, err := conn.Describe(ctx, name)
	if errors.Is(err, database.ErrNoTable) {
		err = fmt.Errorf("%w %s.%s", catalog.ErrNoTable, t.Name, name)
	}
	return table, err
}

type databaseTable struct {
	*target
	table *database.Table
}

func (t databaseTable) Columns() []batch.Column { return plainColumns(t.table.Columns) }

func plainColumns(columns []database.Column) []batch.Column {
	plain := make([]batch.Column, len(columns))
	for i, column := range columns {
		plain[i] = column.Column
	}
	return plain
}

func (t databaseTable) Scan(_ context.Context, _ *engine.Session, wanted []batch.Column) (batch.Stream, error) {
	columns := make([]database.Column, len(wanted))
	for i, column := range wanted {
		columns[i] = t.table.Columns[slices.Index(t.Columns(), column)]
	}
	return &onePart{part: func(ctx context.Context, emit batch.Emit) error {
		return t.connected(ctx, func(conn database.Conn) error {
			if len(columns) == 0 {
				return t.count(ctx, conn, emit)
			}
			return t.read(ctx, conn, columns, emit)
		})
	}}, nil
}

const batchRows = 4096

// count emits rows without columns, which need not cross the network.
func (t databaseTable) count(ctx context.Context, conn database.Conn, emit batch.Emit) error {
	total, err := database.Values(ctx, conn, "SELECT COUNT(*) FROM "+t.table.In(t.db))
	if err != nil {
		return err
	}
	rows, err := strconv.Atoi(total[0])
	for ; rows > 0 && err == nil; rows -= batchRows {
		err = emit(&batch.Batch{Rows: min(rows, batchRows)})
	}
	return err
}

func (t databaseTable) read(ctx context.Context, conn database.Conn, columns []database.Column, emit batch.Emit) error {
	const batchBytes = 4 << 20
	out, size := batch.New(plainColumns(columns)), 0
	cell := batch.Vector{Spans: make([]batch.Span, 1)}
	err := conn.Scan(ctx, func(row [][]byte) error {
		for i, value := range row {
			to := out.Cols[i]
			size += len(value)
			switch cell.Data, cell.Spans[0].End = value, uint32(len(value)); {
			case value == nil:
				to.AppendNull()
			case to.Type.Kind.HasSpans():
				to.AppendBytes(value)
			case to.Type.Kind == batch.Double: // NaN and Infinity too
				number, _ := strconv.ParseFloat(string(value), 64)
				to.Floats = append(to.Floats, number)
			default:
				if err := infer.Cast(to, &cell, 0); err != nil {
					return fmt.Errorf("%s.%s, column %s: %s does not fit %s", t.Name, t.table.Table, columns[i].Name, infer.Quote(value), to.Type)
				}
			}
		}
		if out.Rows++; out.Rows < batchRows && size < batchBytes {
			return nil
		}
		full := out
		out, size = batch.New(plainColumns(columns)), 0
		return emit(full)
	}, t.table, columns)
	if err != nil {
		return err
	}
	return emit(out)
}

// onePart is a stream that cannot be split.
type onePart struct{ part batch.Part }

func (s *onePart) Next(context.Context) (batch.Part, error) {
	part := s.part
	if s.part = nil; part == nil {
		return nil, io.EOF
	}
	return part, nil
}

func (*onePart) Close() error { return nil }
