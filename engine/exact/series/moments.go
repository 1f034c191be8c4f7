package series

import "math"

// Moments is the state of a variance. Squares is the sum of the squared distances from the mean.
type Moments struct{ Count, Mean, Squares float64 }

// MomentsOf returns the moments of one value.
func MomentsOf(x float64) Moments { return Moments{Count: 1, Mean: x} }

// Merge adds the rows of b. For one row it is Welford's recurrence, and so rounds as MySQL does.
func (a Moments) Merge(b Moments) Moments {
	count, gap := a.Count+b.Count, (b.Mean-a.Mean)*b.Count
	mean := a.Mean + gap/count
	return Moments{count, mean, a.Squares + b.Squares + gap*(b.Mean-mean)}
}

// Spread is a variance or a standard deviation.
type Spread struct{ ofSample, isRoot bool }

// SpreadNamed knows MySQL's names for them.
func SpreadNamed(name string) (s Spread, ok bool) {
	switch name {
	case "var_pop", "variance", "var_samp":
		return Spread{ofSample: name == "var_samp"}, true
	case "stddev_pop", "stddev", "std", "stddev_samp":
		return Spread{ofSample: name == "stddev_samp", isRoot: true}, true
	}
	return s, false
}

// Of returns the spread of some values, unless they are too few.
func (s Spread) Of(m Moments) (spread float64, ok bool) {
	if s.ofSample {
		m.Count--
	}
	if spread = m.Squares / m.Count; s.isRoot {
		spread = math.Sqrt(spread)
	}
	return spread, m.Count > 0
}
