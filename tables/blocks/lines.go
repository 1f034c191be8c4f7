package blocks

import (
	"bytes"
	"context"

	"ccvfs/batch"
	"ccvfs/tables"
)

var newline = []byte{'\n'}

// Lines is Scan for records that end at every line feed. It streams what step
// makes of each block, which is valid UTF-8 and may be empty. Each running part
// has a State to itself, which starts as the zero value and is reused.
func Lines[State any](in tables.Input, from Position, step func(ctx context.Context, state *State, block Block, emit batch.Emit) error) (batch.Stream, error) {
	return Scan(in, from, func() Parser { return &lineParser[State]{step: step, limit: in.Settings.MaxRecordSize} })
}

type lineParser[State any] struct {
	state State
	step  func(context.Context, *State, Block, batch.Emit) error
	limit int64
}

func (*lineParser[State]) Parse(data []byte, final bool) (size, lines int) {
	if !final {
		data = data[:bytes.LastIndexByte(data, '\n')+1]
	}
	return len(data), bytes.Count(data, newline)
}

func (p *lineParser[State]) Emit(ctx context.Context, block Block, emit batch.Emit) error {
	if int64(len(block.Data)) > p.limit {
		number := block.Line
		for line := range bytes.Lines(block.Data) {
			if int64(len(bytes.TrimRight(line, "\r\n"))) > p.limit {
				return TooLong(number, p.limit)
			}
			number++
		}
	}
	if err := block.Check(); err != nil {
		return err
	}
	return p.step(ctx, &p.state, block, emit)
}
