package exact_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ccvfs/engine"
	"ccvfs/engine/syntax"
)

// shop gives both sides the tables of testdata/shop.
func shop(t *testing.T) (*engine.Session, oracle) {
	mysql, files := connect(t), map[string]string{}
	for _, path := range check(filepath.Glob("testdata/shop/*.csv"))(t) {
		files[filepath.Base(path)] = string(check(os.ReadFile(path))(t))
	}
	session := sessionOver(t, files)
	for file, text := range files {
		name := strings.TrimSuffix(file, ".csv")
		header, _, _ := strings.Cut(text, "\n")
		table := ask(t, session, "SELECT * FROM "+name)
		mysql.create(name, strings.Split(header, ","), table)
		for _, row := range table.rows {
			cells := make([]any, len(row))
			for i, cell := range row {
				if cell != null {
					cells[i] = cell
				}
			}
			mysql.insert(name, cells)
		}
	}
	return session, mysql
}

// agree runs some statements on both sides, and compares the answers to the last.
func agree(t *testing.T, session *engine.Session, mysql oracle, script string, isOrdered bool) {
	statements := syntax.Split(script)
	var theirs answer
	for _, statement := range statements {
		theirs = mysql.ask(statement)
	}
	for batches := range 2 {
		ours := ask(t, session, fmt.Sprint("SET ccvfs_batch = ", batches))
		for _, statement := range statements {
			ours = ask(t, session, statement)
		}
		if (ours.err == nil) != (theirs.err == nil) {
			t.Errorf("%s\nwith ccvfs_batch = %d: error %v, want %v", script, batches, ours.err, theirs.err)
		} else if fault := difference(ours, theirs, isOrdered); fault != "" {
			t.Errorf("%s\nwith ccvfs_batch = %d: %s", script, batches, fault)
		}
	}
}

func TestReportsAgreeWithMySQL(t *testing.T) {
	session, mysql := shop(t)
	endsOrdered := regexp.MustCompile(`ORDER BY[^()]*(\([^()]*\)[^()]*)*$`)
	for line := range strings.Lines(string(check(os.ReadFile("testdata/reports.sql"))(t))) {
		agree(t, session, mysql, line, endsOrdered.MatchString(line))
	}
}

// TestJoinsAgreeWithMySQL mixes kinds of joins, with conditions on any of the tables before them.
func TestJoinsAgreeWithMySQL(t *testing.T) {
	session, mysql := shop(t)
	g := &generator{Rand: rand.New(rand.NewPCG(*seed, 0))}
	column := func(table int) string { return fmt.Sprintf("t%d.%s", table, g.pick([]string{"id", "id", "boss"})) }
	condition := func(tables int) string {
		form := g.pick([]string{"$a < 5", "$a IS NULL", "$a <> $b", "$a = $b", "$a <= $b", "COALESCE($a, 0) < 4", "($a > 3 OR $b = 1)", "TRUE", "TRUE"})
		return strings.NewReplacer("$a", column(g.IntN(tables)), "$b", column(g.IntN(tables))).Replace(form)
	}
	for range *queries / 10 {
		tables, kinds := 2+g.IntN(3), []string{"JOIN", "LEFT JOIN", "RIGHT JOIN"}[:1+g.IntN(3)]
		query := "SELECT " + series(tables, "t#.id", ", ") + " FROM staff t0"
		for i := 1; i < tables; i++ {
			query += fmt.Sprintf(" %s staff t%d ON %s = %s AND %s", g.pick(kinds), i, column(i), column(g.IntN(i)), condition(i+1))
		}
		query += " WHERE " + condition(tables)
		for range g.IntN(3) {
			query += fmt.Sprintf(" AND %s (SELECT 1 FROM staff q WHERE q.boss = %s AND %s)", g.pick([]string{"EXISTS", "NOT EXISTS"}), column(g.IntN(tables)), condition(tables))
		}
		agree(t, session, mysql, query, false)
	}
}
