package main

// Servers: postgres mariadb temporal

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

func init() { suites["temporal"] = temporalSuite }

// temporalSuite times what going through Temporal adds. The workers share this
// machine with the servers, so a ratio of 1 would mean that it adds nothing.
func temporalSuite(b *Bench) error {
	const files, workers = 32, 3
	postgres, _, err := loadServers()
	if err != nil {
		return err
	}
	script := filepath.Join(b.Dir, "load.sql")
	if err := os.WriteFile(script, []byte("INSERT INTO db.calls SELECT * FROM `*.csv`"), 0o644); err != nil {
		return err
	}
	if err := os.Setenv("XDG_STATE_HOME", filepath.Join(b.Dir, "state")); err != nil {
		return err
	}
	for _, c := range []struct {
		folder string
		rows   int
		target float64
	}{{"large", b.Scaled(6_400_000) / files, 0.7}, {"tiny", 10, 0.05}} {
		for i := range files {
			if _, err := b.File(fmt.Sprintf("%s/%02d.csv", c.folder, i), func(w *bufio.Writer) error { return writeUsage(w, c.rows) }); err != nil {
				return err
			}
		}
		places := []string{filepath.Join(b.Dir, c.folder), "--target", "db=" + postgres.url}
		queued := append([]string{"--temporal", os.Getenv("CCVFS_TEST_TEMPORAL"), "--temporal-queue", c.folder}, places...)
		for range workers {
			worker := exec.Command(b.Binary, append([]string{"worker"}, queued...)...)
			if err := worker.Start(); err != nil {
				return err
			}
			defer func() { _, _ = worker.Process.Kill(), worker.Wait() }() // it has no work left
		}
		job := func(name string, args []string) Contender {
			return postgres.filling(Command(name, b.Binary, append([]string{"run", script}, args...)...), usageColumns)
		}
		name := fmt.Sprintf("%d files of %d rows into PostgreSQL, %d workers", files, c.rows, workers)
		if _, err := b.Compare(name, c.target, job("ccvfs", queued), job("local run", places)); err != nil {
			return err
		}
	}
	return nil
}
