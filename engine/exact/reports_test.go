package exact_test

import (
	"fmt"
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

func TestReportsAgreeWithMySQL(t *testing.T) {
	session, mysql := shop(t)
	endsOrdered := regexp.MustCompile(`ORDER BY[^()]*(\([^()]*\)[^()]*)*$`)
	for line := range strings.Lines(string(check(os.ReadFile("testdata/reports.sql"))(t))) {
		statements := syntax.Split(line)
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
				t.Errorf("%swith ccvfs_batch = %d: error %v, want %v", line, batches, ours.err, theirs.err)
			} else if fault := difference(ours, theirs, endsOrdered.MatchString(line)); fault != "" {
				t.Errorf("%swith ccvfs_batch = %d: %s", line, batches, fault)
			}
		}
	}
}
