package parquet

import (
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"ccvfs/settings"
	"ccvfs/tables/columnar"
)

// schema ties fields to the columns that the file stores, which are the leaves of its tree.
type schema struct {
	nodes  []node // by Field.ID
	leaves []leaf

	decodeVariant columnar.VariantDecoder
}

// levels places a field among the definition and repetition levels of the leaves below it.
type levels struct {
	exists  uint32 // from this definition level on, the field has a row
	defined uint32 // and from this one on, the row is not NULL
	repeats uint32 // the lists around the field
}

func (l levels) kid() levels { return levels{l.defined, l.defined, l.repeats} }

func (l levels) element() levels { return levels{l.defined + 1, l.defined + 1, l.repeats + 1} }

type node struct {
	levels
	leaf int // the first below the field
}

// element is an entry of the footer's flattened tree, with its children.
type element struct {
	*format.SchemaElement
	kids []element
}

func (s *schema) parse(flat []format.SchemaElement, limits settings.Settings) ([]columnar.Field, error) {
	root, err := unflatten(&flat, 0, limits)
	if err != nil {
		return nil, err
	}
	s.decodeVariant = variantDecoder(limits.MaxJSONDepth, limits.MaxRecordSize)
	return s.fields(root.kids, levels{}), nil
}

func unflatten(flat *[]format.SchemaElement, depth int, limits settings.Settings) (element, error) {
	if len(*flat) == 0 {
		return element{}, columnar.Damaged("its schema is incomplete")
	}
	if err := columnar.CheckDepth(depth/2, limits); err != nil { // a list takes two levels
		return element{}, err
	}
	e := element{SchemaElement: &(*flat)[0]}
	*flat = (*flat)[1:]
	if depth > 0 && e.NumChildren.V <= 0 && !isStorable(e.SchemaElement) {
		return e, columnar.Damaged("column %s has no valid type", e.Name)
	}
	for range e.NumChildren.V {
		kid, err := unflatten(flat, depth+1, limits)
		if err != nil {
			return e, err
		}
		e.kids = append(e.kids, kid)
	}
	return e, nil
}

func (e element) repeated() bool { return e.RepetitionType.V == format.Repeated }

func (s *schema) fields(elements []element, at levels) []columnar.Field {
	fields := make([]columnar.Field, len(elements))
	for i, e := range elements {
		switch e.RepetitionType.V {
		case format.Repeated:
			fields[i] = s.add(e, columnar.List, at)
			fields[i].Kids = []columnar.Field{s.field(e, at.element())}
		case format.Optional:
			fields[i] = s.field(e, levels{at.exists, at.defined + 1, at.repeats})
		default:
			fields[i] = s.field(e, at)
		}
	}
	return fields
}

func (s *schema) add(e element, shape columnar.Shape, at levels) columnar.Field {
	s.nodes = append(s.nodes, node{at, len(s.leaves)})
	return columnar.Field{Name: e.Name, ID: len(s.nodes) - 1, Shape: shape}
}

// field describes an element whose repetition has been taken into account.
func (s *schema) field(e element, at levels) columnar.Field {
	f := s.add(e, columnar.Struct, at)
	if len(e.kids) == 0 {
		stored := leaf{levels: at}
		f.Shape, f.Leaf = columnar.Scalar, stored.describe(e.SchemaElement)
		s.leaves = append(s.leaves, stored)
		return f
	}
	entry := e.kids[0]
	_, isList := logicalType(e.SchemaElement).(*format.ListType)
	_, isMap := logicalType(e.SchemaElement).(*format.MapType)
	switch {
	case len(e.kids) > 1 || !entry.repeated() || !isList && !isMap:
		f.Kids = s.fields(e.kids, at.kid())
		if _, isVariant := e.LogicalType.Value.(*format.VariantType); isVariant {
			markVariant(&f, s.decodeVariant)
		}
	case isMap && len(entry.kids) == 2:
		f.Shape, f.Kids = columnar.Map, s.fields(entry.kids, at.element())
	case len(entry.kids) != 1 || entry.kids[0].repeated() || entry.Name == "array" || entry.Name == e.Name+"_tuple":
		// Old writers put no level between a list and its elements.
		f.Shape, f.Kids = columnar.List, []columnar.Field{s.field(entry, at.element())}
	default:
		f.Shape, f.Kids = columnar.List, s.fields(entry.kids, at.element())
	}
	return f
}

// logicalType reads either of the two ways to annotate an element. It is nil for none that we know.
func logicalType(e *format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: new(format.MilliSeconds)}, format.TimeUnit{Value: new(format.MicroSeconds)}
	switch converted := e.ConvertedType.V; converted {
	case deprecated.UTF8, deprecated.Enum:
		return new(format.StringType)
	case deprecated.Json:
		return new(format.JsonType)
	case deprecated.Map, deprecated.MapKeyValue:
		return new(format.MapType)
	case deprecated.List:
		return new(format.ListType)
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	case deprecated.Date:
		return new(format.DateType)
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{BitWidth: 32 << (converted - deprecated.Uint32)}
	}
	return nil
}
