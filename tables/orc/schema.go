package orc

import (
	"fmt"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables/columnar"
)

// kind is a type, by ORC's number.
type kind int64

const (
	kindBoolean kind = iota
	kindByte
	kindShort
	kindInt
	kindLong
	kindFloat
	kindDouble
	kindString
	kindBinary
	kindTimestamp
	kindList
	kindMap
	kindStruct
	kindUnion
	kindDecimal
	kindDate
	kindVarchar
	kindChar
	kindInstant
)

const maxDecimalDigits = 38

var batchKinds = [...]batch.Kind{
	kindBoolean: batch.Boolean, kindByte: batch.Integer, kindShort: batch.Integer, kindInt: batch.Integer, kindLong: batch.BigInt,
	kindFloat: batch.Double, kindDouble: batch.Double, kindString: batch.Text, kindVarchar: batch.Text, kindChar: batch.Text,
	kindBinary: batch.Bytes, kindTimestamp: batch.DateTime, kindInstant: batch.DateTime, kindDecimal: batch.Decimal, kindDate: batch.Date,
}

// schemaParser walks the types, which are listed parents first.
type schemaParser struct {
	*file
	types  []message
	julian bool
	limits settings.Settings
}

func (f *file) parseSchema(footer message, limits settings.Settings) ([]columnar.Field, error) {
	const mostTypes = 1 << 20
	p := schemaParser{file: f, julian: footer.number(footerCalendar) == julianGregorian, limits: limits}
	for t := range footer.all(footerTypes) {
		if p.types = append(p.types, t.bytes); len(p.types) > mostTypes {
			return nil, columnar.Damaged("its schema has too many types")
		}
	}
	root, err := p.field(0, 0)
	if root.Shape == columnar.Struct {
		return root.Kids, err
	}
	return []columnar.Field{root}, err
}

func (p *schemaParser) field(id int64, depth int) (f columnar.Field, err error) {
	if id != int64(len(p.kinds)) || id >= int64(len(p.types)) || p.types[id].check() != nil {
		return f, columnar.Damaged("its schema is not a tree")
	}
	if err := columnar.CheckDepth(depth-1, p.limits); err != nil {
		return f, err
	}
	t := p.types[id]
	k := kind(t.number(typeKind))
	f.ID, p.kinds = int(id), append(p.kinds, k)
	for _, subtype := range t.numbers(typeSubtypes) {
		kid, err := p.field(subtype, depth+1)
		if err != nil {
			return f, err
		}
		f.Kids = append(f.Kids, kid)
	}
	named := 0
	for name := range t.all(typeNames) {
		if named < len(f.Kids) {
			f.Kids[named].Name = string(name.bytes)
		}
		named++
	}
	switch kids := len(f.Kids); {
	case k == kindStruct && kids == named:
		f.Shape = columnar.Struct
	case k == kindList && kids == 1:
		f.Shape = columnar.List
	case k == kindMap && kids == 2:
		f.Shape = columnar.Map
	case k == kindUnion && kids > 0:
		f.Shape = columnar.Union
	case k > kindInstant:
		return f, fmt.Errorf("type %d is not supported", k)
	case kids > 0 || k >= kindList && k <= kindUnion:
		return f, columnar.Damaged("type %d has %d subtypes", k, kids)
	default:
		f.Leaf, err = p.leaf(k, t)
	}
	return f, err
}

func (p *schemaParser) leaf(k kind, t message) (columnar.Leaf, error) {
	leaf := columnar.Leaf{Type: batch.Type{Kind: batchKinds[k]}, Julian: p.julian}
	switch k {
	case kindVarchar, kindChar:
		leaf.Type.Size = int(t.number(typeLength))
	case kindTimestamp, kindInstant:
		leaf.Type.Scale, leaf.Nanos, leaf.Local = 6, true, k == kindTimestamp
	case kindDecimal:
		precision, scale := int(t.number(typePrecision)), int(t.number(typeScale))
		if precision > maxDecimalDigits || precision > 0 && scale > precision {
			return leaf, columnar.Damaged("it has the type decimal(%d,%d)", precision, scale)
		}
		if precision == 0 { // in Hive 0.11 each value had a scale of its own
			precision, scale = batch.MaxPrecision, batch.MaxScale
		}
		leaf.Type.Size, leaf.Type.Scale = precision, scale
	}
	return leaf, nil
}
