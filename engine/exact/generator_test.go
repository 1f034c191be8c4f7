package exact_test

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

//go:embed testdata/grammar.txt
var grammarText string

// A rule is its choices, of which the first few are the simplest.
type rule struct {
	choices []string
	simple  int
}

func parseGrammar(text string) map[string]rule {
	rules, name := map[string]rule{}, ""
	for line := range strings.Lines(text) {
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "" || line[0] == '#':
		case line[0] != '\t':
			name = trimmed
		default:
			r := rules[name]
			if r.choices = append(r.choices, strings.Split(trimmed, " ¦ ")...); r.simple == 0 {
				r.simple = len(r.choices)
			}
			rules[name] = r
		}
	}
	return rules
}

type generator struct {
	*rand.Rand
	rules    map[string]rule
	repeated map[string]string
}

// slot matches a rule to expand, or a column of a table in scope. JSON paths are in quotes.
var slot = regexp.MustCompile(`\{([a-z]+)(#\d)?(?:@([a-z]+))?\}|'\$|\$\.[a-z]+`)

// query returns a statement, and whether it says in which order its rows come.
func (g *generator) query() (text string, isOrdered bool) {
	g.repeated = map[string]string{}
	start := "unordered"
	if isOrdered = g.IntN(7) == 0; isOrdered {
		start = "ordered"
	}
	return g.expand(g.pick(g.rules[start].choices), "", 1+g.IntN(3)), isOrdered
}

func (g *generator) pick(choices []string) string { return choices[g.IntN(len(choices))] }

func (g *generator) expand(template, scope string, depth int) string {
	return slot.ReplaceAllStringFunc(template, func(written string) string {
		parts := slot.FindStringSubmatch(written)
		switch {
		case written[0] == '\'':
			return written
		case written[0] == '$' && scope == "":
			return fmt.Sprintf("(SELECT %s FROM t WHERE id = %d)", written[2:], 1+g.IntN(20))
		case written[0] == '$':
			return string(scope[g.IntN(len(scope))]) + written[1:]
		}
		if text, ok := g.repeated[parts[1]+parts[2]]; ok {
			return text
		}
		r, inner, left := g.rules[parts[1]], scope, depth
		if parts[3] != "" {
			inner = parts[3]
		}
		if depth <= 0 || g.IntN(5) == 0 {
			r.choices = r.choices[:r.simple]
		} else if len(r.choices) > r.simple {
			left--
		}
		text := g.expand(g.pick(r.choices), inner, left)
		if parts[2] != "" {
			g.repeated[parts[1]+parts[2]] = text
		}
		return text
	})
}

// columnValues has the cells that each column draws from. Its first value settles the column's type.
var columnValues = [][]string{
	{"k", "1", "2", "3", "0", "1", "2", "-1", "5"},
	{"i", "7", "0", "1", "-1", "2", "200", "-37", "128", "65536", "2147483647", "100"},
	{"g", "9007199254740993", "9007199254740992", "9007199254740993", "-9007199254740995", "3037000500", "4611686018427387904", "12"},
	{"n", "2.50", "0.00", "1.00", "2.51", "-2.50", "0.05", "7.00", "199.99", "-0.49", "50.01"},
	{"p", "2.505", "2.500", "1.000", "0.001", "-7.125", "1234567.891", "0.050"},
	{"f", "1e-40", "2.5e0", "1e0", "-0.5e0", "1e-1", "1.5e10", "0e0", "7e0", "3.14159e0"},
	{"b", "true", "false"},
	{"s", "cab", "Cab", "cab", "van", "a", "", "拼车", "é", "E", "cab "},
	{"w", "a cab, a van", " padded ", "100%", "a_b", "café 拼车 12", "aaa", "Ünï", "2024-03-01", "b"},
	{"z", "007", "7", "2.50", "-1", "+3", "0", "12", "1e2"},
	{"d", "2024-02-29", "2024-01-01", "2023-12-31", "2024-12-30", "2021-01-03", "2024-01-31", "2024-03-01", "1969-07-20", "2000-01-01", "2025-01-01"},
	{"m", "2024-02-29 23:59:59", "2024-01-01 00:00:00", "2024-03-01 09:30:00", "2023-01-01 12:00:01", "2038-01-19 03:14:08", "1970-01-01 00:00:00"},
	{"u", "2024-12-31 23:59:59.999999", "2024-03-01 09:30:00.500000", "2024-01-01 00:00:00.000001", "2020-02-29 12:00:00.000000"},
	{"c", "10:30:00", "00:00:00", "23:59:59", "01:02:03", "12:00:00"},
	{"e", "2024/3/1", "2024-02-29", "2024-01-31 10:00:00", "2023-12-31 23:59:59.5", "20240101", "2024-06-01T12:00:00"},
	{"j", `{"a": 1, "b": [1, 2.5, "x"]}`, `{"a": 9007199254740993, "c": {"a": 2}}`, `{"a": 2.5, "b": null}`, `[1, {"a": 7}]`, `{"a": "7", "b": "é"}`, `{}`},
}

// table returns a header and rows, in which NULL is nil.
func (g *generator) table(rows int) (header []string, cells [][]any) {
	header = []string{"id"}
	for _, values := range columnValues {
		header = append(header, values[0])
	}
	for id := range rows {
		row := []any{fmt.Sprint(id + 1)}
		for _, values := range columnValues {
			switch {
			case id == 0:
				row = append(row, values[1])
			case g.IntN(7) == 0:
				row = append(row, nil)
			default:
				row = append(row, g.pick(values[1:]))
			}
		}
		cells = append(cells, row)
	}
	return header, cells
}
