package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"ccvfs/backends"
	"ccvfs/catalog"
	"ccvfs/settings"
)

// Order asks a worker to load one share of a statement. It names sources and
// targets only as SQL does, so it holds none of their secrets.
type Order struct {
	Version    int
	Job, Share string
	Leader     leader

	// Schema is the current one when the job begins, and Setup the statements that shape its session.
	Schema string
	Setup  []string
	Step   Step
	Pace   Pace
	Limit  settings.ErrorLimit

	Input []catalog.Portion
	// Reads lets the worker check that it takes the statement as the leader does.
	Reads string

	// Table is that of a database. Files have Names and Writing.
	Table   string          `json:",omitempty"`
	Names   FileNames       `json:",omitzero"`
	Writing []settings.Pair `json:",omitempty"`
}

// leader is the process that runs a job, as the mark of one statement knows it.
// Once that mark has changed, its orders can commit nothing more.
type leader struct{ Share, Owner, Run string }

// reads sums up how a query takes its input. The files of a portion are pinned one by one instead.
func reads(tables []*catalog.Table, in *input, whole bool) string {
	facts := []any{fmt.Sprint(in.columns, in.rowByRow)}
	for _, table := range tables {
		facts = append(facts, table.Path, meaning(table))
	}
	if whole {
		facts = append(facts, fingerprint(tables))
	}
	return digest(facts...)
}

// check accepts anything outside a worker.
func (o *Order) check(tables []*catalog.Table, in *input) error {
	if o != nil && o.Reads != reads(tables, in, len(o.Input[0].Files) == 0) {
		return errors.New("the input is not the same as for the job: it has changed, or the worker's sources, dbsJson or settings differ")
	}
	return nil
}

// orders cuts a statement into shares, by files unless there is an obstacle.
// Each attempt at the same input makes the same shares.
func (c *change) orders(in *input, obstacle string) ([]Order, error) {
	s := c.share
	switch {
	case !in.rowByRow:
		obstacle = "its rows are not made one by one from those of one table"
	case s.mark.Shares > 1:
		obstacle = ""
	case c.pace.RowsPerSecond+c.pace.BytesPerSecond > 0:
		obstacle = "it has a speed limit"
	case len(backends.Group(c.files[0].Files())) == 1:
		obstacle = "it reads one file"
	case s.mark.Shares == 1:
		obstacle = cmp.Or(obstacle, "it began that way")
	}
	base := c.crew.base
	base.Leader, base.Reads, base.Limit = leader{Share: s.name, Run: s.mark.Run}, reads(c.files, in, obstacle != ""), c.tally.limit
	if s.ledger != nil {
		base.Leader.Owner = s.ledger.owner
	}
	var orders []Order
	add := func(number int, input ...catalog.Portion) {
		base.Share, base.Input = fmt.Sprintf("%s.%s.%05d", s.name, s.mark.Run, number), input
		orders = append(orders, base)
	}
	shares := 1
	if obstacle != "" {
		c.crew.say("%s cannot be split, because %s; it runs on one worker", c.title(), obstacle)
		var input []catalog.Portion
		for _, table := range c.files {
			input = append(input, limited(table.Whole(), table.Settings.ErrorLimit))
		}
		add(1, input...)
	} else {
		table, first := c.files[0], 0
		groups := backends.Group(table.Files())
		base.Limit, shares = forShare(base.Limit), len(groups)
		for i, group := range groups {
			if portion, ok := table.Portion(first, first+len(group)); ok {
				add(i+1, limited(portion, forShare(table.Settings.ErrorLimit)))
			}
			first += len(group)
		}
		c.crew.say("%s is split into %s", c.title(), english.Plural(len(orders), "share", ""))
	}
	if s.mark.Shares != 0 && s.mark.Shares != shares {
		return nil, fmt.Errorf("the job began in %d shares, and would now have %d; %s", s.mark.Shares, shares, restartHint)
	}
	s.mark.Shares = shares
	return orders, nil
}

// forShare lifts a percentage, which holds for the whole input and not for each part of it.
func forShare(limit settings.ErrorLimit) settings.ErrorLimit {
	if limit.Fraction > 0 {
		limit.Fraction = 1
	}
	return limit
}

// limited gives a portion its errorLimit, whatever a worker's own may be.
func limited(portion catalog.Portion, limit settings.ErrorLimit) catalog.Portion {
	others := slices.DeleteFunc(portion.Reading, func(pair settings.Pair) bool { return pair.Key == "errorLimit" })
	portion.Reading = append(others, settings.Pair{Key: "errorLimit", Value: limit.String()})
	return portion
}
