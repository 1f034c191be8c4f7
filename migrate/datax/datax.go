// Package datax translates a DataX job into a source, a target and the SQL
// between them. It may import migrate and below.
package datax

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"ccvfs/catalog"
	"ccvfs/migrate"
	"ccvfs/settings"
	"ccvfs/tables/delimited"
)

// The names that the translated SQL uses.
const (
	sourceName = "reader"
	inputName  = "input"
	targetName = "writer"
)

// Plan is a job in the terms of SQL.
type Plan struct {
	Job    migrate.Job
	Source catalog.SourceConfig
	Target migrate.TargetConfig
	// Notes name the keys that have no effect.
	Notes []string

	reader reader
	// quoteAdvice says how the writer can hold a value with its delimiter.
	quoteAdvice string
}

// Translate reads a job, on top of the base settings. It touches no file or
// network; FindInput completes the plan. streamwriter prints to stdout.
func Translate(text string, base settings.Settings, stdout io.Writer) (*Plan, error) {
	root, err := parse(text)
	if err != nil {
		return nil, err
	}
	job := root
	if root.has("job") {
		job = root.child("job")
	}
	root.note("it tunes DataX's own engine", "core")
	root.child("common").child("column").note("times never shift", "timeZone")

	content, setting := job.only("content"), job.child("setting")
	p := &Plan{reader: readReader(content.child("reader"))}
	w := readWriter(content.child("writer"), stdout)
	speed := setting.child("speed")
	p.Job.DryRun, p.Job.Pace = setting.flag("dryRun", false), w.pace
	p.Job.Pace.Connections, p.Job.Pace.RowsPerSecond, p.Job.Pace.BytesPerSecond = max(speed.number("channel"), 0), max(speed.number("record"), 0), max(speed.number("byte"), 0)
	if w.errorLimit > 0 {
		p.reader.settings.set("errorLimit", strconv.Itoa(w.errorLimit))
	}
	readErrorLimit(setting.child("errorLimit"), &p.reader.settings)
	if err := root.doc.err(); err != nil {
		return nil, err
	}

	p.Notes, p.Target, p.quoteAdvice = root.doc.notes, w.target, w.quoteAdvice
	p.Target.Name = targetName
	if p.Target.Settings, err = accessOnly(base).With(w.settings...); err != nil {
		return nil, err
	}
	p.Source = catalog.SourceConfig{Name: sourceName, Location: p.reader.location}
	if p.Source.Settings, err = base.With(p.reader.settings...); err != nil {
		return nil, err
	}
	p.Source.Settings.Declared = p.reader.columns
	p.Job.Steps = w.steps(p.reader.numerals)
	// What only tunes the job may change between its attempts, and so may passwords.
	p.Job.Identity = fmt.Sprint(p.reader.location, p.reader.paths, p.reader.columns, meaning(p.Source.Settings), meaning(p.Target.Settings), p.Target.Names)
	// Reading a local file twice costs little, and a job that fails before it writes is easy to mend.
	p.Job.CheckFirst = p.reader.local && w.database
	return p, nil
}

// accessOnly keeps of the command line's settings those that a writer can use.
func accessOnly(base settings.Settings) settings.Settings {
	s := settings.Default()
	s.Store = base.Store
	return s
}

func meaning(s settings.Settings) (pairs []string) {
	for _, pair := range append(s.Given(settings.Reading), s.Given(settings.Writing)...) {
		if pair.Key != "errorLimit" && pair.Key != "blockSize" {
			pairs = append(pairs, pair.Key+"="+pair.Value)
		}
	}
	return pairs
}

// readErrorLimit lets record, even as 0, turn percentage off, as DataX does.
func readErrorLimit(limit *object, into *layer) {
	if limit.allow("percentage"); limit.has("record") {
		into.copy("errorLimit", limit, "record")
	} else if limit.has("percentage") {
		fraction, err := strconv.ParseFloat(limit.text("percentage", ""), 64)
		if err != nil || !(fraction >= 0 && fraction <= 1) {
			limit.fail("percentage", "must be a fraction from 0 to 1: 0.02 is 2%%")
			return
		}
		into.set("errorLimit", strconv.FormatFloat(fraction*100, 'f', 10, 64)+"%")
	}
}

// plugin returns the parameters of a reader or writer, and its name if that is supported.
func plugin(o *object, supported ...string) (name string, parameters *object) {
	name, parameters = strings.ToLower(o.required("name")), o.child("parameter")
	if slices.Contains(supported, name) {
		return name, parameters
	}
	if parameters.abandon(); name != "" {
		o.fail("name", "is %s, which is not supported; these are: %s", name, strings.Join(supported, ", "))
	}
	return "", parameters
}

// FindInput lists the reader's files. It reports false if there are none and the job says that is fine.
func (p *Plan) FindInput(ctx context.Context) (found bool, err error) {
	return p.reader.find(ctx, &p.Source)
}

// Explain puts the advice of a failure in DataX's terms. It goes by the text, which is all that a worker sends back.
func (p *Plan) Explain(failure error) error {
	if failure == nil || !strings.Contains(failure.Error(), delimited.QuoteAdvice) {
		return failure
	}
	return errors.New(strings.Replace(failure.Error(), delimited.QuoteAdvice, p.quoteAdvice, 1))
}
