package migrate

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"ccvfs/catalog"
	"ccvfs/settings"
)

// Counts account for every row: Read is the sum of the others.
type Counts struct {
	Read     int64 `json:"read"`
	Written  int64 `json:"written"`
	Filtered int64 `json:"filtered"` // by the query, or as duplicates by INSERT IGNORE
	Rejected int64 `json:"rejected"`
}

func (c *Counts) add(more Counts) {
	*c = Counts{c.Read + more.Read, c.Written + more.Written, c.Filtered + more.Filtered, c.Rejected + more.Rejected}
}

// tally counts the rows of one statement and holds them to errorLimit. A bad
// row is skipped if the scan could not read it, and refused if the target would not hold it.
type tally struct {
	limit    settings.ErrorLimit
	expected int64 // an estimate of the rows to read
	rowByRow bool
	log      *rejectLog
	progress func(rows int)
	// earlier counts the earlier rounds of a topic that is followed, as the limit is for them all.
	earlier Counts
	// keep, if set, gets each bad row, one at a time.
	keep func(storedReject)

	scanned, given, written atomic.Int64

	mu               sync.Mutex
	skipped, refused int64
	first            *catalog.BadRow
	firstRefused     *catalog.BadRow
	// unrecorded are the skipped rows that no part has taken yet. It is nil without a ledger.
	unrecorded *[]storedReject
	// recorded counts the skipped rows that earlier attempts have put in the ledger.
	recorded map[place]int
}

type place struct {
	file string
	line int64
}

func (t *tally) tolerant() bool { return t.limit != settings.ErrorLimit{} }

func (t *tally) advance(rows int) {
	if t.scanned.Add(int64(rows)); t.progress != nil {
		t.progress(rows)
	}
}

func (t *tally) skip(_ context.Context, bad catalog.BadRow) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if at := (place{bad.File, bad.Line}); t.recorded[at] > 0 {
		t.recorded[at]--
		return nil
	}
	if t.skipped++; t.unrecorded != nil {
		*t.unrecorded = append(*t.unrecorded, store(bad))
	}
	return t.note(store(bad))
}

func (t *tally) refuse(bad catalog.BadRow) error { return t.refuseAll([]storedReject{store(bad)}) }

func (t *tally) refuseAll(rejects []storedReject) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, reject := range rejects {
		if t.refused++; t.firstRefused == nil {
			t.firstRefused = reject.badRow()
		}
		if err := t.note(reject); err != nil {
			return err
		}
	}
	return nil
}

// note keeps a bad row that has just been counted, and fails if it is one too many.
func (t *tally) note(reject storedReject) error {
	if !t.tolerant() {
		return reject.badRow()
	}
	if t.first == nil {
		t.first = reject.badRow()
	}
	if t.keep != nil {
		t.keep(reject)
	}
	if err := t.log.add(reject); err != nil {
		return fmt.Errorf("keeping a rejected row: %w", err)
	}
	if !t.allows(0) {
		return fmt.Errorf("more bad rows than errorLimit (%s) allows: %w", t.limit, reject.badRow())
	}
	return nil
}

// allows reports whether so many more bad rows could still be within the limit.
// A percentage is given up early only when the input would have to be far larger than estimated.
func (t *tally) allows(more int) bool {
	if t.limit.Fraction > 0 && (!t.rowByRow || t.expected == 0) {
		return true
	}
	const margin, unsure = 4, 10_000
	return t.limit.Allows(t.earlier.Rejected+t.skipped+t.refused+int64(more), t.earlier.Read+margin*max(t.expected, t.scanned.Load())+unsure)
}

// hasRoom is allows for rows that are not counted until their part commits.
func (t *tally) hasRoom(more int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.allows(more)
}

// keepForLedger has skipped rows wait for a part to commit with.
func (t *tally) keepForLedger() {
	t.unrecorded, t.recorded = new([]storedReject), map[place]int{}
}

// recall counts a part that an earlier attempt committed.
func (t *tally) recall(entry *partEntry) error {
	t.written.Add(entry.Written)
	for _, reject := range entry.Skipped {
		t.recorded[place{reject.File, reject.Line}]++
		t.skipped++
		if err := t.note(reject); err != nil {
			return err
		}
	}
	return t.refuseAll(entry.Refused)
}

// takeSkipped hands over the skipped rows that await a part, if there are at least so many.
func (t *tally) takeSkipped(least int) (taken []storedReject) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.unrecorded != nil && len(*t.unrecorded) >= least {
		taken, *t.unrecorded = *t.unrecorded, nil
	}
	return taken
}

// finish applies a percentage to the whole input, and makes the rejects durable.
func (t *tally) finish() error {
	counts := t.counts()
	if counts.add(t.earlier); !t.limit.Allows(counts.Rejected, counts.Read) {
		return fmt.Errorf("%d of %d rows are bad, more than errorLimit (%s) allows: %w", counts.Rejected, counts.Read, t.limit, t.first)
	}
	return t.log.close()
}

// counts takes the rows of a query that joins or groups to be those it gave.
func (t *tally) counts() Counts {
	t.mu.Lock()
	defer t.mu.Unlock()
	counts := Counts{Read: t.given.Load() + t.skipped, Written: t.written.Load(), Rejected: t.skipped + t.refused}
	if t.rowByRow {
		counts.Read = max(counts.Read, t.scanned.Load())
	}
	counts.Filtered = counts.Read - counts.Written - counts.Rejected
	return counts
}
