// Package settings is the one vocabulary of keys that -o, the config file,
// URLs, dbsJson and SET share. Of this module it imports only batch.
package settings

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding"

	"ccvfs/batch"
)

// Settings is the value of every key. Start from Default and derive with With.
type Settings struct {
	// Mapping.
	DbsJSON        string
	Declared       []Column // from dbsJson or defaultLineSchemaJson; empty when the schema is inferred
	Suffixes       []string // lower case, with the dot; "" stands for no suffix
	WithMetaFields bool
	Appended       []Column // of metadata, in the order of their first settings

	// Reading and writing.
	Format       string // empty: by suffix
	ColSep       string // empty: detected
	LineSeps     []string
	Quote        Option[byte] // 0: none
	Escape       byte         // 0: quotes are doubled
	Header       Option[bool]
	HeaderRows   int // the first has the names
	SkipRows     Option[int]
	SkipFooter   int
	Encoding     encoding.Encoding // nil: UTF-8, or what a byte order mark says
	Compress     string            // empty: by suffix
	NullFormat   []string          // empty: the default words
	DateFormats  []string
	DropUnits    []string
	DecimalSep   byte // 0: detected
	Trim         bool
	PadShortRows bool
	// IgnoreExtraFields takes a row with more fields than the others as if it had none.
	IgnoreExtraFields bool
	// KeepEmpty reads an unquoted empty field of a text column as '' and not as NULL.
	KeepEmpty bool
	// SkipEmptyRows is about rows of separators only, which are skipped unless the schema is declared.
	SkipEmptyRows Option[bool]
	SheetRanges   []string
	TimeZone      *time.Location // of times without an offset; nil: they never shift
	Collation     string
	ErrorLimit    ErrorLimit

	// Limits.
	MaxRecordSize int64
	MaxColumns    int
	MaxJSONDepth  int
	BlockSize     int

	// Writing only.
	WriteMode   WriteMode
	FileName    string
	QuoteAll    bool
	MaxFileSize int64 // 0: one file

	Store  *Store // apart, since Settings are copied for each file that is read
	Stream Stream

	given map[string][]string
}

// Option is a value that is detected, or depends on the format, unless it was given.
type Option[T any] struct {
	Value T
	Given bool
}

// Or is the value if it was given, and otherwise fallback.
func (o Option[T]) Or(fallback T) T {
	if o.Given {
		return o.Value
	}
	return fallback
}

// Column is a column declared by a mapping.
type Column struct {
	batch.Column
	// Field is the position of its field in the record, from 0.
	Field int
	// Constant is the text of every row's value, for a column that reads no field.
	Constant Option[string]
	// DateFormat overrides the table's dateFormat for this column.
	DateFormat string
	// Metadata is the key of a column that reads no field. A Virtual one is left out when the table is written.
	Metadata Metadata
	Virtual  bool
	typed    bool // a setting gave its type
}

// ErrorLimit is how many bad rows a statement may skip. The zero value allows none.
type ErrorLimit struct {
	Rows     int64
	Fraction float64 // of the rows read; when set, Rows does not apply
}

// Allows reports whether bad rows out of so many read, bad ones included, are within the limit.
func (l ErrorLimit) Allows(bad, read int64) bool {
	if l.Fraction > 0 {
		return bad == 0 || float64(bad)/float64(read) <= l.Fraction
	}
	return bad <= l.Rows
}

func (l ErrorLimit) String() string {
	if l.Fraction > 0 {
		return strconv.FormatFloat(l.Fraction*100, 'g', 12, 64) + "%"
	}
	return strconv.FormatInt(l.Rows, 10)
}

// WriteMode says what a write does about files that are already there.
type WriteMode string

// The write modes.
const (
	NonConflict WriteMode = "nonConflict"
	Append      WriteMode = "append"
	Overwrite   WriteMode = "overwrite"
)

// Default is the settings when no key is given.
func Default() Settings {
	return Settings{
		Collation:     "utf8mb4_0900_bin",
		HeaderRows:    1,
		MaxRecordSize: 64 << 20,
		MaxColumns:    16384,
		MaxJSONDepth:  200,
		BlockSize:     256 << 10,
		WriteMode:     NonConflict,
		Store:         new(Store),
	}
}

// Pair is a key and one value, as the user spelled them.
type Pair struct{ Key, Value string }

// With returns s with one more layer of pairs on top. A key given here replaces
// its earlier values; a list key repeated here collects them.
func (s Settings) With(layer ...Pair) (Settings, error) {
	values := map[*Key][]string{}
	var order []*Key
	for _, pair := range layer {
		key, err := Lookup(pair.Key)
		if err != nil {
			return s, err
		}
		if key.Name == "colSep" && pair.Value == "" {
			continue // CloudCanal falls back on the source's
		}
		if values[key] == nil {
			order = append(order, key)
		}
		values[key] = append(values[key], pair.Value)
	}
	given := map[string][]string{}
	maps.Copy(given, s.given)
	s.given = given
	for _, key := range order {
		if key.Group == Access {
			s.Store = new(*s.Store)
		}
		if err := key.apply(&s, values[key]); err != nil {
			return s, err
		}
		given[key.Name] = values[key]
	}
	return s, nil
}

// Given lists the pairs that were set for keys of one group, sorted by key.
func (s Settings) Given(group Group) []Pair {
	var pairs []Pair
	for _, name := range slices.Sorted(maps.Keys(s.given)) {
		if key, _ := Lookup(name); key.Group == group {
			for _, value := range s.given[name] {
				pairs = append(pairs, Pair{name, value})
			}
		}
	}
	return pairs
}

// Fingerprint is equal for settings that read a file alike.
func (s Settings) Fingerprint() string {
	var text strings.Builder
	for _, pair := range s.Given(Reading) {
		text.WriteString(pair.Key + strconv.Quote(pair.Value))
	}
	for _, column := range slices.Concat(s.Declared, s.Appended) {
		text.WriteString(strconv.Quote(column.Name) + column.Type.String() + strconv.Itoa(column.Field) + string(column.Metadata))
		text.WriteString(strconv.Quote(column.DateFormat) + strconv.FormatBool(column.Constant.Given) + strconv.Quote(column.Constant.Value))
	}
	return text.String()
}
