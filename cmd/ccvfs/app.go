package main

import (
	"context"
	"errors"
	"slices"

	"ccvfs/accounts"
	"ccvfs/catalog"
	"ccvfs/engine"
	"ccvfs/migrate"
	"ccvfs/settings"
)

// app is what a command works with: the catalog and the engine over it.
type app struct {
	Catalog *catalog.Catalog
	Engine  *engine.Engine
	Targets []location
	Writer  *migrate.Targets

	config  config
	closers []func() error
}

// blueprint is what an app is about to be made from.
type blueprint struct {
	catalog catalog.Config
	engine  engine.Config
	targets []location
	// jobTargets are those that a DataX job names.
	jobTargets []migrate.TargetConfig
}

// open makes the app for the shared flags and SOURCE arguments. Each adjust may change it first.
func (o *options) open(ctx context.Context, sources []string, adjust ...func(*blueprint)) (_ *app, err error) {
	a := new(app)
	b, err := o.draft(sources, &a.config)
	if err != nil {
		return nil, err
	}
	for _, change := range adjust {
		change(b)
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, a.Close())
		}
	}()
	a.Targets = b.targets
	if err := a.openTargets(b); err != nil {
		return nil, err
	}
	if a.Catalog, err = catalog.New(b.catalog); err != nil {
		return nil, err
	}
	a.closers = append(a.closers, a.Catalog.Close)
	b.engine.Catalog = a.Catalog
	if a.Engine, err = engine.New(b.engine); err != nil || a.config.init == "" {
		return a, err
	}
	return a, a.Engine.Init(ctx, a.firstSchema(), a.config.init)
}

func (o *options) draft(sources []string, c *config) (*blueprint, error) {
	base, err := o.settings()
	if err != nil {
		return nil, err
	}
	limit := machineMemory() / 4 * 3
	if o.memoryLimit != "" {
		if limit, err = settings.ParseSize(o.memoryLimit); err != nil || limit < minMemory {
			return nil, usagef("--memory-limit takes a size of at least 64MiB")
		}
	}
	tuneMemory(limit)
	if o.config != "" {
		if *c, err = readConfig(o.config, base); err != nil {
			return nil, err
		}
	}
	b := &blueprint{
		catalog: catalog.Config{Settings: base, Conceal: c.files},
		engine:  engine.Config{MemoryLimit: limit, EditableViews: true},
		targets: c.targets,
	}
	var given []location
	for _, argument := range sources {
		given = append(given, parseLocation(argument, base))
	}
	for _, source := range append(given, c.sources...) {
		b.catalog.Sources = append(b.catalog.Sources, catalog.SourceConfig{Name: source.Name, Location: source.Location, Settings: source.Settings})
	}
	for _, argument := range o.targets {
		b.targets = append(b.targets, parseLocation(argument, base))
	}
	if slices.ContainsFunc(b.targets, func(target location) bool { return target.Name == "" }) {
		return nil, usagef("a target needs a name, as in --target lake=./out")
	}
	return b, nil
}

// withCache keeps parsed columns between statements, which suits a process that runs for long.
func (o *options) withCache(b *blueprint) {
	if !o.noCache {
		b.catalog.CacheBytes = b.engine.MemoryLimit / 4
	}
}

// Close releases the stores and targets.
func (a *app) Close() (err error) {
	for _, release := range slices.Backward(a.closers) {
		err = errors.Join(err, release())
	}
	return err
}

func (a *app) firstSchema() string {
	if sources := a.Catalog.Sources(); len(sources) > 0 {
		return sources[0].Name
	}
	return ""
}

// session starts a session that may do anything, with the first source as its current schema.
func (a *app) session(ctx context.Context) (*engine.Session, error) {
	session := a.Engine.NewSession(accounts.Owner())
	if schema := a.firstSchema(); schema != "" {
		return session, session.Use(ctx, schema)
	}
	return session, nil
}
