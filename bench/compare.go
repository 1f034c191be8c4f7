package main

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Compare times ours and the peers in turns, checks that all answers agree, and
// prints a row. It returns the fastest peer's time over ours, or 0 for a case that was not asked for.
func (b *Bench) Compare(name string, target float64, ours Contender, peers ...Contender) (ratio float64, err error) {
	if !b.Wants(name) {
		return 0, nil
	}
	contenders := append([]Contender{ours}, peers...)
	runs := make([][]Result, len(contenders))
	for range b.Runs {
		for i, contender := range contenders {
			result, err := contender.Measure()
			if runs[i] = append(runs[i], result); err == nil {
				err = SameAnswer(runs[0][0].Answer, result.Answer)
			}
			if err != nil {
				return 0, fmt.Errorf("%s: %s: %w", name, contender.Name, err)
			}
		}
	}
	fastest := time.Duration(math.MaxInt64)
	var times []string
	for i, peer := range peers {
		took := median(runs[i+1]).Took
		fastest, times = min(fastest, took), append(times, peer.Name+" "+seconds(took))
	}
	own := median(runs[0])
	ratio = fastest.Seconds() / own.Took.Seconds()
	fmt.Printf("| %s | %s | %s | %.2fx | %s |\n", name, own, strings.Join(times, ", "), ratio, verdict(fmt.Sprintf("%gx", target), ratio >= target))
	return ratio, nil
}

// Report prints a row for a figure that has a target of its own and no peer.
func (b *Bench) Report(name, figure, target string, met bool) {
	fmt.Printf("| %s | %s | | | %s |\n", name, figure, verdict(target, met))
}

func verdict(target string, met bool) string {
	if met {
		return target + ", met"
	}
	return target + ", **missed**"
}

// Measure runs the contender once.
func (c Contender) Measure() (Result, error) {
	if c.Before != nil {
		if err := c.Before(); err != nil {
			return Result{}, err
		}
	}
	started := time.Now()
	result, err := c.Run()
	result.Took = cmp.Or(result.Took, time.Since(started))
	if err == nil && c.Answer != nil {
		result.Answer, err = c.Answer()
	}
	return result, err
}

func median(runs []Result) Result {
	return slices.SortedFunc(slices.Values(runs), func(a, b Result) int { return cmp.Compare(a.Took, b.Took) })[len(runs)/2]
}

func (r Result) String() string {
	if r.Memory == 0 {
		return seconds(r.Took)
	}
	return fmt.Sprintf("%s, %d MB", seconds(r.Took), r.Memory/1e6)
}

func seconds(took time.Duration) string {
	if took < time.Second/10 {
		return fmt.Sprintf("%.1f ms", took.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", took.Seconds())
}

// SameAnswer compares two CSV texts. Numbers may differ by what the peers' floating
// point loses, and by MySQL's rounding of an average to four more places.
func SameAnswer(want, got string) error {
	if want == got && strings.TrimSpace(want) != "" {
		return nil
	}
	wanted, wantErr := csv.NewReader(strings.NewReader(want)).ReadAll()
	gotten, gotErr := csv.NewReader(strings.NewReader(got)).ReadAll()
	if wantErr != nil || gotErr != nil || len(wanted) != len(gotten) || len(wanted) == 0 {
		return fmt.Errorf("the answer is %.300q, and ours %.300q", got, want)
	}
	for i := range wanted {
		if !slices.EqualFunc(wanted[i], gotten[i], sameCell) {
			return fmt.Errorf("line %d of the answer is %q, and ours %q", i+1, gotten[i], wanted[i])
		}
	}
	return nil
}

func sameCell(want, got string) bool {
	wanted, wantErr := strconv.ParseFloat(want, 64)
	gotten, gotErr := strconv.ParseFloat(got, 64)
	if wantErr != nil || gotErr != nil || !strings.ContainsAny(want+got, ".e") {
		return want == got
	}
	slack := math.Abs(wanted) * 1e-9
	if _, fraction, _ := strings.Cut(want, "."); len(fraction) >= 4 {
		slack += math.Pow10(-len(fraction))
	}
	return math.Abs(wanted-gotten) <= slack
}
