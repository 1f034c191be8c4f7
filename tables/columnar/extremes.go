package columnar

import (
	"math"
	"math/big"
	"slices"

	"ccvfs/batch"
)

// Extremes returns the least and the greatest of values that have no NULLs. It
// returns nil if there are none, or if they are unfit for a file's statistics.
func Extremes(v *batch.Vector) *batch.Vector {
	const longest = 256
	extremes := &batch.Vector{Type: v.Type}
	switch kind := v.Type.Kind; {
	case v.Len() == 0 || kind == batch.JSON:
		return nil
	case kind.HasSpans():
		low, high := spanExtremes(v)
		if max(len(low), len(high)) > longest {
			return nil
		}
		extremes.AppendBytes(low)
		extremes.AppendBytes(high)
	case kind == batch.Double:
		if slices.ContainsFunc(v.Floats, math.IsNaN) {
			return nil
		}
		extremes.Floats = numberExtremes(v.Floats)
		for i, sign := range []float64{-1, 1} {
			if extremes.Floats[i] == 0 { // both zeros lie within the extremes
				extremes.Floats[i] = math.Copysign(0, sign)
			}
		}
	case v.Wide():
		extremes.Big = []*big.Int{slices.MinFunc(v.Big, (*big.Int).Cmp), slices.MaxFunc(v.Big, (*big.Int).Cmp)}
	default:
		extremes.Ints = numberExtremes(v.Ints)
	}
	return extremes
}

func numberExtremes[T int64 | float64](values []T) []T {
	low, high := values[0], values[0]
	for _, value := range values {
		if value < low {
			low = value
		}
		if value > high {
			high = value
		}
	}
	return []T{low, high}
}

func spanExtremes(v *batch.Vector) (low, high []byte) {
	low, high = v.Bytes(0), v.Bytes(0)
	for i := range v.Spans {
		if value := v.Bytes(i); string(value) < string(low) {
			low = value
		} else if string(value) > string(high) {
			high = value
		}
	}
	return low, high
}
