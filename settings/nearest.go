package settings

import (
	"slices"
	"strings"
)

// Nearest is the candidate that takes the fewest edits to reach from name, ignoring case.
func Nearest(name string, candidates []string) string {
	return slices.MinFunc(candidates, func(a, b string) int { return editDistance(name, a) - editDistance(name, b) })
}

func editDistance(from, to string) int {
	target := []rune(strings.ToLower(to))
	costs := make([]int, len(target)+1)
	for j := range costs {
		costs[j] = j
	}
	for _, letter := range strings.ToLower(from) {
		diagonal := costs[0]
		costs[0]++
		for j, wanted := range target {
			if letter != wanted {
				diagonal++
			}
			diagonal, costs[j+1] = costs[j+1], min(diagonal, costs[j]+1, costs[j+1]+1)
		}
	}
	return costs[len(target)]
}
