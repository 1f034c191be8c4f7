package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"ccvfs/batch"
	"ccvfs/catalog"
	"ccvfs/tables"
)

// run is one execution of a statement, through all its plans.
type run struct {
	session *Session
	text    string
	hooks   Hooks
	ctx     *sql.Context
	stop    context.CancelCauseFunc
	finish  func()

	// pinned keeps each table of files at one version, with what has been learnt of its types.
	pinned map[Origin]*catalog.Table
	files  []*catalog.Table // pinned's values, in the order they were named
	// bound has the tables of the statement under the handles that stand for them in its tree.
	bound map[string]sql.Table
	// placed says that the run has one of the engine's places for scanning.
	placed bool
	// hoards and valuesRead tell which statement to stop when memory runs out.
	hoards     atomic.Bool
	valuesRead atomic.Int64
}

type runKey struct{}

func runOf(ctx context.Context) *run { return ctx.Value(runKey{}).(*run) }

// start calls work in a run that KILL, the time limit and the memory limit can
// stop. The run lasts until the rows of its result, if any, are closed.
func (s *Session) start(ctx context.Context, text string, work func(*run) (*Result, error)) (result *Result, err error) {
	r := &run{session: s, text: text, pinned: map[Origin]*catalog.Table{}, bound: map[string]sql.Table{}}
	ctx, r.stop = context.WithCancelCause(context.WithValue(tables.WithWarnings(ctx, r.warn), runKey{}, r))
	r.ctx = sql.NewContext(ctx, sql.WithSession(s.state), sql.WithQuery(text))
	detach := context.AfterFunc(s.life, func() { r.stop(errInterrupted) })
	timer := time.AfterFunc(s.timeLimit(), func() { r.stop(errTimeout) })
	s.engine.enlist(r)
	r.finish = sync.OnceFunc(func() {
		s.engine.dismiss(r)
		timer.Stop()
		detach()
		r.stop(nil)
	})

	err = batch.Guard(func() (err error) {
		result, err = work(r)
		return err
	})
	if err != nil {
		defer r.finish()
		return nil, r.blame(err)
	}
	if result.Rows == nil {
		r.finish()
	} else {
		result.Rows = &runStream{r, result.Rows}
	}
	return result, nil
}

// timeLimit is the stricter of the server's limit and the session's.
func (s *Session) timeLimit() time.Duration {
	limit := time.Duration(1<<63 - 1)
	for _, given := range []time.Duration{s.engine.config.StatementTime, time.Duration(s.Number("max_execution_time")) * time.Millisecond} {
		if given > 0 {
			limit = min(limit, given)
		}
	}
	return limit
}

func (r *run) warn(message string) {
	r.session.state.Warn(&sql.Warning{Level: "Warning", Code: mysql.ERUnknownError, Message: message})
}

// blame replaces the error of a run that was stopped with the reason.
func (r *run) blame(err error) error {
	if cause := context.Cause(r.ctx); err != nil && cause != nil {
		return cause
	}
	return err
}

// runStream ties a result to its run, whatever context its reader uses.
type runStream struct {
	run  *run
	rows batch.Stream
}

func (s *runStream) Next(context.Context) (batch.Part, error) {
	r := s.run
	if err := context.Cause(r.ctx); err != nil {
		return nil, err
	}
	part, err := s.rows.Next(r.ctx)
	if err != nil {
		return nil, r.blame(err)
	}
	return func(ctx context.Context, emit batch.Emit) error {
		ctx, cancel := context.WithCancel(tables.WithWarnings(ctx, r.warn))
		defer cancel()
		defer context.AfterFunc(r.ctx, cancel)()
		return r.blame(part(ctx, emit))
	}, nil
}

func (s *runStream) Close() error {
	defer s.run.finish()
	return s.rows.Close()
}
