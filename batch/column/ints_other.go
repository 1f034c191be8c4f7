//go:build !amd64

package column

import "math"

func selectRangeFast([]int32, []int64, int64, int64, bool) (done, kept int) { return 0, 0 }

func selectLessFast([]int32, []int64, []int64, bool) (done, kept int) { return 0, 0 }

func rangeFast([]int64) (done int, low, high int64) { return 0, math.MaxInt64, math.MinInt64 }

func unpackFast([]int64, []byte, int, int64, int64) (done int) { return 0 }
