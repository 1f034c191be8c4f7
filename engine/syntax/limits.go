package syntax

import "fmt"

// The bounds of a statement. Whatever walks its tree needs stack for each level.
const (
	maxTokens = 4_000_000
	// maxNesting is the parser's own.
	maxNesting = 200
	// maxRun bounds the tokens between commas, any of which may add a level until chains are balanced.
	maxRun = 200_000
	// MaxDepth bounds the levels of a tree.
	MaxDepth = 5000
)

// ErrTooDeep is the error for a tree of more than MaxDepth levels.
var ErrTooDeep = fmt.Errorf("the statement has operators, subqueries or views more than %d levels deep", MaxDepth)

// checkNesting refuses a statement whose tree could exhaust the stack before it is measured.
func checkNesting(code []*Token) error {
	type level struct{ run, longest int }
	levels := []level{{}}
	for _, token := range code {
		top := &levels[len(levels)-1]
		switch {
		case token.Is("(") && len(levels) > maxNesting:
			return fmt.Errorf("parentheses are nested more than %d deep", maxNesting)
		case token.Is("("):
			levels = append(levels, level{})
		case token.Is(")") && len(levels) > 1:
			levels = levels[:len(levels)-1]
			levels[len(levels)-1].run += 1 + max(top.run, top.longest)
		case token.Is(","):
			*top = level{longest: max(top.run, top.longest)}
		default:
			top.run++
		}
		if levels[len(levels)-1].run > maxRun {
			return fmt.Errorf("the statement has more than %d words and symbols without a comma between them", maxRun)
		}
	}
	return nil
}
