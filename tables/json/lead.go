package json

import "bytes"

// lead is the text from the end of one value to the start of the next, such as
// `, "name": `. Most records spell and order their keys as the one before did,
// so comparing a lead checks the syntax and finds the member at once.
type lead struct {
	head, mask [leadHead]byte // the start of text, for comparing it at once
	text       []byte
	member     *member // whose value comes next, if one does
	// closers is set within a skeleton: it closes all that is open before the lead.
	closers string
}

const leadHead = 32

func (l *lead) learn(text []byte, m *member) {
	*l = lead{text: append(l.text[:0], text...), member: m, closers: l.closers}
	for i := range copy(l.head[:], text) {
		l.mask[i] = 0xff
	}
}

func (l *lead) startsAt(text []byte, at int) bool {
	return len(l.text) > 0 && at < len(text) && text[at] == l.text[0] && bytes.HasPrefix(text[at:], l.text)
}

// followPortably goes from lead to lead, for as long as they are foreseen and each leads to a
// common scalar of a member that the record has not had. It may stop sooner. It returns the next lead and its place.
func followPortably(text []byte, at int, next *lead, record uint64) (int, *lead) {
	for m := next.member; m != nil && m.record != record && at+16 <= len(text); m = next.member {
		first, second := wordAt(text, at)^wordAt(next.head[:], 0), wordAt(text, at+8)^wordAt(next.head[:], 8)
		if first&wordAt(next.mask[:], 0)|second&wordAt(next.mask[:], 8) != 0 || len(next.text) > 16 && !next.startsAt(text, at) {
			break
		}
		start := at + len(next.text)
		end := commonScalar(text, start)
		if end == failed {
			break
		}
		m.start, m.end, m.record, m.escaped = uint32(start), uint32(end), record, false
		at, next = end, &m.follower
	}
	return at, next
}
