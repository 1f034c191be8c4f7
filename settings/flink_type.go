package settings

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"ccvfs/batch"
)

// ParseFlinkType reads a type as Flink spells it. Maps, arrays and rows are JSON.
func ParseFlinkType(text string) (batch.Type, error) {
	spelled := strings.TrimSuffix(strings.ToUpper(strings.Join(strings.Fields(text), " ")), " NOT NULL")
	if regexp.MustCompile(`^((MAP|ARRAY|MULTISET|ROW) ?<.+>|ROW ?\(.+\)|.+ (ARRAY|MULTISET)|JSON)$`).MatchString(spelled) {
		return batch.Type{Kind: batch.JSON}, nil
	}
	unknown := fmt.Errorf("%q is not a type such as STRING, BIGINT, DECIMAL(10,2), TIMESTAMP(3) or ARRAY<STRING>", text)
	match := regexp.MustCompile(`^(\w+)(?: PRECISION)?(?: ?\( ?(\d{1,10}) ?(?:, ?(\d{1,10}) ?)?\))?(?: WITH(?:OUT| LOCAL) TIME ZONE)?$`).FindStringSubmatch(spelled)
	if match == nil {
		return batch.Type{}, unknown
	}
	argument := func(i, fallback int) int {
		if n, err := strconv.Atoi(match[1+i]); err == nil {
			return n
		}
		return fallback
	}
	switch match[1] {
	case "STRING", "TEXT", "VARCHAR", "CHAR":
		return batch.Type{Size: argument(1, 0) % (1<<31 - 1)}, nil // the greatest length means any
	case "BYTES", "VARBINARY", "BINARY":
		return batch.Type{Kind: batch.Bytes}, nil
	case "BOOLEAN":
		return batch.Type{Kind: batch.Boolean}, nil
	case "TINYINT", "SMALLINT", "INT", "INTEGER":
		return batch.Type{Kind: batch.Integer}, nil
	case "BIGINT":
		return batch.Type{Kind: batch.BigInt}, nil
	case "FLOAT", "DOUBLE":
		return batch.Type{Kind: batch.Double}, nil
	case "DECIMAL", "DEC", "NUMERIC":
		if size, scale := argument(1, 10), argument(2, 0); size >= 1 && size <= batch.MaxPrecision && scale <= min(size, batch.MaxScale) {
			return batch.Type{Kind: batch.Decimal, Size: size, Scale: scale}, nil
		}
	case "DATE":
		return batch.Type{Kind: batch.Date}, nil
	case "TIME":
		return batch.Type{Kind: batch.Time, Scale: min(argument(1, 0), 6)}, nil
	case "TIMESTAMP", "TIMESTAMP_LTZ", "DATETIME":
		return batch.Type{Kind: batch.DateTime, Scale: min(argument(1, 6), 6)}, nil
	}
	return batch.Type{}, unknown
}
