package engine

import (
	"maps"
	"runtime"
	"runtime/metrics"
	"slices"
	"strconv"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/dustin/go-humanize"
)

func (e *Engine) enlist(r *run) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.running[r], r.session.since = true, time.Now()
	if e.config.MemoryLimit > 0 && !e.watching {
		e.watching = true
		go e.watchMemory()
	}
}

func (e *Engine) dismiss(r *run) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.running, r)
}

// commands reports whether the session may see and stop the statements of another.
func (s *Session) commands(other *Session) bool {
	return s.user.Unlimited() || s.user.Name == other.user.Name
}

func (s *Session) kill(kill *ast.Kill) error {
	id, _ := strconv.ParseUint(ast.String(kill.ConnID), 10, 32)
	e := s.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	victim := e.sessions[uint32(id)]
	switch {
	case victim == nil:
		return sqlError(mysql.ERNoSuchThread, "Unknown thread id: %s", ast.String(kill.ConnID))
	case !s.commands(victim):
		return sqlError(mysql.ERKillDenied, "You are not owner of thread %d", id)
	case kill.Connection:
		victim.end(errInterrupted)
	}
	for r := range e.running {
		if r.session == victim {
			r.stop(errInterrupted)
		}
	}
	return nil
}

// listProcesses gives the rows of information_schema.PROCESSLIST.
func (r *run) listProcesses(_ *sql.Context, l *listing) (rows []sql.Row, err error) {
	e := r.session.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	texts := map[*Session]string{}
	for running := range e.running {
		texts[running.session] = max(texts[running.session], running.text) // a statement's inner runs have no text
	}
	for _, id := range slices.Sorted(maps.Keys(e.sessions)) {
		s := e.sessions[id]
		if !r.session.commands(s) {
			continue
		}
		values := fields{
			"ID": int64(id), "USER": s.user.Name, "HOST": s.host, "DB": orNull(s.Schema()),
			"COMMAND": "Sleep", "TIME": int64(time.Since(s.since).Seconds()), "STATE": "",
		}
		if text, busy := texts[s]; busy {
			values["COMMAND"], values["STATE"], values["INFO"] = "Query", "executing", validText(text)
		}
		rows = append(rows, l.row(values))
	}
	return rows, nil
}

// watchMemory stops the heaviest statement whenever the live heap is over the
// limit. Batch operators keep within it by themselves, but go-mysql-server's do not count what they hold.
func (e *Engine) watchMemory() {
	over := func() bool {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		return live[0].Value.Uint64() > uint64(e.config.MemoryLimit)
	}
	for {
		time.Sleep(20 * time.Millisecond)
		heaviest, busy := e.heaviest()
		if !busy {
			return
		}
		if heaviest == nil || !over() {
			continue
		}
		if runtime.GC(); over() { // the figure may date from before the last victim let go
			heaviest.stop(sqlError(codeOutOfMemory, "the statement needs more memory than the limit of %s: narrow it, or raise --memory-limit",
				humanize.IBytes(uint64(e.config.MemoryLimit))))
			for i := 0; i < 50 && over(); i++ {
				time.Sleep(20 * time.Millisecond)
				runtime.GC()
			}
		}
	}
}

func (e *Engine) heaviest() (heaviest *run, busy bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var most int64
	for r := range e.running {
		if weight := r.weight.Load(); weight > most {
			heaviest, most = r, weight
		}
	}
	e.watching = len(e.running) > 0
	return heaviest, e.watching
}
