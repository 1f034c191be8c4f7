package excel

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/dustin/go-humanize"
)

// splitter cuts a part of an xlsx file into blocks of XML that can be parsed apart.
type splitter struct {
	io.ReadCloser
	part string
	// elements may begin a block.
	elements  []string
	blockSize int
	most      int64

	size, done int64
	rest       []byte // read past the last block
	ended      bool
}

func (a *archive) split(part string, elements ...string) (*splitter, error) {
	plain, size, err := a.open(part)
	return &splitter{
		ReadCloser: plain, part: part, elements: elements, size: size,
		blockSize: a.settings.BlockSize, most: a.settings.MaxRecordSize,
	}, err
}

func (s *splitter) progress() float64 { return float64(s.done) / float64(max(s.size, 1)) }

// block reads the next block into buffer's memory, or returns io.EOF.
func (s *splitter) block(buffer []byte) ([]byte, error) {
	if s.ended {
		return buffer[:0], io.EOF
	}
	text := append(buffer[:0], s.rest...)
	for {
		// One more than is left, to meet the end and with it the checksum.
		more := int(min(int64(max(s.blockSize, len(text))), s.size-s.done-int64(len(text))+1))
		text = slices.Grow(text, more)
		n, err := io.ReadFull(s, text[len(text):len(text)+more])
		text = text[:len(text)+n]
		if s.ended = err == io.EOF || err == io.ErrUnexpectedEOF; s.ended { // a wrapped one is the store's
			s.done = s.size
			return text, s.checkEnd(text)
		} else if err != nil {
			return text, err
		}
		for at := range starts(text, s.elements...) {
			if at > 0 {
				s.rest, s.done = append(s.rest[:0], text[at:]...), s.done+int64(at)
				return text[:at], nil
			}
		}
		if int64(len(text)) > s.most {
			return text, fmt.Errorf("a row or string in %s takes more than %s; raise maxRecordSize", s.part, humanize.IBytes(uint64(s.most)))
		}
	}
}

// checkEnd catches a program that stopped writing, yet closed its zip properly.
func (s *splitter) checkEnd(last []byte) error {
	for x := (tags{text: last}); x.next(); {
		if root := string(x.name); (x.closing || x.empty) && (root == "worksheet" || root == "sst") {
			return nil
		}
	}
	return damaged("%s does not end as it should", s.part)
}

// starts yields the places where the given elements start, last first.
func starts(text []byte, elements ...string) iter.Seq[int] {
	return func(yield func(int) bool) {
		sections := cdataSections(text)
		for at := bytes.LastIndexByte(text, '<'); at >= 0; at = bytes.LastIndexByte(text[:at], '<') {
			if last := len(sections) - 1; last >= 0 && at < sections[last][1] {
				at, sections = sections[last][0], sections[:last]
				continue
			}
			x := tags{text: text, at: at}
			if x.tag() && slices.ContainsFunc(elements, x.opens) && !yield(at) {
				return
			}
		}
	}
}

// cdataSections lists where those start and end. The last may be cut short.
func cdataSections(text []byte) (sections [][2]int) {
	for at := 1; at < len(text); {
		found := bytes.Index(text[at:], []byte(cdataOpen[1:])) // without the <, which is everywhere
		if found < 0 {
			break
		}
		if at += found; text[at-1] != '<' {
			at++
			continue
		}
		_, rest, _ := bytes.Cut(text[at:], []byte(cdataClose))
		sections = append(sections, [2]int{at - 1, len(text) - len(rest)})
		at = len(text) - len(rest)
	}
	return sections
}
