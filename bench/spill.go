package main

import (
	"bufio"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"strings"
)

func init() { suites["spill"] = spillSuite }

const (
	spillLimit = 100 << 20
	spillRows  = 13_500_000 // make ten times spillLimit
)

// spillSuite sorts and groups a file far beyond the memory limit, and checks every row that the mysql client gets.
func spillSuite(b *Bench) error {
	rows := b.Scaled(spillRows)
	inOrder := func(i int) int { return i }
	shuffled := func(i int) int { return i * 2654435761 % rows } // a prime, so each key comes once
	write := func(w io.Writer, separator string, key func(int) int) {
		fmt.Fprintln(w, strings.Join([]string{"id", "amount", "note"}, separator))
		for i := range rows {
			id := key(i)
			fmt.Fprintf(w, "key-%012d%s%d%sthe parcel for order %d was left at door %d\n", id, separator, id*7919%1_000_003, separator, id+1e12, id%9000+1000)
		}
	}
	path, err := b.File("parcels.csv", func(w *bufio.Writer) error {
		write(w, ",", shuffled)
		return nil
	})
	if err != nil {
		return err
	}
	file, err := os.Stat(path)
	if err != nil {
		return err
	}
	for _, c := range []struct {
		name, sql string
		order     func(int) int
	}{
		{"sort", "SELECT * FROM parcels ORDER BY id", inOrder},
		{"group by a unique key", "SELECT id, SUM(amount) AS amount, MAX(note) AS note FROM parcels GROUP BY id", shuffled},
	} {
		if !b.Wants(c.name) {
			continue
		}
		server, err := serverStart(b, "data="+path, "--memory-limit", fmt.Sprint(spillLimit))
		if err != nil {
			return err
		}
		result, err := serverClient("ccvfs", server.address, serverPassword, "data", c.sql).Measure()
		if result.Memory = server.stop(); err != nil {
			return err
		}
		sum := crc32.NewIEEE()
		write(sum, "\t", c.order)
		if err := SameAnswer(result.Answer, fmt.Sprintf("%d,%d", file.Size(), sum.Sum32())); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		name := fmt.Sprintf("%s, of %.1f times a limit of %d MB", c.name, float64(file.Size())/spillLimit, spillLimit/1_000_000)
		b.Report(name, result.String(), "within 1.5 times the limit", result.Memory <= spillLimit*3/2)
	}
	return nil
}
