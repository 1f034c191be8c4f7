package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"ccvfs/batch"
	"ccvfs/tables/columnar"
	"ccvfs/tables/json"
)

// markVariant gives the shape Variant to a group, and to the groups that were shredded out of it.
// A group that does not follow the rules stays a struct, so nothing in it is lost.
func markVariant(f *columnar.Field, decode columnar.VariantDecoder) {
	misfit := func(kid columnar.Field) bool {
		encoded := kid.Name == columnar.VariantMetadata || kid.Name == columnar.VariantValue
		return kid.Name != columnar.VariantTyped && (!encoded || kid.Shape != columnar.Scalar || kid.Type.Kind != batch.Bytes)
	}
	if f.Shape != columnar.Struct || slices.ContainsFunc(f.Kids, misfit) {
		return
	}
	f.Shape, f.DecodeVariant = columnar.Variant, decode
	for _, kid := range f.Kids {
		for i := range kid.Kids {
			markVariant(&kid.Kids[i], decode)
		}
	}
}

// variant turns one value in the Variant encoding into JSON.
type variant struct {
	names    table
	out      []byte
	maxBytes int
	cells    columnar.Cells
}

func variantDecoder(maxDepth int, maxBytes int64) columnar.VariantDecoder {
	return func(dst, metadata, value []byte) ([]byte, bool) {
		if len(metadata) == 0 || metadata[0]&15 != 1 {
			return dst, false
		}
		v := variant{out: dst, maxBytes: len(dst) + int(maxBytes)}
		width := int(metadata[0]>>6) + 1
		ok := v.names.parse(metadata[1:], width, 0, width) && v.value(value, maxDepth)
		return v.out, ok
	}
}

// table is the layout of names, objects and arrays alike: a count, ids, offsets and data.
type table struct {
	count, idWidth, offsetWidth int
	ids, offsets, data          []byte
}

func littleEndian(data []byte) (n int) {
	for i, b := range data {
		n |= int(b) << (8 * i)
	}
	return n
}

func (t *table) parse(data []byte, countWidth, idWidth, offsetWidth int) bool {
	if len(data) < countWidth {
		return false
	}
	count, data := littleEndian(data[:countWidth]), data[countWidth:]
	ids, offsets := count*idWidth, (count+1)*offsetWidth
	if ids+offsets > len(data) {
		return false
	}
	*t = table{count, idWidth, offsetWidth, data[:ids], data[ids:][:offsets], data[ids+offsets:]}
	return true
}

func (t *table) offset(i int) int {
	return min(littleEndian(t.offsets[i*t.offsetWidth:][:t.offsetWidth]), len(t.data))
}

func (v *variant) value(data []byte, depthLeft int) bool {
	const primitive, shortString, object = 0, 1, 2
	if len(data) == 0 || depthLeft < 0 || len(v.out) > v.maxBytes {
		return false
	}
	basic, header, data := data[0]&3, int(data[0]>>2), data[1:]
	countWidth, idWidth, brackets := 1+3*(header>>2&1), 0, "[]"
	switch basic {
	case primitive:
		return v.primitive(header, data)
	case shortString:
		return header <= len(data) && v.scalar(leaf{physical: format.FixedLenByteArray, width: header}, batch.Type{}, data)
	case object:
		countWidth, idWidth, brackets = 1+3*(header>>4&1), header>>2&3+1, "{}"
	}
	var t table
	if !t.parse(data, countWidth, idWidth, header&3+1) {
		return false
	}
	v.out = append(v.out, brackets[0])
	for i := range t.count {
		if i > 0 {
			v.out = append(v.out, ',')
		}
		if basic == object && !v.name(littleEndian(t.ids[i*idWidth:][:idWidth])) || !v.value(t.data[t.offset(i):], depthLeft-1) {
			return false
		}
	}
	v.out = append(v.out, brackets[1])
	return true
}

func (v *variant) name(id int) bool {
	if id >= v.names.count {
		return false
	}
	start, end := v.names.offset(id), v.names.offset(id+1)
	ok := start <= end && v.scalar(leaf{physical: format.FixedLenByteArray, width: end - start}, batch.Type{}, v.names.data[start:])
	v.out = append(v.out, ':')
	return ok
}

// primitives says how each primitive type, by its number, would be stored in a column.
var primitives = [...]struct {
	physical format.Type
	width    int
	meaning  meaning
	kind     batch.Kind
}{
	3: {width: 1, kind: batch.Decimal}, 4: {width: 2, kind: batch.Decimal}, 5: {width: 4, kind: batch.Decimal}, 6: {width: 8, kind: batch.Decimal},
	7: {format.Double, 8, asStored, batch.Double},
	8: {width: 4, kind: batch.Decimal}, 9: {width: 8, kind: batch.Decimal}, 10: {width: 16, kind: batch.Decimal},
	11: {format.Int32, 4, asStored, batch.Date},
	12: {format.Int64, 8, asStored, batch.DateTime}, 13: {format.Int64, 8, asStored, batch.DateTime},
	14: {format.Float, 4, asStored, batch.Double},
	15: {format.ByteArray, 0, asStored, batch.Bytes}, 16: {format.ByteArray, 0, asStored, batch.Text},
	17: {format.Int64, 8, asStored, batch.Time},
	18: {format.Int64, 8, nanoseconds, batch.DateTime}, 19: {format.Int64, 8, nanoseconds, batch.DateTime},
	20: {format.FixedLenByteArray, 16, uuid, batch.Text},
}

func (v *variant) primitive(id int, data []byte) bool {
	const firstScaled = 8
	if words := [...]string{"null", "true", "false"}; id < len(words) {
		v.out = append(v.out, words[id]...)
		return true
	}
	if id >= len(primitives) || len(data) == 0 {
		return false
	}
	p := primitives[id]
	stored, t := leaf{physical: p.physical, width: p.width, meaning: p.meaning}, batch.Type{Kind: p.kind}
	switch p.kind {
	case batch.Time, batch.DateTime:
		t.Scale = 6
	case batch.Decimal:
		if t.Size = batch.MaxPrecision; id >= firstScaled {
			t.Scale, data = int(data[0]), data[1:]
		}
		data = slices.Clone(data[:min(p.width, len(data))])
		slices.Reverse(data)
		stored.physical, stored.meaning = format.FixedLenByteArray, bigEndian
	}
	return v.scalar(stored, t, data)
}

func (v *variant) scalar(stored leaf, t batch.Type, data []byte) bool {
	if _, err := stored.decode(&v.cells, t, data, 1); err != nil || !v.cells.FinishForJSON() {
		return false
	}
	v.out = json.AppendValue(v.out, &v.cells.Vector, 0)
	return true
}
