package engine

import (
	"slices"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
)

// maxWarnings is how many warnings a statement keeps.
const maxWarnings = 64

// state is go-mysql-server's session, made safe for expressions that run on all cores.
type state struct {
	*sql.BaseSession
	variables sync.RWMutex

	mu       sync.Mutex
	warnings []*sql.Warning
}

func (s *state) Warn(warning *sql.Warning) {
	s.mu.Lock()
	defer s.mu.Unlock()
	repeats := func(earlier *sql.Warning) bool { return earlier.Message == warning.Message }
	if len(s.warnings) < maxWarnings && !slices.ContainsFunc(s.warnings, repeats) {
		s.warnings = append(s.warnings, warning)
	}
}

func (s *state) Warnings() []*sql.Warning {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.warnings)
}

// keepWarnings drops all but the first n.
func (s *state) keepWarnings(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.warnings = s.warnings[:min(n, len(s.warnings))]
}

func (s *state) SetSessionVariable(ctx *sql.Context, name string, value any) error {
	s.variables.Lock()
	defer s.variables.Unlock()
	return s.BaseSession.SetSessionVariable(ctx, name, value)
}

func (s *state) GetSessionVariable(ctx *sql.Context, name string) (any, error) {
	s.variables.RLock()
	defer s.variables.RUnlock()
	return s.BaseSession.GetSessionVariable(ctx, name)
}

func (s *state) SetCurrentDatabase(name string) {
	s.variables.Lock()
	defer s.variables.Unlock()
	s.BaseSession.SetCurrentDatabase(name)
}

func (s *state) GetCurrentDatabase() string {
	s.variables.RLock()
	defer s.variables.RUnlock()
	return s.BaseSession.GetCurrentDatabase()
}

func (s *state) GetCollation() sql.CollationID {
	s.variables.RLock()
	defer s.variables.RUnlock()
	return s.BaseSession.GetCollation()
}

func (s *state) GetCharacterSet() sql.CharacterSetID {
	s.variables.RLock()
	defer s.variables.RUnlock()
	return s.BaseSession.GetCharacterSet()
}

// GetCharacterSetResults is fixed, because batches hold UTF-8.
func (s *state) GetCharacterSetResults() sql.CharacterSetID { return sql.CharacterSet_utf8mb4 }
