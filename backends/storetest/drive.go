package storetest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// DriveItem is a file, folder or document in the fake of Google Drive.
type DriveItem struct {
	ID, Parent, Name string
	// Kind is folder, spreadsheet, document or shortcut, or empty for a stored file.
	Kind    string
	Content string
	Tabs    []Tab
}

// Tab is a sheet of 20,000 rows and 26 columns. Rows holds those that are not
// empty, by number, each as the JSON of its cells.
type Tab struct {
	Title string
	Rows  map[int]string
}

// Drive starts a fake of the Drive and Sheets APIs, whose place is the folder
// with the id "top". Its listings have two items to a page, and its first call meets a quota.
func Drive(t testing.TB, items ...DriveItem) Place {
	d := &drive{items: append(items, DriveItem{ID: "top", Name: "Top", Kind: "folder"})}
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	if err != nil {
		t.Fatal(err)
	}
	account, _ := json.Marshal(map[string]string{
		"client_email": "reader@example.test",
		"private_key":  string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	keyFile := filepath.Join(t.TempDir(), "key.json")
	if err := os.WriteFile(keyFile, account, 0o600); err != nil {
		t.Fatal(err)
	}
	return Place{URL: fmt.Sprintf("gdrive://top?endpoint=%s&keyFile=%s", serveHTTP(t, d.serve), keyFile)}
}

type drive struct {
	items []DriveItem
	calls atomic.Int64
}

type object = map[string]any

func (d *drive) serve(w http.ResponseWriter, r *http.Request) {
	reply := func(status int, body object) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body)
	}
	fail := func(status int, reason string) {
		reply(status, object{"error": object{"message": reason, "errors": []object{{"reason": reason}}}})
	}
	parts := strings.Split(r.URL.Path, "/")
	at := slices.IndexFunc(d.items, func(item DriveItem) bool { return slices.Contains(parts, item.ID) })
	switch {
	case r.URL.Path == "/token" && strings.Count(r.FormValue("assertion"), ".") == 2:
		reply(http.StatusOK, object{"access_token": Secret, "token_type": "Bearer", "expires_in": 3600})
	case r.Header.Get("Authorization") != "Bearer "+Secret:
		fail(http.StatusUnauthorized, "authError")
	case d.calls.Add(1) == 1:
		fail(http.StatusForbidden, "userRateLimitExceeded")
	case r.URL.Path == "/drive/v3/files":
		reply(http.StatusOK, d.list(r.FormValue("q"), r.FormValue("pageToken")))
	case at < 0:
		fail(http.StatusNotFound, "notFound")
	case parts[1] == "v4":
		reply(http.StatusOK, object{"sheets": d.items[at].sheets(r.FormValue("ranges"))})
	case r.FormValue("alt") == "media" && d.items[at].Kind == "", r.FormValue("mimeType") == "text/plain" && d.items[at].Kind == "document":
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(d.items[at].Content))
	case r.FormValue("fields") != "":
		reply(http.StatusOK, d.items[at].describe())
	default:
		fail(http.StatusForbidden, "fileNotDownloadable")
	}
}

func (d *drive) list(query, token string) object {
	var found []object
	for _, item := range d.items {
		named := strings.Contains(query, "name='"+strings.ReplaceAll(item.Name, "'", `\'`)+"'") || !strings.Contains(query, "name=")
		if named && strings.HasPrefix(query, "'"+item.Parent+"' in parents and trashed=false") {
			found = append(found, item.describe())
		}
	}
	first, _ := strconv.Atoi(token)
	if len(found) > first+2 {
		return object{"files": found[first : first+2], "nextPageToken": strconv.Itoa(first + 2)}
	}
	return object{"files": found[first:]}
}

func (i DriveItem) describe() object {
	described := object{"id": i.ID, "name": i.Name, "modifiedTime": "2025-01-02T03:04:05.678Z", "mimeType": "application/vnd.google-apps." + i.Kind}
	if i.Kind == "" {
		described["mimeType"], described["size"] = "text/csv", strconv.Itoa(len(i.Content))
	}
	return described
}

func (i DriveItem) sheets(ranges string) (sheets []object) {
	window := regexp.MustCompile(`^'(.*)'!(\d+):(\d+)$`).FindStringSubmatch(ranges)
	for _, tab := range i.Tabs {
		if window == nil {
			grid := object{"rowCount": 20_000, "columnCount": 26}
			sheets = append(sheets, object{"properties": object{"title": tab.Title, "sheetType": "GRID", "gridProperties": grid}})
		} else if window[1] == strings.ReplaceAll(tab.Title, "'", "''") {
			first, _ := strconv.Atoi(window[2])
			last, _ := strconv.Atoi(window[3])
			var rows []object
			for number := first; number <= last; number++ {
				if cells, ok := tab.Rows[number]; ok { // empty rows at the end are left out
					rows = append(rows, slices.Repeat([]object{{}}, number-first-len(rows))...)
					rows = append(rows, object{"values": json.RawMessage("[" + cells + "]")})
				}
			}
			sheets = append(sheets, object{"data": []object{{"startRow": first - 1, "rowData": rows}}})
		}
	}
	return sheets
}
