package blocks

import (
	"bufio"
	"bytes"
	"io"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/transform"
)

// strictDecoder spoils each U+FFFD that a decoder made up for invalid bytes, so
// that the one check for UTF-8 finds it and can name its line.
type strictDecoder struct {
	transform.Transformer
	genuine []byte // U+FFFD in the file's encoding, if that has it
}

// encoded is a letter in an encoding, without any byte order mark.
func encoded(in encoding.Encoding, letter string) []byte {
	once, _ := in.NewEncoder().Bytes([]byte(letter))
	twice, _ := in.NewEncoder().Bytes([]byte(letter + letter))
	return twice[len(once):]
}

func newStrictDecoder(from encoding.Encoding) strictDecoder {
	return strictDecoder{from.NewDecoder(), encoded(from, "\ufffd")}
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = d.Transformer.Transform(dst, src, atEOF)
	text, replacement := dst[:written], []byte("\ufffd")
	if found := bytes.Count(text, replacement); found > 0 && (len(d.genuine) == 0 || found > bytes.Count(src[:read], d.genuine)) {
		text[bytes.Index(text, replacement)] = 0xff
	}
	return written, read, err
}

// decode reads stored bytes as UTF-8.
func decode(stored *bufio.Reader, from encoding.Encoding) io.Reader {
	if from == japanese.ISO2022JP || from == simplifiedchinese.HZGB2312 { // what a byte means depends on earlier lines
		return transform.NewReader(stored, newStrictDecoder(from))
	}
	return &decoder{stored: stored, from: from}
}

// decoder decodes on all cores, as that takes longer than parsing. It starts
// with one piece, which is all that a sample needs, and goes on with more.
type decoder struct {
	stored *bufio.Reader
	from   encoding.Encoding
	pieces []*piece
	ready  []*piece
	rest   []byte // stored bytes that the last piece left
	err    error
}

type piece struct {
	decoder            strictDecoder
	stored, text, left []byte
	read               int // of stored
}

func (d *decoder) Read(p []byte) (int, error) {
	for len(d.ready) == 0 || len(d.ready[0].left) == 0 {
		if len(d.ready) > 0 {
			d.ready = d.ready[1:]
		} else if d.err != nil {
			return 0, d.err
		} else {
			d.refill()
		}
	}
	n := copy(p, d.ready[0].left)
	d.ready[0].left = d.ready[0].left[n:]
	return n, nil
}

// refill cuts pieces after line feeds. One that has none ends the round, as only its decoder can tell where its last letter ends.
func (d *decoder) refill() {
	if len(d.pieces) < 4*runtime.GOMAXPROCS(0) {
		d.pieces = append(d.pieces, &piece{decoder: newStrictDecoder(d.from)})
	}
	var decoding sync.WaitGroup
	lineFeed, cut := encoded(d.from, "\n"), true
	for count := 1; count <= len(d.pieces) && cut && d.err == nil; count++ {
		p := d.pieces[count-1]
		var fresh []byte
		fresh, d.err = d.stored.Peek(d.stored.Size())
		p.stored, d.rest, d.ready = append(append(p.stored[:0], d.rest...), fresh...), nil, d.pieces[:count]
		_, _ = d.stored.Discard(len(fresh))                               // they are buffered
		at, ended := bytes.LastIndex(p.stored, lineFeed), d.err == io.EOF //nolint:errorlint // a wrapped EOF is a cut file
		if cut = at >= 0 && at%len(lineFeed) == 0 && !ended; cut {
			p.stored, d.rest = p.stored[:at+len(lineFeed)], slices.Clone(p.stored[at+len(lineFeed):])
		}
		whole := cut || ended
		decoding.Go(func() { p.decode(whole) })
	}
	decoding.Wait()
	if last := d.ready[len(d.ready)-1]; !cut {
		d.rest = slices.Clone(last.stored[last.read:])
	}
}

// decode leaves a last letter unread if it may go on in the next piece, which it cannot if this one is whole.
func (p *piece) decode(whole bool) {
	const mostGrowth = 3 // of one byte, into U+FFFD
	p.text = slices.Grow(p.text[:0], mostGrowth*len(p.stored)+4)
	var written int
	written, p.read, _ = p.decoder.Transform(p.text[:cap(p.text)], p.stored, whole) // it fails only within a last letter
	p.left = p.text[:written]
}
