package main

import (
	"encoding/json"
	"fmt"
	"math/big"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ccvfs/testkit"
)

const readWithPython = `
import csv, json, sys
rows = [row for row in csv.reader(open(sys.argv[1], encoding="utf-8", newline="")) if row]
width = len(rows[0])
json.dump([row + [""] * (width - len(row)) for row in rows], sys.stdout)
`

// The files of Debian's ieee-data have quoted line breaks, stray spaces and many
// scripts. Those of distro-info-data leave out their last fields.
func TestPublicCSVFilesReadAsPythonReadsThem(t *testing.T) {
	python := testkit.Python(t)
	vendors, _ := filepath.Glob("/usr/share/ieee-data/*.csv")
	releases, _ := filepath.Glob("/usr/share/distro-info/*.csv")
	if len(vendors) == 0 || len(releases) == 0 {
		t.Skip("needs Debian's ieee-data and distro-info-data: see .ci/install")
	}
	for _, path := range slices.Concat(vendors, releases) {
		var want [][]string
		if err := json.Unmarshal([]byte(output(t, exec.Command(python, "-c", readWithPython, path))), &want); err != nil {
			t.Fatal(err)
		}
		var asText []string
		for _, name := range want[0] {
			asText = append(asText, fmt.Sprintf("COALESCE(CAST(`%s` AS CHAR), '') AS `%[1]s`", name))
		}
		sql := fmt.Sprintf("SELECT %s FROM `%s`", strings.Join(asText, ", "), filepath.Base(path))
		got := strings.Split(strings.TrimSpace(query(t, sql, path, "-o", "padShortRows=true")), "\n")
		if len(got) != len(want)-1 {
			t.Fatalf("%s has %d rows, want %d", path, len(got), len(want)-1)
		}
		for i, line := range got {
			var row map[string]string
			if err := json.Unmarshal([]byte(line), &row); err != nil {
				t.Fatal(err)
			}
			for column, name := range want[0] {
				if !sameValue(row[name], want[i+1][column]) {
					t.Fatalf("%s, row %d, column %s: got %q, want %q", path, i+1, name, row[name], want[i+1][column])
				}
			}
		}
	}
}

// sameValue allows for the zeros that a DECIMAL column adds after the point.
func sameValue(got, want string) bool {
	if got == want || !strings.HasPrefix(got, want) {
		return got == want
	}
	gotNumber, gotOK := new(big.Rat).SetString(got)
	wantNumber, wantOK := new(big.Rat).SetString(want)
	return gotOK && wantOK && gotNumber.Cmp(wantNumber) == 0
}
