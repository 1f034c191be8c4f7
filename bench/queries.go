package main

import (
	"bufio"
	"database/sql"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func init() { suites["queries"] = queriesSuite }

// queriesSuite asks servers that are already running, so no start-up is timed for anyone.
func queriesSuite(b *Bench) error {
	tables, err := queriesData(b)
	if err != nil {
		return err
	}
	return errors.Join(queriesCold(b, tables), queriesCached(b, tables))
}

func queriesCold(b *Bench, tables map[string]string) error {
	var duckDB, polars, clickHouse strings.Builder
	for name, path := range tables {
		fmt.Fprintf(&duckDB, "CREATE VIEW %s AS FROM '%s';", name, path)
		fmt.Fprintf(&polars, "%s = lambda: pl.scan_csv(%q, try_parse_dates=True)\n", name, path)
		fmt.Fprintf(&clickHouse, "session.query(%q);", fmt.Sprintf("CREATE VIEW %s AS SELECT * FROM file('%s', CSVWithNames)", name, path))
	}
	ratios, err := queriesCompare(b, "cold", 0.8, queriesList(), []string{"--no-cache"}, queriesDuckDB(duckDB.String()), queriesPolars(polars.String()), queriesClickHouse(clickHouse.String()))
	if len(ratios) > 0 {
		b.Report("cold: geometric mean against the fastest peer", fmt.Sprintf("%.2fx", geometricMean(ratios)), "2x", geometricMean(ratios) >= 2)
	}
	return err
}

func queriesCached(b *Bench, tables map[string]string) error {
	var load strings.Builder
	for name, path := range tables {
		fmt.Fprintf(&load, "CREATE TABLE %s AS FROM '%s';", name, path)
	}
	ratios, err := queriesCompare(b, "cached", 1, queriesList(), nil, queriesDuckDB(load.String()))
	if len(ratios) > 0 {
		b.Report("cached: geometric mean against loaded tables", fmt.Sprintf("%.2fx", geometricMean(ratios)), "1x, aiming for 2x", geometricMean(ratios) >= 1)
	}
	_, otherErr := queriesCompare(b, "cached, other shapes", 1, queriesOtherShapes(), nil, queriesDuckDB(load.String()))
	return errors.Join(err, otherErr)
}

func geometricMean(ratios []float64) float64 {
	logs := 0.0
	for _, ratio := range ratios {
		logs += math.Log(ratio)
	}
	return math.Exp(logs / float64(len(ratios)))
}

// queriesCompare runs every query once untimed, which fills the cache if there is one, and then against the peers.
func queriesCompare(b *Bench, state string, target float64, list []queriesQuery, flags []string, peers ...*queriesPeer) (ratios []float64, err error) {
	wanted := slices.DeleteFunc(list, func(q queriesQuery) bool { return !b.Wants(state + ": " + q.name) })
	if len(wanted) == 0 {
		return nil, nil
	}
	server, err := serverStart(b, append(flags, "data="+b.Dir)...)
	if err != nil {
		return nil, err
	}
	defer server.stop()
	db, err := server.open("data")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	for _, peer := range peers {
		if err := peer.start(); err != nil {
			return nil, fmt.Errorf("%s: %w", peer.name, err)
		}
		defer peer.stop()
	}
	for _, q := range wanted {
		ours := Contender{Name: "ccvfs", Run: func() (Result, error) { return queriesAsk(db, q.sql) }}
		if _, err := ours.Run(); err != nil {
			return nil, fmt.Errorf("%s: %w", q.name, err)
		}
		var others []Contender
		for _, peer := range peers {
			others = append(others, Contender{Name: peer.name, Run: func() (Result, error) { return peer.ask(peer.spell(q)) }})
		}
		ratio, err := b.Compare(state+": "+q.name, target, ours, others...)
		if err != nil {
			return nil, err
		}
		ratios = append(ratios, ratio)
	}
	return ratios, nil
}

func queriesAsk(db *sql.DB, query string) (Result, error) {
	rows, err := db.Query(query)
	if err != nil {
		return Result{}, err
	}
	defer rows.Close()
	record, err := rows.Columns()
	records, targets := [][]string{slices.Clone(record)}, make([]any, len(record))
	for i := range record {
		targets[i] = &record[i]
	}
	for err == nil && rows.Next() {
		err = rows.Scan(targets...)
		records = append(records, slices.Clone(record))
	}
	var answer strings.Builder
	err = errors.Join(err, rows.Err(), csv.NewWriter(&answer).WriteAll(records))
	return Result{Answer: answer.String()}, err
}

// queriesPeer is a program that reads a query from each line, and ends each answer with queriesEnd.
type queriesPeer struct {
	name    string
	command *exec.Cmd
	// spell words a query for the peer, and first is asked before any.
	spell func(queriesQuery) string
	first string

	input  io.WriteCloser
	output *bufio.Scanner
}

const queriesEnd = "#end"

func (p *queriesPeer) start() (err error) {
	p.command.Stderr = os.Stderr
	if p.input, err = p.command.StdinPipe(); err != nil {
		return err
	}
	output, err := p.command.StdoutPipe()
	if err != nil {
		return err
	}
	p.output = bufio.NewScanner(output)
	if err = p.command.Start(); err == nil {
		_, err = p.ask(p.first)
	}
	return err
}

func (p *queriesPeer) ask(line string) (Result, error) {
	if _, err := fmt.Fprintln(p.input, line); err != nil {
		return Result{}, err
	}
	var answer strings.Builder
	for p.output.Scan() {
		if p.output.Text() == queriesEnd {
			return Result{Answer: answer.String()}, nil
		}
		answer.WriteString(p.output.Text() + "\n")
	}
	return Result{}, errors.New("stopped without an answer")
}

func (p *queriesPeer) stop() {
	_ = p.input.Close()
	_ = p.command.Wait()
}

func queriesLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func queriesDuckDB(setup string) *queriesPeer {
	const end = "\n.print '" + queriesEnd + "'"
	return &queriesPeer{
		name: "DuckDB", command: exec.Command("duckdb", "-csv", "-bail"), first: setup + end,
		spell: func(q queriesQuery) string { return queriesLine(q.standard()) + ";" + end },
	}
}

// queriesPolars streams, which is its faster way.
func queriesPolars(setup string) *queriesPeer {
	script := "import sys, polars as pl\nfrom datetime import date, datetime\nc = pl.col\n" + setup + `for line in sys.stdin:
    print(eval(line).collect(engine='streaming').write_csv(datetime_format='%Y-%m-%d %H:%M:%S') + '` + queriesEnd + `', flush=True)`
	return &queriesPeer{
		name: "Polars", command: exec.Command("python3", "-c", script), first: "nation()",
		spell: func(q queriesQuery) string { return queriesLine(q.polars) },
	}
}

func queriesClickHouse(setup string) *queriesPeer {
	script := fmt.Sprintf(`const session = new (require(%q).Session)();
		session.query("SET join_use_nulls = 1, use_cache_for_count_from_files = 0, session_timezone = 'UTC', input_format_try_infer_datetimes_only_datetime64 = 0");
		%s
		require('readline').createInterface({input: process.stdin})
			.on('line', line => console.log(session.query(line, 'CSVWithNames') + '%s'))
			.on('close', () => session.cleanup())`, filepath.Join(os.Getenv("CCVFS_TOOLS"), "node_modules/chdb"), setup, queriesEnd)
	return &queriesPeer{
		name: "ClickHouse", command: exec.Command("node", "-e", script), first: "SELECT 1",
		spell: func(q queriesQuery) string { return queriesLine(q.standard()) },
	}
}
