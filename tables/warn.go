package tables

import (
	"context"

	"ccvfs/batch"
)

type warningsKey struct{}

// WithWarnings directs warnings to a function, which must be safe for concurrent use.
func WithWarnings(ctx context.Context, warn func(message string)) context.Context {
	return context.WithValue(ctx, warningsKey{}, warn)
}

// Warn tells the statement's user something that changes no value. Call it once for each matter, not for each row.
func Warn(ctx context.Context, message string) {
	if warn, ok := ctx.Value(warningsKey{}).(func(string)); ok {
		warn(message)
	}
}

// WarnIn directs the warnings of a stream's parts to where those of ctx go.
func WarnIn(ctx context.Context, stream batch.Stream) batch.Stream {
	return warning{stream, func(message string) { Warn(ctx, message) }}
}

type warning struct {
	batch.Stream
	warn func(string)
}

func (w warning) Next(ctx context.Context) (batch.Part, error) {
	part, err := w.Stream.Next(WithWarnings(ctx, w.warn))
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, emit batch.Emit) error { return part(WithWarnings(ctx, w.warn), emit) }, nil
}
