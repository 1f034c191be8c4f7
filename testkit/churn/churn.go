// Package churn runs mixed queries over many connections while their files are
// replaced, and checks every answer. Only tests and benchmarks import it.
package churn

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"ccvfs/backends"
)

const files = 4

// Tally counts statements.
type Tally struct {
	Answered atomic.Int64
	// Overtaken counts those that failed, as they must, because their file was replaced under them.
	Overtaken atomic.Int64
}

// rowsOf makes each version of a file recognizable in any answer.
func rowsOf(version int64) int64 { return 2000 + version%7*500 }

// Run works for the given time. dir is the folder behind db's current schema. It fails at the first wrong answer.
func Run(ctx context.Context, db *sql.DB, dir string, connections int, duration time.Duration) (*Tally, error) {
	version := int64(0)
	for ; version < files; version++ {
		if err := replace(dir, version); err != nil {
			return nil, err
		}
	}
	db.SetMaxOpenConns(connections)
	tally, end := new(Tally), time.Now().Add(duration)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		for ; err == nil && ctx.Err() == nil && time.Now().Before(end); version++ {
			time.Sleep(50 * time.Millisecond)
			err = replace(dir, version)
		}
		return err
	})
	for seed := range connections {
		conn, err := db.Conn(ctx)
		if err != nil {
			return nil, errors.Join(err, group.Wait())
		}
		group.Go(func() error {
			defer conn.Close()
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			for first := true; first || time.Now().Before(end); first = false {
				switch err := ask(ctx, conn, random); {
				case err == nil:
					tally.Answered.Add(1)
				case strings.Contains(err.Error(), backends.ErrChanged.Error()):
					tally.Overtaken.Add(1)
				default:
					return err
				}
			}
			return nil
		})
	}
	return tally, group.Wait()
}

func replace(dir string, version int64) error {
	text := []byte("id,version,note\n")
	for id := range rowsOf(version) {
		text = fmt.Appendf(text, "%d,%d,note %d\n", id+1, version, id%10)
	}
	next := filepath.Join(dir, ".next")
	return errors.Join(os.WriteFile(next, text, 0o644), os.Rename(next, filepath.Join(dir, fmt.Sprintf("part%d.csv", version%files))))
}

// question is a query about the table {t} whose rows are a version and one more number.
type question struct {
	sql  string
	args []any
	// want lists that other number in each row, for a version with n rows.
	want func(n int64) []int64
}

func questions() []question {
	return []question{
		{"SELECT MAX(version), SUM(id) FROM {t}", nil, func(n int64) []int64 { return []int64{n * (n + 1) / 2} }},
		{"SELECT MIN(version), COUNT(*) FROM {t} GROUP BY note", nil, func(n int64) []int64 { return slices.Repeat([]int64{n / 10}, 10) }},
		{"SELECT version, id FROM {t} WHERE id > ? ORDER BY id DESC LIMIT 2", []any{5}, func(n int64) []int64 { return []int64{n, n - 1} }},
		{"SELECT MAX(a.version), COUNT(*) FROM {t} a JOIN {t} b ON a.id = b.id AND a.version = b.version", nil, func(n int64) []int64 { return []int64{n} }},
		{"SELECT MAX(version), COUNT(*) FROM `part*.csv` WHERE __cc_src_file LIKE '%/{t}.csv'", nil, func(n int64) []int64 { return []int64{n} }},
		{"SELECT 0, COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE()", nil, func(int64) []int64 { return []int64{files} }},
		{"SELECT version, id FROM {t}", nil, func(n int64) (ids []int64) {
			for id := range n {
				ids = append(ids, id+1)
			}
			return ids
		}},
	}
}

func ask(ctx context.Context, conn *sql.Conn, random *rand.Rand) error {
	all := questions()
	q := all[random.IntN(len(all))]
	text := strings.ReplaceAll(q.sql, "{t}", fmt.Sprint("part", random.IntN(files)))
	rows, err := conn.QueryContext(ctx, text, q.args...)
	if err != nil {
		return fmt.Errorf("%s: %w", text, err)
	}
	defer rows.Close()
	var versions, got []int64
	for rows.Next() {
		var version, number int64
		if err := rows.Scan(&version, &number); err != nil {
			return fmt.Errorf("%s: %w", text, err)
		}
		versions, got = append(versions, version), append(got, number)
	}
	if err := rows.Err(); err != nil {
		return fmt.Errorf("%s: %w", text, err)
	}
	if versions = slices.Compact(versions); len(versions) != 1 || !slices.Equal(got, q.want(rowsOf(versions[0]))) {
		return fmt.Errorf("%s: wrong answer %.200s from the versions %v", text, fmt.Sprint(got), versions)
	}
	return nil
}

// Gauge reads one figure from the /metrics page at an address.
func Gauge(address, name string) (float64, error) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	reply, err := client.Get("http://" + address + "/metrics")
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	page, err := io.ReadAll(reply.Body)
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(page), "\n"+name+" ")
	text, _, _ := strings.Cut(rest, "\n")
	return strconv.ParseFloat(text, 64)
}
