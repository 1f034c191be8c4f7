package migrate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"

	"ccvfs/backends"
	"ccvfs/tables"
)

// formatVersion is that of ledgers, manifests, job records and stored rejects.
const formatVersion = 1

// decode reads one stored JSON object, which has a version.
func decode[T any](what string, data []byte, into *T) error {
	var head struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return fmt.Errorf("the %s is damaged: %w", what, err)
	}
	if head.Version != formatVersion {
		return fmt.Errorf("the %s has format version %d, and this release of ccvfs reads version %d", what, head.Version, formatVersion)
	}
	return json.Unmarshal(data, into)
}

// state is how far a job or one of its shares has come.
type state string

const (
	begun state = "begun"
	// committing is recorded before an act that cannot share a transaction with the journal.
	committing state = "committing"
	done       state = "done"
)

// headName names the mark of the job as a whole.
const headName = "job"

// mark is what a journal knows of a job or one of its shares. The zero mark is of one that never began.
type mark struct {
	Version int   `json:"version"`
	State   state `json:"state"`
	// Run tags this run of the job.
	Run string `json:"run,omitempty"`
	// Input changes with the files' versions and the way they are read.
	Input string `json:"input,omitempty"`
	// Route is the same for all jobs that load the same files into the same table.
	Route string `json:"route,omitempty"`
	// Files are the paths that the share has published, or may have.
	Files  []string `json:"files,omitempty"`
	Counts Counts   `json:"counts,omitzero"`
	// Progress is set in a share that follows a topic, where done is said of its last round.
	Progress *progress `json:"progress,omitempty"`
	// Shares is how many the statement was cut into for workers.
	Shares int `json:"shares,omitempty"`
	// Seams are where files were cut for those shares, by their places in the table.
	Seams map[int][]tables.Seam `json:"seams,omitempty"`
	// Rejects are those of a worker's share that has no parts.
	Rejects []storedReject `json:"rejects,omitempty"`

	hasParts bool
}

// journal keeps the marks of one job, next to what it loads.
type journal interface {
	read(ctx context.Context, share string) (mark, error)
	write(ctx context.Context, share string, m mark) error
	// clear forgets the whole job.
	clear(ctx context.Context) error
}

// manifest is a journal in one file of a store. Without a store, it lasts as long as the process.
type manifest struct {
	store backends.Store
	path  string
	marks map[string]mark
}

type manifestFile struct {
	Version int             `json:"version"`
	Shares  map[string]mark `json:"shares"`
}

func openManifest(ctx context.Context, store backends.Store, job string) (*manifest, error) {
	m := &manifest{store, ".ccvfs-job-" + job + ".json", map[string]mark{}}
	if store == nil {
		return m, nil
	}
	entry, err := store.Stat(ctx, m.path)
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	} else if err != nil {
		return nil, err
	}
	file, err := store.Open(ctx, entry)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.NewSectionReader(file, 0, file.Entry().Size))
	var stored manifestFile
	if err == nil {
		err = decode("manifest "+m.path, data, &stored)
	}
	maps.Copy(m.marks, stored.Shares)
	return m, err
}

func (m *manifest) read(_ context.Context, share string) (mark, error) { return m.marks[share], nil }

func (m *manifest) write(ctx context.Context, share string, new mark) error {
	new.Version = formatVersion
	if m.marks[share] = new; m.store == nil {
		return nil
	}
	return writeJSON(ctx, m.store, m.path, manifestFile{formatVersion, m.marks})
}

func (m *manifest) clear(ctx context.Context) error {
	if clear(m.marks); m.store == nil {
		return nil
	}
	return m.store.Remove(ctx, m.path)
}

// writeJSON replaces a file at once.
func writeJSON[T any](ctx context.Context, store backends.Store, path string, value T) error {
	upload, err := store.Create(ctx, path)
	if err != nil {
		return err
	}
	if err = json.NewEncoder(upload).Encode(value); err == nil {
		err = upload.Finish()
	}
	if err == nil {
		err = upload.Publish(true)
	}
	return errors.Join(err, upload.Discard())
}
