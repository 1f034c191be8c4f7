package main

// Servers: openssh seaweedfs

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ccvfs/backends/storetest"
)

func init() { suites["remote"] = runRemote }

const remoteRoundTrip = 20 * time.Millisecond

// remoteStore is a test server, as ccvfs and rclone name it through a proxy that adds latency.
type remoteStore struct {
	name      string
	near, far storetest.Place
	rclone    string
	proxy     *storetest.Proxy
	*Bench
}

// eachRemote gives visit each server, once it holds a copy of the folder data.
func (b *Bench) eachRemote(data string, visit func(remoteStore) error) error {
	for _, name := range []string{"S3", "SFTP"} {
		s := remoteStore{Bench: b, name: name, near: storetest.Place{URL: os.Getenv("CCVFS_TEST_" + name)}}
		address, err := url.Parse(s.near.URL)
		if err != nil || s.near.URL == "" {
			return errors.New("needs the servers that bench/run starts")
		}
		if s.proxy, err = storetest.NewProxy(s.near.Server(), remoteRoundTrip); err != nil {
			return err
		}
		defer s.proxy.Close()
		s.far = s.near.Via(s.proxy.Addr().String())
		query := address.Query()
		if name == "S3" {
			s.rclone = fmt.Sprintf(":s3,provider=SeaweedFS,no_check_bucket,endpoint='http://%s',access_key_id=%s,secret_access_key='%s':%s",
				s.proxy.Addr(), query.Get("accessKeyId"), query.Get("secretAccessKey"), address.Host)
		} else {
			_, port, _ := net.SplitHostPort(s.proxy.Addr().String())
			s.rclone = fmt.Sprintf(":sftp,host=127.0.0.1,port=%s,user=%s,key_file=%s,shell_type=none:%s", port, address.User.Username(), query.Get("keyFile"), address.Path)
			if err := remoteTrust(query.Get("knownHosts"), address.Port(), port); err != nil {
				return err
			}
		}
		load := Command("", b.Binary, "cp", "--no-cache", "-o", "writeMode=overwrite", data, s.near.URL)
		if name == "S3" {
			// Unlike S3, SeaweedFS gzips what it takes for text. Then unzipping it is all that any client's time shows.
			// It heeds the content type only in an upload of one part.
			load = Command("", "rclone", "--config", "/dev/null", "copy", "--header-upload", "Content-Type: image/x-raw", "--transfers", "16",
				"--s3-upload-cutoff", "5G", "--multi-thread-streams", "0", "--size-only", "--s3-no-head", data, strings.Replace(s.rclone, s.proxy.Addr().String(), s.near.Server(), 1))
		}
		if _, err := load.Run(); err != nil {
			return err
		}
		if err := visit(s); err != nil {
			return err
		}
	}
	return nil
}

// remoteTrust makes the server's host key known for the proxy's port too.
func remoteTrust(knownHosts, serverPort, proxyPort string) error {
	known, err := os.ReadFile(knownHosts)
	if err != nil {
		return err
	}
	first, _, _ := strings.Cut(string(known), "\n")
	return os.WriteFile(knownHosts, fmt.Appendln(known, strings.Replace(first, ":"+serverPort, ":"+proxyPort, 1)), 0o600)
}

// remoteFiles generates small CSV files, a hundred to a folder.
func remoteFiles(b *Bench, name string, count, rows int) error {
	_, err := b.Make(name, func(dir string) (err error) {
		for i := 0; i < count && err == nil; i++ {
			text := []byte("id,region,qty\n")
			for row := range rows {
				text = fmt.Appendf(text, "%d,%d,%d\n", i*rows+row, row%7, (i+row)%100)
			}
			folder := filepath.Join(dir, fmt.Sprintf("d%03d", i/100))
			err = errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(filepath.Join(folder, fmt.Sprintf("f%05d.csv", i)), text, 0o644))
		}
		return err
	})
	return err
}

// remoteOrders generates name/orders.csv.
func remoteOrders(b *Bench, name string, size int) (string, error) {
	dir, err := b.Make(name, func(dir string) error {
		file, err := csvShapes()[0].file(b, size)
		if err != nil {
			return err
		}
		return errors.Join(os.Mkdir(dir, 0o755), os.Rename(file, dir+"/orders.csv"))
	})
	return dir + "/orders.csv", err
}

// remoteParquet has DuckDB make name of the first rows of a CSV file.
func remoteParquet(b *Bench, name, csv string, rows int) (string, error) {
	return b.Make(name, func(path string) error {
		_, err := DuckDB(fmt.Sprintf("COPY (FROM '%s' LIMIT %d) TO '%s' (FORMAT parquet)", csv, rows, path)).Run()
		return err
	})
}

func runRemote(b *Bench) error {
	csv, err := remoteOrders(b, "data/large", b.Scaled(1e9))
	if err != nil {
		return err
	}
	parquet, err := remoteParquet(b, "data/columns/orders.parquet", csv, b.Scaled(10e6))
	if err != nil {
		return err
	}
	if err := remoteFiles(b, "data/small", b.Scaled(2000), 200); err != nil {
		return err
	}
	b.Runs = 1 // the peers take seconds, or a minute, and most of that is waiting
	return b.eachRemote(b.Dir+"/data", func(s remoteStore) error {
		return errors.Join(
			s.download("large", "orders.csv", fmt.Sprintf("%d MB CSV", b.Scaled(1000))),
			s.download("small", "*/*.csv", fmt.Sprintf("%d small files", b.Scaled(2000))),
			s.upload(parquet), s.fetchLittle(parquet))
	})
}

// download times a query and a copy. The same rclone copy is the peer of both, with DuckDB after it for the query.
func (s remoteStore) download(folder, table, what string) error {
	const sql = "SELECT region, COUNT(*) AS n, SUM(qty) AS qty FROM %s GROUP BY region ORDER BY region"
	local := s.Dir + "/copy"
	defer os.RemoveAll(local)
	copying := func(c Contender) Contender {
		c.Before, c.Answer = func() error { return os.RemoveAll(local) }, func() (string, error) { return remoteTally(local) }
		return c
	}
	rclone := copying(Command("rclone copy", "rclone", "--config", "/dev/null", "copy", s.rclone+"/"+folder, local))
	var copied Result
	both := Contender{Name: "rclone copy, then DuckDB", Run: func() (_ Result, err error) {
		if copied, err = rclone.Measure(); err != nil {
			return copied, err
		}
		queried, err := DuckDB(fmt.Sprintf(sql, "'"+local+"/"+table+"'")).Measure()
		queried.Took += copied.Took
		return queried, err
	}}
	if _, err := s.Compare(s.name+": query, "+what, 2, s.Query(fmt.Sprintf(sql, "`"+table+"`"), s.far.Join(folder)), both); err != nil {
		return err
	}
	earlier := Contender{Name: rclone.Name, Run: func() (Result, error) {
		if copied.Took == 0 {
			return rclone.Measure()
		}
		return copied, nil
	}}
	_, err := s.Compare(s.name+": cp down, "+what, 1, copying(Command("ccvfs", s.Binary, "cp", "--no-cache", s.far.Join(folder), local)), earlier)
	return err
}

func (s remoteStore) upload(local string) error {
	info, err := os.Stat(local)
	if err != nil {
		return err
	}
	uploading := func(c Contender, folder string) Contender {
		c.Answer = func() (string, error) {
			listed, err := Command("", "rclone", "--config", "/dev/null", "lsf", "--format", "ps", s.rclone+"/"+folder).Run()
			return listed.Answer, err
		}
		return c
	}
	ours, theirs := fmt.Sprint("ours", os.Getpid()), fmt.Sprint("theirs", os.Getpid())
	_, err = s.Compare(fmt.Sprintf("%s: cp up, %d MB", s.name, info.Size()/1e6), 1,
		uploading(Command("ccvfs", s.Binary, "cp", "--no-cache", local, s.far.Join(ours+"/")), ours),
		uploading(Command("rclone copy", "rclone", "--config", "/dev/null", "copy", local, s.rclone+"/"+theirs), theirs))
	return err
}

// remoteTally counts the files and bytes in a folder.
func remoteTally(dir string) (string, error) {
	var files, bytes int64
	err := filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			files, bytes = files+1, bytes+info.Size()
		}
		return err
	})
	return fmt.Sprintf("%d,%d\n", files, bytes), err
}

// fetchLittle counts the bytes that cross the proxy for statements that need few.
func (s remoteStore) fetchLittle(parquet string) error {
	sized, err := DuckDB(fmt.Sprintf("SELECT SUM(total_compressed_size) AS bytes FROM parquet_metadata('%s') WHERE path_in_schema = 'price'", parquet)).Run()
	if err != nil {
		return err
	}
	var column float64
	if _, err := fmt.Sscanf(sized.Answer, "bytes\n%g", &column); err != nil {
		return err
	}
	for _, c := range []struct {
		name, folder, sql, target string
		most                      float64
	}{
		{"LIMIT 10", "large", "SELECT * FROM orders LIMIT 10", "under 8 MB", 8e6},
		{"one Parquet column", "columns", "SELECT SUM(price) FROM orders", fmt.Sprintf("near the column's %.1f MB", column/1e6), 1.1*column + 5e5},
	} {
		if name := s.name + ": bytes fetched, " + c.name; s.Wants(name) {
			before := s.proxy.Fetched.Load()
			result, err := s.Query(c.sql, s.far.Join(c.folder)).Measure()
			if err != nil {
				return err
			}
			fetched := float64(s.proxy.Fetched.Load() - before)
			s.Report(name, fmt.Sprintf("%.1f MB in %s", fetched/1e6, seconds(result.Took)), c.target, fetched < c.most)
		}
	}
	return nil
}
