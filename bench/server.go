package main

// Servers: mysql

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	_ "github.com/go-sql-driver/mysql"

	"ccvfs/testkit/churn"
)

func init() { suites["server"] = serverSuite }

func serverSuite(b *Bench) error {
	return errors.Join(serverResult(b), serverListing(b), serverChurn(b))
}

// serverProcess is a running `ccvfs serve`.
type serverProcess struct {
	*exec.Cmd
	address, monitor string
}

const serverPassword = "bench"

func serverStart(b *Bench, args ...string) (*serverProcess, error) {
	s := &serverProcess{Cmd: exec.Command(b.Binary, append([]string{"serve", "--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0", "--log-format", "json"}, args...)...)}
	s.Env = append(os.Environ(), "CCVFS_PASSWORD="+serverPassword)
	log, err := s.StderrPipe()
	if err != nil {
		return nil, err
	}
	debug.FreeOSMemory() // as in Command
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	if err := s.Start(); err != nil {
		return nil, err
	}
	for events := json.NewDecoder(log); s.address == ""; {
		var event struct{ Msg, Address string }
		if err := events.Decode(&event); err != nil {
			return nil, errors.Join(errors.New("ccvfs serve did not start"), s.Wait())
		}
		switch event.Msg {
		case "monitoring":
			s.monitor = event.Address
		case "listening":
			s.address = event.Address
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return s, nil
}

// stop returns the server's peak memory.
func (s *serverProcess) stop() int64 {
	if s.ProcessState == nil {
		_ = s.Process.Signal(os.Interrupt)
		_ = s.Wait()
	}
	peak := s.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak <<= 10
	}
	return peak
}

func (s *serverProcess) open(schema string) (*sql.DB, error) {
	return sql.Open("mysql", "root:"+serverPassword+"@tcp("+s.address+")/"+schema)
}

// serverClient runs the mysql client. Its answer is the size and checksum of what it prints.
func serverClient(name, address, password, schema, script string) Contender {
	host, port, _ := net.SplitHostPort(address)
	return Contender{Name: name, Run: func() (Result, error) {
		command := exec.Command(filepath.Join(os.Getenv("CCVFS_TOOLS"), "mysql/bin/mysql"), "--no-defaults", "--quick", "--ssl-mode=DISABLED",
			"--get-server-public-key", "--local-infile", "-h", host, "-P", port, "-u", "root", schema, "-e", script)
		command.Env, command.Stderr = append(os.Environ(), "MYSQL_PWD="+password), os.Stderr
		printed, err := command.StdoutPipe()
		if err == nil {
			err = command.Start()
		}
		if err != nil {
			return Result{}, err
		}
		sum := crc32.NewIEEE()
		size, err := io.Copy(sum, printed)
		return Result{Answer: fmt.Sprintf("%d,%d", size, sum.Sum32())}, errors.Join(err, command.Wait())
	}}
}

// serverResult sends a whole table to the mysql client, from a CSV file and from InnoDB with the table in its buffer pool.
func serverResult(b *Bench) error {
	rows := b.Scaled(5_000_000)
	name := fmt.Sprintf("SELECT * of %d rows to the mysql client", rows)
	if !b.Wants(name) {
		return nil
	}
	path, err := b.File("result/orders.csv", func(w *bufio.Writer) error {
		random := rand.New(rand.NewPCG(1, 2))
		fmt.Fprintln(w, "id,region,qty,price,placed")
		for id := range rows {
			placed := time.Unix(1_700_000_000+random.Int64N(30_000_000), 0).UTC().Format(time.DateTime)
			fmt.Fprintf(w, "%d,region %d,%d,%d.%02d,%s\n", id, random.IntN(20), random.IntN(100), random.IntN(1000), random.IntN(100), placed)
		}
		return nil
	})
	if err != nil {
		return err
	}
	peer, err := url.Parse(os.Getenv("CCVFS_TEST_MYSQL"))
	if err != nil || peer.Host == "" {
		return errors.New("needs CCVFS_TEST_MYSQL: see .ci/with-servers")
	}
	password, _ := peer.User.Password()
	mysql := func(script string) Contender {
		return serverClient("MySQL", peer.Host, password, peer.Path[1:], script)
	}
	_, err = mysql(fmt.Sprintf(`SET GLOBAL innodb_buffer_pool_size = %d; DROP TABLE IF EXISTS bench_orders;
		CREATE TABLE bench_orders (id bigint PRIMARY KEY, region varchar(20), qty bigint, price decimal(18,2), placed datetime);
		LOAD DATA LOCAL INFILE '%s' INTO TABLE bench_orders FIELDS TERMINATED BY ',' IGNORE 1 LINES`, max(128<<20, b.Scaled(1<<30)), path)).Run()
	if err != nil {
		return err
	}
	defer mysql("DROP TABLE bench_orders").Run() //nolint:errcheck // the server is a scratch one
	s, err := serverStart(b, filepath.Dir(path), "--no-cache")
	if err != nil {
		return err
	}
	defer s.stop()
	_, err = b.Compare(name, 1, serverClient("ccvfs", s.address, serverPassword, "result", "SELECT * FROM orders"), mysql("SELECT * FROM bench_orders"))
	return err
}

// serverListing times the first connection to a new server, which lists one folder of 100 files.
func serverListing(b *Bench) error {
	folders := b.Scaled(1000)
	name := fmt.Sprintf("connect and list one schema of %d", folders)
	if !b.Wants(name) {
		return nil
	}
	var contenders []Contender
	for i, count := range []int{folders, 1} {
		dir, err := b.Make(fmt.Sprint("tree", i), func(dir string) (err error) {
			for n := 0; n < 100*count && err == nil; n++ {
				path := filepath.Join(dir, fmt.Sprint("f", n/100), fmt.Sprint("t", n%100, ".csv"))
				err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte("n\n1\n"), 0o644))
			}
			return err
		})
		if err != nil {
			return err
		}
		contenders = append(contenders, Contender{Name: fmt.Sprintf("ccvfs on %d files", 100*count), Run: func() (Result, error) {
			s, err := serverStart(b, "data="+dir)
			if err != nil {
				return Result{}, err
			}
			defer s.stop()
			started := time.Now()
			result, err := serverClient("", s.address, serverPassword, "data_f0",
				"SHOW TABLES; SELECT table_name FROM information_schema.tables WHERE table_schema = 'data_f0'").Run()
			result.Took = time.Since(started)
			return result, err
		}})
	}
	_, err := b.Compare(name, 0.5, contenders[0], contenders[1])
	return err
}

func serverChurn(b *Bench) error {
	const name, limit = "200 connections while files are replaced", 512 << 20
	if !b.Wants(name) {
		return nil
	}
	dir, err := b.Make("churn", func(dir string) error { return os.Mkdir(dir, 0o755) })
	if err != nil {
		return err
	}
	s, err := serverStart(b, dir, "--memory-limit", fmt.Sprint(limit))
	if err != nil {
		return err
	}
	defer s.stop()
	held := func() (float64, error) {
		goroutines, err := churn.Gauge(s.monitor, "go_goroutines")
		descriptors, failure := churn.Gauge(s.monitor, "process_open_fds")
		return goroutines + descriptors, errors.Join(err, failure)
	}
	before, err := held()
	if err != nil {
		return err
	}
	db, err := s.open("churn")
	if err != nil {
		return err
	}
	duration := time.Duration(b.Scaled(60)) * time.Second
	tally, err := churn.Run(context.Background(), db, dir, 200, duration)
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	time.Sleep(time.Second)
	after, err := held()
	peak := s.stop()
	const slack = 3 // the request for the figures holds some itself
	b.Report(name, fmt.Sprintf("%d right answers and %d statements failed by a replacement in %s; %d MB; goroutines and descriptors %g before, %g after",
		tally.Answered.Load(), tally.Overtaken.Load(), duration, peak/1e6, before, after), "no leak, within 512 MiB", peak <= limit && after <= before+slack)
	return err
}
