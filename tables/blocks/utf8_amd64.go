package blocks

import (
	"unicode/utf8"

	"golang.org/x/sys/cpu"
)

// validPrefix is the size of a start of text that is sure to be valid.
func validPrefix(text []byte) int {
	// The kernel looks back three bytes, so it starts after a few letters.
	start := 3
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	if !cpu.X86.HasAVX2 || start >= len(text) || !utf8.Valid(text[:start]) {
		return validPrefixPortably(text)
	}
	// The last letter that it has passed may be cut short.
	end := checkAVX2(text, start, &pairFaults) - 1
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}

// checkAVX2 checks 64 bytes at a time from start, and returns where it met a fault or ran out.
//
//go:noescape
func checkAVX2(text []byte, start int, faults *[3][16]byte) int

// The faults that two neighbouring bytes can show, after Keiser and Lemire.
const (
	tooShort    = 1 << iota // a lead with no continuation
	tooLong                 // a continuation after ASCII
	overlong3               // E0 80..9F
	tooLarge                // F4 90..BF and up
	surrogate               // ED A0..BF
	overlong2               // C0, C1
	badFourth               // F0 80..8F, and F5 80..8F and up
	twoTrailing             // right only as the third or fourth byte of a letter

	anyLow   = tooShort | tooLong | twoTrailing
	aboveF4  = anyLow | tooLarge | badFourth
	trailing = tooLong | overlong2 | twoTrailing
)

// pairFaults has the faults that are possible given the high half of the first
// byte, its low half, and the high half of the second. A pair has those in all three.
var pairFaults = [3][16]byte{
	{
		tooLong, tooLong, tooLong, tooLong, tooLong, tooLong, tooLong, tooLong,
		twoTrailing, twoTrailing, twoTrailing, twoTrailing,
		tooShort | overlong2, tooShort, tooShort | overlong3 | surrogate, tooShort | tooLarge | badFourth,
	},
	{
		anyLow | overlong2 | overlong3 | badFourth, anyLow | overlong2, anyLow, anyLow, anyLow | tooLarge,
		aboveF4, aboveF4, aboveF4, aboveF4, aboveF4, aboveF4, aboveF4, aboveF4, aboveF4 | surrogate, aboveF4, aboveF4,
	},
	{
		tooShort, tooShort, tooShort, tooShort, tooShort, tooShort, tooShort, tooShort,
		trailing | overlong3 | badFourth, trailing | overlong3 | tooLarge, trailing | surrogate | tooLarge, trailing | surrogate | tooLarge,
		tooShort, tooShort, tooShort, tooShort,
	},
}
