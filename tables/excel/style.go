package excel

import "strings"

// style is what a cell's number format says its number means.
type style uint8

const (
	plainNumber style = iota
	dateOnly
	dateAndTime
	timeOfDay
	elapsedTime
	// keptRow marks a row that we wrote with only NULLs, which would otherwise pass for a blank one.
	keptRow
)

// keptRowFormat shows every value as General does.
const keptRowFormat = `General;\-General;General;@`

// styleOf classifies a number format, given those that the workbook defines.
func styleOf(id int, custom map[int]style) style {
	if s, ok := custom[id]; ok {
		return s
	}
	within := func(low, high int) bool { return id >= low && id <= high }
	switch {
	case id == 46, id == 79:
		return elapsedTime
	case id == 22, id == 77:
		return dateAndTime
	case within(18, 21), within(45, 47), within(32, 35), within(55, 56), within(75, 80):
		return timeOfDay
	case within(14, 17), within(27, 36), within(50, 58), within(71, 81): // those past 22 are East Asian and Thai
		return dateOnly
	}
	return plainNumber
}

// styleOfCode goes by the first section of a format code.
func styleOfCode(code string) style {
	if code == keptRowFormat {
		return keptRow
	}
	var letters []byte
	for code = strings.ToLower(code); code != "" && code[0] != ';'; {
		c := code[0]
		switch code = code[1:]; c {
		case '"':
			_, code, _ = strings.Cut(code, `"`)
		case '\\', '_', '*':
			code = code[min(1, len(code)):]
		case '[':
			var inside string
			if inside, code, _ = strings.Cut(code, "]"); inside != "" && strings.Trim(inside, "hms") == "" {
				return elapsedTime
			}
		default:
			letters = append(letters, c)
		}
	}
	tokens := strings.ReplaceAll(string(letters), "am/pm", "h")
	before, _, _ := strings.Cut(tokens, ".0") // of a second
	date, clock := strings.ContainsAny(tokens, "dy") || strings.Contains(tokens, "mmm"), strings.ContainsAny(tokens, "hs")
	switch {
	case strings.ContainsAny(before, "0#?") || strings.HasPrefix(tokens, ".0") || strings.Contains(tokens, "general") || strings.Contains(tokens, "standard"):
		return plainNumber
	case date && clock:
		return dateAndTime
	case clock:
		return timeOfDay
	case date, strings.Contains(tokens, "m"), strings.Contains(tokens, "aaa"): // aaa is a weekday in East Asia
		return dateOnly
	}
	return plainNumber
}

// style looks up the style of a cell. Excel shows one that is not defined as General.
func (b *book) style(index int) style {
	if index < len(b.styles) {
		return b.styles[index]
	}
	return plainNumber
}
