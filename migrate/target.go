// Package migrate writes the results of queries into databases and files, each
// statement whole and each job exactly once. It may import engine and below.
package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/backends"
	"ccvfs/backends/database"
	"ccvfs/backends/mysql"
	"ccvfs/backends/postgres"
	"ccvfs/backends/stores"
	"ccvfs/catalog"
	"ccvfs/engine"
	"ccvfs/engine/write"
	"ccvfs/settings"
	"ccvfs/tables"
)

// TargetConfig is one schema that can be written.
type TargetConfig struct {
	Name     string
	Location string // a path or URL
	Settings settings.Settings
	// Session lists SQL that each connection to a database starts with.
	Session []string
	// Names, if set, names the files in place of a statement's table.
	Names *FileNames
	// Stream, if set, takes the place of Location, and has the rows printed to it.
	Stream io.Writer
}

// target has a db, a store or a Stream.
type target struct {
	TargetConfig
	db      database.Database
	store   backends.Store
	isTopic bool // store is its cluster
}

// Targets are all that a process may write.
type Targets struct {
	all     []*target
	history history
	topics  sync.Map // of the *target for each topic that has been written
}

// Open touches no network. stateDir keeps the records of jobs and their rejects.
func Open(configs []TargetConfig, stateDir string) (*Targets, error) {
	targets := &Targets{history: history(stateDir)}
	for _, config := range configs {
		t := &target{TargetConfig: config}
		err := errors.New("two targets have this name")
		if targets.find(config.Name) == nil {
			err = t.open()
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("target %s: %w", config.Name, err), targets.Close())
		}
		targets.all = append(targets.all, t)
	}
	return targets, nil
}

func (t *target) open() error {
	scheme, _, _ := strings.Cut(strings.ToLower(t.Location), "://")
	switch {
	case t.Stream != nil:
		return nil
	case strings.Contains(t.Location, "://") && slices.Contains([]string{"postgres", "postgresql", "mysql", "mariadb"}, scheme):
		return t.openDatabase()
	}
	root, err := stores.OpenTarget(t.Location, t.Settings)
	t.store, t.Settings = root.Store, root.Settings
	return err
}

// openDatabase keeps the settings of the URL's query, and leaves the other keys to the driver.
func (t *target) openDatabase() error {
	address, err := url.Parse(t.Location)
	if err != nil || strings.Contains(address.Path+address.Fragment, "@") {
		return errors.New("the URL is not valid; in a password, write / ? # % as %2F %3F %23 %25")
	}
	var pairs []settings.Pair
	options := address.Query()
	for name, values := range options {
		if key, err := settings.Lookup(name); err == nil && (key.Group != settings.Access || key.Name == "user" || key.Name == "password") {
			pairs = append(pairs, settings.Pair{Key: name, Value: values[0]})
			delete(options, name)
		}
	}
	if t.Settings, err = t.Settings.With(pairs...); err != nil {
		return err
	}
	password, _ := address.User.Password()
	address.User = url.UserPassword(cmp.Or(address.User.Username(), t.Settings.Store.User), cmp.Or(password, t.Settings.Store.Password))
	address.RawQuery = strings.ReplaceAll(options.Encode(), "+", "%20")
	if strings.HasPrefix(address.Scheme, "postgres") {
		t.db, err = postgres.Open(address.String(), t.Session)
	} else {
		t.db, err = mysql.Open(address, t.Session)
	}
	return err
}

// address says where the target is, without credentials.
func (t *target) address() string {
	switch {
	case t.db != nil:
		return t.db.Address()
	case t.store != nil:
		_, address := t.store.Locate(".")
		return address
	}
	return ""
}

// connected lends work a new session.
func (t *target) connected(ctx context.Context, work func(database.Conn) error) error {
	conn, err := t.db.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return work(conn)
}

func (ts *Targets) find(name string) *target {
	for _, t := range ts.all {
		if strings.EqualFold(t.Name, name) {
			return t
		}
	}
	if t, ok := ts.topics.Load(name); ok {
		return t.(*target)
	}
	return nil
}

// Register makes the targets readable and writable, and adds the system tables of jobs.
func (ts *Targets) Register(sources *catalog.Config, config *engine.Config) {
	config.Write, config.StoredRejects = ts.write, ts.history.rejects
	config.Schemas, config.SystemTables = map[string]engine.Schema{}, map[string]engine.Table{"jobs": jobsTable{ts.history}}
	for _, t := range ts.all {
		config.Targets = append(config.Targets, t.Name)
		if t.db != nil {
			config.Schemas[t.Name] = databaseSchema{t}
		} else if t.Names == nil {
			sources.Sources = append(sources.Sources, catalog.SourceConfig{Name: t.Name, Location: t.Location, Settings: t.Settings, Target: true})
		}
	}
}

// write runs a statement outside any job.
func (ts *Targets) write(ctx context.Context, session *engine.Session, _ string, tree ast.Statement) (int64, error) {
	statement, err := write.Read(tree, session.Schema())
	if statement == nil {
		return 0, cmp.Or(err, errors.ErrUnsupported)
	}
	c, err := ts.prepare(ctx, session, statement)
	if err != nil {
		return 0, err
	}
	c.tally.log = ts.history.rejectLog(statementsID, newTag(), "1")
	if err := c.apply(ctx); err != nil {
		return 0, err
	}
	counts := c.tally.counts()
	if refused := c.tally.firstRefused; refused != nil {
		tables.Warn(ctx, fmt.Sprintf("%s: rejected %d of %d rows, listed in %s.rejects; one is %v", statement, counts.Rejected, counts.Read, catalog.Name, refused))
	}
	return counts.Written, nil
}

// Close releases the stores.
func (ts *Targets) Close() (err error) {
	for _, t := range ts.all {
		if t.store != nil {
			err = errors.Join(err, t.store.Close())
		}
	}
	return err
}
