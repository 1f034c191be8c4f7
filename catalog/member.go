package catalog

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"ccvfs/backends"
	"ccvfs/batch"
	"ccvfs/tables"
	"ccvfs/tables/codec"
	"ccvfs/tables/formats"
	"ccvfs/tables/messages"
)

// openAtOnce hides the latency of remote stores.
const openAtOnce = 64

// member is one file of a table, pinned to one version.
type member struct {
	source *Source
	entry  backends.Entry
	*reading
	settled bool
	archive *codec.Archive // of a zip
	slice   *tables.Slice  // of a Portion
	// pieces is nil until the file has been sampled.
	pieces []*piece
	// admitted is the last schema that a scan has found to fit the file, without keeping its sample.
	admitted atomic.Pointer[tables.Schema]

	mu     sync.Mutex
	opened backends.Entry // entry, as the store completed it
	moved  bool           // opened is not the version of entry
	held   *backends.Held // a small file, from its sample to its scan
}

// piece is one table's worth of a file: the file itself, a sheet, or an entry of a zip.
type piece struct {
	member *member
	name   string
	key    string // in caches; empty when nothing may be kept
	file   *tables.File
	reader *tables.Reader
}

// sampled is what later statements need of a piece.
type sampled struct {
	file   *tables.File
	opened backends.Entry
}

func (s *Source) member(entry backends.Entry, under *reading) *member {
	return &member{source: s, entry: entry, opened: entry, reading: under, settled: settled(entry)}
}

// versionKey names a version of a file in caches, together with what else the value depends on.
func (s *Source) versionKey(entry backends.Entry, piece, fingerprint string) string {
	return strings.Join([]string{s.Name, entry.Path, entry.Version, strconv.FormatInt(entry.Size, 10), piece, fingerprint}, "\x00")
}

func (m *member) choose(name string) (formats.Choice, error) {
	choice := formats.For(m.entry.Path, m.Settings)
	if choice.Codec != codec.Zip || name == "" {
		return choice, nil
	}
	unzipped := m.Settings
	unzipped.Compress = ""
	inner := formats.For(name, unzipped)
	if inner.Codec != codec.None || inner.Name == "parquet" || inner.Name == "orc" {
		return inner, errors.New("a zip entry cannot be Parquet, ORC or compressed again; unpack it first")
	}
	inner.Codec = codec.Zip
	return inner, nil
}

// open starts reading one piece. The caller closes the input's File.
func (m *member) open(ctx context.Context, name string) (tables.Input, tables.Format, error) {
	choice, err := m.choose(name)
	if err != nil {
		return tables.Input{}, nil, err
	}
	in := tables.Input{Name: choice.Stem, Member: name, Codec: choice.Codec, Archive: m.archive, Settings: m.Settings}
	if len(m.Declared)+len(m.Appended) > 0 { // only these can be metadata
		in.Path, in.URL = m.source.Locate(m.entry.Path)
	}
	if m.slice != nil {
		in.Slice = *m.slice
	}
	if m.source.cluster() != nil {
		choice.Format = messages.Format{Values: choice.Format}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.held != nil {
		in.File = m.held
	} else if in.File, err = m.source.Open(ctx, m.opened); err == nil {
		m.pin(in.File.Entry())
	}
	return in, choice.Format, err
}

// pin takes the store's word on the version that it opened, which for a growing file may be newer than the listing's.
func (m *member) pin(opened backends.Entry) {
	m.moved = m.moved || opened.Version != m.entry.Version
	m.opened = opened
}

// use lends a piece's input to read, and names the file in any error.
func (m *member) use(ctx context.Context, name string, read func(tables.Input, tables.Format) error) error {
	in, format, err := m.open(ctx, name)
	if err != nil {
		return m.explain(name, nil, err)
	}
	defer in.File.Close()
	return m.explain(name, in.File, batch.Guard(func() error { return read(in, format) }))
}

// explain names the file. Whatever went wrong while a file was being replaced is put down to that.
func (m *member) explain(name string, file backends.File, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if file != nil {
		if _, changed := file.Check(); errors.Is(changed, backends.ErrChanged) {
			err = changed
		}
	}
	if errors.Is(err, tables.ErrGuess) || errors.As(err, new(*BadRow)) {
		return err
	}
	return fmt.Errorf("%s: %w", withMember(m.source.fullPath(m.entry.Path), name), err)
}

// hold reads a small file whole. If that fails, the next read reports why.
func (m *member) hold(ctx context.Context) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.held != nil || !m.small() {
		return
	}
	if held, err := backends.Hold(ctx, m.source, m.opened); err == nil {
		m.pin(held.Entry())
		m.held = held
	}
}

func (m *member) release() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.held = nil
}

// small reports whether it takes longer to open the file than to read it.
func (m *member) small() bool {
	if m.source.Remote {
		return m.entry.Size <= 1<<20 && m.source.cluster() == nil
	}
	return m.entry.Size <= 64<<10
}

// mostHeld is how many bytes of small files a table keeps, so as not to open them again.
func (s *Source) mostHeld() int64 {
	if s.Remote {
		return 128 << 20
	}
	return 64 << 20
}

// pieceNames are the sheets or zip entries asked for; none means the file's usual content.
func (m *member) pieceNames() []string {
	if len(m.sheets) == 0 && len(m.SheetRanges) > 0 && hasMembers(m.entry.Path, m.Settings) {
		return m.SheetRanges
	}
	return m.sheets
}

// sample finds the file's pieces and what is known of each.
func (m *member) sample(ctx context.Context) error {
	names := m.pieceNames()
	switch {
	case len(names) > 0 && !hasMembers(m.entry.Path, m.Settings):
		return m.explain(names[0], nil, errors.New("this file has no sheets"))
	case formats.For(m.entry.Path, m.Settings).Codec == codec.Zip:
		err := m.use(ctx, "", func(in tables.Input, _ tables.Format) (err error) {
			m.archive, err = codec.OpenArchive(in.File, in.Size())
			return err
		})
		if err != nil {
			return err
		}
		if len(names) == 0 {
			names = m.archive.Names()
		}
	case len(names) == 0:
		names = []string{""}
	}
	pieces := make([]*piece, len(names))
	for i, name := range names {
		pieces[i] = &piece{member: m, name: name}
		if err := pieces[i].sample(ctx, true); err != nil {
			return err
		}
	}
	m.pieces = pieces
	return nil
}

func (p *piece) sample(ctx context.Context, cached bool) error {
	m, files := p.member, p.member.source.catalog.files
	if m.settled && cached {
		p.key = m.source.versionKey(m.entry, p.name, m.fingerprint)
	}
	if known, ok := files.Get(p.key); ok {
		m.mu.Lock()
		defer m.mu.Unlock()
		p.file, m.opened = known.file, known.opened
		return nil
	}
	m.hold(ctx)
	err := m.use(ctx, p.name, func(in tables.Input, format tables.Format) (err error) {
		if p.file, err = tables.Open(ctx, format, in); err == nil {
			_, err = in.File.Check()
		}
		return err
	})
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.moved {
		p.key = ""
	}
	if err == nil && p.key != "" {
		p.file = files.Keep(p.key, sampled{p.file, m.opened}, int64(len(p.key))+p.file.Footprint()).file
	}
	return err
}

// path names the piece in messages.
func (p *piece) path() string {
	return withMember(p.member.source.fullPath(p.member.entry.Path), p.name)
}
