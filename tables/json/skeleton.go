package json

// skeleton is the leads between the scalars of a nested value. As far as another
// value has the same between scalars of its own, it needs no further check.
type skeleton struct {
	first  lead
	misses int
}

// nestedLike is nested for a value that is likely to have the skeleton, or a start of it.
func (o *objects) nestedLike(k *skeleton, start int) int {
	const relearnEvery = 256
	at, next := follow(o.text, start, &k.first, o.record)
	for next.startsAt(o.text, at) {
		value := at + len(next.text)
		if next.member == nil {
			return value
		}
		if c := o.peek(value); c|0x20 == '{' || c == ']' || c <= ' ' {
			break
		}
		if at = o.scalar(value); at == failed {
			return failed
		}
		at, next = follow(o.text, at, &next.member.follower, o.record)
	}
	end := o.within(at, append(o.closers[:0], next.closers...))
	if k.misses++; k.misses%relearnEvery == 1 && end != failed {
		o.learnSkeleton(k, start, end)
	}
	return end
}

// learnSkeleton is given a valid value. Of a large one it learns only the start.
func (s *scanner) learnSkeleton(k *skeleton, at, end int) {
	const mostScalars = 64
	closers, next, from := s.closers[:0], &k.first, at
	for scalars := 0; at < end && scalars < mostScalars; {
		switch c := s.text[at]; {
		case c == '{', c == '[':
			closers, at = append(closers, c+'}'-'{'), at+1
		case c == '}', c == ']':
			closers, at = closers[:len(closers)-1], at+1
		case c == ',', c == ':', c <= ' ':
			at++
		default:
			after := s.scalar(at)
			if s.peek(s.space(after)) != ':' {
				next.learn(s.text[from:at], &member{follower: lead{closers: string(closers)}})
				next, from, scalars = &next.member.follower, after, scalars+1
			}
			at = after
		}
	}
	if at == end {
		next.learn(s.text[from:end], nil)
	}
}
