package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ccvfs/backends/glob"
	"ccvfs/settings"
)

// dbJSON is one element of CloudCanal's dbsJson.
type dbJSON[Table any] struct {
	DB      string              `json:"db"`
	Schemas []schemaJSON[Table] `json:"schemas"`
}

type schemaJSON[Table any] struct {
	Schema string `json:"schema"`
	// Name names the source that the schema becomes when dbsJson is given alone.
	Name   string  `json:"name,omitempty"`
	Tables []Table `json:"tables"`
}

// tableKeys is a table of dbsJson as it is read: table, name, columns and any reading keys.
type tableKeys map[string]json.RawMessage

func parseSchemas(text string) ([]schemaJSON[tableKeys], error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	var dbs []dbJSON[tableKeys]
	if err := settings.DecodeStrictly(text, &dbs); err != nil {
		return nil, fmt.Errorf("dbsJson: %w", err)
	}
	var schemas []schemaJSON[tableKeys]
	for _, db := range dbs {
		schemas = append(schemas, db.Schemas...)
	}
	return schemas, nil
}

// sourcesOf makes a local source of each schema that lies in no other.
func sourcesOf(s settings.Settings) ([]SourceConfig, error) {
	schemas, err := parseSchemas(s.DbsJSON)
	folders := make([]string, len(schemas))
	for i, schema := range schemas {
		if schema.Schema == "" {
			return nil, errors.New(`dbsJson: a schema is empty, so name the source that its tables are in`)
		}
		folders[i] = absolute(schema.Schema)
	}
	var sources []SourceConfig
	for i, schema := range schemas {
		covered := false
		for j := 0; j < len(folders) && !covered && schema.Name == ""; j++ {
			inside, ok := below(folders[j], folders[i])
			covered = ok && (inside != "." || j < i)
		}
		if !covered {
			sources = append(sources, SourceConfig{Name: schema.Name, Location: schema.Schema, Settings: s})
		}
	}
	return sources, err
}

func absolute(name string) string {
	if full, err := filepath.Abs(name); err == nil {
		return full
	}
	return name
}

// readMappings keeps the tables of the source's dbsJson that lie in the source.
func (s *Source) readMappings() error {
	schemas, err := parseSchemas(s.Settings.DbsJSON)
	if err != nil {
		return err
	}
	for _, schema := range schemas {
		dir, ok := s.locate(schema.Schema)
		if !ok {
			dir = "."
		}
		for _, keys := range schema.Tables {
			m, err := parseMapping(keys)
			if err != nil {
				return fmt.Errorf("dbsJson: table %s: %w", m.table, err)
			}
			table, inSource := s.locate(m.table)
			if _, inSchema := below(dir, table); ok && !path.IsAbs(m.table) && (!inSource || !inSchema) {
				table, inSource = path.Join(dir, m.table), true // people also write a path from the schema
			}
			if !inSource {
				continue
			}
			if m.table, m.dir = table, dir; m.name == "" && glob.IsPattern(table) {
				m.covers, _ = glob.Compile(table) // one that is no pattern may still be a file's name
			}
			if m.name == "" && m.joinsTables() {
				m.name = named{plainName(path.Base(table)), table}.listed(false)
			}
			if s.mappings.has(&m) {
				return fmt.Errorf("dbsJson: table %s is mapped twice; give each a name of its own", m.table)
			}
			s.mappings.add(&m)
		}
	}
	return nil
}

// locate turns a path of dbsJson into one in the source.
func (s *Source) locate(name string) (string, bool) {
	if !s.Remote {
		name = absolute(name)
	}
	return s.within(name)
}

func parseMapping(keys tableKeys) (m mapping, err error) {
	m.table, m.name = settings.Scalar(keys["table"]), settings.Scalar(keys["name"])
	if m.table == "" {
		return m, errors.New(`a table has no path under "table"`)
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		switch value := keys[key]; {
		case key == "table", key == "name", key == "desc", string(value) == "null":
		case key == "columns":
			m.columns, err = settings.ParseColumns(string(value))
		default:
			err = m.addSetting(key, value)
		}
		if err != nil {
			return m, err
		}
	}
	_, err = settings.Default().With(m.pairs...)
	return m, err
}

func (m *mapping) addSetting(name string, value json.RawMessage) error {
	key, err := settings.Lookup(name)
	if err != nil {
		return err
	}
	if key.Group != settings.Reading && key.Name != "withMetaFields" {
		return fmt.Errorf("%s belongs to a source, not to a table", key.Name)
	}
	var values []json.RawMessage
	if json.Unmarshal(value, &values) != nil {
		values = []json.RawMessage{value}
	}
	for _, value := range values {
		m.pairs = append(m.pairs, settings.Pair{Key: key.Name, Value: settings.Scalar(value)})
	}
	return nil
}

// checkMappings refuses a dbsJson that would be ignored whole, as one with paths from another folder is.
func (c *Catalog) checkMappings() error {
	for _, source := range c.sources {
		used := slices.ContainsFunc(c.sources, func(other *Source) bool {
			return other.Settings.DbsJSON == source.Settings.DbsJSON && len(other.mappings.byTable) > 0
		})
		if used {
			continue
		}
		schemas, _ := parseSchemas(source.Settings.DbsJSON) // readMappings has checked it
		for _, schema := range schemas {
			if len(schema.Tables) > 0 {
				return fmt.Errorf("dbsJson: none of its tables, such as %s, is in a source; local paths start from the working directory",
					settings.Scalar(schema.Tables[0]["table"]))
			}
		}
	}
	return nil
}
