// Command bench times ccvfs beside its peers, on data that it generates, and
// prints a Markdown table for each suite. It fails if any answers disagree.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// suites is filled by the init function of each suite's file.
var suites = map[string]func(*Bench) error{}

// Bench is what a suite works with.
type Bench struct {
	// Binary is the absolute path of ccvfs.
	Binary string
	// Dir holds this suite's data, and is kept between runs.
	Dir   string
	Scale float64
	Runs  int
	only  string
}

func main() {
	binary := flag.String("ccvfs", "bin/ccvfs", "the binary to time")
	data := flag.String("data", filepath.Join(os.TempDir(), "ccvfs-bench"), "where generated data is kept")
	scale := flag.Float64("scale", 1, "multiplies the size of all data")
	runs := flag.Int("runs", 3, "timed runs of each contender; the median counts")
	only := flag.String("only", "", "run only the cases whose name holds this text")
	flag.Parse()
	names := flag.Args()
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(suites))
	}
	var errs []error
	for _, name := range names {
		b := &Bench{Dir: filepath.Join(*data, fmt.Sprintf("%s-%g", name, *scale)), Scale: *scale, Runs: *runs, only: *only}
		if err := b.run(name, *binary); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", name, err))
		}
	}
	if err := errors.Join(errs...); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (b *Bench) run(name, binary string) (err error) {
	suite, ok := suites[name]
	if !ok {
		return fmt.Errorf("no such suite; there are %s", strings.Join(slices.Sorted(maps.Keys(suites)), ", "))
	}
	if b.Binary, err = filepath.Abs(binary); err != nil {
		return err
	}
	if err := os.MkdirAll(b.Dir, 0o755); err != nil {
		return err
	}
	fmt.Printf("\n### %s\n\n| Case | ccvfs | Peers | Ratio | Target |\n|---|---|---|---|---|\n", name)
	return suite(b)
}

// Scaled is a count of rows or bytes at the chosen scale.
func (b *Bench) Scaled(full int) int { return max(int(float64(full)*b.Scale), 1) }

// Wants reports whether a case was asked for, so that a suite can spare its set-up.
func (b *Bench) Wants(name string) bool { return strings.Contains(name, b.only) }

// File returns the path of a file in Dir, which it generates unless an earlier run has.
func (b *Bench) File(name string, generate func(*bufio.Writer) error) (string, error) {
	return b.Make(name, func(path string) error {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		buffered := bufio.NewWriterSize(file, 1<<20)
		return errors.Join(generate(buffered), buffered.Flush(), file.Close())
	})
}

// Make is File for a file or folder that create writes at the path it is given.
func (b *Bench) Make(name string, create func(path string) error) (string, error) {
	path := filepath.Join(b.Dir, name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	partial := filepath.Join(filepath.Dir(path), "partial-"+filepath.Base(path))
	if err := errors.Join(os.RemoveAll(partial), os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return "", err
	}
	if err := create(partial); err != nil {
		return "", fmt.Errorf("generating %s: %w", name, err)
	}
	return path, os.Rename(partial, path)
}
