package catalog

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"ccvfs/settings"
)

// Set is SET '<table>.<key>' = '<value>' for this view, with s as the current schema. A list key takes several values.
func (s *Schema) Set(ctx context.Context, tableAndKey string, values ...string) error {
	name, keyName, ok := settings.CutKey(tableAndKey)
	if !ok {
		return fmt.Errorf("%q does not name a table and a setting, as 'orders_csv.colSep' does", tableAndKey)
	}
	key, err := settings.Lookup(keyName)
	if err != nil {
		return err
	}
	if key.Group == settings.Access || key.Name == "dbsJson" || key.Name == "fileSuffixArray" {
		return fmt.Errorf("%s belongs to a source and cannot be SET", key.Name)
	}
	var pairs []settings.Pair
	for _, value := range values {
		pairs = append(pairs, settings.Pair{Key: key.Name, Value: value})
	}
	if _, err := settings.Default().With(pairs...); err != nil {
		return err
	}
	name = strings.TrimPrefix(strings.ReplaceAll(name, "`", ""), Name+".")
	ref, err := s.resolve(ctx, name)
	if errors.Is(err, ErrNoTable) {
		schemaName, table, _ := strings.Cut(name, ".")
		if other, otherErr := s.view.Schema(ctx, schemaName); otherErr == nil && table != "" {
			ref, err = other.resolveOrPlan(ctx, table)
		} else if ref, err = s.resolveOrPlan(ctx, name); errors.Is(err, ErrNoTable) {
			ref, err = s.view.findTopic(ctx, name)
		}
	}
	if err != nil {
		return err
	}
	s.view.mu.Lock()
	defer s.view.mu.Unlock()
	// A key that is set again keeps its place, which for a metadata column is the column's.
	old, isKey := s.view.overrides[ref.identity()], func(pair settings.Pair) bool { return pair.Key == key.Name }
	at := slices.IndexFunc(old, isKey)
	if at < 0 {
		at = len(old)
	}
	s.view.overrides[ref.identity()] = slices.Insert(slices.DeleteFunc(slices.Clone(old), isKey), at, pairs...)
	return nil
}

// resolveOrPlan also takes a file that a target has yet to be given.
func (s *Schema) resolveOrPlan(ctx context.Context, name string) (reference, error) {
	ref, err := s.resolve(ctx, name)
	if errors.Is(err, ErrNoTable) && s.Source.target {
		return reference{source: s.Source, path: path.Join(s.Dir, name)}, nil
	}
	return ref, err
}

// Settings are those of a table of a target, which need not exist yet, with this view's SETs on top.
func (s *Schema) Settings(ctx context.Context, table string) (settings.Settings, error) {
	ref, err := s.resolveOrPlan(ctx, table)
	if err != nil {
		return s.Source.Settings, err
	}
	planned := reference{source: s.Source, path: path.Join(s.Dir, table)}
	overrides := s.view.overridesOf(ref)
	if overrides == nil {
		overrides = s.view.overridesOf(planned)
	}
	return newLayers(ref, overrides).ofTable(ctx)
}

func (v *View) overridesOf(ref reference) []settings.Pair {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.overrides[ref.identity()]
}
