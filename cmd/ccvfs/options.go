package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ccvfs/settings"
)

// options are the flags that all commands share.
type options struct {
	config      string
	dbsJSON     string
	targets     []string
	pairs       []string
	noCache     bool
	memoryLimit string
}

func (o *options) declare(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&o.config, "config", "", "YAML `FILE` with sources, targets, users and an init script")
	flags.StringVar(&o.dbsJSON, "dbs-json", "", "`FILE` that declares tables and their columns, as 'ccvfs schema' prints it")
	flags.StringArrayVar(&o.targets, "target", nil, "a schema that can be written, as `NAME=URL`; repeatable")
	flags.StringArrayVarP(&o.pairs, "option", "o", nil, "a setting for every source, as `KEY=VALUE`; repeatable")
	flags.BoolVar(&o.noCache, "no-cache", false, "keep no parsed columns between statements")
	flags.StringVar(&o.memoryLimit, "memory-limit", "", "most memory to use, as a `SIZE` such as 4GiB (default 3/4 of the machine's)")
}

// settings are the defaults with -o and --dbs-json on top.
func (o *options) settings() (settings.Settings, error) {
	var layer []settings.Pair
	for _, pair := range o.pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return settings.Settings{}, usagef("-o takes KEY=VALUE, such as -o colSep=';'")
		}
		layer = append(layer, settings.Pair{Key: key, Value: value})
	}
	if o.dbsJSON != "" {
		text, err := readDbsJSON(o.dbsJSON)
		if err != nil {
			return settings.Settings{}, err
		}
		layer = append(layer, settings.Pair{Key: "dbsJson", Value: text})
	}
	s, err := settings.Default().With(layer...)
	if err != nil {
		return s, usageError{err}
	}
	return s, nil
}

// readDbsJSON refuses an empty file, which as a setting would mean that nothing is declared.
func readDbsJSON(file string) (string, error) {
	text, err := os.ReadFile(file)
	if err == nil && strings.TrimSpace(string(text)) == "" {
		err = fmt.Errorf("%s is empty, so it declares no table", file)
	}
	return string(text), err
}

// needSource fails when the command line gives nothing to read.
func (o *options) needSource(sources []string) error {
	mapped := slices.ContainsFunc(o.pairs, func(pair string) bool { return strings.HasPrefix(strings.ToLower(pair), "dbsjson=") })
	if len(sources) == 0 && len(o.targets) == 0 && o.config == "" && o.dbsJSON == "" && !mapped {
		return usagef("give a SOURCE, such as a folder, or --config")
	}
	return nil
}

// location is a source or a target.
type location struct {
	Name     string // empty: the last element of Location
	Location string
	Settings settings.Settings
}

// parseLocation reads [NAME=]PATH. A path that exists, such as year=2025, has no name in it.
func parseLocation(argument string, s settings.Settings) location {
	name, path, named := strings.Cut(argument, "=")
	if _, err := os.Stat(argument); err == nil || !named || !regexp.MustCompile(`^[\pL\pN_-]+$`).MatchString(name) {
		return location{Location: argument, Settings: s}
	}
	return location{name, path, s}
}
