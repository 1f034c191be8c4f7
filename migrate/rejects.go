package migrate

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
	"unicode/utf8"

	"ccvfs/catalog"
	"ccvfs/engine"
)

// storedReject is a bad row as ledgers and reject logs spell it.
type storedReject struct {
	File   string `json:"file"`
	Unit   string `json:"unit,omitempty"`
	Line   int64  `json:"line"`
	Column string `json:"column,omitempty"`
	Reason string `json:"reason"`
	Record string `json:"record,omitempty"`
	// Raw takes the place of a Record that is not UTF-8.
	Raw []byte    `json:"raw,omitempty"`
	At  time.Time `json:"at"`
}

func store(bad catalog.BadRow) storedReject {
	r := storedReject{bad.File, bad.Unit, bad.Line, bad.Column, bad.Reason, bad.Record, nil, time.Now().UTC().Truncate(time.Second)}
	if !utf8.ValidString(r.Record) {
		r.Record, r.Raw = "", []byte(r.Record)
	}
	return r
}

func (r storedReject) badRow() *catalog.BadRow {
	return &catalog.BadRow{File: r.File, Unit: r.Unit, Line: r.Line, Column: r.Column, Reason: r.Reason, Record: r.Record + string(r.Raw)}
}

// rejectLog is a file of JSON lines: a version, and then the rejects of one
// share. The first reject makes it. A nil log keeps nothing.
type rejectLog struct {
	path   string
	file   *os.File
	buffer *bufio.Writer
}

const rejectsSuffix = ".rejects"

// rejectLog starts a share's log afresh.
func (h history) rejectLog(job, run, share string) *rejectLog {
	log := &rejectLog{path: filepath.Join(h.folder(job), run+"."+share+rejectsSuffix)}
	_ = os.Remove(log.path) // most shares have none
	return log
}

func (l *rejectLog) add(reject storedReject) (err error) {
	if l == nil {
		return nil
	}
	if l.file == nil {
		if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
			return err
		}
		if l.file, err = os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err != nil {
			return err
		}
		l.buffer = bufio.NewWriter(l.file)
		fmt.Fprintf(l.buffer, "{\"version\":%d}\n", formatVersion)
	}
	return json.NewEncoder(l.buffer).Encode(reject)
}

func (l *rejectLog) close() error {
	if l == nil || l.file == nil {
		return nil
	}
	file := l.file
	l.file = nil
	return errors.Join(l.buffer.Flush(), file.Sync(), file.Close())
}

// rejects lists the bad rows of all jobs and statements. One that several runs of a job met is listed once, as of the last.
func (h history) rejects(context.Context) (rejects []engine.Reject, err error) {
	places := map[engine.Reject]int{}
	add := func(job string, stored storedReject) {
		reject := engine.Reject{BadRow: *stored.badRow(), Job: job}
		if _, met := places[reject]; !met {
			places[reject], rejects = len(rejects), append(rejects, reject)
		}
		rejects[places[reject]].At = stored.At
	}
	err = h.each(rejectsSuffix, func(job string, file *os.File) error {
		if job == statementsID {
			job = ""
		}
		lines := bufio.NewReader(file)
		for first := true; ; first = false {
			line, err := lines.ReadBytes('\n')
			var reject storedReject
			switch {
			case errors.Is(err, io.EOF): // a last line without an end is still being written
				return nil
			case err != nil:
			case first:
				err = decode("file "+file.Name(), line, new(struct{}))
			default:
				err = json.Unmarshal(line, &reject)
				add(job, reject)
			}
			if err != nil {
				return err
			}
		}
	})
	return rejects, err
}
