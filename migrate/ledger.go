package migrate

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"ccvfs/backends/database"
	"ccvfs/batch"
)

// ledgerName is the table in which a database keeps the journals of all jobs.
// Part 0 of a share is its mark, and names the process that owns the share
// until it is done. The other parts are the runs of rows that were committed.
const ledgerName = "ccvfs_ledger"

// partEntry is a committed part.
type partEntry struct {
	Version int `json:"version"`
	rowRange
	Written int64 `json:"written"`
	// Refused rows are within the range. Skipped rows never reached it, and belong to whichever part came next.
	Refused []storedReject `json:"refused,omitempty"`
	Skipped []storedReject `json:"skipped,omitempty"`
}

var (
	errNoLedger = errors.New("no ledger can be made")
	errRunning  = errors.New("another copy of this job is running")
)

// ledger is a journal in a database. It holds the job's lock for as long as it is open.
type ledger struct {
	db    database.Database
	job   string
	owner string
	table string // quoted; empty if there can be none
	conn  database.Conn
	// leader is set on a worker. It is the leader that holds the lock.
	leader *leader
}

// openLedger returns errNoLedger, still holding the lock, if the user may not make or use the table.
func openLedger(ctx context.Context, db database.Database, job string) (*ledger, error) {
	l := &ledger{db: db, job: job, owner: rand.Text()}
	return l, l.do(ctx, func(conn database.Conn) error {
		name, err := conn.Place(ctx, ledgerName)
		if err != nil {
			return err
		}
		key := batch.Type{Size: 64}
		definition, _ := db.Definition([]batch.Column{
			{Name: "job", Type: key}, {Name: "share_name", Type: key}, {Name: "part", Type: batch.Type{Kind: batch.BigInt}},
			{Name: "owner", Type: key}, {Name: "entry", Type: batch.Type{Kind: batch.Bytes}},
		}, "job", "share_name", "part")
		probe := func() error { return conn.Exec(ctx, "DELETE FROM "+name.In(db)+" WHERE 1 = 0") }
		if err = probe(); err != nil {
			// Whether this fails or another job makes the table first, the second probe tells.
			_ = conn.Exec(ctx, "CREATE TABLE "+name.In(db)+" "+definition)
			err = probe()
		}
		if l.table = name.In(db); err != nil && !errors.Is(err, database.ErrTransient) && ctx.Err() == nil {
			return errNoLedger
		}
		return err
	})
}

// do runs work that can safely be repeated, on the connection that holds the lock.
func (l *ledger) do(ctx context.Context, work func(database.Conn) error) error {
	return retry(ctx, l.close, func() (err error) {
		if l.conn == nil {
			if l.conn, err = l.db.Connect(ctx); err != nil {
				return err
			}
			if l.leader != nil {
				return work(l.conn)
			}
			if err := awaitLock(ctx, func() (bool, error) { return l.conn.TryLock(ctx, "ccvfs job "+l.job) }); err != nil {
				l.close()
				return err
			}
		}
		return work(l.conn)
	})
}

func (l *ledger) close() {
	if l.conn != nil {
		_ = l.conn.Close() // it has nothing to commit
		l.conn = nil
	}
}

// retry repeats work after a broken connection or a deadlock, with reset in between.
func retry(ctx context.Context, reset func(), work func() error) error {
	const attempts = 8
	err := work()
	if !errors.Is(err, database.ErrTransient) {
		return err
	}
	for attempt := 1; attempt < attempts; attempt++ {
		reset()
		if err := sleep(ctx, 10*time.Millisecond<<attempt); err != nil {
			return err
		}
		if err = work(); !errors.Is(err, database.ErrTransient) {
			break
		}
	}
	return err
}

// awaitLock gives a killed process a moment to let go.
func awaitLock(ctx context.Context, try func() (bool, error)) error {
	for deadline := time.Now().Add(3 * time.Second); ; {
		if taken, err := try(); taken || err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return errRunning
		}
		if err := sleep(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
}

const ofShare = " WHERE job = ? AND share_name = ? AND part "

// settle waits for the transactions that are committing to a share, since each of them locks its mark.
func (l *ledger) settle(ctx context.Context, conn database.Conn, share string) error {
	return conn.Exec(ctx, "UPDATE "+l.table+" SET owner = owner"+ofShare+"= 0", l.job, share)
}

func (l *ledger) read(ctx context.Context, share string) (m mark, err error) {
	err = l.do(ctx, func(conn database.Conn) error {
		if err := l.settle(ctx, conn, share); err != nil {
			return err
		}
		entries, err := database.Values(ctx, conn, "SELECT entry FROM "+l.table+ofShare+">= 0 ORDER BY part LIMIT 2", l.job, share)
		if m.hasParts = len(entries) > 1; len(entries) == 0 {
			return err
		}
		return decode("ledger "+l.table, []byte(entries[0]), &m)
	})
	return m, err
}

// write also makes this process the share's owner, after which no other can commit to it.
func (l *ledger) write(ctx context.Context, share string, m mark) error {
	return l.do(ctx, func(conn database.Conn) error { return l.put(ctx, conn, share, m) })
}

func (l *ledger) put(ctx context.Context, conn database.Conn, share string, m mark) error {
	m.Version = formatVersion
	entry, err := json.Marshal(m)
	if err != nil {
		return err
	}
	owner := l.owner
	if m.State == done {
		owner = ""
	}
	found, err := database.Values(ctx, conn, "SELECT 1 FROM "+l.table+ofShare+"= 0", l.job, share)
	if err != nil {
		return err
	} else if len(found) == 0 {
		return conn.Exec(ctx, "INSERT INTO "+l.table+" VALUES (?, ?, 0, ?, ?)", l.job, share, owner, entry)
	}
	update := "UPDATE " + l.table + " SET owner = ?, entry = ?" + ofShare + "= 0"
	if l.leader != nil {
		update += " AND owner <> ''" // a late worker must not reopen a share that is done
	}
	return conn.Exec(ctx, update, owner, entry, l.job, share)
}

// fence fails unless this process owns the share, and keeps that so until the transaction ends.
func (l *ledger) fence(ctx context.Context, conn database.Conn, share string) error {
	if owned, err := l.owns(ctx, conn, share, l.owner); !owned {
		return cmp.Or(err, errRunning)
	}
	return l.fenceLeader(ctx, conn)
}

func (l *ledger) owns(ctx context.Context, conn database.Conn, share, owner string) (bool, error) {
	owners, err := database.Values(ctx, conn, "SELECT owner FROM "+l.table+ofShare+"= 0 "+conn.LockRows(), l.job, share)
	return err == nil && len(owners) > 0 && owners[0] == owner, err
}

func (l *ledger) clear(ctx context.Context) error { return l.forget(ctx, l.job) }

func (l *ledger) forget(ctx context.Context, job string) error {
	return l.do(ctx, func(conn database.Conn) error {
		return conn.Exec(ctx, "DELETE FROM "+l.table+" WHERE job = ?", job)
	})
}

// abandoned lists the other jobs that stopped with part of a route loaded.
// It leaves their locks with conn, so that they stay stopped.
func (l *ledger) abandoned(ctx context.Context, conn database.Conn, route string) (jobs []string, err error) {
	rows, err := database.Strings(ctx, conn, "SELECT job, entry FROM "+l.table+" m WHERE part = 0 AND owner <> '' AND job <> ? AND EXISTS ("+
		"SELECT 1 FROM "+l.table+" p WHERE p.job = m.job AND p.share_name = m.share_name AND p.part > 0)", l.job)
	for _, row := range rows {
		var m mark
		if decode(ledgerName, []byte(row[1]), &m) != nil || m.Route != route {
			continue
		}
		if stopped, err := conn.TryLock(ctx, "ccvfs job "+row[0]); err != nil {
			return nil, err
		} else if stopped {
			jobs = append(jobs, row[0])
		}
	}
	return jobs, err
}

// addPart enters a part in the transaction that loads it.
func (s *share) addPart(ctx context.Context, conn database.Conn, p *part) error {
	p.Version = formatVersion
	entry, err := json.Marshal(p.partEntry)
	if err != nil {
		return err
	}
	if err := s.ledger.fence(ctx, conn, s.name); err != nil {
		return err
	}
	return conn.Exec(ctx, "INSERT INTO "+s.ledger.table+" VALUES (?, ?, ?, '', ?)", s.ledger.job, s.name, p.number, entry)
}

func (s *share) hasPart(ctx context.Context, conn database.Conn, number int64) (bool, error) {
	if err := s.ledger.settle(ctx, conn, s.name); err != nil {
		return false, err
	}
	found, err := database.Values(ctx, conn, "SELECT 1 FROM "+s.ledger.table+ofShare+"= ?", s.ledger.job, s.name, number)
	return len(found) > 0, err
}

func (s *share) eachPart(ctx context.Context, visit func(number int64, entry *partEntry) error) error {
	l := s.ledger
	return l.conn.Query(ctx, func(row [][]byte) error {
		number, _ := strconv.ParseInt(string(row[0]), 10, 64)
		var entry partEntry
		if err := decode("ledger "+l.table, row[1], &entry); err != nil {
			return err
		}
		return visit(number, &entry)
	}, "SELECT part, entry FROM "+l.table+ofShare+"> 0 ORDER BY part", l.job, s.name)
}

func (s *share) dropParts(ctx context.Context) error {
	return s.ledger.do(ctx, func(conn database.Conn) error {
		return conn.Exec(ctx, "DELETE FROM "+s.ledger.table+ofShare+"> 0", s.ledger.job, s.name)
	})
}
