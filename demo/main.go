// Command demo serves the sample folder with bin/ccvfs and queries it over MySQL's protocol.
package main

import (
	"bufio"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"text/tabwriter"

	_ "github.com/go-sql-driver/mysql"
)

const folder = "testdata/demo/shop"

var tour = []struct{ remark, query string }{
	{"Each file is a table.", "SHOW TABLES"},
	{"A spreadsheet export with a title, semicolons, decimal commas and day-first dates. Codes keep their zeros.", "SELECT * FROM products"},
	{"What was detected is on record.", "SELECT col_sep, skip_rows, columns FROM cc_virtual_fs.files WHERE table_name = 'products_csv'"},
	{"A glob is one table, and key=value folders are columns. Sums are exact.",
		"SELECT month, COUNT(*) orders, SUM(qty * price) revenue FROM `orders/**/*.csv` GROUP BY month"},
	{"Files join, and names in any script need no quotes.",
		"SELECT name, SUM(数量) in_stock FROM 库存_csv JOIN products ON sku = 编号 GROUP BY name ORDER BY 2 DESC"},
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("\nTo explore it yourself, run this. It prints a password and the mysql command to connect with.\n\n  bin/ccvfs serve %s\n", folder)
}

func run() (err error) {
	password := rand.Text()
	server := exec.Command("bin/ccvfs", "serve", folder, "--listen", "127.0.0.1:0")
	server.Env = append(os.Environ(), "CCVFS_PASSWORD="+password)
	address, err := start(server)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Process.Signal(os.Interrupt), server.Wait()) }()
	fmt.Printf("Serving %s on %s\n", folder, address)

	db, err := sql.Open("mysql", fmt.Sprintf("root:%s@tcp(%s)/shop", password, address))
	if err != nil {
		return err
	}
	defer db.Close()
	for _, stop := range tour {
		fmt.Printf("\n-- %s\nmysql> %s;\n", stop.remark, stop.query)
		if err := show(db, stop.query); err != nil {
			return err
		}
	}
	return nil
}

// start returns the address that the server says it listens on.
func start(server *exec.Cmd) (string, error) {
	stderr, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return "", err
	}
	listening, said := regexp.MustCompile(`listening address=(\S+)`), ""
	for lines := bufio.NewScanner(stderr); lines.Scan(); said += lines.Text() + "\n" {
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			return match[1], nil
		}
	}
	return "", errors.Join(errors.New(said), server.Wait())
}

func show(db *sql.DB, query string) error {
	rows, err := db.Query(query)
	if err != nil {
		return err
	}
	defer rows.Close()
	cells, err := rows.Columns()
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, strings.Join(cells, "\t"))
	pointers := make([]any, len(cells))
	for i := range cells {
		pointers[i] = &cells[i]
	}
	for rows.Next() {
		if err := rows.Scan(pointers...); err != nil {
			return err
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return errors.Join(rows.Err(), table.Flush())
}
