// Package spill shares a memory budget between operators, and keeps on disk the
// batches that do not fit it. It may import batch and column.
package spill

import (
	"errors"
	"fmt"
	"math"
	"sync/atomic"
)

// ErrMemory is the failure of an operator that cannot spill.
var ErrMemory = errors.New("out of memory")

// Budget is the memory for the operators of all running statements.
type Budget struct {
	limit int64
	used  atomic.Int64
}

// NewBudget returns a budget of so many bytes; 0 sets no limit.
func NewBudget(limit int64) *Budget {
	if limit == 0 {
		limit = math.MaxInt64
	}
	return &Budget{limit: limit}
}

// Used is the bytes that operators hold now.
func (b *Budget) Used() int64 { return b.used.Load() }

// Share is how much one of so many workers should gather before it spills. It leaves
// room for the stored batches, for slices to grow, and for a second operator that is fed by the first.
func (b *Budget) Share(workers int) int64 { return b.limit / int64(6*workers) }

// take adds size to the bytes in use, unless that would pass the ceiling.
func (b *Budget) take(size, ceiling int64) bool {
	if b.used.Add(size) > ceiling && size > 0 {
		b.used.Add(-size)
		return false
	}
	return true
}

// Reserve claims memory, until the store is closed, for something that cannot spill.
func (s *Store) Reserve(size int64, what string) error {
	if !s.take(size, s.budget.limit) {
		return fmt.Errorf("%w: %s does not fit; raise --memory-limit, or select fewer rows or columns", ErrMemory, what)
	}
	return nil
}

// Release gives back reserved memory early.
func (s *Store) Release(size int64) { s.take(-size, 0) }

func (s *Store) take(size, ceiling int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || !s.budget.take(size, ceiling) {
		return false
	}
	s.held += size
	return true
}

// Lease is the working memory of one worker. The zero Lease holds none.
type Lease struct{ size int64 }

// Fits sets the lease to size, and reports whether the worker may go on gathering:
// it is below its share, and other statements have not used up the budget.
func (s *Store) Fits(lease *Lease, size, share int64) bool {
	granted := s.take(size-lease.size, s.budget.limit)
	if granted {
		lease.size = size
	}
	// Spilling crumbs would free nothing, so a small part of the share is always allowed.
	return size <= share && (granted || size <= share/8)
}
