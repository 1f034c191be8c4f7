package columnar

import (
	"encoding/json"
	"slices"

	"ccvfs/batch"
)

// Neither format has all of SQL's types, lengths and scales, so the files that
// ccvfs writes list them in their metadata.
const (
	// Program is how those files name their writer.
	Program = "ccvfs"
	// TypesKey is the key of the list. Its number is the version of the list's form.
	TypesKey = "ccvfs.types.1"
)

type writtenType struct {
	Kind  string `json:"kind"`
	Size  int    `json:"size,omitempty"`
	Scale int    `json:"scale,omitempty"`
}

// kindNames is part of the list's form, so it does not follow how SQL spells types.
var kindNames = [...]string{
	batch.Text: "text", batch.Bytes: "bytes", batch.JSON: "json", batch.Boolean: "boolean", batch.Integer: "integer", batch.BigInt: "bigint",
	batch.Decimal: "decimal", batch.Double: "double", batch.Date: "date", batch.Time: "time", batch.DateTime: "datetime",
}

// ListTypes is the value for TypesKey.
func ListTypes(columns []batch.Column) string {
	list := make([]writtenType, len(columns))
	for i, column := range columns {
		list[i] = writtenType{kindNames[column.Type.Kind], column.Type.Size, column.Type.Scale}
	}
	text, _ := json.Marshal(list) // strings and integers always have a spelling
	return string(text)
}

// RestoreTypes gives fields the types in a list. Other programs copy metadata
// along with rows that they change, so it is only for files whose writer is Program.
func RestoreTypes(fields []Field, text string) error {
	var list []writtenType
	if json.Unmarshal([]byte(text), &list) != nil || len(list) != len(fields) {
		return Damaged("%s does not list its columns", TypesKey)
	}
	for i, written := range list {
		t := batch.Type{Kind: batch.Kind(slices.Index(kindNames[:], written.Kind)), Size: written.Size, Scale: written.Scale}
		if !canRestore(fields[i].Type, t) {
			return Damaged("%s does not fit column %s", TypesKey, fields[i].Name)
		}
		fields[i].written = &t
	}
	return nil
}

func canRestore(stored, t batch.Type) bool {
	spelled := stored.Kind == batch.Text
	switch t.Kind {
	case batch.JSON:
		return t == stored || spelled && t == batch.Type{Kind: batch.JSON}
	case batch.Decimal:
		return t == stored || spelled && t.Size > 0 && t.Size <= batch.MaxPrecision && t.Scale >= 0 && t.Scale <= t.Size
	case batch.Time, batch.DateTime:
		return (t.Kind == stored.Kind || spelled) && t.Size == 0 && t.Scale >= 0 && t.Scale <= 6
	}
	return t.Kind == stored.Kind && t.Size >= 0 && t.Scale == 0
}
