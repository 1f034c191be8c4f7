package kafka

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kgo"

	"ccvfs/batch"
	"ccvfs/settings"
)

func appendMetadata(v *batch.Vector, record *kgo.Record, key settings.Metadata) {
	timeType := record.Attrs.TimestampType()
	switch {
	case key == settings.MessageTopic:
		v.AppendString(record.Topic)
	case key == settings.MessagePartition:
		v.AppendInt(int64(record.Partition))
	case key == settings.MessageOffset:
		v.AppendInt(record.Offset)
	case key == settings.MessageTime && timeType >= 0 && record.Timestamp.UnixMilli() >= 0 && record.Timestamp.UTC().Year() <= 9999:
		v.AppendInt(record.Timestamp.UnixMicro())
	case key == settings.MessageTimeType:
		v.AppendString([...]string{"NoTimestampType", "CreateTime", "LogAppendTime"}[timeType+1])
	case key == settings.MessageHeaders:
		v.AppendBytes(spellHeaders(record.Headers))
	case key == settings.MessageEpoch && record.LeaderEpoch >= 0:
		v.AppendInt(int64(record.LeaderEpoch))
	case key == settings.MessageKey && record.Key != nil:
		v.AppendBytes(record.Key)
	default:
		v.AppendNull()
	}
}

// binaryValue is how JSON holds the value of a header that is not UTF-8.
type binaryValue struct {
	Base64 []byte `json:"base64"`
}

// spellHeaders makes an object, in which the last header of a name wins.
func spellHeaders(headers []kgo.RecordHeader) []byte {
	object := make(map[string]any, len(headers))
	for _, header := range headers {
		switch name := strings.ToValidUTF8(header.Key, "\ufffd"); {
		case header.Value == nil:
			object[name] = nil
		case utf8.Valid(header.Value):
			object[name] = string(header.Value)
		default:
			object[name] = binaryValue{header.Value}
		}
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(object) // every value has a JSON form
	return bytes.TrimSpace(text.Bytes())
}

// Header is a header of a message.
type Header = kgo.RecordHeader

// ParseHeaders undoes the spelling of the metadata headers. Any other JSON value becomes its text.
func ParseHeaders(document []byte) (headers []Header, err error) {
	var object map[string]json.RawMessage
	if json.Unmarshal(document, &object) != nil {
		return nil, errors.New("headers must be a JSON object")
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		header, binary := Header{Key: name}, binaryValue{}
		switch value := object[name]; {
		case string(value) == "null":
		case settings.DecodeStrictly(string(value), &binary) == nil && binary.Base64 != nil:
			header.Value = binary.Base64
		default:
			header.Value = []byte(settings.Scalar(value))
		}
		headers = append(headers, header)
	}
	return headers, nil
}
