package batch_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"runtime"
	"slices"
	"testing"
	"time"

	"ccvfs/batch"
)

func TestCalendarAgreesWithTheStandardLibrary(t *testing.T) {
	for days := int64(batch.MinDate); days <= batch.MaxDate; days++ {
		moment := time.Unix(days*86400, 0).UTC()
		year, month, day := batch.Civil(days)
		if y, m, d := moment.Date(); year != y || month != int(m) || day != d || batch.Days(y, month, d) != days {
			t.Fatalf("day %d is %d-%d-%d, want %v", days, year, month, day, moment)
		}
		if last := moment.Add(24*time.Hour).Day() == 1; last != (day == batch.DaysIn(year, month)) {
			t.Fatalf("%v: the month has %d days", moment, batch.DaysIn(year, month))
		}
	}
}

func TestValuesPrintAsInMySQL(t *testing.T) {
	for _, c := range []struct {
		kind        batch.Kind
		scale       int
		value       int64
		want, short string
	}{
		{batch.Decimal, 2, -5, "-0.05", "-0.05"},
		{batch.Decimal, 2, 0, "0.00", "0.00"},
		{batch.Decimal, 1, 12345, "1234.5", "1234.5"},
		{batch.Date, 0, -1, "1969-12-31", "1969-12-31"},
		{batch.DateTime, 6, -1, "1969-12-31 23:59:59.999999", "1969-12-31 23:59:59.999999"},
		{batch.DateTime, 3, batch.Day, "1970-01-02 00:00:00.000", "1970-01-02 00:00:00"},
		{batch.Time, 0, -(838*3600 + 59) * batch.Second, "-838:00:59", "-838:00:59"},
	} {
		v := batch.Vector{Type: batch.Type{Kind: c.kind, Scale: c.scale}, Ints: []int64{c.value}}
		if got, short := string(v.AppendText(nil, 0)), string(v.AppendShortText(nil, 0)); got != c.want || short != c.short {
			t.Errorf("got %s and %s, want %s and %s", got, short, c.want, c.short)
		}
	}
	for value, want := range map[float64]string{0.1: "0.1", 1e15: "1e15", -1.5e-20: "-1.5e-20", 123456: "123456"} {
		if got := string(batch.AppendDouble(nil, value)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDecimalsMoveBeyond64Bits(t *testing.T) {
	v := &batch.Vector{Type: batch.Type{Kind: batch.Decimal, Size: 38, Scale: 2}}
	v.AppendInt(150)
	v.AppendNull()
	v.AppendBig(new(big.Int).Lsh(big.NewInt(1), 70))
	v.AppendInt(-1)
	var picked batch.Vector
	picked.Gather(v.Clone(), []int32{3, 2, 1, 0})
	got := fmt.Sprintf("%s %s %v %s", picked.AppendText(nil, 0), picked.AppendText(nil, 1), picked.Nulls.Has(2), picked.AppendText(nil, 3))
	if want := "-0.01 11805916207174113034.24 true 1.50"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// counting streams the numbers below count, a part each.
type counting struct {
	next, count int
	run         func(ctx context.Context, n int) error
	closed      int
}

func (c *counting) Next(context.Context) (batch.Part, error) {
	n := c.next
	if c.next++; n >= c.count {
		return nil, io.EOF
	}
	return func(ctx context.Context, emit batch.Emit) error {
		for range n % 3 {
			runtime.Gosched()
		}
		if c.run != nil {
			if err := c.run(ctx, n); err != nil {
				return err
			}
		}
		return emit(&batch.Batch{Rows: 1, Cols: []*batch.Vector{{Ints: []int64{int64(n)}}}})
	}, nil
}

func (c *counting) Close() error { c.closed++; return nil }

func TestConcatKeepsOrderAndClosesEachStreamOnce(t *testing.T) {
	for workers := 1; workers <= 8; workers++ {
		streams := []*counting{{count: 200}, {}, {next: 200, count: 500}}
		finished := 0
		stream := batch.Finally(batch.Concat(3, func(i int) (batch.Stream, error) { return streams[i], nil }), func(complete bool) error {
			if complete {
				finished++
			}
			return nil
		})
		batches, err := batch.Collect(batch.WithWorkers(t.Context(), workers), stream)
		if err != nil || len(batches) != 500 || finished != 1 || slices.ContainsFunc(streams, func(c *counting) bool { return c.closed != 1 }) {
			t.Fatalf("%d workers: %d batches, finished %d times, error %v", workers, len(batches), finished, err)
		}
		for i, b := range batches {
			if b.Cols[0].Ints[0] != int64(i) {
				t.Fatalf("%d workers: batch %d holds %d", workers, i, b.Cols[0].Ints[0])
			}
		}
	}
}

func TestTheFirstErrorInRowOrderWins(t *testing.T) {
	first, laterFailed := errors.New("first"), make(chan struct{})
	stream := &counting{count: 100, run: func(ctx context.Context, n int) error {
		switch n {
		case 0:
			<-laterFailed
			return first
		case 1:
			close(laterFailed)
			panic("later")
		}
		<-ctx.Done()
		return ctx.Err()
	}}
	if _, err := batch.Collect(batch.WithWorkers(t.Context(), 4), stream); !errors.Is(err, first) || stream.closed != 1 {
		t.Fatalf("got %v, closed %d times", err, stream.closed)
	}
}

func TestFinallyCanFailACompleteStream(t *testing.T) {
	changed := errors.New("changed")
	if _, err := batch.Collect(t.Context(), batch.Finally(&counting{count: 9}, func(bool) error { return changed })); !errors.Is(err, changed) {
		t.Fatal(err)
	}
}
