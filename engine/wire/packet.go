package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"time"
)

// maxFrame is the most that one frame holds. A full frame is continued by the next.
const maxFrame = 1<<24 - 1

// link sends and receives the packets of one connection. The first failure to send sticks, and flush reports it.
type link struct {
	socket net.Conn
	out    *bufio.Writer
	// seq numbers the next frame to send.
	seq byte
	// patience is how long a client may leave its data unread.
	patience time.Duration
}

func newLink(socket net.Conn) *link {
	l := &link{socket: socket, patience: time.Minute}
	l.out = bufio.NewWriterSize(l, 16<<10)
	return l
}

// Write is the unbuffered side of out.
func (l *link) Write(data []byte) (int, error) {
	if err := l.socket.SetWriteDeadline(time.Now().Add(l.patience)); err != nil {
		return 0, err
	}
	return l.socket.Write(data)
}

func (l *link) send(payload []byte) {
	for more := true; more; l.seq++ {
		size := min(len(payload), maxFrame)
		_, _ = l.out.Write(binary.LittleEndian.AppendUint32(l.out.AvailableBuffer(), uint32(size)|uint32(l.seq)<<24))
		_, _ = l.out.Write(payload[:size])
		payload, more = payload[size:], size == maxFrame
	}
}

// sendRun sends packets that each follow their length as four bytes, which it turns into their headers.
func (l *link) sendRun(run []byte) (packets int, err error) {
	sent := 0
	for at := 0; at < len(run); packets++ {
		size := int(binary.LittleEndian.Uint32(run[at:]))
		if size < maxFrame {
			run[at+3] = l.seq
			l.seq++
		} else {
			_, _ = l.out.Write(run[sent:at])
			sent = at + 4 + size
			l.send(run[at+4 : sent])
		}
		at += 4 + size
	}
	_, err = l.out.Write(run[sent:])
	return packets, err
}

func (l *link) flush() error { return l.out.Flush() }

// receive reads a packet of at most limit bytes, and returns the number of the frame that answers it.
func receive(from io.Reader, limit int) (payload []byte, seq byte, err error) {
	var all bytes.Buffer // grows with what arrives, not with what is announced
	for {
		var header [4]byte
		if _, err := io.ReadFull(from, header[:]); err != nil {
			return nil, 0, err
		}
		size := int(binary.LittleEndian.Uint32(header[:]) & maxFrame)
		if all.Len()+size > limit {
			return nil, header[3] + 1, errPacketTooLarge
		}
		if _, err := io.CopyN(&all, from, int64(size)); err != nil {
			return nil, 0, err
		}
		if size < maxFrame {
			return all.Bytes(), header[3] + 1, nil
		}
	}
}

func appendLength(dst []byte, n uint64) []byte {
	switch {
	case n < 251:
		return append(dst, byte(n))
	case n < 1<<16:
		return append(dst, 0xfc, byte(n), byte(n>>8))
	case n < 1<<24:
		return append(dst, 0xfd, byte(n), byte(n>>8), byte(n>>16))
	}
	return binary.LittleEndian.AppendUint64(append(dst, 0xfe), n)
}

func appendCounted[T string | []byte](dst []byte, text T) []byte {
	return append(appendLength(dst, uint64(len(text))), text...)
}

func append16(dst []byte, n int) []byte { return append(dst, byte(n), byte(n>>8)) }

// reader takes a packet apart. Past the end it gives zeros, and short is set.
type reader struct {
	rest  []byte
	short bool
}

func (r *reader) take(n uint64) []byte {
	if n > uint64(len(r.rest)) {
		r.rest, r.short = nil, true
		return nil
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

// number reads a little-endian number of size bytes.
func (r *reader) number(size uint64) (n uint64) {
	for i, b := range r.take(size) {
		n |= uint64(b) << (8 * i)
	}
	return n
}

// counted reads bytes that follow their length.
func (r *reader) counted() []byte {
	switch size := r.number(1); size {
	case 0xfc:
		return r.take(r.number(2))
	case 0xfd:
		return r.take(r.number(3))
	case 0xfe:
		return r.take(r.number(8))
	default:
		return r.take(size)
	}
}

// terminated reads text up to a zero byte or the end.
func (r *reader) terminated() string {
	text, rest, _ := bytes.Cut(r.rest, []byte{0})
	r.rest = rest
	return string(text)
}
