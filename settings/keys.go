package settings

import (
	"fmt"
	"slices"
	"strings"
)

// Group is what a key is about.
type Group uint8

// The groups. Reading keys apply to writing too.
const (
	Mapping Group = iota
	Reading
	Writing
	Access // where a store is and how to log in; never set over the wire, never shown
)

// Key is one word of the vocabulary.
type Key struct {
	Name  string
	Group Group
	set   setter
}

// setter stores all the values that one layer gives a key.
type setter func(s *Settings, values []string) error

// one sets a field from the last value given.
func one[T any](field func(*Settings) *T, parse func(string) (T, error)) setter {
	return func(s *Settings, values []string) (err error) {
		*field(s), err = parse(values[len(values)-1])
		return err
	}
}

// optional is one for a key that is detected unless given.
func optional[T any](field func(*Settings) *Option[T], parse func(string) (T, error)) setter {
	return one(field, func(text string) (Option[T], error) {
		value, err := parse(text)
		return Option[T]{value, true}, err
	})
}

// list sets a field from up to most values.
func list(field func(*Settings) *[]string, most int, parse func(string) (string, error)) setter {
	return func(s *Settings, values []string) (err error) {
		if len(values) > most {
			return fmt.Errorf("takes at most %d values", most)
		}
		parsed := make([]string, len(values))
		for i := 0; i < len(values) && err == nil; i++ {
			parsed[i], err = parse(values[i])
		}
		*field(s) = parsed
		return err
	}
}

var keys = slices.Concat([]*Key{
	{"dbsJson", Mapping, one(func(s *Settings) *string { return &s.DbsJSON }, verbatim)},
	{"defaultLineSchemaJson", Mapping, one(func(s *Settings) *[]Column { return &s.Declared }, ParseColumns)},
	{"fileSuffixArray", Mapping, func(s *Settings, values []string) error { s.Suffixes = parseSuffixes(values); return nil }},
	{"withMetaFields", Mapping, one(func(s *Settings) *bool { return &s.WithMetaFields }, parseBool)},

	{"format", Reading, one(func(s *Settings) *string { return &s.Format }, oneOf("csv", "text", "json", "excel", "parquet", "orc", "binary", "canal-json"))},
	{"colSep", Reading, one(func(s *Settings) *string { return &s.ColSep }, parseColSep)},
	{"lineSep", Reading, list(func(s *Settings) *[]string { return &s.LineSeps }, 3, parseLineSep)},
	{"quote", Reading, optional(func(s *Settings) *Option[byte] { return &s.Quote }, character(`"'`))},
	{"escape", Reading, one(func(s *Settings) *byte { return &s.Escape }, character(`\"'/^~`))},
	{"header", Reading, optional(func(s *Settings) *Option[bool] { return &s.Header }, parseBool)},
	{"headerRows", Reading, setHeaderRows},
	{"skipRows", Reading, optional(func(s *Settings) *Option[int] { return &s.SkipRows }, atLeast(0))},
	{"skipFooter", Reading, one(func(s *Settings) *int { return &s.SkipFooter }, atLeast(0))},
	{"encoding", Reading, setEncoding},
	{"compress", Reading, one(func(s *Settings) *string { return &s.Compress },
		oneOf("none", "gzip", "deflate", "bzip2", "zstd", "lz4", "hadoop-lz4", "snappy", "hadoop-snappy", "framing-snappy", "zip"))},
	{"nullFormat", Reading, list(func(s *Settings) *[]string { return &s.NullFormat }, 16, verbatim)},
	{"dateFormat", Reading, list(func(s *Settings) *[]string { return &s.DateFormats }, 16, parseDateFormat)},
	{"decimalSep", Reading, one(func(s *Settings) *byte { return &s.DecimalSep }, character(".,"))},
	{"dropUnits", Reading, list(func(s *Settings) *[]string { return &s.DropUnits }, 16, parseUnit)},
	{"trim", Reading, one(func(s *Settings) *bool { return &s.Trim }, parseBool)},
	{"padShortRows", Reading, one(func(s *Settings) *bool { return &s.PadShortRows }, parseBool)},
	{"ignoreExtraFields", Reading, one(func(s *Settings) *bool { return &s.IgnoreExtraFields }, parseBool)},
	{"keepEmpty", Reading, one(func(s *Settings) *bool { return &s.KeepEmpty }, parseBool)},
	{"skipEmptyRows", Reading, optional(func(s *Settings) *Option[bool] { return &s.SkipEmptyRows }, parseBool)},
	{"sheetRanges", Reading, list(func(s *Settings) *[]string { return &s.SheetRanges }, 1024, verbatim)},
	{"timeZone", Reading, setTimeZone},
	{"collation", Reading, one(func(s *Settings) *string { return &s.Collation },
		oneOf("utf8mb4_0900_bin", "utf8mb4_bin", "utf8mb4_0900_ai_ci", "utf8mb4_0900_as_cs", "utf8mb4_0900_as_ci", "utf8mb4_general_ci", "utf8mb4_unicode_ci", "utf8mb4_zh_0900_as_cs"))},
	{"errorLimit", Reading, one(func(s *Settings) *ErrorLimit { return &s.ErrorLimit }, parseErrorLimit)},
	{"maxRecordSize", Reading, one(func(s *Settings) *int64 { return &s.MaxRecordSize }, sizeWithin(1, 1<<30))},
	{"maxColumns", Reading, one(func(s *Settings) *int { return &s.MaxColumns }, atLeast(1))},
	{"maxJsonDepth", Reading, one(func(s *Settings) *int { return &s.MaxJSONDepth }, atLeast(1))},
	{"blockSize", Reading, setBlockSize},

	{"writeMode", Writing, one(func(s *Settings) *WriteMode { return &s.WriteMode }, parseWriteMode)},
	{"fileName", Writing, one(func(s *Settings) *string { return &s.FileName }, parseFileName)},
	{"quoteAll", Writing, one(func(s *Settings) *bool { return &s.QuoteAll }, parseBool)},
	{"maxFileSize", Writing, one(func(s *Settings) *int64 { return &s.MaxFileSize }, ParseSize)},
}, storeKeys, streamKeys)

// Keys lists the vocabulary.
func Keys() []*Key { return slices.Clone(keys) }

// Lookup finds a key in any case. The error for an unknown one suggests the nearest.
func Lookup(name string) (*Key, error) {
	if key := find(name); key != nil {
		return key, nil
	}
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.Name
	}
	nearest, ok := otherToolsKeys[strings.ToLower(name)]
	if !ok {
		nearest = Nearest(name, names)
	}
	return nil, fmt.Errorf("unknown setting %q; did you mean %s?", name, nearest)
}

func find(name string) *Key {
	plain := withoutFlinkPrefixes(name)
	if i := slices.IndexFunc(keys, func(key *Key) bool { return strings.EqualFold(key.Name, plain) }); i >= 0 {
		return keys[i]
	}
	return metadataKey(name)
}

// otherToolsKeys are names that people bring along and that look nothing like ours.
var otherToolsKeys = map[string]string{
	"delimiter": "colSep", "delim": "colSep", "sep": "colSep", "separator": "colSep", "fielddelimiter": "colSep",
	"linedelimiter": "lineSep", "charset": "encoding", "skipheader": "header", "sheet": "sheetRanges", "null": "nullFormat",
}

func (k *Key) apply(s *Settings, values []string) error {
	if err := k.set(s, values); err != nil {
		return fmt.Errorf("setting %s: %w", k.Name, err)
	}
	return nil
}
