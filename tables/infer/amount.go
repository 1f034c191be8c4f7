package infer

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
)

// sign is what stood around the digits of a number.
type sign struct {
	minuses int
	// accounting says that a number without a unit has its minus as in (5), 5- or - 5.
	accounting bool
	bracketed  bool // as in (5)
}

// mayBeLabel tells (12.50) from what could be a footnote, a list or a part number: (1), (1,2), 12-.
func (s sign) mayBeLabel(inner []byte) bool {
	return s.accounting && !isDecimalSep(inner, len(inner)-len(".00"))
}

func isDecimalSep(text []byte, at int) bool { return at >= 0 && (text[at] == '.' || text[at] == ',') }

// unwrap takes the sign and the units, each at most once, off a number: -$5, ($5), $5 USD.
func unwrap(cell []byte, units []string) (inner []byte, s sign) {
	var taken uint // a bit for each of the units
	var unit string
	for size := 0; size != len(cell) && len(cell) > 0 && (!isDigit(cell[0]) || !isDigit(cell[len(cell)-1])); cell = bytes.TrimSpace(cell) {
		size = len(cell)
		switch first, last := cell[0], cell[size-1]; {
		case first == '(' && last == ')':
			cell, s = cell[1:size-1], sign{s.minuses + 1, true, true}
		case last == '-' && !isDecimalSep(cell, size-2): // 5.- is five francs and no cents
			cell, s = cell[:size-1], sign{s.minuses + 1, true, false}
		case first == '-':
			cell, s = cell[1:], sign{s.minuses + 1, s.accounting || cell[1] == ' ', false}
		default:
			if rest, i := cutLongestUnit(cell, units); i >= 0 && taken>>i&1 == 0 {
				cell, unit, taken = rest, units[i], taken|1<<i
			}
		}
	}
	if taken == 0 {
		return cell, s
	}
	if len(cell) == 0 && s.minuses == 1 && isCurrency(unit) { // a spreadsheet shows zero as $ -
		return []byte("0"), sign{}
	}
	return cell, sign{minuses: s.minuses}
}

// cutLongestUnit takes a unit off either end of a cell, and returns its place among the units, or -1.
func cutLongestUnit(cell []byte, units []string) (rest []byte, found int) {
	rest, found = cell, -1
	for i, unit := range units {
		cut, ok := bytes.CutPrefix(cell, []byte(unit))
		if !ok {
			cut = bytes.TrimSuffix(cell, []byte(unit))
		}
		if len(cut) < len(rest) {
			rest, found = cut, i
		}
	}
	return rest, found
}

func isCurrency(unit string) bool {
	codes := [...]string{"USD", "EUR", "GBP", "CHF", "JPY", "CNY", "RMB", "HKD", "CAD", "AUD", "INR", "kr", "zł", "Kč"}
	return slices.Contains(codes[:], unit) || strings.ContainsFunc(unit, func(letter rune) bool {
		return unicode.Is(unicode.Sc, letter) || strings.ContainsRune("元円원", letter)
	})
}

// parseSigned is parse for what unwrap has left.
func (n *number) parseSigned(inner []byte, s sign, separator byte) bool {
	if !n.parse(inner, separator) || s.minuses > 1 || s.minuses == 1 && (n.negative || inner[0] == '+') {
		return false
	}
	n.negative = n.negative || s.minuses == 1
	return true
}
