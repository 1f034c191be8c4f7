package spill

import (
	"fmt"
	"os"
	"sync"

	"ccvfs/batch"
	"ccvfs/batch/column"
)

// Store is one operator's claim on a budget, and its batches that wait for a
// later phase. It is safe for concurrent use.
type Store struct {
	budget  *Budget
	buffers batch.Locals[[]byte]

	mu     sync.Mutex
	held   int64
	file   *os.File
	size   int64
	closed bool
}

// NewStore returns an empty store.
func (b *Budget) NewStore() *Store { return &Store{budget: b} }

// Block is a stored batch.
type Block struct {
	rows         *batch.Batch // nil when on disk
	offset, size int64
}

// Put takes over a batch that owns its vectors. It stays in memory while half of the budget is free.
func (s *Store) Put(b *batch.Batch) (*Block, error) {
	if size := column.Footprint(b.Cols); s.take(size, s.budget.limit/2) {
		return &Block{rows: b, size: size}, nil
	}
	buffer := s.buffers.Take()
	defer s.buffers.Give(buffer)
	*buffer = encode((*buffer)[:0], b)
	block := &Block{size: int64(len(*buffer))}
	err := s.place(block)
	if err == nil {
		_, err = s.file.WriteAt(*buffer, block.offset)
	}
	if err != nil {
		return nil, fmt.Errorf("spilling to the temporary folder (TMPDIR), as --memory-limit is reached: %w", err)
	}
	return block, nil
}

// place finds room in the file, which has no name, so that no crash leaves it behind.
func (s *Store) place(block *Block) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return os.ErrClosed
	}
	block.offset = s.size
	s.size += block.size
	if s.file != nil {
		return nil
	}
	file, err := os.CreateTemp("", "ccvfs-spill-")
	if err != nil {
		return err
	}
	s.file = file
	return os.Remove(file.Name())
}

// Get returns the batch of a block, which must not be changed.
func (s *Store) Get(block *Block) (*batch.Batch, error) {
	if block.rows != nil {
		return block.rows, nil
	}
	encoded := make([]byte, block.size)
	if _, err := s.file.ReadAt(encoded, block.offset); err != nil {
		return nil, fmt.Errorf("reading spilled rows: %w", err)
	}
	return decode(encoded), nil
}

// Take is Get for the last time: it frees the block.
func (s *Store) Take(block *Block) (*batch.Batch, error) {
	b, err := s.Get(block)
	if block.rows != nil {
		block.rows = nil
		s.Release(block.size)
	}
	return b, err
}

// Close gives back all the store's memory and disk.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	s.budget.used.Add(-s.held)
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
