package engine

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/engine/syntax"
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
			values["COMMAND"], values["STATE"], values["INFO"] = "Query", "executing", validText(syntax.Redacted(text))
		}
		rows = append(rows, l.row(values))
	}
	return rows, nil
}
