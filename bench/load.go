package main

// Servers: postgres mariadb

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

func init() { suites["load"] = loadSuite }

const (
	// The types are those that ccvfs infers, so that every contender fills the same table.
	usageColumns = "(day date, account text, device text, service text, app text, " +
		"down bigint, up bigint, seconds bigint, charge decimal(18,2))"
	usageAnswer = "SELECT CONCAT_WS(',', COUNT(*), MAX(day), MIN(account), COUNT(up), SUM(down), SUM(charge)) FROM calls"
)

// loadServer is a database, reached through its own client.
type loadServer struct {
	url string
	sql func(name, statement string) Contender
}

func loadSuite(b *Bench) error {
	postgres, mariadb, err := loadServers()
	if err != nil {
		return err
	}
	file, err := b.File("usage.csv", func(w *bufio.Writer) error { return writeUsage(w, b.Scaled(2_000_000)) })
	if err != nil {
		return err
	}
	const insert = "INSERT INTO db.calls SELECT * FROM usage_csv"
	script := filepath.Join(b.Dir, "load.sql")
	if err := os.WriteFile(script, []byte(insert), 0o644); err != nil {
		return err
	}
	if err := os.Setenv("XDG_STATE_HOME", filepath.Join(b.Dir, "state")); err != nil {
		return err
	}
	job := func(s loadServer, file string, flags ...string) Contender {
		return Command("ccvfs", b.Binary, append([]string{"run", script, file, "--target", "db=" + s.url}, flags...)...)
	}
	dataX, err := postgres.dataxJob(b, file)
	if err != nil {
		return err
	}
	psqlCopy := postgres.filling(postgres.sql(`psql \copy`, `\copy calls FROM '`+file+`' CSV HEADER`), usageColumns)
	loadData := mariadb.filling(mariadb.sql("LOAD DATA LOCAL", "LOAD DATA LOCAL INFILE '"+file+"' INTO TABLE calls FIELDS TERMINATED BY ',' IGNORE 1 LINES"), usageColumns)
	for _, c := range []struct {
		name       string
		target     float64
		ours, peer Contender
	}{
		{"PostgreSQL, CREATE TABLE AS", 1.8, postgres.filling(b.Query("CREATE TABLE db.calls AS SELECT * FROM usage_csv", file, "--target", "db="+postgres.url), ""), psqlCopy},
		{"PostgreSQL, SQL job", 1.8, postgres.filling(job(postgres, file), usageColumns), psqlCopy},
		{"PostgreSQL, DataX job", 1.8, postgres.filling(dataX, usageColumns), psqlCopy},
		{"PostgreSQL, INSERT in one transaction", 1.3, postgres.filling(b.Query(insert, file, "--target", "db="+postgres.url), usageColumns), psqlCopy},
		{"MariaDB, INSERT in one transaction", 0.9, mariadb.filling(b.Query(insert, file, "--target", "db="+mariadb.url), usageColumns), loadData},
	} {
		if _, err := b.Compare(c.name, c.target, c.ours, c.peer); err != nil {
			return err
		}
	}
	return loadMemory(b, postgres, func(file string) Contender { return job(postgres, file, "-o", "errorLimit=1%") })
}

// loadMemory runs a job that may reject rows, so that it keeps the text of each.
func loadMemory(b *Bench, postgres loadServer, job func(file string) Contender) error {
	rows := b.Scaled(72_000_000)
	name := fmt.Sprintf("PostgreSQL, memory of a job of %d narrow rows", rows)
	if !b.Wants(name) {
		return nil
	}
	file, err := b.File("long/usage.csv", func(w *bufio.Writer) error {
		_, err := w.WriteString("id,app\n")
		for id := 0; id < rows && err == nil; id++ {
			_, err = w.Write(append(strconv.AppendInt(w.AvailableBuffer(), int64(id), 10), ",mail\n"...))
		}
		return err
	})
	if err != nil {
		return err
	}
	ours := postgres.filling(job(file), "(id bigint, app text)")
	ours.Answer = postgres.answer("SELECT COUNT(*) || ',' || SUM(id) FROM calls")
	result, err := ours.Measure()
	if err == nil {
		err = SameAnswer(result.Answer, fmt.Sprintf("%d,%d\n", rows, rows*(rows-1)/2))
	}
	if err == nil {
		b.Report(name, result.String(), "under 512 MB", result.Memory < 512e6)
	}
	return err
}

func loadServers() (postgres, mariadb loadServer, err error) {
	postgres.url, mariadb.url = os.Getenv("CCVFS_TEST_POSTGRES"), os.Getenv("CCVFS_TEST_MARIADB")
	address, err := url.Parse(mariadb.url)
	if err != nil || postgres.url == "" || mariadb.url == "" {
		return postgres, mariadb, errors.New("needs PostgreSQL and MariaDB: see bench/run")
	}
	postgres.sql = func(name, statement string) Contender {
		return Command(name, "psql", "-XqAt", "-d", postgres.url, "-c", statement)
	}
	password, _ := address.User.Password()
	mariadb.sql = func(name, statement string) Contender {
		return Command(name, "mariadb", "--no-defaults", "--local-infile", "-NB", "-h", address.Hostname(), "-P", address.Port(),
			"-u", address.User.Username(), "-p"+password, address.Path[1:], "-e", statement)
	}
	return postgres, mariadb, nil
}

// filling gives a contender a new table with the given columns, or none, and asks the server what it got.
func (s loadServer) filling(c Contender, columns string) Contender {
	statements := []string{"DROP TABLE IF EXISTS calls"}
	if columns != "" {
		statements = append(statements, "CREATE TABLE calls "+columns)
	}
	if strings.HasPrefix(s.url, "postgres") {
		statements = append(statements, "CHECKPOINT")
	}
	c.Before = func() error {
		_, err := s.sql("", strings.Join(statements, "; ")).Run()
		return err
	}
	c.Answer = s.answer(usageAnswer)
	return c
}

func (s loadServer) answer(query string) func() (string, error) {
	return func() (string, error) {
		result, err := s.sql("", query).Run()
		return result.Answer, err
	}
}

func (s loadServer) dataxJob(b *Bench, file string) (Contender, error) {
	address, err := url.Parse(s.url)
	if err != nil {
		return Contender{}, err
	}
	var columns []string
	for i, kind := range strings.Fields("date string string string string long long long double") {
		columns = append(columns, fmt.Sprintf(`{"index": %d, "type": %q}`, i, kind))
	}
	password, _ := address.User.Password()
	job := filepath.Join(b.Dir, "load.json")
	return Command("ccvfs", b.Binary, "run", job), os.WriteFile(job, fmt.Appendf(nil, `{"content": [{
		"reader": {"name": "txtfilereader", "parameter": {"path": %q, "skipHeader": true, "column": [%s]}},
		"writer": {"name": "postgresqlwriter", "parameter": {"username": %q, "password": %q, "column": ["*"],
			"connection": [{"jdbcUrl": "jdbc:postgresql://%s%s", "table": ["calls"]}]}}}]}`,
		file, strings.Join(columns, ","), address.User.Username(), password, address.Host, address.Path), 0o600)
}

func writeUsage(w *bufio.Writer, rows int) error {
	r := rand.New(rand.NewPCG(1, 2))
	devices, services := strings.Fields("phone tablet laptop desktop"), strings.Fields("video music web mail games storage")
	_, err := w.WriteString("day,account,device,service,app,down,up,seconds,charge\n")
	for ; rows > 0 && err == nil; rows-- {
		line := fmt.Appendf(w.AvailableBuffer(), "2024-%02d-%02d,u%07d,", 1+r.IntN(12), 1+r.IntN(28), r.IntN(5_000_000))
		line = csvWord(append(csvWord(line, r, devices), ','), r, services)
		line = strconv.AppendInt(append(line, ",app-"...), r.Int64N(2000), 10)
		_, err = w.Write(append(csvPrice(csvInt(csvInt(csvInt(line, r, 1e9), r, 1e7), r, 86_400), r, 1000), '\n'))
	}
	return err
}
