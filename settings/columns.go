package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ccvfs/batch"
)

// ColumnJSON is a column as dbsJson and defaultLineSchemaJson spell it.
type ColumnJSON struct {
	Column     string          `json:"column"`
	JDBCType   json.Number     `json:"jdbcType,omitempty"`
	TypeName   string          `json:"typeName"`
	Precise    json.Number     `json:"precise,omitempty"`
	Scale      json.Number     `json:"scale,omitempty"`
	Idx        json.Number     `json:"idx,omitempty"`
	Value      json.RawMessage `json:"value,omitempty"`
	DateFormat string          `json:"dateFormat,omitempty"`
	Desc       string          `json:"desc,omitempty"`
}

type declarable struct {
	name string
	kind batch.Kind
	jdbc int
}

// declarables has CloudCanal's ten types, and double and json.
var declarables = []declarable{
	{"boolean", batch.Boolean, 16}, {"integer", batch.Integer, 4}, {"bigint", batch.BigInt, -5},
	{"decimal", batch.Decimal, 3}, {"double", batch.Double, 8},
	{"date", batch.Date, 91}, {"time", batch.Time, 92}, {"timestamp", batch.DateTime, 93},
	{"text", batch.Text, 12}, {"varchar", batch.Text, 12}, {"bytes", batch.Bytes, -3}, {"json", batch.JSON, -1},
}

// DecodeStrictly reads one JSON value and refuses keys that into has no field for.
func DecodeStrictly[T any](text string, into *T) error {
	text = strings.TrimPrefix(text, "\ufeff")
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		return fmt.Errorf("line %d: %w", 1+strings.Count(text[:syntax.Offset], "\n"), syntax)
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// Scalar is the text of a JSON string, number or boolean.
func Scalar(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// columnKeys are the keys of a ColumnJSON.
var columnKeys = []string{"column", "jdbcType", "typeName", "precise", "scale", "idx", "value", "dateFormat", "desc"}

// UnmarshalJSON takes a key that is null, or empty as forms leave it, for one that is absent.
func (c *ColumnJSON) UnmarshalJSON(text []byte) error {
	var keys map[string]json.RawMessage
	if err := json.Unmarshal(text, &keys); err != nil {
		return fmt.Errorf("a column is an object, not %s", text)
	}
	for key, value := range keys {
		if !slices.ContainsFunc(columnKeys, func(known string) bool { return strings.EqualFold(key, known) }) {
			return fmt.Errorf("unknown column key %q; did you mean %s?", key, Nearest(key, columnKeys))
		}
		if string(value) == "null" || string(value) == `""` && !strings.EqualFold(key, "value") {
			delete(keys, key)
		}
	}
	type plain ColumnJSON
	text, err := json.Marshal(keys)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, (*plain)(c))
}

// ParseColumns reads a JSON list of declared columns. Blank text declares none.
func ParseColumns(text string) ([]Column, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	var specs []ColumnJSON
	if err := DecodeStrictly(text, &specs); err != nil {
		return nil, err
	}
	columns := make([]Column, len(specs))
	seen := map[string]bool{}
	for i, spec := range specs {
		name := strings.ToLower(spec.Column)
		if name == "" {
			return nil, fmt.Errorf(`column %d has no name under "column"`, i+1)
		}
		if seen[name] {
			return nil, fmt.Errorf("column %s is declared twice", spec.Column)
		}
		seen[name] = true
		var err error
		if columns[i], err = spec.parse(i); err != nil {
			return nil, fmt.Errorf("column %s: %w", spec.Column, err)
		}
	}
	return columns, nil
}

func (c ColumnJSON) parse(position int) (Column, error) {
	column := Column{Name: c.Column, Field: position, DateFormat: c.DateFormat}
	if c.Value != nil {
		column.Constant = Option[string]{Scalar(c.Value), true}
	}
	var typeErr, idxErr, formatErr error
	column.Type, typeErr = c.parseType()
	if c.Idx != "" {
		column.Field, idxErr = number("idx", c.Idx, 0, 1<<20)
	}
	if c.DateFormat != "" {
		_, formatErr = parseDateFormat(c.DateFormat)
	}
	return column, errors.Join(typeErr, idxErr, formatErr)
}

func (c ColumnJSON) parseType() (t batch.Type, err error) {
	names := make([]string, len(declarables))
	for i, candidate := range declarables {
		names[i] = candidate.name
	}
	name, err := oneOf(names...)(strings.TrimSpace(c.TypeName))
	if err != nil {
		return t, fmt.Errorf("typeName %w", err)
	}
	t.Kind = declarables[slices.Index(names, name)].kind
	switch name {
	case "decimal":
		if t.Size, err = number("precise", c.Precise, 1, batch.MaxPrecision); err == nil {
			t.Scale, err = number("scale", c.Scale, 0, min(t.Size, batch.MaxScale))
		}
	case "varchar":
		t.Size, err = number("precise", c.Precise, 1, 1<<31-1)
	case "bytes":
		if c.Precise != "" {
			t.Size, err = number("precise", c.Precise, 0, 1<<31-1)
		}
	case "time", "timestamp":
		if t.Scale = 6; c.Scale != "" {
			t.Scale, err = number("scale", c.Scale, 0, 6)
		}
	}
	return t, err
}

func number(key string, text json.Number, least, most int) (int, error) {
	n, err := strconv.Atoi(text.String())
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("needs %s, a whole number from %d to %d", key, least, most)
	}
	return n, nil
}

// JSON spells the column so that ParseColumns reads it back.
func (c Column) JSON() ColumnJSON {
	spell := func(n int) json.Number { return json.Number(strconv.Itoa(n)) }
	spec := ColumnJSON{Column: c.Name, Idx: spell(c.Field), DateFormat: c.DateFormat}
	for _, candidate := range declarables {
		if candidate.kind == c.Type.Kind && (spec.TypeName == "" || c.Type.Size > 0) {
			spec.TypeName, spec.JDBCType = candidate.name, spell(candidate.jdbc)
		}
	}
	if c.Type.Size > 0 {
		spec.Precise = spell(c.Type.Size)
	}
	if kind := c.Type.Kind; kind == batch.Decimal || kind == batch.Time || kind == batch.DateTime {
		spec.Scale = spell(c.Type.Scale)
	}
	if c.Constant.Given {
		spec.Idx = ""
		spec.Value, _ = json.Marshal(c.Constant.Value) //nolint:errchkjson // a string always has a JSON form
	}
	return spec
}
