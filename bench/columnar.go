package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

func init() { suites["columnar"] = columnarSuite }

// columnarOrders is a query that makes the same orders on every run.
const columnarOrders = `SELECT i AS id,
	['north', 'south', 'east', 'west', 'central', 'overseas'][1 + (hash(i, 1) %% 6)::INT] AS region,
	'customer ' || hash(i * 3 + 1) %% 500000 AS customer,
	1 + (hash(i * 5 + 2) %% 50)::BIGINT AS qty,
	((hash(i * 7 + 3) %% 100000) / 100)::DECIMAL(18,2) AS price,
	CASE WHEN hash(i * 11 + 4) %% 10 > 0 THEN (hash(i * 13 + 5) %% 1000000)::DOUBLE / 64 END AS weight,
	TIMESTAMP '2024-01-01' + to_seconds(i * 3) AS placed
	FROM range(%d) t(i)`

// columnarQueries have %s for the table.
var columnarQueries = []struct{ name, sql, polars string }{
	{
		"grouped aggregate",
		"SELECT region, COUNT(*) n, SUM(qty) q, SUM(price) p FROM %s GROUP BY region ORDER BY region",
		"group_by('region').agg(n=pl.len(), q=pl.sum('qty'), p=pl.sum('price')).sort('region')",
	},
	{
		"doubles with NULLs, and text",
		"SELECT COUNT(weight) n, SUM(weight) w, MAX(customer) c FROM %s",
		"select(n=pl.count('weight'), w=pl.sum('weight'), c=pl.max('customer'))",
	},
	{
		"a narrow range",
		"SELECT COUNT(*) n, SUM(price) p FROM %s WHERE id BETWEEN 1000 AND 50000",
		"filter(pl.col('id').is_between(1000, 50000)).select(n=pl.len(), p=pl.sum('price'))",
	},
}

func columnarSuite(b *Bench) error {
	orders := fmt.Sprintf(columnarOrders, b.Scaled(20_000_000))
	source, err := columnarMake(b, "duckdb.parquet", func(path string) Contender { return DuckDB(fmt.Sprintf("COPY (%s) TO '%s'", orders, path)) })
	if err != nil {
		return err
	}
	return errors.Join(columnarReadParquet(b, source), columnarReadORC(b, source), columnarWrite(b, source))
}

func columnarMake(b *Bench, name string, maker func(path string) Contender) (string, error) {
	return b.Make(name, func(path string) error {
		_, err := maker(path).Run()
		return err
	})
}

// columnarRewrite has pyarrow copy the orders with the given call.
func columnarRewrite(b *Bench, source, name, call string) (string, error) {
	return columnarMake(b, name, func(path string) Contender {
		return Python("pyarrow", "import pyarrow.orc as orc, pyarrow.parquet as pq", fmt.Sprintf("table, path = pq.read_table(%q), %q\n%s", source, path, call))
	})
}

func columnarQuery(b *Bench, sql, path string) Contender {
	return b.Query(fmt.Sprintf(sql, "`"+filepath.Base(path)+"`"), path)
}

func columnarReadParquet(b *Bench, source string) error {
	oneGroup, err := columnarRewrite(b, source, "pyarrow.parquet", "pq.write_table(table, path, row_group_size=len(table), compression='zstd')")
	if err != nil {
		return err
	}
	compare := func(name, path string, query int) error {
		q := columnarQueries[query]
		_, err := b.Compare(name+q.name, 1, columnarQuery(b, q.sql, path), DuckDB(fmt.Sprintf(q.sql, "'"+path+"'")),
			Python("Polars", "import polars as pl", fmt.Sprintf("print(pl.scan_parquet(%q).%s.collect().write_csv(), end='')", path, q.polars)))
		return err
	}
	for query := range columnarQueries {
		if err := compare("Parquet by DuckDB, snappy: ", source, query); err != nil {
			return err
		}
	}
	return compare("Parquet by pyarrow, zstd, one row group: ", oneGroup, 0)
}

func columnarReadORC(b *Bench, source string) error {
	const aggregate = `table = orc.ORCFile(%q).read(['region', 'qty', 'price'])
table = table.group_by('region').aggregate([([], 'count_all'), ('qty', 'sum'), ('price', 'sum')]).sort_by('region')
print('region,n,q,p')
for row in table.to_pylist(): print(row['region'], row['count_all'], row['qty_sum'], row['price_sum'], sep=',')`
	for _, codec := range []string{"snappy", "zlib"} {
		path, err := columnarRewrite(b, source, codec+".orc", fmt.Sprintf("orc.write_table(table, path, compression=%q, dictionary_key_size_threshold=0.01)", codec))
		if err != nil {
			return err
		}
		q := columnarQueries[0]
		pyarrow := Python("pyarrow", "import pyarrow.orc as orc, pyarrow.acero", fmt.Sprintf(aggregate, path))
		if _, err := b.Compare("ORC, "+codec+": "+q.name, 1, columnarQuery(b, q.sql, path), pyarrow); err != nil {
			return err
		}
	}
	return nil
}

func columnarWrite(b *Bench, source string) error {
	csv, err := columnarMake(b, "orders.csv", func(path string) Contender {
		return DuckDB(fmt.Sprintf("COPY (FROM '%s' LIMIT %d) TO '%s'", source, b.Scaled(5_000_000), path))
	})
	if err != nil {
		return err
	}
	lake := filepath.Join(b.Dir, "lake")
	if err := os.MkdirAll(lake, 0o755); err != nil {
		return err
	}
	// Each contender is judged by what DuckDB finds in its file.
	sizes := map[string]float64{}
	writing := func(c Contender, path string) Contender {
		c.Before = func() error { return os.RemoveAll(path) }
		c.Answer = func() (string, error) {
			info, err := os.Stat(path)
			if err != nil {
				return "", err
			}
			sizes[path] = float64(info.Size())
			result, err := DuckDB(fmt.Sprintf("SELECT COUNT(*) n, bit_xor(hash(id, region, customer, qty, price::DECIMAL(18,2), weight::DECIMAL(18,6), placed)) h FROM '%s'", path)).Run()
			return result.Answer, err
		}
		return c
	}
	ours, theirs := filepath.Join(lake, "ours.parquet"), filepath.Join(lake, "theirs.parquet")
	for _, codec := range []string{"snappy", "zstd"} {
		name := "CSV to Parquet, " + codec
		insert := fmt.Sprintf("SET 'lake.ours.parquet.compress' = '%s'; INSERT INTO lake.`ours.parquet` SELECT * FROM `orders.csv`", codec)
		ratio, err := b.Compare(name, 1.5, writing(b.Query(insert, csv, "--target", "lake="+lake), ours),
			writing(DuckDB(fmt.Sprintf("COPY (FROM '%s') TO '%s' (COMPRESSION %s)", csv, theirs, codec)), theirs))
		if err != nil {
			return err
		}
		if ratio > 0 {
			b.Report(name+": size", fmt.Sprintf("%.0f%% of DuckDB's", 100*sizes[ours]/sizes[theirs]), "at most 110%", sizes[ours] <= 1.1*sizes[theirs])
		}
	}
	return nil
}
