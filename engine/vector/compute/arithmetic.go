package compute

import (
	"math"
	"math/bits"

	"ccvfs/batch"
)

// calculate runs a node's kernel if it can, and otherwise its Function.
func (f *frame) calculate(n *node, s *slot) (_ *batch.Vector, err error) {
	if s.args, err = f.evalAll(s.args, n.args); err != nil {
		return nil, err
	}
	if n.Op == Call || n.Op == Direct {
		return f.call(n, s)
	}
	out := &s.own
	out.Reset(n.Type)
	for _, v := range s.args {
		if v.Wide() {
			return f.call(n, s)
		}
		out.Nulls.Add(v.Nulls)
	}
	a, b := s.args[0], s.args[len(s.args)-1]
	var ok bool
	if n.Type.Kind == batch.Double {
		out.Floats = batch.Resize(out.Floats, f.rows)
		ok = calculateDoubles(out, n.Op, a, b)
		zeroNulls(out.Floats, out.Nulls)
	} else {
		out.Ints = batch.Resize(out.Ints, f.rows)
		ok = s.calculateInts(out, n.Op, a, b)
		zeroNulls(out.Ints, out.Nulls)
	}
	if !ok {
		return f.call(n, s)
	}
	return out, nil
}

func zeroNulls[T int64 | float64](values []T, nulls batch.Nulls) {
	for row := range nulls.All() {
		values[row] = 0
	}
}

func calculateDoubles(out *batch.Vector, op Op, a, b *batch.Vector) bool {
	results := out.Floats
	if op == Cast {
		return toDoubles(results, a)
	}
	x, y := a.Floats[:len(results)], b.Floats[:len(results)]
	switch op {
	case Add:
		for i := range results {
			results[i] = x[i] + y[i]
		}
	case Subtract:
		for i := range results {
			results[i] = x[i] - y[i]
		}
	case Multiply:
		for i := range results {
			results[i] = x[i] * y[i]
		}
	case Divide:
		for i := range results {
			results[i] = x[i] / y[i]
		}
		zeroNulls(results, out.Nulls)
	default:
		return false
	}
	return finite(results)
}

func finite(values []float64) bool {
	const exponentOne = 1 << 52 // carries into the sign bit from the exponent of infinity and NaN
	var carries uint64
	for _, f := range values {
		carries |= math.Float64bits(f)<<1>>1 + exponentOne
	}
	return int64(carries) >= 0
}

// toDoubles is exact where both the number and the power of ten are: the division then rounds once.
func toDoubles(out []float64, v *batch.Vector) bool {
	if len(v.Floats) > 0 {
		copy(out, v.Floats)
		return finite(out)
	}
	if v.Type.Scale >= len(batch.Pow10) || v.Type.Scale > 0 && magnitude(v.Ints) >= 1<<53 {
		return false
	}
	unit := float64(batch.Pow10[v.Type.Scale])
	for i, n := range v.Ints {
		out[i] = float64(n) / unit
	}
	return true
}

// magnitude has the highest bit of any value's absolute value, or of one less for a negative.
func magnitude(values []int64) (all uint64) {
	for _, n := range values {
		all |= uint64(n ^ n>>63)
	}
	return all
}

func (s *slot) calculateInts(out *batch.Vector, op Op, a, b *batch.Vector) bool {
	results, scale := out.Ints, out.Type.Scale
	switch op {
	case Add, Subtract, Remainder:
		x, xFits := atScale(&s.ints[0], a, scale)
		y, yFits := atScale(&s.ints[1], b, scale)
		if op == Remainder {
			return xFits && yFits && remainder(out, x, y)
		}
		return xFits && yFits && add(results, x, y, op == Subtract)
	case Multiply:
		return a.Type.Scale+b.Type.Scale == scale && multiply(results, a.Ints, b.Ints)
	case Divide:
		return divide(out, a.Ints, b.Ints, scale+b.Type.Scale-a.Type.Scale)
	case Cast, CastDown, CastUp, CastTowardZero:
		return cast(out, a, op)
	case Floor:
		floor(results, a.Ints, b.Ints[0])
	case Epoch:
		epoch(results, a.Ints, scale)
	case Length:
		for i, span := range a.Spans {
			results[i] = int64(span.End - span.Start)
		}
	}
	return true
}

// atScale returns the values of v with at least as many digits after the point as they have.
func atScale(buffer *[]int64, v *batch.Vector, scale int) ([]int64, bool) {
	if v.Type.Scale >= scale {
		return v.Ints, v.Type.Scale == scale
	}
	*buffer = batch.Resize(*buffer, len(v.Ints))
	return *buffer, shiftLeft(*buffer, v.Ints, scale-v.Type.Scale)
}

func shiftLeft(out, values []int64, digits int) bool {
	if digits >= len(batch.Pow10) {
		return false
	}
	factor, all := batch.Pow10[digits], uint64(0)
	out = out[:len(values)]
	for i, n := range values {
		out[i] = n * factor
		all |= uint64(n ^ n>>63)
	}
	return digits == 0 || all < uint64(math.MaxInt64/factor)
}

func add(out, x, y []int64, subtract bool) bool {
	x, y = x[:len(out)], y[:len(out)]
	var overflows int64
	if subtract {
		for i := range out {
			out[i] = x[i] - y[i]
			overflows |= (x[i] ^ y[i]) & (x[i] ^ out[i])
		}
	} else {
		for i := range out {
			out[i] = x[i] + y[i]
			overflows |= (x[i] ^ out[i]) & (y[i] ^ out[i])
		}
	}
	return overflows >= 0
}

func multiply(out, x, y []int64) bool {
	x, y = x[:len(out)], y[:len(out)]
	var xs, ys int64
	for i := range out {
		a, b := x[i], y[i]
		out[i] = a * b
		xs, ys = xs|a, ys|b
	}
	if xs|ys < 0 {
		xs, ys = int64(magnitude(x)), int64(magnitude(y))
	}
	if bits.Len64(uint64(xs))+bits.Len64(uint64(ys)) < 63 {
		return true
	}
	for i := range out {
		if high, low := bits.Mul64(abs(x[i]), abs(y[i])); high != 0 || low > math.MaxInt64 {
			return false
		}
	}
	return true
}

func abs(n int64) uint64 { return uint64((n ^ n>>63) - n>>63) }

// divide shifts x left by so many digits, in 128 bits, and divides it by y. Division by zero is Function's to warn about.
func divide(out *batch.Vector, x, y []int64, digits int) bool {
	if digits < 0 || digits >= len(batch.Pow10) {
		return false
	}
	for i := range out.Ints {
		high, low := bits.Mul64(abs(x[i]), uint64(batch.Pow10[digits]))
		if high >= abs(y[i]) {
			if out.Nulls.Has(i) {
				continue
			}
			return false
		}
		quotient, _ := bits.Div64(high, low, abs(y[i]))
		if quotient > math.MaxInt64 {
			return false
		}
		sign := (x[i] ^ y[i]) >> 63
		out.Ints[i] = int64(quotient) ^ sign - sign
	}
	return true
}

func remainder(out *batch.Vector, x, y []int64) bool {
	for i := range out.Ints {
		if y[i] != 0 {
			out.Ints[i] = x[i] % y[i]
		} else if !out.Nulls.Has(i) {
			return false
		}
	}
	return true
}

func cast(out, v *batch.Vector, op Op) bool {
	from, to := v.Type, out.Type
	switch {
	case from.Kind == batch.Date && to.Kind == batch.DateTime:
		for i, days := range v.Ints {
			out.Ints[i] = days * batch.Day
		}
		return true
	case from.Kind == batch.DateTime && to.Kind == batch.Date:
		for i, micros := range v.Ints {
			out.Ints[i], _ = batch.SplitDateTime(micros)
		}
		return true
	case from.Kind == batch.DateTime && to.Kind == batch.Time:
		for i, micros := range v.Ints {
			_, out.Ints[i] = batch.SplitDateTime(micros)
		}
		return from.Scale <= to.Scale
	case !to.Kind.Exact():
		copy(out.Ints, v.Ints)
		return from.Kind == to.Kind && from.Scale <= to.Scale
	case from.Scale <= to.Scale:
		if !shiftLeft(out.Ints, v.Ints, to.Scale-from.Scale) {
			return false
		}
	case !shiftRight(out.Ints, v.Ints, from.Scale-to.Scale, op):
		return false
	}
	switch to.Kind {
	case batch.BigInt:
		return true
	case batch.Decimal:
		return to.Size >= len(batch.Pow10) || magnitude(out.Ints) < uint64(batch.Pow10[to.Size]-1)
	}
	return false
}

func shiftRight(out, values []int64, digits int, op Op) bool {
	if digits >= len(batch.Pow10) {
		return false
	}
	unit := uint64(batch.Pow10[digits])
	// What is added to the size of a positive and of a negative value, before digits are cut off.
	biases := map[Op][2]uint64{Cast: {unit / 2, unit / 2}, CastDown: {0, unit - 1}, CastUp: {unit - 1, 0}}[op]
	for i, n := range values {
		out[i] = int64((abs(n)+biases[uint64(n)>>63])/unit) ^ n>>63 - n>>63
	}
	return true
}

func floor(out, values []int64, unit int64) {
	for i, micros := range values {
		_, rest := batch.SplitDateTime(micros)
		if unit != batch.Day {
			rest %= unit
		}
		out[i] = micros - rest
	}
}

// epoch is 0 outside the range of UNIX_TIMESTAMP.
func epoch(out, values []int64, scale int) {
	const end = 32536771200 * batch.Second
	for i, micros := range values {
		switch {
		case micros < batch.Second || micros >= end:
			out[i] = 0
		case scale == 0:
			out[i] = micros / batch.Second
		default:
			out[i] = micros / batch.Pow10[6-scale]
		}
	}
}
