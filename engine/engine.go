// Package engine runs SQL over the catalog. go-mysql-server binds and analyzes
// queries; this package decides which statements may run, finds their tables,
// and plans again when an inferred type turns out wrong. It may import its
// subpackages but wire and write, accounts, catalog and below.
package engine

import (
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/go-mysql-server/sql/variables"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/batch"
	"ccvfs/catalog"
	"ccvfs/engine/exact"
	"ccvfs/engine/vector"
)

// ServerVersion is the release of MySQL that clients are told to expect.
const ServerVersion = "8.0.36-ccvfs"

// MaxStatementSize is the length of the longest statement, and the value of max_allowed_packet.
const MaxStatementSize = 64 << 20

// Config is what an engine is made from.
type Config struct {
	Catalog *catalog.Catalog

	// Targets names the schemas that can be written.
	Targets []string
	// Write runs an INSERT, REPLACE, CREATE TABLE, DROP TABLE or TRUNCATE on a target that the user may write.
	Write func(ctx context.Context, session *Session, target string, statement ast.Statement) (rows int64, err error)
	// Schemas are the targets that are not sources of the catalog.
	Schemas map[string]Schema
	// SystemTables join files and rejects in the catalog's own schema.
	SystemTables map[string]Table
	// StoredRejects lists the bad rows that jobs have kept.
	StoredRejects func(context.Context) ([]Reject, error)

	// EditableViews lets sessions create and drop views, which suits a process with one user.
	EditableViews bool
	// MemoryLimit is the size that the process must keep within; 0 sets no bound.
	MemoryLimit int64
	// StatementTime bounds each statement; 0 sets no bound.
	StatementTime time.Duration
}

// Schema is a schema that a higher layer provides.
type Schema interface {
	Tables(ctx context.Context) ([]string, error)
	// Table fails with catalog.ErrNoTable for an unknown name.
	Table(ctx context.Context, name string) (Table, error)
}

// Table is a table that a higher layer provides.
type Table interface {
	Columns() []batch.Column
	// Scan streams some of the columns, of the rows that the session may see.
	Scan(ctx context.Context, session *Session, columns []batch.Column) (batch.Stream, error)
}

// Engine is safe for concurrent use.
type Engine struct {
	config    Config
	analyzer  *analyzer.Analyzer
	variables *sql.EngineVariables
	planner   *vector.Planner
	// stock is go-mysql-server's information_schema.
	stock   sql.Database
	stockMu sync.Mutex
	views   views
	rejects rejectLog
	// scanning has a place for each statement that may be reading large files at once.
	scanning chan struct{}
	lastID   atomic.Uint32

	mu       sync.Mutex
	sessions map[uint32]*Session
	running  map[*run]bool
	watching bool // whether watchMemory is at work
}

// New returns an engine. It reads no file.
func New(config Config) (*Engine, error) {
	declared, err := declareVariables()
	if err != nil {
		return nil, err
	}
	a := exact.Build(analyzer.NewBuilder(provider{}).RemoveAfterAllRule(analyzer.TrackProcessId))
	e := &Engine{
		config: config, variables: declared, analyzer: a, planner: vector.NewPlanner(config.MemoryLimit), stock: a.Catalog.InfoSchema,
		sessions: map[uint32]*Session{}, running: map[*run]bool{}, scanning: make(chan struct{}, scanPlaces(config.MemoryLimit)),
	}
	a.Catalog.InfoSchema = database(informationSchema)
	a.Catalog.AuthHandler = sql.NoopAuthorizationHandler{} // grants are the catalog's business
	return e, nil
}

// declareVariables adds our system variables and defaults to go-mysql-server's. All engines share them, as SET GLOBAL is refused.
var declareVariables = sync.OnceValues(func() (*sql.EngineVariables, error) {
	declared := variables.NewEngineVariables()
	session := func(name string, t sql.Type, value any) sql.SystemVariable {
		scope := sql.GetMysqlScope(sql.SystemVariableScope_Both)
		return &sql.MysqlSystemVariable{Name: name, Scope: scope, Dynamic: true, Type: t, Default: value}
	}
	declared.System.AddSystemVariables([]sql.SystemVariable{
		session(vector.Switch, types.NewSystemBoolType(vector.Switch), int8(1)),
		session("time_zone", types.NewSystemStringType("time_zone"), "+00:00"),
		session("optimizer_switch", types.NewSystemStringType("optimizer_switch"), ""), // accepted, with no effect
		// MariaDB's clients set this one; max_execution_time is the one that counts.
		session("max_statement_time", types.NewSystemDoubleType("max_statement_time", 0, math.MaxInt32), 0.0),
	})
	err := declared.System.AssignValues(sql.NewContextWithVariables(context.Background(), declared), map[string]any{
		"version": ServerVersion, "version_comment": "ccvfs", "system_time_zone": "UTC", "max_allowed_packet": MaxStatementSize,
		"hostname": "ccvfs", "tmpdir": "",
	})
	if err != nil {
		return nil, fmt.Errorf("setting system variables: %w", err)
	}
	return declared, nil
})
