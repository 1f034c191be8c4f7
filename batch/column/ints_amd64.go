package column

import (
	"math"

	"golang.org/x/sys/cpu"
)

// vectored is how many of n values the assembly takes.
func vectored(n int) int { return n &^ 7 * Bit(cpu.X86.HasAVX2) }

// The assembly flips the 4 bits that it finds for 4 rows with flip, which is 0 or this.
const allLanes = 15

func selectRangeFast(out []int32, values []int64, low, high int64, inside bool) (done, kept int) {
	if done = vectored(len(values)); done > 0 {
		// Adding the least number makes a signed comparison order as an unsigned one.
		kept = selectAbove(&out[0], &values[0], done, low+math.MinInt64, high-low+math.MinInt64, allLanes*Bit(inside))
	}
	return done, kept
}

func selectLessFast(out []int32, a, b []int64, want bool) (done, kept int) {
	if done = vectored(len(a)); done > 0 {
		kept = selectLess(&out[0], &a[0], &b[0], done, allLanes*Bit(!want))
	}
	return done, kept
}

func rangeFast(values []int64) (done int, low, high int64) {
	low, high = math.MaxInt64, math.MinInt64
	if done = vectored(len(values)); done > 0 {
		var lows, highs [8]int64
		extremes(&values[0], done, &lows, &highs)
		for lane := range lows {
			low, high = min(low, lows[lane]), max(high, highs[lane])
		}
	}
	return done, low, high
}

func unpackFast(out []int64, steps []byte, width int, least, step int64) (done int) {
	if done = vectored(len(out)); done > 0 {
		widen(&out[0], &steps[0], done, width, least, step)
	}
	return done
}

//go:noescape
func selectAbove(out *int32, values *int64, count int, origin, limit int64, flip int) (kept int)

//go:noescape
func selectLess(out *int32, a, b *int64, count, flip int) (kept int)

//go:noescape
func extremes(values *int64, count int, lows, highs *[8]int64)

//go:noescape
func widen(out *int64, steps *byte, count, width int, least, step int64)

// setLanes lists the bits that are set in each 4-bit number.
var setLanes = [16][4]int32{ //nolint:unused // the assembly reads it
	{}, {0}, {1}, {0, 1}, {2}, {0, 2}, {1, 2}, {0, 1, 2},
	{3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3},
}
