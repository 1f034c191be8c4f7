package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"ccvfs/batch"
	"ccvfs/catalog"
	"ccvfs/engine/boxing"
)

// listFiles gives the rows of the system table files.
func (r *run) listFiles(ctx *sql.Context, l *listing) (rows []sql.Row, err error) {
	err = l.eachSchema(ctx, "TABLE_SCHEMA", func(name string, space namespace) error {
		f, ok := space.(folder)
		if !ok {
			return nil
		}
		tables, err := f.Tables(ctx)
		if err != nil {
			return err
		}
		for _, t := range tables {
			if !l.admits(ctx, fields{"TABLE_SCHEMA": name, "TABLE_NAME": t.Name}) {
				continue
			}
			// The rows of a glob have the paths of its files, not its own.
			if !strings.ContainsAny(t.Path, "*?[{#") && !l.admits(ctx, fields{"PATH": t.Path}) {
				continue
			}
			report, err := f.Report(ctx, t)
			if err != nil {
				return err
			}
			for _, row := range boxing.BoxRows(report, l.schema, nil) {
				row[0] = name
				rows = append(rows, row)
			}
		}
		return nil
	})
	return rows, err
}

// Reject is a row of the system table rejects.
type Reject struct {
	catalog.BadRow
	// Job names the job that skipped the row. It is empty for a query.
	Job string
	At  time.Time
}

func rejectsColumns() []batch.Column {
	return []batch.Column{
		{Name: "path"}, {Name: "line", Type: batch.Type{Kind: batch.BigInt}}, {Name: "column_name"}, {Name: "reason"},
		{Name: "record"}, {Name: "job"}, {Name: "rejected_at", Type: batch.Type{Kind: batch.DateTime}},
	}
}

func (r *run) listRejects(ctx *sql.Context, _ *listing) (rows []sql.Row, err error) {
	e := r.session.engine
	rejects := e.rejects.all()
	if e.config.StoredRejects != nil {
		stored, err := e.config.StoredRejects(ctx)
		if err != nil {
			return nil, err
		}
		rejects = append(rejects, stored...)
	}
	for _, reject := range rejects {
		if r.session.user.Unlimited() || r.session.view.Allows(reject.File) { // a job may have read other sources
			rows = append(rows, sql.Row{
				reject.File, reject.Line, orNull(reject.Column), validText(reject.Reason), orNull(validText(reject.Record)),
				orNull(reject.Job), reject.At.UTC().Truncate(time.Second),
			})
		}
	}
	return rows, nil
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// The bounds of the rows that queries have skipped. Their files still hold them all.
const (
	maxRejects      = 10_000
	maxRejectRecord = 4 << 10
)

// rejectLog keeps the latest rows that queries have skipped, each once.
type rejectLog struct {
	mu    sync.Mutex
	rows  map[rejectKey]Reject
	order []rejectKey // oldest first
}

type rejectKey struct {
	file string
	line int64
}

func (l *rejectLog) add(bad catalog.BadRow) {
	bad.Record = strings.Clone(bad.Record[:min(len(bad.Record), maxRejectRecord)])
	key := rejectKey{bad.File, bad.Line}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.rows == nil {
		l.rows = map[rejectKey]Reject{}
	}
	if _, known := l.rows[key]; !known {
		l.order = append(l.order, key)
	}
	l.rows[key] = Reject{BadRow: bad, At: time.Now()}
	if len(l.order) > maxRejects {
		delete(l.rows, l.order[0])
		l.order = l.order[1:]
	}
}

func (l *rejectLog) all() []Reject {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.SortedFunc(maps.Values(l.rows), func(a, b Reject) int {
		return cmp.Or(strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
}
