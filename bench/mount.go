package main

// Servers: openssh seaweedfs

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

func init() { suites["mount"] = runMount }

func runMount(b *Bench) error {
	csv, err := remoteOrders(b, "data/stream", b.Scaled(500e6))
	if err != nil {
		return err
	}
	parquet, err := remoteParquet(b, "local/orders.parquet", csv, b.Scaled(10e6))
	if err != nil {
		return err
	}
	if err := remoteFiles(b, "data/tree", b.Scaled(20_000), 1); err != nil {
		return err
	}
	at := b.Dir + "/mnt"
	if err := os.MkdirAll(at, 0o755); err != nil {
		return err
	}
	ours := func(source, dir, script string) Contender {
		return mountAndRun("ccvfs", at, dir, script, b.Binary, "mount", "data="+source, "--at", at)
	}
	_, err = b.Compare(fmt.Sprintf("Parquet as CSV, %d rows", b.Scaled(10e6)), 1,
		ours(filepath.Dir(parquet), "tables/data", "cat orders_parquet.csv | wc -l"),
		Command("DuckDB", "sh", "-c", `duckdb -c "COPY (FROM '`+parquet+`') TO '/dev/stdout' (FORMAT csv)" | wc -l`))
	if err != nil {
		return err
	}
	b.Runs = 1 // the rest is mostly waiting
	return b.eachRemote(b.Dir+"/data", func(s remoteStore) error {
		compare := func(name, folder, script string) error {
			// Without the flag, rclone would ask S3 for each file's time.
			_, err := b.Compare(s.name+": "+name, 1, ours(s.far.Join(folder), "files/data", script), mountAndRun("rclone mount", at, ".", script,
				"rclone", "--config", "/dev/null", "mount", "--read-only", "--use-server-modtime", s.rclone+"/"+folder, at))
			return err
		}
		return errors.Join(
			compare(fmt.Sprintf("read %d MB", b.Scaled(500)), "stream", "cksum <orders.csv"),
			compare(fmt.Sprintf("ls -lR, %d files", b.Scaled(20_000)), "tree", "ls -lR | awk '/^-/ { n++; size += $5 } END { print n, size }'"))
	})
}

// mountAndRun times a script in dir of a fresh mount, so that nothing is cached.
func mountAndRun(name, at, dir, script, program string, args ...string) Contender {
	return Contender{Name: name, Run: func() (Result, error) {
		var before, now syscall.Stat_t
		daemon := exec.Command(program, args...)
		if err := errors.Join(syscall.Stat(at, &before), daemon.Start()); err != nil {
			return Result{}, err
		}
		defer func() {
			_ = daemon.Process.Signal(syscall.SIGTERM)
			_ = daemon.Wait()
		}()
		for deadline := time.Now().Add(30 * time.Second); syscall.Stat(at, &now) != nil || now.Dev == before.Dev; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				return Result{}, errors.New("it did not mount")
			}
		}
		return withoutMemory(Command(name, "sh", "-ec", `cd "$0"; `+script, filepath.Join(at, dir))).Measure()
	}}
}
