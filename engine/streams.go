package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/catalog"
	"ccvfs/engine/syntax"
	"ccvfs/settings"
)

// createStream defines a table over a topic for the session or, if shared, for all later ones.
func (r *run) createStream(create *syntax.CreateStream, shared bool) error {
	s := r.session
	stream := &catalog.Stream{
		Schema: cmp.Or(create.Schema, s.Schema(), catalog.DefaultSchema), Name: create.Name,
		Trusted: shared || s.engine.config.EditableViews,
	}
	if space, err := s.namespace(r.ctx, stream.Schema); err == nil {
		if _, ok := space.(folder); !ok {
			return fmt.Errorf("%s cannot hold a stream table; put another schema before its name", stream.Schema)
		}
		stream.Schema = space.name()
	}
	if s.view.Stream(stream.Schema, stream.Name) != nil && !shared {
		if create.IfNotExists {
			return nil
		}
		return sqlError(mysql.ERTableExists, "Table '%s' already exists", stream.Name)
	}
	var err error
	if stream.Columns, err = streamColumns(create); err != nil {
		return err
	}
	hasKey := false
	for _, option := range create.Options {
		stream.Options, hasKey = append(stream.Options, settings.Pair{Key: option[0], Value: option[1]}), hasKey || option[0] == "key.fields"
	}
	if len(create.PrimaryKey) > 0 && !hasKey {
		stream.Options = append(stream.Options, settings.Pair{Key: "key.fields", Value: strings.Join(create.PrimaryKey, ";")})
	}
	if err = s.view.Define(stream, shared); err == nil && s.Schema() == "" && create.Schema == "" {
		s.state.SetCurrentDatabase(stream.Schema)
	}
	return err
}

func streamColumns(create *syntax.CreateStream) (columns []settings.Column, err error) {
	has := func(name string) bool {
		return slices.ContainsFunc(columns, func(column settings.Column) bool { return strings.EqualFold(column.Name, name) })
	}
	fields := 0
	for _, written := range create.Columns {
		column := settings.Column{Name: written.Name, Field: fields, Virtual: written.Virtual}
		if column.Type, err = settings.ParseFlinkType(written.Type); err == nil && written.Metadata != "" {
			column.Metadata, err = settings.ParseMetadata(written.Metadata)
		} else {
			fields++
		}
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", column.Name, err)
		} else if has(column.Name) {
			return nil, fmt.Errorf("column %s is declared twice", column.Name)
		}
		columns = append(columns, column)
	}
	for _, name := range create.PrimaryKey {
		if !has(name) {
			return nil, fmt.Errorf("the primary key names %q, which is no column", name)
		}
	}
	return columns, nil
}

// stream finds a stream table, or returns nil.
func (s *Session) stream(table ast.TableName) *catalog.Stream {
	return s.view.Stream(cmp.Or(table.DbQualifier.String(), s.Schema()), table.Name.String())
}

// DropsStream reports whether a statement only takes a stream table out of the session, or would if it were there.
func (s *Session) DropsStream(statement ast.Statement) bool {
	ddl, ok := statement.(*ast.DDL)
	if !ok || ddl.Action != ast.DropStr || len(ddl.FromTables) != 1 {
		return false
	}
	schema := cmp.Or(ddl.FromTables[0].DbQualifier.String(), s.Schema())
	return s.stream(ddl.FromTables[0]) != nil || ddl.IfExists && (schema == "" || schema == catalog.DefaultSchema)
}

// mayWrite reports whether the user may change a table of a target, or the topic of a stream table.
func (s *Session) mayWrite(target string, table ast.TableName) bool {
	if stream := s.stream(table); stream != nil {
		return s.engine.config.EditableViews || stream.Target != "" && s.user.MayWrite(stream.Target)
	}
	return slices.Contains(s.engine.config.Targets, target) && s.user.MayWrite(target)
}

// settingSchema is the schema in which SET starts to look for a table.
func (s *Session) settingSchema() string {
	if streams := s.view.Streams(); s.Schema() == "" && len(streams) > 0 {
		return streams[0].Schema
	}
	return s.Schema()
}
