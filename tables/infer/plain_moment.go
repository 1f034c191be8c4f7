package infer

import (
	"encoding/binary"

	"ccvfs/batch"
	"ccvfs/settings/datefmt"
)

func (p *plainRule) readDate(data []byte, cell batch.Span) (int64, bool) {
	days, end := p.date(data, cell)
	return days, end == cell.End
}

func (p *plainRule) readTime(data []byte, cell batch.Span) (int64, bool) {
	micros, end := p.clock(data, cell)
	return micros, end == cell.End && cell.End-cell.Start >= uint32(shortestMoment)
}

func (p *plainRule) readDateTime(data []byte, cell batch.Span) (int64, bool) {
	days, at := p.date(data, cell)
	if at == 0 || at == cell.End || data[at] != ' ' && data[at] != 'T' {
		return days * batch.Day, at == cell.End
	}
	start := at + 1
	micros, at := p.clock(data, batch.Span{Start: start, End: cell.End})
	if micros += days * batch.Day; at == 0 || at == cell.End || at+1 == cell.End && data[at] == 'Z' {
		return micros, at > 0
	}
	r := datefmt.Reader{Text: data[at:cell.End]}
	offset, ok := r.Zone()
	micros -= int64(offset) * batch.Second
	mayBePeriod := data[at] == '-' && at-start <= uint32(len("09:00"))
	return micros, ok && r.Done() && inRange(micros) && !mayBePeriod
}

// usualDays has the lengths of the months, but for leap years.
var usualDays = [12]uint8{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// date reads 2024-03-01 and 2024/03/01 or, given an order, such as 1.3.2024. It returns where the date ends, or 0.
func (p *plainRule) date(data []byte, cell batch.Span) (days int64, end uint32) {
	if cell.End-cell.Start < 8 {
		return 0, 0
	}
	head := wordAt(data, cell.Start)
	var digits uint64 // yyyyMMdd
	if p.order == 0 {
		if marks := head & 0xff0000ff00000000; marks != '-'<<56|'-'<<32 && marks != '/'<<56|'/'<<32 {
			return 0, 0
		}
		digits, end = head&0xffffffff|head>>8&0xffff00000000|uint64(binary.LittleEndian.Uint16(data[cell.Start+8:]))<<48, cell.Start+10
	} else {
		first, firstSize := twoDigits(head)
		head >>= 8 * firstSize & 63
		second, secondSize := twoDigits(head >> 8)
		mark, year := byte(head), cell.Start+firstSize+secondSize+2
		if mark-'-' > '/'-'-' || data[year-1] != mark {
			return 0, 0
		}
		if p.order == DayFirst {
			first, second = second, first
		}
		digits, end = wordAt(data, year)&0xffffffff|first<<32|second<<48, year+4
	}
	digits ^= zeroes
	pairs := digits * (10<<8 + 1) >> 8
	year, month, day := int(pairs&0xff)*100+int(pairs>>16&0xff), int(pairs>>32&0xff), int(pairs>>48&0xff)
	if nonDigits(digits) != 0 || end > cell.End || uint(month-1) > 11 || day == 0 || day > int(usualDays[month-1]) && day > batch.DaysIn(year, month) {
		return 0, 0
	}
	return batch.Days(year, month, day), end
}

// twoDigits is the first two bytes of a word, or a zero and the first if the second is no digit.
func twoDigits(word uint64) (pair uint64, size uint32) {
	if pair, size = word&0xffff, 2; !isDigit(byte(word >> 8)) {
		pair, size = word&0xff<<8|'0', 1
	}
	return pair, size
}

// clock reads 9:30, 09:30:00 and 09:30:00.25, also with AM or PM. It returns where the time ends, or 0.
func (p *plainRule) clock(data []byte, cell batch.Span) (micros int64, end uint32) {
	const colons, noSeconds = 0xff0000ff0000, ('0'<<16 | '0'<<8 | ':') << 40
	word, end := wordAt(data, cell.Start), cell.Start+8
	if byte(word>>8) == ':' {
		word, end = word<<8|'0', end-1
	}
	hasSeconds := end <= cell.End && byte(word>>40) == ':'
	if !hasSeconds {
		word, end = word&(1<<40-1)|noSeconds, end-3
	}
	word ^= zeroes&^colons | ':'*ones&colons
	pairs := word * (10<<8 + 1) >> 8
	hour, minute, second := pairs&0xff, pairs>>24&0xff, pairs>>48&0xff
	if nonDigits(word)|word&colons != 0 || end > cell.End || hour > 23 || minute > 59 || second > 59 {
		return 0, 0
	}
	if point := end; hasSeconds && point < cell.End && data[point] == '.' {
		var fraction uint64
		if fraction, end = addDigits(0, data, point+1, cell.End); end-point-2 > 5 {
			return 0, 0
		}
		if micros = int64(fraction) * batch.Pow10[7-(end-point)]; p.scale < 6 && micros%batch.Pow10[6-p.scale] != 0 {
			return 0, 0
		}
	}
	if half := data[end:cell.End]; len(half) == 3 && hour <= 12 && (string(half) == " AM" || string(half) == " PM") {
		hour, end = hour%12+uint64(half[1]-'A')/('P'-'A')*12, cell.End
	}
	return micros + int64(hour*3600+minute*60+second)*batch.Second, end
}
