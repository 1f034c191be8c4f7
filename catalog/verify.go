package catalog

import (
	"cmp"
	"context"
	"slices"

	"ccvfs/tables"
)

// Verify reports whether plans and scans made earlier are out of date, as they may be even
// where no type changed. If they are not, scan's columns hold for all it would read, so that it
// cannot fail with tables.ErrGuess. It costs one pass, once for each version of a file.
func (t *Table) Verify(ctx context.Context, scan Scan) (stale bool, err error) {
	t.mu.Lock()
	before, outgrown, gained := t.columns, t.outgrown, t.gained
	t.outgrown, t.gained = false, false
	t.mu.Unlock()
	if outgrown {
		return true, nil
	}
	members, _, err := t.keep(scan)
	if err == nil && !t.accountedFor(members) {
		err = t.sample(ctx, members)
	}
	if err == nil {
		stale, err = t.verify(ctx, members, func() (places []int) {
			for _, column := range scan.Columns {
				if place := t.find(column.Name); place >= 0 && place < t.own {
					places = append(places, place)
				}
			}
			return places
		})
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.trusted != nil && t.trusted != t.schema {
		t.trusted, stale = nil, true
	}
	return stale || gained || !slices.Equal(before, t.columns) || !t.matches(scan), err
}

// verify goes on until the types settle, since widening for one file makes a new guess about the others.
func (t *Table) verify(ctx context.Context, members []*member, places func() []int) (refuted bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for err == nil {
		columns := places()
		unverified := func(p *piece) bool { return !p.reader.Verified(columns) }
		pieces := slices.DeleteFunc(piecesOf(members), func(p *piece) bool { return !unverified(p) })
		if len(pieces) == 0 {
			break
		}
		err = t.eachPiece(ctx, pieces, func(p *piece, in tables.Input) error { return p.reader.Verify(ctx, in, columns) })
		refuted = refuted || err == nil && slices.ContainsFunc(pieces, unverified)
		t.unify()
	}
	return refuted, err
}

// eachPiece reads whole pieces, a few at once, since each is read on all cores.
func (t *Table) eachPiece(ctx context.Context, pieces []*piece, read func(*piece, tables.Input) error) error {
	atOnce := 2
	if !slices.ContainsFunc(pieces, func(p *piece) bool { return !p.member.small() }) {
		atOnce = t.atOnce(ctx)
	}
	return each(len(pieces), atOnce, func(i int) error {
		p := pieces[i]
		return p.note(p.member.use(ctx, p.name, func(in tables.Input, _ tables.Format) error { return read(p, in) }))
	})
}

func (t *Table) ownPlaces() []int { return upTo[int](t.own) }

func upTo[Int int | int32](count int) []Int {
	places := make([]Int, count)
	for i := range places {
		places[i] = Int(i)
	}
	return places
}

// small reports whether reading the whole table takes no time that a person would notice.
func (t *Table) small() bool {
	const mostBytes, mostCells = 8 << 20, 2 << 20
	return t.Size <= mostBytes && t.Rows()*int64(len(t.Columns())-len(t.pathColumns)) <= mostCells
}

// Describe samples every file, for DESCRIBE, PREPARE and information_schema. A small table is verified too.
func (t *Table) Describe(ctx context.Context) error {
	if err := t.sample(ctx, t.members); err != nil || !t.small() {
		return err
	}
	return t.Analyze(ctx)
}

// Discover finds every column's name, for a statement that names an unknown one, and reports
// whether Columns changed. It passes over a file that cannot be sampled, which a filter may yet skip.
func (t *Table) Discover(ctx context.Context) (changed bool, err error) {
	before := t.Columns()
	_ = t.sampleWith(ctx, t.members, func(error) error { return nil }) // a scan reports the others
	t.mu.Lock()
	defer t.mu.Unlock()
	pieces := slices.DeleteFunc(piecesOf(t.members), func(p *piece) bool { return p.file.Complete() })
	err = t.eachPiece(ctx, pieces, func(p *piece, in tables.Input) error { return p.file.Discover(ctx, in) })
	t.unify()
	return !slices.Equal(before, t.columns), cmp.Or(err, ctx.Err())
}

// Analyze verifies every column of every file.
func (t *Table) Analyze(ctx context.Context) error {
	if err := t.sample(ctx, t.members); err != nil {
		return err
	}
	_, err := t.verify(ctx, t.members, t.ownPlaces)
	return err
}
