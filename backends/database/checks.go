package database

import (
	"fmt"
	"math"
	"strconv"

	"ccvfs/batch"
)

// Check says why a value that is not NULL cannot be stored unchanged.
type Check func(v *batch.Vector, row int) error

// Where makes a Check of a condition, for the type with the given name.
func Where(typeName string, fits func(v *batch.Vector, row int) bool) Check {
	return func(v *batch.Vector, row int) error {
		if fits(v, row) {
			return nil
		}
		return fmt.Errorf("%.80q does not fit %s", v.AppendShortText(nil, row), typeName)
	}
}

// Between checks a value that is stored in Ints.
func Between(typeName string, least, most int64) Check {
	return Where(typeName, func(v *batch.Vector, row int) bool { return v.Ints[row] >= least && v.Ints[row] <= most })
}

// Single checks that a number keeps its value, or else all its digits, in a 32-bit float.
func Single(typeName string) Check {
	return Where(typeName, func(v *batch.Vector, row int) bool {
		var space [32]byte
		value := v.Floats[row]
		if float64(float32(value)) == value || math.IsNaN(value) {
			return true
		}
		printed, err := strconv.ParseFloat(string(strconv.AppendFloat(space[:0], float64(float32(value)), 'e', -1, 32)), 64)
		return err == nil && printed == value
	})
}
