package infer

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"ccvfs/batch"
)

// An obstacle is a cell that keeps a column text, though a person would take
// it for a number or for no value. It is never guessed at; a warning shows it.

func (e *Evidence) isObstacle(cell []byte, mark batch.Mark) bool {
	return isPlaceholder(cell) || mark == batch.Spelled && (string(cell) == e.Heading || hasPlus(cell) || unitOf(cell) != "")
}

// Obstructed reports whether some cell was an obstacle.
func (e *Evidence) Obstructed() bool { return e.seen.has(obstructed) }

// Warning says why a column whose cells look typed is text, given its Verdict's Doubt. Otherwise it is empty.
func (e *Evidence) Warning(doubt string) string {
	example := []byte(e.example)
	switch {
	case e.noType(), e.seen.has(nested), !e.seen.has(someTyped):
		return ""
	case e.seen.has(obstructed):
	case doubt == "":
		return ""
	case e.seen.mayBeLabels() && doubt == "decimalSep":
		return fmt.Sprintf("stays text because values such as %s can be read in more than one way; set %s to read them as numbers", Quote(example), doubt)
	default:
		return fmt.Sprintf("stays text because its values can be read in more than one way; set %s to choose", doubt)
	}
	advice := adviceOn(example)
	switch {
	case e.example == e.Heading && e.example != "":
		advice = "the header seems to be repeated, as in files that were joined: a glob reads the originals as one table"
	case advice == "":
		advice = "declare the column to read them as numbers"
	}
	return fmt.Sprintf("stays text because of values such as %s; %s", Quote(example), advice)
}

// adviceOn names the setting under which a cell would be no obstacle, if there is one.
func adviceOn(cell []byte) string {
	if isPlaceholder(cell) {
		return nullAdvice(cell)
	}
	if unit := unitOf(cell); unit != "" {
		return fmt.Sprintf("set dropUnits=%s to read the number without its unit", unit)
	}
	return ""
}

func nullAdvice(cell []byte) string {
	return fmt.Sprintf("if it means NULL, set nullFormat=%s (case matters)", cell)
}

// isPlaceholder knows what people and programs write for a missing value.
func isPlaceholder(cell []byte) bool {
	const longest = len("0000-00-00 00:00:00.000000")
	if len(cell) > longest {
		return false
	}
	words := [...]string{
		"none", "nil", "nan", "nat", "inf", "-inf", "infinity", "-infinity", "null", "(null)", "<null>", "na", "<na>", "n/a", "n.a.", "undefined", "无",
		"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!",
	}
	return len(bytes.Trim(cell, "-–—./?")) == 0 || len(cell) >= len("00/00/00") && len(bytes.Trim(cell, "0-./: ")) == 0 ||
		slices.ContainsFunc(words[:], func(word string) bool { return is(cell, word) })
}

// hasPlus knows +12.50, which is no telephone number.
func hasPlus(cell []byte) bool {
	var n number
	return cell[0] == '+' && (n.parse(cell, '.') || n.parse(cell, ',')) && n.places > 0 && n.places <= 3
}

// unitOf is the currency or percent sign of a cell that is otherwise a number, or "".
func unitOf(cell []byte) string {
	unit := string(bytes.TrimFunc(cell, func(letter rune) bool {
		return strings.ContainsRune("0123456789.,'’()-−", letter) || unicode.IsSpace(letter)
	}))
	if len(unit) > len("万元") || !isCurrency(unit) && !strings.ContainsAny(unit, "%％‰") {
		return ""
	}
	var n number
	if inner, s := unwrap(cell, []string{unit}); n.parseSigned(inner, s, '.') || n.parseSigned(inner, s, ',') {
		return unit
	}
	return ""
}
