package columnar

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/parquet-go/bitpack/unsafecast"

	"ccvfs/batch"
	"ccvfs/tables"
)

// Slack is the capacity that buffers have past their end, which lets decoders load whole words.
const Slack = 64

const (
	// Reads start small enough to stay in the processor's cache, and grow once the store proves distant.
	nearStep, nearGap = 1 << 20, 8 << 10
	farStep, farGap   = 16 << 20, 1 << 20
	farLatency        = 5 * time.Millisecond
	// readAhead bounds the bytes that a worker holds before it needs them.
	readAhead = 64 << 20
)

// Buffer returns n bytes of unspecified content and Slack, in b's memory if that is enough.
func Buffer(b []byte, n int) []byte { return batch.Resize(b, n+Slack)[:n] }

// Bytes is the memory of numbers, which is little-endian on every supported processor.
func Bytes[T int64 | uint64 | float64](numbers []T) []byte { return unsafecast.Slice[byte](numbers) }

// Range is the bytes of a file from Start up to End.
type Range struct{ Start, End int64 }

// Source is one worker's access to a file, and its account of the memory that the file asks for.
type Source struct {
	file      io.ReaderAt
	size      int64
	maxRecord int64
	allowance int64 // for a page or a dictionary, which hold many records
	spent     int64 // on the current batch

	far     bool
	windows int64
	parts   int64 // into which the current group is split
	held    []extent
	buffer  []byte
}

type extent struct {
	Range
	data []byte
}

// NewSource reads the given file.
func NewSource(in tables.Input) *Source {
	maxRecord := in.Settings.MaxRecordSize
	return &Source{file: in.File, size: in.Size(), parts: 1, maxRecord: maxRecord, allowance: 4 * max(maxRecord, groupBytes)}
}

// Limit is the size to which so many stored bytes may expand at once.
func (s *Source) Limit(stored int) int { return int(min(s.allowance+8*int64(stored), math.MaxInt32)) }

// TooLarge describes something that is past a limit.
func TooLarge(what string) error {
	return fmt.Errorf("%s is too large: the file is damaged, or needs a higher maxRecordSize", what)
}

// Spend accounts for memory that the current batch is about to take.
func (s *Source) Spend(bytes int64) error {
	if bytes < 0 || bytes > min(2*s.allowance, math.MaxInt32)-s.spent {
		return TooLarge("a run of values")
	}
	s.spent += bytes
	return nil
}

// Refund starts the account of a new batch.
func (s *Source) Refund() { s.spent = 0 }

// SpendOnElements is Spend for the elements of lists.
func (s *Source) SpendOnElements(n int64) error { return s.Spend(min(n, math.MaxInt32) * 16) }

func (s *Source) check(r Range) error {
	if r.Start < 0 || r.End < r.Start || r.End > s.size {
		return Damaged("it refers to bytes %d to %d, but has %d", r.Start, r.End, s.size)
	}
	return nil
}

func (s *Source) readAt(dst []byte, offset int64) error {
	start := time.Now()
	if n, err := s.file.ReadAt(dst, offset); n < len(dst) {
		return fmt.Errorf("reading at byte %d: %w", offset, err)
	}
	s.far = s.far || time.Since(start) > farLatency
	return nil
}

// Read returns metadata, in memory that nothing overwrites.
func (s *Source) Read(r Range) ([]byte, error) {
	if err := s.check(r); err != nil {
		return nil, err
	}
	if r.End-r.Start > int64(s.Limit(0)) {
		return nil, TooLarge("the metadata")
	}
	data := Buffer(nil, int(r.End-r.Start))
	return data, s.readAt(data, r.Start)
}

// Tail returns the last n bytes of the file, given some that were read before.
func (s *Source) Tail(known []byte, n int64) ([]byte, error) {
	if n >= 0 && n <= int64(len(known)) {
		return known[int64(len(known))-n:], nil
	}
	return s.Read(Range{s.size - n, s.size})
}

// Expect announces the ranges on which windows will be opened, and ends earlier
// windows. Small ranges are read at once, and neighbours together.
func (s *Source) Expect(ranges []Range) error {
	slices.SortFunc(ranges, func(a, b Range) int { return cmp.Compare(a.Start, b.Start) })
	s.held, s.windows = s.held[:0], int64(len(ranges))
	small, gap := int64(nearStep/4), int64(nearGap)
	if s.far && s.parts == 1 {
		small, gap = farStep, farGap
	}
	var total int64
	for _, r := range ranges {
		if err := s.check(r); err != nil {
			return err
		}
		if r.End == r.Start || r.End-r.Start > small || total > readAhead/2 {
			continue
		}
		if len(s.held) == 0 || r.Start > s.held[len(s.held)-1].End+gap {
			s.held = append(s.held, extent{Range: Range{r.Start, r.Start}})
		}
		if last := &s.held[len(s.held)-1]; r.End > last.End {
			total, last.End = total+r.End-last.End, r.End
		}
	}
	s.buffer = Buffer(s.buffer, int(total))
	free := s.buffer
	for i := range s.held {
		e := &s.held[i]
		e.data, free = free[:e.End-e.Start], free[e.End-e.Start:]
		if err := s.readAt(e.data, e.Start); err != nil {
			return err
		}
	}
	return nil
}

// step is how much to read of a range that has so many bytes left.
func (s *Source) step(left int64) int {
	step := int64(nearStep)
	if s.far && s.parts == 1 {
		step = farStep
	} else if s.far { // most of the range belongs to other parts
		step = max(nearStep, min(left/s.parts/4, farStep))
	}
	return int(max(64<<10, min(step, readAhead/(s.windows+1))))
}

// Window reads a range from start to end. What it returns has Slack, and is valid until it next reads.
type Window struct {
	source *Source
	unread Range
	data   []byte
	buffer []byte
}

// Open moves the window to a range within one that was expected.
func (w *Window) Open(source *Source, r Range) {
	w.source, w.unread, w.data = source, r, nil
	i, _ := slices.BinarySearchFunc(source.held, r.End, func(e extent, end int64) int { return cmp.Compare(e.End, end) })
	if i < len(source.held) && source.held[i].Start <= r.Start {
		e := source.held[i]
		w.unread.Start, w.data = r.End, e.data[r.Start-e.Start:r.End-e.Start]
	}
}

// Offset is the window's place in the file.
func (w *Window) Offset() int64 { return w.unread.Start - int64(len(w.data)) }

// Left is the number of bytes to the end of the range.
func (w *Window) Left() int64 { return w.unread.End - w.Offset() }

// Peek returns at least n of the next bytes, or all that are left.
func (w *Window) Peek(n int) ([]byte, error) {
	if len(w.data) >= n || w.unread.Start == w.unread.End {
		return w.data, nil
	}
	// A large piece gets a read to itself, with just the header after it: more would only have to be moved.
	size := n + 4<<10
	if step := w.source.step(w.Left()); n < step/2 {
		size = step
	}
	w.buffer = Buffer(w.buffer, int(min(int64(size), w.Left())))
	fresh := w.buffer[copy(w.buffer, w.data):]
	err := w.source.readAt(fresh, w.unread.Start)
	w.data = w.buffer
	w.unread.Start += int64(len(fresh))
	return w.data, err
}

// Skip passes over n bytes.
func (w *Window) Skip(n int) error {
	if n < 0 || int64(n) > w.Left() {
		return Short()
	}
	held := min(n, len(w.data))
	w.data = w.data[held:]
	w.unread.Start += int64(n - held)
	return nil
}

// Take returns the next n bytes.
func (w *Window) Take(n int) ([]byte, error) {
	if n < 0 || int64(n) > w.Left() {
		return nil, Short()
	}
	data, err := w.Peek(n)
	w.data = data[n:]
	return data[:n], err
}

// Short describes data that ends before its last value.
func Short() error { return Damaged("its data ends too soon") }
