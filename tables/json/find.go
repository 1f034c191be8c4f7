package json

// Step leads to the member of an object that is called Key or, unless Index is negative, to an element of an array.
type Step struct {
	Key   string
	Index int
}

// Finder looks into one document after another, without building them.
type Finder struct {
	scanner
	found []byte
}

const findDepth = 200

// Find returns the part of a document that the steps lead to, or nil. As in MySQL, the last of
// equal keys counts, and what is no array is its own first element. It reports false for malformed text.
func (f *Finder) Find(document []byte, steps []Step) (part []byte, ok bool) {
	f.text, f.multiline, f.maxDepth, f.found = document, true, findDepth, nil
	end := f.descend(f.space(0), steps)
	return f.found, end != failed && f.space(end) == len(document)
}

// Elements counts those of a valid document, if that is an array.
func (f *Finder) Elements(document []byte) (count int, ok bool) {
	f.text, f.multiline, f.maxDepth = document, true, findDepth
	at := f.space(0)
	ok = f.peek(at) == '[' && f.each(at, ']', func(at int) int {
		count++
		return f.descend(at, nil)
	}) != failed
	return count, ok
}

// descend moves past a value.
func (f *Finder) descend(at int, steps []Step) int {
	switch opener := f.peek(at); {
	case len(steps) == 0:
		end := f.skip(at)
		f.found = f.text[at:max(at, end)]
		return end
	case opener == '{' && steps[0].Index < 0:
		return f.each(at, '}', func(at int) int {
			f.escaped = false
			keyEnd, next := f.key(at)
			if next == failed {
				return failed
			}
			name := f.text[at+1 : keyEnd-1]
			if f.escaped {
				name = appendUnescaped(nil, name)
			}
			if string(name) != steps[0].Key {
				return f.skip(next)
			}
			f.found = nil
			return f.descend(next, steps[1:])
		})
	case opener == '[' && steps[0].Index >= 0:
		index := -1
		return f.each(at, ']', func(at int) int {
			if index++; index != steps[0].Index {
				return f.skip(at)
			}
			return f.descend(at, steps[1:])
		})
	case steps[0].Index == 0:
		return f.descend(at, steps[1:])
	}
	return f.skip(at)
}

func (f *Finder) skip(at int) int {
	if f.peek(at)|0x20 == '{' {
		return f.nested(at)
	}
	if end := commonScalar(f.text, at); end != failed {
		return end
	}
	return f.scalar(at)
}

// each moves past an object or an array, given a way past one of its members or elements.
func (f *Finder) each(at int, closer byte, pass func(at int) int) int {
	if at = f.space(at + 1); f.peek(at) == closer {
		return at + 1
	}
	for ; ; at = f.space(at + 1) {
		if at = pass(at); at == failed {
			return failed
		}
		if at = f.space(at); f.peek(at) == closer {
			return at + 1
		} else if f.peek(at) != ',' {
			return failed
		}
	}
}
