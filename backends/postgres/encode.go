package postgres

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"

	"ccvfs/backends/database"
	"ccvfs/batch"
)

// wire is a type's form in binary COPY.
type wire uint8

const (
	noWire wire = iota
	rawWire
	jsonbWire
	boolWire
	int2Wire
	int4Wire
	int8Wire
	float4Wire
	float8Wire
	numericWire
	dateWire
	timestampWire
)

func wireOf(column database.Column) wire {
	switch column.Native {
	case "text", "varchar", "bpchar", "bytea", "json":
		return rawWire
	case "jsonb":
		return jsonbWire
	case "bool":
		return boolWire
	case "int2":
		return int2Wire
	case "int4":
		return int4Wire
	case "int8", "time":
		return int8Wire
	case "float4":
		return float4Wire
	case "float8":
		return float8Wire
	case "date":
		return dateWire
	case "timestamp", "timestamptz":
		return timestampWire
	case "numeric":
		if column.Type.Kind.Exact() {
			return numericWire
		}
	}
	return noWire
}

// binaryWires is nil for a load that must go as text.
func binaryWires(load database.Load) []wire {
	wires := make([]wire, len(load.Columns))
	for i, column := range load.Columns {
		if wires[i] = wireOf(column); wires[i] == noWire || load.Table.TextOnly {
			return nil
		}
	}
	return wires
}

// Encoder spells rows in binary, which costs the server least, if all their types have that form.
func (*Database) Encoder(load database.Load) database.Encoder {
	if wires := binaryWires(load); wires != nil {
		return binaryEncoder(wires)
	}
	return textEncoder(load.Columns)
}

var bigEndian = binary.BigEndian

// epochDays is 2000-01-01, from which PostgreSQL counts.
const epochDays = 10957

func binaryEncoder(wires []wire) database.Encoder {
	return func(dst []byte, cols []*batch.Vector, row int) []byte {
		dst = bigEndian.AppendUint16(dst, uint16(len(wires)))
		for i, form := range wires {
			v := cols[i]
			if v.Nulls.Has(row) {
				dst = bigEndian.AppendUint32(dst, math.MaxUint32)
				continue
			}
			switch form {
			case rawWire:
				value := v.Bytes(row)
				dst = append(bigEndian.AppendUint32(dst, uint32(len(value))), value...)
			case jsonbWire:
				const version = 1
				value := v.Bytes(row)
				dst = append(append(bigEndian.AppendUint32(dst, uint32(len(value)+1)), version), value...)
			case boolWire:
				dst = append(dst, 0, 0, 0, 1, byte(v.Ints[row]))
			case int2Wire:
				dst = bigEndian.AppendUint16(bigEndian.AppendUint32(dst, 2), uint16(v.Ints[row]))
			case int4Wire:
				dst = append4(dst, uint32(v.Ints[row]))
			case dateWire:
				dst = append4(dst, uint32(v.Ints[row]-epochDays))
			case float4Wire:
				dst = append4(dst, math.Float32bits(float32(v.Floats[row])))
			case int8Wire:
				dst = append8(dst, uint64(v.Ints[row]))
			case timestampWire:
				dst = append8(dst, uint64(v.Ints[row]-epochDays*batch.Day))
			case float8Wire:
				dst = append8(dst, math.Float64bits(v.Floats[row]))
			case numericWire:
				dst = appendNumeric(dst, v, row)
			}
		}
		return dst
	}
}

func append4(dst []byte, bits uint32) []byte { return bigEndian.AppendUint64(dst, 4<<32|uint64(bits)) }

func append8(dst []byte, bits uint64) []byte {
	return bigEndian.AppendUint64(bigEndian.AppendUint32(dst, 8), bits)
}

// appendNumeric writes digits in base 10,000, with the point between two of them.
func appendNumeric(dst []byte, v *batch.Vector, row int) []byte {
	const base, negative = 10_000, 0x4000
	var space [24]uint16
	digits, sign := space[:0], uint16(0) // the least significant first
	fractionDigits := (v.Type.Scale + 3) / 4
	padding := uint64(batch.Pow10[4*fractionDigits-v.Type.Scale])
	if !v.Wide() && v.Ints[row] > -1e16 && v.Ints[row] < 1e16 {
		n := v.Ints[row]
		if n < 0 {
			n, sign = -n, negative
		}
		for rest := uint64(n) * padding; rest > 0; rest /= base {
			digits = append(digits, uint16(rest%base))
		}
	} else {
		rest, digit := new(big.Int).Mul(v.Unscaled(row), new(big.Int).SetUint64(padding)), new(big.Int)
		if rest.Sign() < 0 {
			sign = negative
		}
		for rest.Abs(rest); rest.Sign() > 0; digits = append(digits, uint16(digit.Uint64())) {
			rest.QuoRem(rest, big.NewInt(base), digit)
		}
	}
	weight := uint16(len(digits) - fractionDigits - 1)
	dst = bigEndian.AppendUint32(dst, uint32(8+2*len(digits)))
	dst = bigEndian.AppendUint64(dst, uint64(len(digits))<<48|uint64(weight)<<32|uint64(sign)<<16|uint64(v.Type.Scale))
	for i := len(digits) - 1; i >= 0; i-- {
		dst = bigEndian.AppendUint16(dst, digits[i])
	}
	return dst
}

func textEncoder(columns []database.Column) database.Encoder {
	spells := make([]database.Spell, len(columns))
	for i, column := range columns {
		switch column.Native {
		case "bytea":
			spells[i] = func(dst []byte, v *batch.Vector, row int) []byte {
				return hex.AppendEncode(append(dst, `\\x`...), v.Bytes(row))
			}
		case "timestamptz":
			spells[i] = func(dst []byte, v *batch.Vector, row int) []byte { return append(v.AppendText(dst, row), "+00"...) }
		default:
			spells[i] = database.Plain
		}
	}
	return database.Lines(spells)
}
