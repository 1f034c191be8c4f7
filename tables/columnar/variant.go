package columnar

// The names of the kids of a Variant. Each may be absent.
const (
	VariantMetadata = "metadata" // serves the Variants below, too
	VariantValue    = "value"
	VariantTyped    = "typed_value" // the part of the value that is stored as columns
)

// VariantDecoder appends an encoded value as JSON, and reports whether it is valid and within the limits.
type VariantDecoder func(dst, metadata, value []byte) ([]byte, bool)

// variant appends the next row of a Variant that is not NULL, or nothing if its value is missing.
func (r *renderer) variant(dst []byte, c *Column) []byte {
	var value []byte
	var typed *Column
	for _, kid := range c.Kids {
		switch row := kid.row; {
		case kid.Cells.Nulls.Has(row):
		case kid.Name == VariantTyped:
			typed = kid
			continue
		case row >= kid.Cells.Len():
			r.err = errUneven()
		case kid.Name == VariantMetadata:
			r.metadata = kid.Cells.Bytes(row)
		default:
			value = kid.Cells.Bytes(row)
		}
		kid.row++
	}
	start, valid := len(dst), true
	if len(value) > 0 {
		dst, valid = c.DecodeVariant(dst, r.metadata, value)
	}
	switch {
	case typed == nil:
	case typed.Shape == Struct && len(dst) == start:
		dst = r.shredded(append(dst, '{'), typed)
	case typed.Shape == Struct && dst[start] == '{' && valid: // the value has the other fields
		dst = r.shredded(dst[:len(dst)-1], typed)
	default:
		valid = valid && len(dst) == start
		dst = r.value(dst, typed)
	}
	if !valid {
		r.fault = "a variant is invalid, or past maxJsonDepth or maxRecordSize"
	}
	return dst
}

// shredded adds the fields that are not missing to an open object, and closes it.
func (r *renderer) shredded(dst []byte, object *Column) []byte {
	object.row++
	for _, field := range object.Kids {
		before := len(dst)
		if dst[before-1] != '{' {
			dst = append(dst, ',')
		}
		dst = append(dst, field.key...)
		named := len(dst)
		if field.Shape != Variant {
			dst = r.value(dst, field)
		} else if field.row++; !field.Cells.Nulls.Has(field.row - 1) {
			dst = r.variant(dst, field)
		}
		if len(dst) == named {
			dst = dst[:before]
		}
	}
	return append(dst, '}')
}
