package main

import (
	"os"
	"path/filepath"

	"ccvfs/migrate"
)

// openTargets adds the blueprint's targets to its catalog and engine.
func (a *app) openTargets(b *blueprint) (err error) {
	configs := b.jobTargets
	for _, target := range b.targets {
		configs = append(configs, migrate.TargetConfig{Name: target.Name, Location: target.Location, Settings: target.Settings})
	}
	if a.Writer, err = migrate.Open(configs, stateDir()); err != nil {
		return err
	}
	a.closers = append(a.closers, a.Writer.Close)
	a.Writer.Register(&b.catalog, &b.engine)
	return nil
}

func stateDir() string {
	if dir := os.Getenv("XDG_STATE_HOME"); dir != "" {
		return filepath.Join(dir, "ccvfs")
	}
	home, _ := os.UserHomeDir() // without one, the state goes below the working directory
	return filepath.Join(home, ".local", "state", "ccvfs")
}
