package engine

import (
	"context"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"ccvfs/accounts"
	"ccvfs/catalog"
	"ccvfs/engine/syntax"
)

// Session is one connection: its user, current schema, variables and settings.
// It runs one statement at a time, though earlier results may still be open.
type Session struct {
	engine *Engine
	user   *accounts.User
	host   string
	view   *catalog.View
	state  *state

	life context.Context
	end  context.CancelCauseFunc

	prepared    map[string]syntax.Template
	transaction transaction

	since time.Time // when the last statement began; guarded by the engine
}

// NewSession starts a session within the process. Close it when done.
func (e *Engine) NewSession(user *accounts.User) *Session {
	return e.Connect(e.NewID(), user, "localhost")
}

// NewID returns a number for a connection.
func (e *Engine) NewID() uint32 { return e.lastID.Add(1) }

// Connect starts the session of a connection from host. Close it when done.
func (e *Engine) Connect(id uint32, user *accounts.User, host string) *Session {
	grants := slices.Clone(user.Read)
	for _, target := range e.config.Targets {
		if user.MayWrite(target) {
			grants = append(grants, target)
		}
	}
	s := &Session{
		engine: e, user: user, view: e.config.Catalog.View(grants...),
		prepared: map[string]syntax.Template{}, host: host, since: time.Now(),
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	s.state = &state{BaseSession: sql.NewBaseSessionWithClientServerWithVariables("", sql.Client{User: user.Name, Address: "%"}, id, e.variables)}
	if slices.ContainsFunc(s.view.Streams(), func(stream *catalog.Stream) bool { return stream.Schema == catalog.DefaultSchema }) {
		s.state.SetCurrentDatabase(catalog.DefaultSchema)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.sessions[id] = s
	return s
}

// Close stops the session's statements and ends it.
func (s *Session) Close() {
	s.end(errInterrupted)
	s.engine.mu.Lock()
	defer s.engine.mu.Unlock()
	delete(s.engine.sessions, s.ID())
}

// Life is done once the session has been closed or killed.
func (s *Session) Life() context.Context { return s.life }

// ID is what CONNECTION_ID returns and KILL takes.
func (s *Session) ID() uint32 { return s.state.ID() }

// User is the session's account.
func (s *Session) User() *accounts.User { return s.user }

// View is the catalog under the session's grants and settings.
func (s *Session) View() *catalog.View { return s.view }

// Schema is the name of the current schema, or empty.
func (s *Session) Schema() string { return s.state.GetCurrentDatabase() }

// Use makes a schema the current one.
func (s *Session) Use(ctx context.Context, name string) error {
	if _, err := s.namespace(ctx, name); err != nil {
		return err
	}
	s.state.SetCurrentDatabase(name)
	return nil
}

// Warnings lists the messages of the last statement, oldest first.
func (s *Session) Warnings() []string {
	var messages []string
	for _, warning := range s.state.Warnings() {
		messages = append(messages, warning.Message)
	}
	return messages
}

// Number is the value of a session variable that holds a number or a switch.
func (s *Session) Number(variable string) int64 {
	value, _ := s.state.GetSessionVariable(nil, variable)
	switch value := value.(type) {
	case int8:
		return int64(value)
	case int64:
		return value
	case uint64:
		return int64(value)
	}
	return 0
}
