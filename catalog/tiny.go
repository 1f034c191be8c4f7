package catalog

import (
	"cmp"
	"context"
	"io"
	"slices"

	"ccvfs/batch"
	"ccvfs/tables"
)

// What is known of a tiny file takes more memory than its bytes, and more time
// to keep than to find out. So a scan of very many takes its columns from the
// first few, the leaders. Each of the others is sampled when its turn comes,
// read if the schema admits it unchanged, and forgotten. One that is not admitted
// is a wrong guess like any other: Verify then samples them all.

const (
	manyFiles     = 32 // are enough to keep the cores busy with one each
	veryManyFiles = 256
)

func (m *member) tiny() bool { return !m.source.Remote && m.small() }

// sampleLeaders samples the members that a scan of them all must know before it starts,
// and reports whether the columns are then worth trying on others that it has left out.
func (t *Table) sampleLeaders(ctx context.Context, members []*member) (promising bool, err error) {
	if len(members) < veryManyFiles || len(t.portion.Files) > 0 {
		return false, t.sample(ctx, members)
	}
	later := slices.DeleteFunc(slices.Clone(members[manyFiles:]), func(m *member) bool {
		return m.tiny() && !hasMembers(m.entry.Path, m.Settings) && len(m.sheets) == 0
	})
	if manyFiles+len(later) == len(members) {
		return false, t.sample(ctx, members)
	}
	if err := t.sample(ctx, members[:manyFiles]); err != nil {
		return false, err
	}
	// A column that a later file brings takes its place and spelling from the first file that has it, which may be a tiny one.
	columns := len(t.Columns())
	err = t.sample(ctx, later)
	return len(t.Columns()) == columns, err
}

func (s *scanner) openTiny(ctx context.Context, p piece, pathRow int) (batch.Stream, error) {
	if p.file == nil {
		// A cached sample saves little unless the columns are cached too.
		if err := p.sample(ctx, p.member.source.catalog.keepsColumns); err != nil {
			return nil, err
		}
		if p.reader = s.schema.Admit(p.file); p.reader == nil {
			return nil, tables.ErrGuess
		}
		p.member.admitted.Store(s.schema)
	}
	defer p.member.release() // a stream that needs the bytes has them by then
	return s.open(ctx, &p, pathRow)
}

// accountedFor reports whether the table's columns take all the members into account.
func (t *Table) accountedFor(members []*member) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !slices.ContainsFunc(members, func(m *member) bool { return m.pieces == nil && (t.schema == nil || m.admitted.Load() != t.schema) })
}

// wholePart is a stream as a single part, so that even its opening runs in parallel with others.
type wholePart struct{ open func() (batch.Stream, error) }

func (*wholePart) Close() error { return nil }

func (w *wholePart) Next(context.Context) (batch.Part, error) {
	open := w.open
	if w.open = nil; open == nil {
		return nil, io.EOF
	}
	return func(ctx context.Context, emit batch.Emit) (err error) {
		stream, err := open()
		if err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, stream.Close()) }()
		for err == nil {
			var part batch.Part
			if part, err = stream.Next(ctx); err == io.EOF { //nolint:errorlint // as batch.Stream defines it
				return nil
			} else if err == nil {
				err = part(ctx, emit)
			}
		}
		return err
	}, nil
}
