package engine

import (
	"context"
	"math"
	"runtime"
	"runtime/metrics"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dustin/go-humanize"

	"ccvfs/catalog"
)

// scanPlaces is how many scans' buffers and held rows fit beside the operators and caches.
func scanPlaces(memoryLimit int64) int64 {
	const share = 32 << 20
	if memoryLimit == 0 {
		return math.MaxInt32
	}
	return max(memoryLimit/share, 4)
}

// awaitPlace makes a statement on large files wait its turn. It keeps the place until it ends.
func (r *run) awaitPlace() error {
	const small = 1 << 20
	if r.placed || !slices.ContainsFunc(r.files, func(t *catalog.Table) bool { return t.Size > small }) {
		return nil
	}
	places := r.session.engine.scanning
	select {
	case places <- struct{}{}:
		r.placed = true
		context.AfterFunc(r.ctx, func() { <-places })
		return nil
	case <-r.ctx.Done():
		return r.ctx.Err()
	}
}

// hoards reports whether a plan has an operator of go-mysql-server's that keeps
// rows. Unlike batch operators, those do not count what they hold.
func hoards(ctx *sql.Context, planned sql.Node) (found bool) {
	eachNode(ctx, planned, func(node sql.Node) {
		switch node.(type) {
		case *plan.Sort, *plan.TopN, *plan.GroupBy, *plan.Window, *plan.Distinct, *plan.JoinNode, *plan.SetOp, *plan.RecursiveCte:
			found = true
		}
	})
	return found
}

// watchMemory runs while any statement does. Whenever the live heap nears the
// limit, it stops the hoarding statement that has read the most.
func (e *Engine) watchMemory() {
	const pause = 20 * time.Millisecond
	full := func() bool {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		return live[0].Value.Uint64() > uint64(e.config.MemoryLimit/8*7)
	}
	for {
		time.Sleep(pause)
		heaviest, busy := e.heaviest()
		if !busy {
			return
		}
		if heaviest == nil || !full() {
			continue
		}
		if runtime.GC(); full() { // the figure may date from before another statement let go
			heaviest.stop(sqlError(codeOutOfMemory, "the statement needs more memory than the limit of %s: narrow it, or raise --memory-limit",
				humanize.IBytes(uint64(e.config.MemoryLimit))))
		}
	}
}

// heaviest stays the same until that statement has ended, so that stopping it stops no other.
func (e *Engine) heaviest() (heaviest *run, busy bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for r := range e.running {
		if r.hoards.Load() && (heaviest == nil || r.valuesRead.Load() > heaviest.valuesRead.Load()) {
			heaviest = r
		}
	}
	e.watching = len(e.running) > 0
	return heaviest, e.watching
}
