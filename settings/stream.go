package settings

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Stream has the keys of topics and of canal-json, which keep the names that Flink gives them.
type Stream struct {
	Start, Stop Boundary
	Group       string
	// Reset is where to start in a partition for which Group has no offset.
	Reset string
	// Databases and Tables, if set, pick changes by where they come from.
	Databases, Tables *regexp.Regexp

	// KeyFields are the columns that make the key of a written message.
	KeyFields []string
	// ISOTimes writes a T between the date and the time.
	ISOTimes       bool
	CommitInterval time.Duration // 0: depends on the target
}

// Boundary is where the reading of a topic starts or stops.
type Boundary struct {
	Mode    Mode
	Millis  Option[int64]
	Offsets map[int32]int64 // by partition
}

// Mode is a kind of Boundary. It is empty unless given.
type Mode string

// The modes.
const (
	Earliest        Mode = "earliest-offset"
	Latest          Mode = "latest-offset"
	GroupOffsets    Mode = "group-offsets"
	Timestamp       Mode = "timestamp"
	SpecificOffsets Mode = "specific-offsets"
	Unbounded       Mode = "unbounded"
)

// Bounded reports whether a job stops reading by itself.
func (s Stream) Bounded() bool { return s.Stop.Mode != "" && s.Stop.Mode != Unbounded }

var streamKeys = []*Key{
	{"scan.startup.mode", Reading, one(func(s *Settings) *Mode { return &s.Stream.Start.Mode }, modeOr(Earliest))},
	{"scan.startup.timestamp-millis", Reading, optional(func(s *Settings) *Option[int64] { return &s.Stream.Start.Millis }, parseMillis)},
	{"scan.startup.specific-offsets", Reading, one(func(s *Settings) *map[int32]int64 { return &s.Stream.Start.Offsets }, parseOffsets)},
	{"scan.bounded.mode", Reading, one(func(s *Settings) *Mode { return &s.Stream.Stop.Mode }, modeOr(Unbounded))},
	{"scan.bounded.timestamp-millis", Reading, optional(func(s *Settings) *Option[int64] { return &s.Stream.Stop.Millis }, parseMillis)},
	{"scan.bounded.specific-offsets", Reading, one(func(s *Settings) *map[int32]int64 { return &s.Stream.Stop.Offsets }, parseOffsets)},
	{"properties.group.id", Reading, one(func(s *Settings) *string { return &s.Stream.Group }, verbatim)},
	{"properties.auto.offset.reset", Reading, one(func(s *Settings) *string { return &s.Stream.Reset }, oneOf("earliest", "latest", "none"))},
	{"database.include", Reading, one(func(s *Settings) **regexp.Regexp { return &s.Stream.Databases }, parseWholePattern)},
	{"table.include", Reading, one(func(s *Settings) **regexp.Regexp { return &s.Stream.Tables }, parseWholePattern)},
	{"ignore-parse-errors", Reading, setIgnoreErrors},
	{"fail-on-missing-field", Reading, only("false")},

	{"key.fields", Writing, one(func(s *Settings) *[]string { return &s.Stream.KeyFields }, parseNames)},
	{"key.format", Writing, only("json")},
	{"timestamp-format.standard", Writing, one(func(s *Settings) *bool { return &s.Stream.ISOTimes }, parseTimeStandard)},
	{"encode.decimal-as-plain-number", Writing, only("true", "false")},
	{"map-null-key.mode", Writing, only("FAIL", "DROP", "LITERAL")},
	{"map-null-key.literal", Writing, func(*Settings, []string) error { return nil }},
	{"commitInterval", Writing, one(func(s *Settings) *time.Duration { return &s.Stream.CommitInterval }, parseTimeout)},

	{"properties.security.protocol", Access, one(func(s *Settings) *string { return &s.Store.Protocol }, oneOf("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"))},
	{"properties.sasl.mechanism", Access, one(func(s *Settings) *string { return &s.Store.Mechanism }, oneOf("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"))},
	{"properties.sasl.jaas.config", Access, setLogin},
	storeText("certFile", func(s *Store) *string { return &s.CertFile }),
}

// withoutFlinkPrefixes turns a name such as value.canal-json.table.include into the key that it stands for.
func withoutFlinkPrefixes(name string) string {
	key := strings.TrimPrefix(strings.ToLower(name), "value.")
	for _, format := range []string{"canal-json.", "json.", "csv."} {
		key = strings.TrimPrefix(key, format)
	}
	switch key {
	case "field-delimiter":
		return "colSep"
	case "quote-character":
		return "quote"
	case "escape-character":
		return "escape"
	case "null-literal":
		return "nullFormat"
	}
	return key
}

// CutKey splits '<table>.<key>', both of which may have dots.
func CutKey(text string) (table, key string, found bool) {
	last := strings.LastIndexByte(text, '.')
	if last < 0 {
		return "", "", false
	}
	for dot := range last {
		if text[dot] == '.' && find(text[dot+1:]) != nil {
			return text[:dot], text[dot+1:], true
		}
	}
	return text[:last], text[last+1:], true
}

// only accepts a key whose values change nothing here.
func only(choices ...string) setter {
	return func(_ *Settings, values []string) error {
		_, err := oneOf(choices...)(values[len(values)-1])
		return err
	}
}

func modeOr(other Mode) func(string) (Mode, error) {
	return func(text string) (Mode, error) {
		mode, err := oneOf(string(other), string(Latest), string(GroupOffsets), string(Timestamp), string(SpecificOffsets))(text)
		return Mode(mode), err
	}
}

func parseMillis(text string) (int64, error) {
	millis, err := atLeast(0)(text)
	return int64(millis), err
}

func parseOffsets(text string) (map[int32]int64, error) {
	offsets := map[int32]int64{}
	for item := range strings.SplitSeq(strings.TrimSuffix(strings.Join(strings.Fields(text), ""), ";"), ";") {
		left, right, _ := strings.Cut(item, ",offset:")
		left, named := strings.CutPrefix(left, "partition:")
		partition, partitionErr := strconv.ParseUint(left, 10, 31)
		offset, offsetErr := strconv.ParseUint(right, 10, 63)
		if !named || partitionErr != nil || offsetErr != nil {
			return nil, fmt.Errorf("%q is not a list such as partition:0,offset:42;partition:1,offset:300", text)
		}
		offsets[int32(partition)] = int64(offset)
	}
	return offsets, nil
}

func parseWholePattern(text string) (*regexp.Regexp, error) {
	return regexp.Compile("^(?:" + text + ")$")
}

func parseNames(text string) ([]string, error) {
	names := strings.Split(text, ";")
	for i := range names {
		names[i] = strings.TrimSpace(names[i])
	}
	return names, nil
}

func parseTimeStandard(text string) (iso bool, err error) {
	standard, err := oneOf("SQL", "ISO-8601")(text)
	return standard == "ISO-8601", err
}

// setIgnoreErrors keeps as rejects what Flink would drop or turn into NULL.
func setIgnoreErrors(s *Settings, values []string) error {
	ignore, err := parseBool(values[len(values)-1])
	if ignore {
		s.ErrorLimit = ErrorLimit{Fraction: 1}
	}
	return err
}

// setLogin takes the user and password out of a line of Java's login configuration.
func setLogin(s *Settings, values []string) error {
	fields := map[string]string{}
	for _, match := range regexp.MustCompile(`(\w+)\s*=\s*"((?:[^"\\]|\\.)*)"`).FindAllStringSubmatch(values[len(values)-1], -1) {
		fields[match[1]] = strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(match[2])
	}
	if s.Store.User, s.Store.Password = fields["username"], fields["password"]; s.Store.User == "" {
		return errors.New(`needs username="…" and password="…"`)
	}
	return nil
}
