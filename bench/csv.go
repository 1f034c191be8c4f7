package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func init() { suites["csv"] = csvSuite }

const (
	csvSize        = 1_000_000_000
	csvMemoryLimit = 256_000_000
)

// csvQuery is one question in SQL and for Polars, about the file {t} and the columns {region}, {qty} and {price}.
type csvQuery struct{ name, sql, polars string }

var (
	csvFilter = csvQuery{
		"filter",
		"SELECT COUNT(*) AS n, SUM({price}) AS total FROM {t} WHERE {qty} >= 90 AND {price} < 500",
		"filter((pl.col('{qty}') >= 90) & (pl.col('{price}') < 500)).select(n=pl.len(), total=pl.col('{price}').sum())",
	}
	csvGroup = csvQuery{
		"group",
		"SELECT {region}, COUNT(*) AS n, SUM({qty}) AS units, AVG({price}) AS mean, MAX({price}) AS top FROM {t} GROUP BY {region} ORDER BY {region}",
		"group_by('{region}').agg(n=pl.len(), units=pl.col('{qty}').sum(), mean=pl.col('{price}').mean(), top=pl.col('{price}').max()).sort('{region}')",
	}
	csvFirstRows = csvQuery{name: "LIMIT 10", sql: "SELECT * FROM {t} LIMIT 10"}
)

func (s csvShape) spell(text, table string) string {
	return strings.NewReplacer("{t}", table, "{region}", s.region, "{qty}", s.qty, "{price}", s.price).Replace(text)
}

// contenders all infer the types.
func (q csvQuery) contenders(b *Bench, s csvShape, path string) (ours, duckDB, polars Contender) {
	ours = b.Query(s.spell(q.sql, "`"+filepath.Base(path)+"`"), b.Dir)
	return ours, DuckDB(s.spell(q.sql, "'"+path+"'")), q.inPolars(s, path, "streaming")
}

func (q csvQuery) inPolars(s csvShape, path, engine string) Contender {
	work := fmt.Sprintf("print(pl.scan_csv(%q).%s.collect(engine=%q).write_csv(), end='')", path, s.spell(q.polars, ""), engine)
	return Python("Polars "+engine, "import polars as pl", work)
}

func csvSuite(b *Bench) error {
	shapes := csvShapes()
	for _, s := range shapes {
		for _, q := range []csvQuery{csvFilter, csvGroup} {
			if err := csvCompare(b, s.name+": "+q.name, s, q, b.Scaled(csvSize)); err != nil {
				return err
			}
		}
	}
	narrow := shapes[0]
	return errors.Join(
		csvStartUp(b, "LIMIT 10 of the narrow file", narrow, csvFirstRows, b.Scaled(csvSize)),
		csvStartUp(b, "group of a 100 kB file", narrow, csvGroup, 100_000),
		csvMemory(b, "memory", narrow, b.Scaled(csvSize), false),
		csvMemory(b, "memory at ten times the size", narrow, 10*b.Scaled(csvSize), true),
	)
}

func csvCompare(b *Bench, name string, s csvShape, q csvQuery, size int) error {
	if !b.Wants(name) {
		return nil
	}
	path, err := s.file(b, size)
	if err == nil {
		ours, duckDB, polars := q.contenders(b, s, path)
		_, err = b.Compare(name, 2, ours, duckDB, polars, q.inPolars(s, path, "in-memory"))
	}
	return err
}

// csvStartUp compares whole commands whose time is mostly their start.
func csvStartUp(b *Bench, name string, s csvShape, q csvQuery, size int) error {
	if !b.Wants(name) {
		return nil
	}
	path, err := s.file(b, size)
	if err == nil {
		ours, duckDB, _ := q.contenders(b, s, path)
		_, err = b.Compare(name, 0.5, ours, duckDB)
	}
	return err
}

func csvMemory(b *Bench, name string, s csvShape, size int, discard bool) error {
	if !b.Wants(name) {
		return nil
	}
	path, err := s.file(b, size)
	if err != nil {
		return err
	}
	if discard {
		defer os.Remove(path)
	}
	ours, _, _ := csvGroup.contenders(b, s, path)
	result, err := ours.Measure()
	if err == nil {
		b.Report(fmt.Sprintf("%s: group of %.1f GB", name, float64(size)/1e9), result.String(), "under 256 MB", result.Memory < csvMemoryLimit)
	}
	return err
}
