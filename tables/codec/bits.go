package codec

import "io"

// headerRoom is more than the header of any deflate block takes.
const headerRoom = 1 << 10

// input reads a stream by bits or by bytes. Zeros follow its end, so that
// decoding needs no checks but the one for overrun afterwards.
type input struct {
	source io.Reader
	in     []byte
	at     int
	ended  bool
	// pending holds count bits that precede in[at].
	pending uint64
	count   uint
}

func newInput(source *io.SectionReader) input {
	return input{source: source, in: make([]byte, 0, min(source.Size(), readSize)+3*headerRoom)}
}

// left is the number of whole bytes that are buffered, or negative past the end.
func (r *input) left() int {
	if r.ended {
		return len(r.in) - headerRoom - r.at + int(r.count>>3)
	}
	return len(r.in) - r.at + int(r.count>>3)
}

func (r *input) overrun() bool { return r.left() < 0 }

// fill makes sure that headerRoom bytes can be read.
func (r *input) fill() error {
	if r.ended || len(r.in)-r.at >= headerRoom {
		return nil
	}
	r.unread()
	kept := copy(r.in, r.in[r.at:])
	n, err := io.ReadFull(r.source, r.in[kept:cap(r.in)-headerRoom])
	r.in, r.at = r.in[:kept+n], 0
	if err == io.EOF || err == io.ErrUnexpectedEOF { // a wrapped one is the store's
		r.in, r.ended, err = append(r.in, make([]byte, headerRoom)...), true, nil
	}
	return err
}

// unread gives back the whole bytes among the pending bits.
func (r *input) unread() {
	r.at, r.count = r.at-int(r.count>>3), r.count&7
	r.pending &= 1<<r.count - 1
}

// align moves to the start of a byte.
func (r *input) align() {
	r.unread()
	r.pending, r.count = 0, 0
}

// take reads up to 32 bits, and leaves at least 16 pending.
func (r *input) take(n uint) int {
	for ; r.count < 48; r.at, r.count = r.at+1, r.count+8 {
		r.pending |= uint64(r.in[r.at]) << r.count
	}
	taken := r.pending & (1<<n - 1)
	r.pending, r.count = r.pending>>n, r.count-n
	return int(taken)
}
