package excel

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
)

// stringTable is a list of strings that only grows.
type stringTable struct {
	data []byte
	ends []uint32
}

// end closes the string that was just appended to data.
func (t *stringTable) end() { t.ends = append(t.ends, uint32(len(t.data))) }

// stringSource adds the next few strings to a table, or returns io.EOF.
type stringSource interface {
	extend(*stringTable) error
	io.Closer
}

// sharedStrings loads a workbook's strings only as far as cells ask for them.
// They are stored in order of first use, so a sample, or a column of a few
// categories, needs only the first. It is safe for concurrent use.
type sharedStrings struct {
	loaded atomic.Pointer[stringTable]

	mu     sync.Mutex
	source stringSource // nil when there are no more
	err    error
}

// lookUp finds a string by its number, as a cell spells it.
func (s *sharedStrings) lookUp(number []byte) ([]byte, error) {
	index, ok := parseCount(number)
	if !ok {
		return nil, fmt.Errorf("%.40q is not the number of a shared string", number)
	}
	table := s.loaded.Load()
	if table == nil || index >= len(table.ends) {
		var err error
		if table, err = s.loadThrough(index); err != nil {
			return nil, err
		}
	}
	if index == 0 {
		return table.data[:table.ends[0]], nil
	}
	return table.data[table.ends[index-1]:table.ends[index]], nil
}

func (s *sharedStrings) loadThrough(index int) (*stringTable, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var table stringTable
	if earlier := s.loaded.Load(); earlier != nil {
		table = *earlier
	}
	for index >= len(table.ends) && s.source != nil && s.err == nil {
		if s.err = s.source.extend(&table); int64(len(table.data)+4*len(table.ends)) > room() {
			s.err = tooLarge("the workbook's strings take")
		}
	}
	s.loaded.Store(&table)
	switch {
	case index < len(table.ends):
		return &table, nil
	case s.err == nil, errors.Is(s.err, io.EOF):
		return nil, fmt.Errorf("there is no shared string %d", index)
	}
	return nil, s.err
}

func (s *sharedStrings) Close() error {
	if s.source == nil {
		return nil
	}
	return s.source.Close()
}

// parseCount reads a number of up to nine digits.
func parseCount(digits []byte) (n int, ok bool) {
	for _, c := range digits {
		if c-'0' > 9 {
			return 0, false
		}
		n = n*10 + int(c-'0')
	}
	return n, len(digits) > 0 && len(digits) <= 9
}
