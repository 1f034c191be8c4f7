package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ccvfs/backends"
	"ccvfs/backends/kafka"
	"ccvfs/backends/stores"
	"ccvfs/settings"
)

// DefaultSchema has the stream tables that are created while there is no current schema.
const DefaultSchema = "default_database"

// Stream is a table that CREATE TABLE … WITH lays over a topic. Its schema need be no folder.
type Stream struct {
	Schema, Name string
	Columns      []settings.Column
	// Options are settings, and Flink's connector, topic and properties.bootstrap.servers.
	Options []settings.Pair
	// Trusted lets the options name any broker and its credentials. Otherwise it must be that of a source or target.
	Trusted bool
	// Target is the name under which a user may be granted writing, if any.
	Target string

	source  *Source
	mapping mapping
}

// Define adds a stream table to the view. With shared, later views that are granted its schema have it too.
func (v *View) Define(s *Stream, shared bool) error {
	s.mapping = mapping{name: s.Name, columns: s.Columns}
	var connector, brokers string
	var access []settings.Pair
	for _, option := range s.Options {
		switch strings.ToLower(option.Key) {
		case "connector":
			connector = option.Value
		case "topic":
			s.mapping.table = option.Value
		case "properties.bootstrap.servers":
			brokers = option.Value
		default:
			key, err := settings.Lookup(option.Key)
			if err != nil {
				return err
			} else if key.Group == settings.Access {
				access = append(access, option)
			} else {
				s.mapping.pairs = append(s.mapping.pairs, option)
			}
		}
	}
	if connector != "kafka" || s.mapping.table == "" {
		return errors.New("WITH needs 'connector' = 'kafka' and a 'topic'")
	}
	_, err := settings.Default().With(s.mapping.pairs...)
	if err = errors.Join(err, kafka.CheckName(s.mapping.table)); err == nil {
		err = v.connect(s, brokers, access)
	}
	if err != nil {
		return err
	}
	v.Undefine(s.Schema, s.Name)
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.streams = append(v.streams, s); shared {
		s.Target = s.Schema
		v.catalog.streams = append(slices.DeleteFunc(v.catalog.streams, s.sameName), s)
	}
	return nil
}

// connect gives the stream a source of its own, through which nothing else can be read.
func (v *View) connect(s *Stream, brokers string, access []settings.Pair) (err error) {
	s.source = &Source{Name: s.Schema, catalog: v.catalog}
	for _, source := range v.catalog.sources {
		named := source.cluster() != nil && (source.cluster().Has(brokers) || brokers == "" && source.Name == s.Schema)
		if named && len(access) == 0 && v.reads(source, s.mapping.table) && s.Target == "" {
			if s.source.Root = source.Root; source.target {
				s.Target = source.Name
			}
		}
	}
	switch {
	case s.source.Store != nil:
		return nil
	case brokers == "":
		return errors.New("WITH needs 'properties.bootstrap.servers'")
	case !s.Trusted:
		return errors.New("a connection can name only the brokers of a source or target that it is granted, and no credentials")
	}
	base, err := v.catalog.settings.With(access...)
	if err == nil {
		s.source.Root, err = stores.OpenBrokers(brokers, base)
	}
	if err == nil {
		v.catalog.mu.Lock()
		defer v.catalog.mu.Unlock()
		v.catalog.brokers = append(v.catalog.brokers, s.source)
	}
	return err
}

func (s *Stream) sameName(other *Stream) bool {
	return strings.EqualFold(s.Schema, other.Schema) && strings.EqualFold(s.Name, other.Name)
}

// Undefine takes a stream table out of the view, with what was SET for it. Its topic stays.
func (v *View) Undefine(schema, name string) {
	if s := v.Stream(schema, name); s != nil {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.streams = slices.DeleteFunc(v.streams, s.sameName)
		delete(v.overrides, s.reference().identity())
	}
}

// Streams lists the view's stream tables.
func (v *View) Streams() []*Stream {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.streams)
}

// Stream finds a stream table, or returns nil.
func (v *View) Stream(schema, name string) *Stream {
	all := v.Streams()
	if at := slices.IndexFunc(all, (&Stream{Schema: schema, Name: name}).sameName); at >= 0 {
		return all[at]
	}
	return nil
}

func (s *Stream) reference() reference {
	return reference{name: s.Name, source: s.source, path: s.mapping.table, file: &backends.Entry{Path: s.mapping.table}, mapping: &s.mapping}
}

// streamsHave reports whether a full path is that of a partition of a stream table.
func (v *View) streamsHave(fullPath string) bool {
	return slices.ContainsFunc(v.Streams(), func(s *Stream) bool { return strings.HasPrefix(fullPath, s.reference().fullPath()+"/") })
}

// withStreamSchemas adds the schemas that hold only stream tables.
func (v *View) withStreamSchemas(schemas []*Schema) []*Schema {
	for _, s := range v.Streams() {
		if !slices.ContainsFunc(schemas, func(schema *Schema) bool { return strings.EqualFold(schema.Name, s.Schema) }) {
			schemas = append(schemas, &Schema{Name: s.Schema, Source: s.source, Dir: ".", view: v})
		}
	}
	return schemas
}

func (s *Schema) streamListings() (listings []Listing) {
	for _, stream := range s.view.Streams() {
		if strings.EqualFold(stream.Schema, s.Name) {
			listings = append(listings, stream.reference().listing())
		}
	}
	return listings
}

// findTopic finds a stream table or a topic in any schema, since Metahub's SET leaves the schema out.
func (v *View) findTopic(ctx context.Context, name string) (reference, error) {
	var found []reference
	for _, s := range v.Streams() {
		if strings.EqualFold(s.Name, name) {
			found = append(found, s.reference())
		}
	}
	for _, source := range v.catalog.sources {
		if source.cluster() != nil && !source.target && v.Stream(source.Name, name) == nil {
			if ref, err := v.schemaOf(source, ".").resolve(ctx, name); err == nil {
				found = append(found, ref)
			} else if !errors.Is(err, ErrNoTable) {
				return ref, err
			}
		}
	}
	switch len(found) {
	case 0:
		return reference{}, fmt.Errorf("%w %s", ErrNoTable, name)
	case 1:
		return found[0], nil
	}
	return reference{}, fmt.Errorf("both %s and %s have a table %s; put the schema before its name", found[0].source.Name, found[1].source.Name, name)
}

// Topic finds the topic that a table's name stands for, which a target need not have yet. It is nil for any other table.
func (v *View) Topic(ctx context.Context, schema, name string) (*Topic, error) {
	var ref reference
	var err error
	if stream, source := v.Stream(schema, name), v.catalog.source(schema); stream != nil {
		ref = stream.reference()
	} else if source == nil || source.cluster() == nil || !source.target {
		return nil, nil
	} else if ref, err = v.schemaOf(source, ".").resolveOrPlan(ctx, name); err != nil {
		return nil, err
	}
	under, err := newLayers(ref, v.overridesOf(ref)).ofTable(ctx)
	return &Topic{ref.source.cluster(), ref.path, under}, err
}
