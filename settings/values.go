package settings

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // zones work on hosts that have no zone database

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"

	"ccvfs/settings/datefmt"
)

func verbatim(text string) (string, error) { return text, nil }

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is not true or false", text)
}

func atLeast(least int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < least {
			return 0, fmt.Errorf("%q is not a whole number of at least %d", text, least)
		}
		return n, nil
	}
}

func oneOf(choices ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		for _, choice := range choices {
			if strings.EqualFold(choice, text) {
				return choice, nil
			}
		}
		return "", fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
	}
}

// character takes one of the given characters, or "none" for 0.
func character(choices string) func(string) (byte, error) {
	return func(text string) (byte, error) {
		switch text = unescape(text); {
		case text == "" || strings.EqualFold(text, "none"):
			return 0, nil
		case len(text) == 1 && strings.Contains(choices, text):
			return text[0], nil
		}
		return 0, fmt.Errorf("%q is not none or one of %s", text, strings.Join(strings.Split(choices, ""), " "))
	}
}

// ParseSize reads a number of bytes such as 4096, 64MiB or 1.5GB.
func ParseSize(text string) (int64, error) { return sizeWithin(0, 1<<62)(text) }

func sizeWithin(least, most uint64) func(string) (int64, error) {
	return func(text string) (int64, error) {
		size, err := humanize.ParseBytes(text)
		if err != nil {
			return 0, fmt.Errorf("%q is not a size such as 64MiB", text)
		}
		if size < least || size > most {
			return 0, fmt.Errorf("%q is not between %s and %s", text, humanize.IBytes(least), humanize.IBytes(most))
		}
		return int64(size), nil
	}
}

func setBlockSize(s *Settings, values []string) error {
	size, err := sizeWithin(1, 64<<20)(values[len(values)-1])
	s.BlockSize = int(size)
	return err
}

// unescape reads \t, \n, \r, \x01 and \u0001 as Go and Java do, and a backslash
// before punctuation as that character, which is how CloudCanal spells $ and |.
func unescape(text string) string {
	var plain strings.Builder
	for text != "" {
		letter, multibyte, rest, err := strconv.UnquoteChar(text, 0)
		switch {
		case err == nil && !multibyte:
			plain.WriteByte(byte(letter))
			text = rest
		case err == nil:
			plain.WriteRune(letter)
			text = rest
		case len(text) > 1 && strings.IndexByte("!\"#$%&'()*+,-./:;<=>?@[]^_`{|}~", text[1]) >= 0:
			plain.WriteByte(text[1])
			text = text[2:]
		default:
			plain.WriteByte(text[0])
			text = text[1:]
		}
	}
	return plain.String()
}

// Literal spells a separator so that colSep and lineSep read it back unchanged.
func Literal(separator string) string {
	quoted := strconv.Quote(separator)
	return quoted[1 : len(quoted)-1]
}

func parseColSep(text string) (string, error) {
	if text = unescape(text); strings.ContainsAny(text, "\r\n") {
		return "", errors.New("cannot hold a line break")
	}
	return text, nil
}

func parseLineSep(text string) (string, error) {
	if text == "" {
		return "", errors.New("cannot be empty")
	}
	return unescape(text), nil
}

func parseUnit(text string) (string, error) {
	if text = strings.TrimSpace(text); text == "" || strings.ContainsAny(text, "0123456789+-") {
		return "", fmt.Errorf("%q is not a unit such as $, %% or kg", text)
	}
	return text, nil
}

func setHeaderRows(s *Settings, values []string) (err error) {
	s.Header = Option[bool]{true, true}
	if s.HeaderRows, err = strconv.Atoi(values[len(values)-1]); err != nil || s.HeaderRows < 1 || s.HeaderRows > 16 {
		return fmt.Errorf("%q is not a whole number from 1 to 16", values[len(values)-1])
	}
	return nil
}

func parseSuffixes(values []string) []string {
	var suffixes []string
	for suffix := range strings.SplitSeq(strings.ToLower(strings.Join(values, ",")), ",") {
		if suffix = strings.TrimSpace(suffix); suffix == "empty" {
			suffixes = append(suffixes, "")
		} else if suffix != "" {
			suffixes = append(suffixes, "."+strings.TrimLeft(suffix, "*."))
		}
	}
	return suffixes
}

// otherEncodingNames are those that people bring from Python and MySQL.
var otherEncodingNames = map[string]string{
	"utf-8": "utf-8", "utf-8-sig": "utf-8", "utf8mb4": "utf-8", "latin-1": "latin1", "cp932": "shift_jis", "cp949": "euc-kr", "cp950": "big5",
}

// setEncoding takes the names of the web and of IANA, which include Java's.
func setEncoding(s *Settings, values []string) error {
	name := values[len(values)-1]
	found, err := htmlindex.Get(name)
	if err != nil || found == encoding.Replacement { // which stands for those that browsers refuse
		found, _ = ianaindex.IANA.Encoding(name)
	}
	if other, ok := otherEncodingNames[strings.ReplaceAll(strings.ToLower(name), "_", "-")]; ok {
		found, _ = htmlindex.Get(other)
	}
	switch found {
	case nil:
		return fmt.Errorf("%q is not an encoding such as utf-8, gbk, gb18030, big5, shift_jis, utf-16 or windows-1252", name)
	case unicode.UTF8:
		found = nil
	}
	s.Encoding = found
	return nil
}

func parseDateFormat(pattern string) (string, error) {
	_, err := datefmt.Compile(pattern)
	return pattern, err
}

func setTimeZone(s *Settings, values []string) (err error) {
	name := values[len(values)-1]
	offset := strings.TrimPrefix(strings.TrimPrefix(name, "GMT"), "UTC")
	if len(offset) == len("+8") {
		offset = offset[:1] + "0" + offset[1:]
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if moment, err := time.Parse(layout, offset); err == nil {
			_, seconds := moment.Zone()
			s.TimeZone = time.FixedZone(name, seconds)
			return nil
		}
	}
	if s.TimeZone, err = time.LoadLocation(name); err != nil {
		return fmt.Errorf("%q is not a zone such as Asia/Shanghai or +08:00", name)
	}
	return nil
}

func parseErrorLimit(text string) (ErrorLimit, error) {
	if number, ok := strings.CutSuffix(text, "%"); ok {
		if percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64); err == nil && percent >= 0 && percent <= 100 {
			return ErrorLimit{Fraction: percent / 100}, nil
		}
	} else if rows, err := strconv.ParseInt(text, 10, 64); err == nil && rows >= 0 {
		return ErrorLimit{Rows: rows}, nil
	}
	return ErrorLimit{}, fmt.Errorf("%q is not a count such as 10 or a percentage such as 2%%", text)
}

func parseWriteMode(text string) (WriteMode, error) {
	mode, err := oneOf(string(NonConflict), string(Append), string(Overwrite), "truncate")(text)
	if mode == "truncate" {
		return Overwrite, nil
	}
	return WriteMode(mode), err
}

func parseFileName(text string) (string, error) {
	caseFunction := regexp.MustCompile(`to(Lower|Upper)\('([^']*)'\)`)
	return caseFunction.ReplaceAllStringFunc(text, func(call string) string {
		parts := caseFunction.FindStringSubmatch(call)
		if parts[1] == "Lower" {
			return strings.ToLower(parts[2])
		}
		return strings.ToUpper(parts[2])
	}), nil
}
