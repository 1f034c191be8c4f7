package migrate

import (
	"context"
	"time"
)

// Pace tunes a load. Zero fields take the defaults, or set no limit.
type Pace struct {
	Connections         int // at most
	PartRows, PartBytes int
	RowsPerSecond       int
	BytesPerSecond      int
}

// throttle holds a load to its Pace.
type throttle struct {
	Pace
	start       time.Time
	rows, bytes float64
}

func (t *throttle) wait(ctx context.Context, rows, bytes int) error {
	t.rows, t.bytes = t.rows+float64(rows), t.bytes+float64(bytes)
	var seconds float64
	if t.RowsPerSecond > 0 {
		seconds = t.rows / float64(t.RowsPerSecond)
	}
	if t.BytesPerSecond > 0 {
		seconds = max(seconds, t.bytes/float64(t.BytesPerSecond))
	}
	return sleep(ctx, time.Duration(seconds*float64(time.Second))-time.Since(t.start))
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
