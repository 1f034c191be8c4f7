package boxing

import (
	"bytes"
	"encoding/json"
	"io"
	"strconv"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// ParseJSON reads a document without losing a digit. A number becomes an int64
// or uint64 if it is one, a float64 if that prints as the same number, and
// otherwise an *apd.Decimal.
func ParseJSON(text []byte) (types.JSONDocument, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return types.JSONDocument{}, sql.ErrInvalidJson.New(err.Error())
	}
	if _, err := decoder.Token(); err != io.EOF {
		return types.JSONDocument{}, sql.ErrInvalidJson.New("more follows the document")
	}
	value, err := typeNumbers(value)
	return types.JSONDocument{Val: value}, err
}

func typeNumbers(value any) (_ any, err error) {
	switch value := value.(type) {
	case json.Number:
		return parseNumber(string(value))
	case []any:
		for i, element := range value {
			if value[i], err = typeNumbers(element); err != nil {
				return nil, err
			}
		}
	case map[string]any:
		for key, member := range value {
			if value[key], err = typeNumbers(member); err != nil {
				return nil, err
			}
		}
	}
	return value, nil
}

func parseNumber(text string) (any, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return n, nil
	}
	exact, _, err := apd.NewFromString(text)
	if err != nil {
		return nil, sql.ErrInvalidJson.New("the number " + text + " is out of range")
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil {
		if printed, err := new(apd.Decimal).SetFloat64(f); err == nil && printed.Cmp(exact) == 0 {
			return f, nil
		}
	}
	return exact, nil
}
