package engine

import (
	"context"
	"errors"
	"regexp"
	"strconv"

	"github.com/dolthub/go-mysql-server/sql"

	"ccvfs/batch"
	"ccvfs/catalog"
	"ccvfs/engine/boxing"
	"ccvfs/engine/vector"
)

// hiddenPrefix starts the name of every hidden column.
const hiddenPrefix = "__cc_"

// reference is one use of a table in a statement.
type reference struct {
	schema, name string // as written
	serial       int
	// describe asks for columns sampled from every file, not just the first.
	describe bool
}

// heading is the part of a sql.Table that holds no rows.
type heading struct {
	name      string
	schema    sql.Schema
	collation sql.CollationID
}

func newHeading(ref reference, columns []batch.Column, collation sql.CollationID) heading {
	h := heading{name: ref.name, collation: collation}
	for _, column := range columns {
		h.schema = append(h.schema, &sql.Column{
			Name: column.Name, Type: boxing.SQLType(column.Type, collation), Nullable: true, Source: ref.name, DatabaseSource: ref.schema,
		})
	}
	return h
}

func (h heading) Name() string                   { return h.name }
func (h heading) String() string                 { return h.name }
func (h heading) Schema(*sql.Context) sql.Schema { return h.schema }
func (h heading) Collation() sql.CollationID     { return h.collation }

func (heading) Partitions(*sql.Context) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(onlyPartition{}), nil
}

type onlyPartition struct{}

func (onlyPartition) Key() []byte { return nil }

// table is one use of a table that is read in batches: files, or one that a higher layer provides.
type table struct {
	heading
	run      *run
	columns  []catalog.Column
	files    *catalog.Table
	provided Table
}

var (
	_ vector.Table        = (*table)(nil)
	_ sql.StatisticsTable = (*table)(nil)
)

func (r *run) filesTable(ref reference, files *catalog.Table) (*table, error) {
	collation, err := sql.ParseCollation("", files.Settings.Collation, false)
	if err != nil {
		return nil, err
	}
	t := &table{run: r, columns: files.Columns(), files: files}
	plain := make([]batch.Column, len(t.columns))
	for i, column := range t.columns {
		// The serial keeps a hidden column out of a NATURAL JOIN.
		if plain[i] = column.Column; column.Hidden {
			plain[i].Name += sql.HiddenSystemColumnPrefix + strconv.Itoa(ref.serial)
		}
	}
	t.heading = newHeading(ref, plain, collation)
	for i, column := range t.columns {
		t.schema[i].Hidden = column.Hidden
	}
	return t, nil
}

// withPublicNames undoes the private names of hidden columns in a message.
func withPublicNames(text string) string {
	return regexp.MustCompile(sql.HiddenSystemColumnPrefix+`\d+`).ReplaceAllString(text, "")
}

func (r *run) providedTable(ref reference, provided Table) *table {
	t := &table{heading: newHeading(ref, provided.Columns(), sql.Collation_Default), run: r, provided: provided}
	for _, column := range provided.Columns() {
		t.columns = append(t.columns, catalog.Column{Column: column})
	}
	return t
}

func (t *table) Columns() []catalog.Column { return t.columns }

func (t *table) EstimatedRows() int64 {
	const unknown = 100_000
	if t.files == nil {
		return unknown
	}
	return t.files.Rows()
}

func (t *table) RowCount(*sql.Context) (rows uint64, exact bool, err error) {
	return uint64(t.EstimatedRows()), false, nil
}

func (t *table) DataLength(*sql.Context) (uint64, error) {
	return uint64(t.EstimatedRows()) * uint64(8*len(t.columns)), nil
}

func (t *table) Scan(ctx *sql.Context, scan catalog.Scan) (batch.Stream, error) {
	r := t.run
	if t.files == nil && scan.Peek != nil {
		return batch.Of(), nil
	} else if t.files == nil {
		return t.provided.Scan(ctx, r.session, scan.Columns)
	}
	if scan.Reject = r.hooks.Reject; scan.Reject == nil {
		scan.Reject = func(_ context.Context, bad catalog.BadRow) error {
			r.session.engine.rejects.add(bad)
			return nil
		}
	}
	scan.Progress = func(rows int) {
		r.valuesRead.Add(int64(rows * len(scan.Columns)))
		if r.hooks.Progress != nil {
			r.hooks.Progress(rows)
		}
	}
	return t.files.Scan(ctx, scan)
}

func (t *table) PartitionRows(*sql.Context, sql.Partition) (sql.RowIter, error) {
	return nil, errors.New(t.name + " cannot be read in this part of a statement")
}
