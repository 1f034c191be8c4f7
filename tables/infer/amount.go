package infer

import "bytes"

// sign is what stood around the digits of a number.
type sign struct {
	minuses int
	// accounting says that a number without a unit has its minus as in (5), 5- or - 5.
	accounting bool
}

// mayBeLabel tells (12.50) from what could be a footnote, a list or a part number: (1), (1,2), 12-.
func (s sign) mayBeLabel(inner []byte) bool {
	return s.accounting && !isDecimalSep(inner, len(inner)-len(".00"))
}

func isDecimalSep(text []byte, at int) bool { return at >= 0 && (text[at] == '.' || text[at] == ',') }

// unwrap takes the sign and any of the units off a number: -$5, ($5), 5 €.
func unwrap(cell []byte, units []string) (inner []byte, s sign) {
	hadUnit := false
	for size := 0; size != len(cell) && len(cell) > 0 && (!isDigit(cell[0]) || !isDigit(cell[len(cell)-1])); cell = bytes.TrimSpace(cell) {
		size = len(cell)
		switch first, last := cell[0], cell[size-1]; {
		case first == '(' && last == ')':
			cell, s = cell[1:size-1], sign{s.minuses + 1, true}
		case last == '-' && !isDecimalSep(cell, size-2): // 5.- is five francs and no cents
			cell, s = cell[:size-1], sign{s.minuses + 1, true}
		case first == '-':
			cell, s = cell[1:], sign{s.minuses + 1, s.accounting || cell[1] == ' '}
		default:
			for _, unit := range units {
				cell = bytes.TrimSuffix(bytes.TrimPrefix(cell, []byte(unit)), []byte(unit))
			}
			hadUnit = hadUnit || len(cell) < size
		}
	}
	if len(cell) == 0 && hadUnit && s.minuses == 1 { // a spreadsheet shows zero as $ -
		return []byte("0"), sign{}
	}
	return cell, sign{s.minuses, s.accounting && !hadUnit}
}

// parseSigned is parse for what unwrap has left.
func (n *number) parseSigned(inner []byte, s sign, separator byte) bool {
	if !n.parse(inner, separator) || s.minuses > 1 || s.minuses == 1 && (n.negative || inner[0] == '+') {
		return false
	}
	n.negative = n.negative || s.minuses == 1
	return true
}
