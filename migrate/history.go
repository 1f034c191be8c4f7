package migrate

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"ccvfs/batch"
	"ccvfs/engine"
)

// history is the folder in which this machine keeps a folder for each job:
// its lock, a record of each run, and the rejects.
type history string

// statementsID stands for the job of statements that had none.
const statementsID = "statements"

func (h history) folder(job string) string { return filepath.Join(string(h), "jobs", job) }

// each visits the files of all jobs that have the given suffix.
func (h history) each(suffix string, visit func(job string, file *os.File) error) error {
	names, err := fs.Glob(os.DirFS(h.folder("")), "*/[^.]*"+suffix)
	for _, name := range names {
		file, openErr := os.Open(filepath.Join(h.folder(""), name))
		if openErr == nil {
			err = errors.Join(err, visit(filepath.Dir(name), file), file.Close())
		} else if !errors.Is(openErr, fs.ErrNotExist) {
			return openErr
		}
	}
	return err
}

// lock takes a job's lock, which ends when the file is closed or the process dies. The file is nil if the lock is taken.
func (h history) lock(job string) (*os.File, error) {
	if err := os.MkdirAll(h.folder(job), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(h.folder(job), "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, file.Close()
	} else if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Status is how a run stands.
type Status string

// The statuses.
const (
	Running     Status = "running"
	Interrupted Status = "interrupted"
	Failed      Status = "failed"
	Finished    Status = "finished"
	// AlreadyLoaded and Checked are the outcomes of calls that were no run, and are not recorded.
	AlreadyLoaded Status = "already loaded"
	Checked       Status = "checked"
)

// Record describes one run of a job, through all its attempts.
type Record struct {
	Version int       `json:"version"`
	Job     string    `json:"job"`
	Run     string    `json:"run"`
	Name    string    `json:"name"`
	Targets []string  `json:"targets"`
	Status  Status    `json:"status"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	Counts  Counts    `json:"counts"`
	Error   string    `json:"error,omitempty"`
}

// jobsTable is the system table jobs.
type jobsTable struct{ history }

func (jobsTable) Columns() []batch.Column {
	moment, count := batch.Type{Kind: batch.DateTime}, batch.Type{Kind: batch.BigInt}
	return []batch.Column{
		{Name: "job"}, {Name: "run"}, {Name: "name"}, {Name: "targets"}, {Name: "status"}, {Name: "error"},
		{Name: "started_at", Type: moment}, {Name: "ended_at", Type: moment},
		{Name: "rows_read", Type: count}, {Name: "rows_written", Type: count}, {Name: "rows_filtered", Type: count}, {Name: "rows_rejected", Type: count},
	}
}

func (t jobsTable) Scan(_ context.Context, session *engine.Session, columns []batch.Column) (batch.Stream, error) {
	records, err := t.records()
	all := batch.New(t.Columns())
	for _, r := range records {
		// An error may quote any file that the job read.
		if !session.User().Unlimited() {
			r.Error = ""
		}
		if !slices.ContainsFunc(r.Targets, func(target string) bool { return !session.User().MayWrite(target) }) {
			r.appendTo(all)
		}
	}
	picked := &batch.Batch{Rows: all.Rows}
	for _, column := range columns {
		picked.Cols = append(picked.Cols, all.Cols[slices.Index(t.Columns(), column)])
	}
	return batch.Of(picked), err
}

// records lists all runs, oldest first.
func (h history) records() (records []Record, err error) {
	err = h.each(".json", func(job string, file *os.File) error {
		var r Record
		data, err := io.ReadAll(file)
		if err == nil {
			err = decode("file "+file.Name(), data, &r)
		}
		if r.Status == Running {
			if lock, _ := h.lock(job); lock != nil {
				r.Status, err = Interrupted, lock.Close()
			}
		}
		records = append(records, r)
		return err
	})
	slices.SortFunc(records, func(a, b Record) int { return strings.Compare(a.Run, b.Run) })
	return records, err
}

func (r *Record) appendTo(b *batch.Batch) {
	cols := b.Cols
	next := func(null bool) *batch.Vector {
		v := cols[0]
		if cols = cols[1:]; null {
			v.Nulls.Set(b.Rows)
		}
		return v
	}
	for _, text := range []string{r.Job, r.Run, r.Name, strings.Join(r.Targets, ", "), string(r.Status), r.Error} {
		next(text == "").AppendString(text)
	}
	for _, moment := range []time.Time{r.Started, r.Ended} {
		next(moment.IsZero()).AppendInt(max(moment.Unix(), 0) * batch.Second)
	}
	for _, count := range []int64{r.Counts.Read, r.Counts.Written, r.Counts.Filtered, r.Counts.Rejected} {
		next(false).AppendInt(count)
	}
	b.Rows++
}
