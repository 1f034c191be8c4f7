package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ccvfs/batch"
)

// Metadata is a key for something that is known about a row and is no part of it.
type Metadata string

// The metadata of files, of canal-json and of Kafka's messages.
const (
	FilePath     Metadata = "file.path"
	FileName     Metadata = "file.name"
	FileURL      Metadata = "file.url"
	FileSize     Metadata = "file.size"
	FileModified Metadata = "file.modification-time"
	FileLine     Metadata = "file.line"
	FileSheet    Metadata = "file.sheet"

	ChangeKind     Metadata = "value.op"
	ChangeDatabase Metadata = "value.database"
	ChangeTable    Metadata = "value.table"
	ChangeSQLType  Metadata = "value.sql-type"
	ChangeKeyNames Metadata = "value.pk-names"
	ChangeIngested Metadata = "value.ingestion-timestamp"
	ChangeHappened Metadata = "value.event-timestamp"

	MessageTopic     Metadata = "topic"
	MessagePartition Metadata = "partition"
	MessageOffset    Metadata = "offset"
	MessageTime      Metadata = "timestamp"
	MessageTimeType  Metadata = "timestamp-type"
	MessageHeaders   Metadata = "headers"
	MessageEpoch     Metadata = "leader-epoch"
	MessageKey       Metadata = "key"
)

func metadataTypes() map[Metadata]batch.Type {
	text, document := batch.Type{}, batch.Type{Kind: batch.JSON}
	integer, big, moment := batch.Type{Kind: batch.Integer}, batch.Type{Kind: batch.BigInt}, batch.Type{Kind: batch.DateTime, Scale: 3}
	return map[Metadata]batch.Type{
		FilePath: text, FileName: text, FileURL: text, FileSize: big, FileModified: moment, FileLine: big, FileSheet: text,
		ChangeKind: text, ChangeDatabase: text, ChangeTable: text, ChangeSQLType: document, ChangeKeyNames: document,
		ChangeIngested: moment, ChangeHappened: moment,
		MessageTopic: text, MessagePartition: integer, MessageOffset: big, MessageTime: moment, MessageTimeType: text,
		MessageHeaders: document, MessageEpoch: integer, MessageKey: {Kind: batch.Bytes},
	}
}

// Type is that of the key's column, unless another is declared.
func (m Metadata) Type() batch.Type { return metadataTypes()[m] }

// ParseMetadata finds a key. That of a file may leave out "file.".
func ParseMetadata(text string) (Metadata, error) {
	var names []string
	for _, key := range slices.Sorted(maps.Keys(metadataTypes())) {
		if strings.EqualFold(string(key), text) || strings.EqualFold(string(key), "file."+text) {
			return key, nil
		}
		names = append(names, string(key))
	}
	return "", fmt.Errorf("%q is no metadata key; the nearest is %s", text, Nearest(text, names))
}

// metadataKey makes the key metadata.field.expression.<column> or metadata.field.type.<column>, or returns nil.
func metadataKey(name string) *Key {
	for prefix, set := range map[string]func(*Column, string) error{"metadata.field.expression.": setExpression, "metadata.field.type.": setType} {
		if len(name) <= len(prefix) || !strings.EqualFold(name[:len(prefix)], prefix) {
			continue
		}
		column := name[len(prefix):]
		return &Key{prefix + column, Reading, func(s *Settings, values []string) error {
			s.Appended = slices.Clone(s.Appended)
			at := slices.IndexFunc(s.Appended, func(c Column) bool { return strings.EqualFold(c.Name, column) })
			if at < 0 {
				key, _ := ParseMetadata(column) // if the name is no key, the expression is yet to come
				at, s.Appended = len(s.Appended), append(s.Appended, Column{Name: column, Metadata: key})
			}
			return set(&s.Appended[at], values[len(values)-1])
		}}
	}
	return nil
}

// setExpression reads `key`, `key VIRTUAL` or `VIRTUAL`.
func setExpression(c *Column, text string) (err error) {
	words := strings.Fields(text)
	if c.Virtual = len(words) > 0 && strings.EqualFold(words[len(words)-1], "virtual"); c.Virtual {
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		words = []string{c.Name}
	}
	if c.Metadata, err = ParseMetadata(strings.Trim(strings.Join(words, " "), `'"`)); !c.typed {
		c.Type = c.Metadata.Type()
	}
	return err
}

func setType(c *Column, text string) (err error) {
	c.Type, err = ParseFlinkType(text)
	c.typed = true
	return err
}
