package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"ccvfs/backends"
	"ccvfs/catalog"
	"ccvfs/settings"
	"ccvfs/tables"
)

// orderVersion changes when a worker of another release would misread an order.
const orderVersion = 2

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

// orders cuts a statement into shares, unless there is an obstacle. Each attempt at the same input makes the same shares.
func (c *change) orders(ctx context.Context, in *input, obstacle string) (orders []Order, err error) {
	s := c.share
	switch {
	case !in.rowByRow:
		obstacle = "its rows are not made one by one from those of one table"
	case s.mark.Shares > 1:
		obstacle = ""
	case obstacle != "":
	case c.pace.RowsPerSecond+c.pace.BytesPerSecond > 0:
		obstacle = "it has a speed limit"
	case s.mark.Shares == 1:
		obstacle = "it began that way"
	default:
		if s.mark.Seams, err = findSeams(ctx, c.files[0]); err != nil {
			return nil, err
		} else if len(s.mark.Seams) == 0 && len(backends.Group(c.files[0].Files())) == 1 {
			obstacle = "it reads one file, which is small or can be read only from its start"
		}
	}
	base := c.crew.base
	base.Leader, base.Reads, base.Limit = leader{Share: s.name, Run: s.mark.Run}, reads(c.files, in, obstacle != ""), c.tally.limit
	if s.ledger != nil {
		base.Leader.Owner = s.ledger.owner
	}
	var inputs [][]catalog.Portion
	if obstacle != "" {
		inputs = make([][]catalog.Portion, 1)
		for _, table := range c.files {
			inputs[0] = append(inputs[0], limited(table.Whole(), table.Settings.ErrorLimit))
		}
	} else {
		base.Limit, inputs = forShare(base.Limit), deal(c.files[0], s.mark.Seams)
	}
	if s.mark.Shares != 0 && s.mark.Shares != len(inputs) {
		return nil, fmt.Errorf("the job began in %d shares, and would now have %d; %s", s.mark.Shares, len(inputs), restartHint)
	}
	s.mark.Shares = len(inputs)
	for i, input := range inputs {
		if base.Share, base.Input = fmt.Sprintf("%s.%s.%05d", s.name, s.mark.Run, i+1), input; input != nil {
			orders = append(orders, base)
		}
	}
	if obstacle != "" {
		c.crew.say("%s cannot be split, because %s; it runs on one worker", c.title(), obstacle)
	} else {
		c.crew.say("%s is split into %s", c.title(), english.Plural(len(orders), "share", ""))
	}
	return orders, nil
}

// findSeams cuts the files that would otherwise keep one worker busy long after the others. Each takes a pass.
func findSeams(ctx context.Context, table *catalog.Table) (map[int][]tables.Seam, error) {
	const leastBlocks = 64
	least, found := int64(leastBlocks*table.Settings.BlockSize), map[int][]tables.Seam{}
	for i, file := range table.Files() {
		if file.Size < 2*max(table.Size/backends.FewestGroups, least) {
			continue
		}
		seams, err := table.Seams(ctx, i, max(backends.GroupSize(table.Size), least))
		if err != nil {
			return nil, err
		} else if len(seams) > 0 {
			found[i] = seams
		}
	}
	return found, nil
}

// deal gives each share a group of files, or a slice of a file with seams, which is large enough to be a group
// by itself. A share whose files the query skips has no input.
func deal(table *catalog.Table, seams map[int][]tables.Seam) (inputs [][]catalog.Portion) {
	first := 0
	for _, group := range backends.Group(table.Files()) {
		portion, read := table.Portion(first, first+len(group))
		portion = limited(portion, forShare(table.Settings.ErrorLimit))
		for _, slice := range tables.Slices(seams[first]) {
			if read {
				inputs = append(inputs, []catalog.Portion{portion.Sliced(slice)})
			} else {
				inputs = append(inputs, nil)
			}
		}
		first += len(group)
	}
	return inputs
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
