package migrate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"

	"ccvfs/backends"
	"ccvfs/batch"
	"ccvfs/catalog"
	"ccvfs/engine/write"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/formats"
)

// delivery is the files that one statement writes.
type delivery struct {
	*change
	names FileNames
	// old are the table's files before the statement, and own those that an earlier attempt at it may have published.
	old, own []string

	paths   []string
	uploads []backends.Upload
}

func (c *change) applyToFiles(ctx context.Context) (err error) {
	if !c.Refuses() {
		return errors.New("files have no keys, so they take only a plain INSERT; writeMode says what becomes of existing files")
	}
	d := &delivery{change: c}
	if d.names, err = c.fileNames(); err != nil {
		return err
	}
	if c.share != nil {
		d.own = c.share.mark.Files
	}
	if c.target.store != nil {
		if d.old, err = c.target.existing(ctx, d.names); err != nil {
			return err
		}
	}
	d.old = slices.DeleteFunc(d.old, func(path string) bool { return slices.Contains(d.own, path) })
	switch exists := len(d.old) > 0; {
	case c.Query == nil:
		return d.drop(ctx)
	case exists && c.Optional:
		return c.share.finish(ctx, Counts{})
	case exists && c.settings.WriteMode == settings.NonConflict:
		return d.conflict(d.old[0])
	case c.crew != nil:
		return d.writeOnWorkers(ctx)
	}
	defer func() {
		for _, upload := range d.uploads {
			err = errors.Join(err, upload.Discard())
		}
	}()
	if err := d.write(ctx); err != nil {
		return err
	}
	if err := c.tally.finish(); err != nil {
		return err
	}
	if counts := c.tally.counts(); c.followed != nil && counts.Written == 0 && len(d.own) == 0 {
		return c.share.finish(ctx, counts) // a round without rows leaves no file
	}
	return d.publish(ctx)
}

func (d *delivery) conflict(path string) error {
	full, _ := d.target.store.Locate(path)
	return fmt.Errorf("%s already exists; writeMode=append adds to it, and writeMode=overwrite replaces it", full)
}

// drop runs DROP TABLE and TRUNCATE, which both remove the table's files.
func (d *delivery) drop(ctx context.Context) error {
	if len(d.old) == 0 && d.Action == write.Drop && !d.Optional && !d.share.interrupted() {
		return fmt.Errorf("%w %s", catalog.ErrNoTable, d.change)
	}
	return d.share.once(ctx, Counts{}, func() error { return d.removeAll(ctx, d.old) })
}

func (d *delivery) removeAll(ctx context.Context, paths []string) (err error) {
	for _, path := range paths {
		err = errors.Join(err, d.target.store.Remove(ctx, path))
	}
	return err
}

// write makes all the files, still unseen.
func (d *delivery) write(ctx context.Context) error {
	in, err := d.query(ctx)
	if err != nil {
		return err
	}
	defer in.rows.Close()
	columns, err := d.asColumns(in)
	if err != nil {
		return err
	}
	out := tables.Output{Name: d.names.path("", 0), Columns: plainColumns(columns), Rows: d.sift(in, columns), Settings: d.settings}
	tag := ""
	if d.needsTag() {
		if tag = newTag(); d.share != nil {
			tag = d.share.mark.Run
		}
	}
	if d.settings.MaxFileSize == 0 && d.pace.RowsPerSecond+d.pace.BytesPerSecond == 0 {
		return d.writeFile(ctx, d.names.path(tag, 0), out)
	}
	files := split(ctx, out, d.pace)
	defer files.stop()
	for number := 1; number == 1 || files.more(); number++ {
		name := d.names.path(tag, number)
		if d.settings.MaxFileSize == 0 {
			name = d.names.path(tag, 0)
		}
		out.Rows = files.next()
		if err := d.writeFile(ctx, name, out); err != nil {
			return err
		}
	}
	return nil
}

func (d *delivery) needsTag() bool {
	return d.names.Tagged || d.settings.WriteMode == settings.Append && len(d.old) > 0
}

func (d *delivery) writeFile(ctx context.Context, path string, out tables.Output) error {
	if out.Name, out.To = path, d.target.Stream; out.To != nil {
		return printRows(ctx, out)
	}
	upload, err := d.target.store.Create(ctx, path)
	if err != nil {
		return err
	}
	d.paths, d.uploads, out.To = append(d.paths, path), append(d.uploads, upload), upload
	if err := formats.Write(ctx, out); err != nil {
		return err
	}
	return upload.Finish()
}

// printRows shows rows to a person, so nothing is quoted or refused.
func printRows(ctx context.Context, out tables.Output) error {
	var text []byte
	return batch.InOrder(ctx, out.Rows, func(b *batch.Batch) error {
		text = text[:0]
		for row := 0; row < b.Rows && out.To != io.Discard; row++ {
			for i, v := range b.Cols {
				if i > 0 {
					text = append(text, out.Settings.ColSep...)
				}
				switch {
				case v.Nulls.Has(row):
					text = append(text, "null"...)
				case v.Type.Kind == batch.Boolean:
					text = strconv.AppendBool(text, v.Ints[row] != 0)
				default:
					text = v.AppendShortText(text, row)
				}
			}
			text = append(text, '\n')
		}
		_, err := out.To.Write(text)
		return err
	})
}

// publish shows the new files and then removes those they replace. A job
// records the names first, so that its next attempt knows them for its own.
func (d *delivery) publish(ctx context.Context) error {
	if d.share != nil {
		d.share.mark.Files = slices.Concat(d.own, d.paths)
	}
	if err := d.share.aboutToCommit(ctx, d.tally.counts()); err != nil {
		return err
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	stale := slices.Clone(d.own)
	if d.settings.WriteMode == settings.Overwrite {
		stale = append(stale, d.old...)
	}
	var added []string
	for i, upload := range d.uploads {
		replaces := slices.Contains(stale, d.paths[i])
		err := upload.Publish(replaces || d.settings.WriteMode == settings.Overwrite)
		if errors.Is(err, fs.ErrExist) && d.share != nil {
			d.share.mark.Files = d.own // the name is someone else's
			err = errors.Join(err, d.share.undo(ctx))
		}
		if err != nil {
			return errors.Join(err, d.removeAll(ctx, added))
		}
		if !replaces {
			added = append(added, d.paths[i])
		}
	}
	return d.conclude(ctx, stale)
}

// conclude removes the stale files that no new one has replaced.
func (d *delivery) conclude(ctx context.Context, stale []string) error {
	if err := d.removeAll(ctx, slices.DeleteFunc(stale, func(path string) bool { return slices.Contains(d.paths, path) })); err != nil {
		return err
	}
	if d.share != nil {
		d.share.mark.Files = d.paths
	}
	return d.share.finish(ctx, d.tally.counts())
}
