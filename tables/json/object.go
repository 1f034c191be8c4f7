package json

import "ccvfs/batch"

// member is a key, and where its value was last found.
type member struct {
	name       string
	start, end uint32
	record     uint64 // the number of the record that had it
	escaped    bool
	// follower is what came after its value last time.
	follower lead
	skeleton skeleton
	// nested, if set, takes the scanner's place for an object or an array.
	nested func(at int) int
	// textual says that canal-json has given it a type that is no number.
	textual bool
}

// cell is a value as it is spelled. That of an absent key is empty.
type cell struct {
	batch.Span
	escaped bool
}

// objects finds the members of one object after another.
type objects struct {
	scanner
	members map[string]*member
	first   lead
	record  uint64
	name    []byte
	// adopt, if set, may find a member for a key that members lacks.
	adopt func(name string) *member

	// Of the last object: the keys that members lacks, and a key that it had twice.
	unknown  []string
	repeated *member
	stranger member // stands in for the unknown
}

// object moves past an object, whose members are then those of the current record.
func (o *objects) object(at int) int {
	o.record++
	o.unknown, o.repeated = o.unknown[:0], nil
	text, next := o.text, &o.first
	for at++; ; {
		var m *member
		if at, next = follow(text, at, next, o.record); o.peek(at) == '}' {
			return at + 1
		} else if next.startsAt(text, at) {
			m, at = next.member, at+len(next.text)
		} else if m, at = o.nextMember(at, next); m == nil {
			return at
		}
		if m.record == o.record && m != &o.stranger {
			o.repeated = m
		}
		start := at
		if at, m.escaped = commonScalar(text, at), false; at == failed {
			start, o.escaped = o.space(start), false
			switch {
			case o.peek(start)|0x20 != '{':
				at = o.value(start)
			case m.nested != nil:
				at = m.nested(start)
			default:
				at = o.nestedLike(&m.skeleton, start)
			}
			if at == failed {
				return failed
			}
			m.escaped = o.escaped
		}
		m.start, m.end, m.record, next = uint32(start), uint32(at), o.record, &m.follower
	}
}

// cellOf is a member's value in the current record.
func (o *objects) cellOf(m *member) cell {
	if m.record != o.record {
		return cell{}
	}
	return cell{batch.Span{Start: m.start, End: m.end}, m.escaped}
}

// adoptWithin makes a member of a key that nobody wants, so that it is passed as quickly as the others.
func (o *objects) adoptWithin(most int, name string) *member {
	if len(o.members) < most {
		o.members[name] = &member{name: name}
	}
	return o.members[name]
}

// nextMember reads the lead that was not foreseen. At the end of the object, or on an error, it returns no member.
func (o *objects) nextMember(start int, unforeseen *lead) (*member, int) {
	at := o.space(start)
	switch c := o.peek(at); {
	case c == '}':
		return nil, at + 1
	case unforeseen == &o.first:
	case c == ',':
		at = o.space(at + 1)
	default:
		return nil, o.expected(at, "a comma or }")
	}
	keyEnd, end := o.key(at)
	if end == failed {
		return nil, failed
	}
	o.name = appendUnescaped(o.name[:0], o.text[at+1:keyEnd-1])
	m := o.members[string(o.name)]
	if m == nil && o.adopt != nil {
		m = o.adopt(string(o.name))
	}
	if m == nil {
		o.unknown = append(o.unknown, string(o.name))
		return &o.stranger, end
	}
	unforeseen.learn(o.text[start:end], m)
	return m, end
}
