package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"ccvfs/accounts"
	"ccvfs/settings"
)

// config is what the config file says.
type config struct {
	sources, targets []location
	users            []*accounts.User
	init             string
	// files are the config file and those it names, none of which is a table.
	files []string
}

type configYAML struct {
	Sources []locationYAML `yaml:"sources"`
	Targets []locationYAML `yaml:"targets"`
	Users   []userYAML     `yaml:"users"`
	Init    string         `yaml:"init"`
}

type locationYAML struct {
	Name     expanded          `yaml:"name"`
	URL      expanded          `yaml:"url"`
	Path     expanded          `yaml:"path"`
	Settings map[string]values `yaml:",inline"`
}

type userYAML struct {
	Name         expanded `yaml:"name"`
	Password     expanded `yaml:"password"`
	PasswordHash expanded `yaml:"passwordHash"`
	Read         values   `yaml:"read"`
	Write        values   `yaml:"write"`
}

// expanded is text in which ${NAME} stands for a variable of the environment, and $${ for ${.
type expanded string

func (e *expanded) UnmarshalYAML(node *yaml.Node) (err error) {
	if node.Kind != yaml.ScalarNode {
		return fmt.Errorf("line %d: expected one value; quote it if it starts with [ or {", node.Line)
	}
	*e = expanded(regexp.MustCompile(`\$\$\{|\$\{\w+\}`).ReplaceAllStringFunc(node.Value, func(match string) string {
		if match == "$${" {
			return "${"
		}
		name := match[2 : len(match)-1]
		value, set := os.LookupEnv(name)
		if !set {
			err = fmt.Errorf("line %d: the environment variable %s is not set", node.Line, name)
		}
		return value
	}))
	return err
}

// values is one value or a list of them.
type values []string

func (v *values) UnmarshalYAML(node *yaml.Node) error {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	for _, item := range items {
		var text expanded
		if err := item.Decode(&text); err != nil {
			return err
		}
		*v = append(*v, string(text))
	}
	return nil
}

// readConfig reads a config file, whose paths are relative to its own folder. base lies under each location's settings.
func readConfig(file string, base settings.Settings) (c config, err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return c, err
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", file, err)
		}
	}()
	var written configYAML
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&written); err != nil && !errors.Is(err, io.EOF) {
		return c, err
	}
	dir := filepath.Dir(file)
	c.files = []string{file}
	if c.sources, err = locations("source", written.Sources, dir, base); err != nil {
		return c, err
	}
	if c.targets, err = locations("target", written.Targets, dir, base); err != nil {
		return c, err
	}
	for _, entry := range written.Users {
		user, err := entry.user()
		if err == nil && slices.ContainsFunc(c.users, func(other *accounts.User) bool { return other.Name == user.Name }) {
			err = errors.New("is listed twice")
		}
		if err != nil {
			return c, fmt.Errorf("user %q: %w", entry.Name, err)
		}
		c.users = append(c.users, user)
	}
	if c.init = written.Init; strings.HasSuffix(c.init, ".sql") && !strings.Contains(c.init, "\n") {
		script := beside(dir, c.init)
		text, err = os.ReadFile(script)
		c.init, c.files = string(text), append(c.files, script)
	}
	return c, err
}

func beside(dir, location string) string {
	if strings.Contains(location, "://") || filepath.IsAbs(location) {
		return location
	}
	return filepath.Join(dir, location)
}

func locations(role string, entries []locationYAML, dir string, base settings.Settings) ([]location, error) {
	all := make([]location, len(entries))
	for i, entry := range entries {
		var err error
		if all[i], err = entry.location(dir, base); err != nil {
			return nil, fmt.Errorf("%s %d: %w", role, i+1, err)
		}
	}
	return all, nil
}

func (l locationYAML) location(dir string, base settings.Settings) (location, error) {
	if (l.URL == "") == (l.Path == "") {
		return location{}, errors.New("needs either url or path")
	}
	var layer []settings.Pair
	for _, key := range slices.Sorted(maps.Keys(l.Settings)) {
		for _, value := range l.Settings[key] {
			if strings.EqualFold(key, "dbsJson") && strings.HasSuffix(value, ".json") {
				var err error
				if value, err = readDbsJSON(beside(dir, value)); err != nil {
					return location{}, err
				}
			}
			layer = append(layer, settings.Pair{Key: key, Value: value})
		}
	}
	s, err := base.With(layer...)
	return location{string(l.Name), beside(dir, string(l.URL+l.Path)), s}, err
}

func (u userYAML) user() (user *accounts.User, err error) {
	user = &accounts.User{Name: string(u.Name), Read: u.Read, Write: u.Write}
	switch {
	case u.Name == "":
		err = errors.New("needs a name")
	case (u.Password == "") == (u.PasswordHash == ""):
		err = errors.New("needs either passwordHash, from 'ccvfs password', or password")
	case u.Password != "":
		user.Password = accounts.NewPassword(string(u.Password))
	default:
		if user.Password, err = accounts.ParseHash(string(u.PasswordHash)); err != nil {
			err = fmt.Errorf("passwordHash %w", err)
		}
	}
	return user, err
}
