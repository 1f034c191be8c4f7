// Package gdrive is the read-only driver for Google Drive, with its Sheets and
// Docs, through a service account. Of this module it imports only backends,
// remote and settings.
package gdrive

import (
	"context"
	"io"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"ccvfs/backends"
	"ccvfs/backends/remote"
	"ccvfs/settings"
)

const (
	native      = "application/vnd.google-apps."
	folderType  = native + "folder"
	sheetType   = native + "spreadsheet"
	docType     = native + "document"
	itemsFields = "id,name,mimeType,size,modifiedTime,md5Checksum"
)

// Driver is one folder. Its names start with that folder's id.
type Driver struct {
	*api
	folder string
}

// New touches no network. Without a folder, the root holds all that is shared with the account.
func New(link *remote.Link, folder string, s settings.Store) (*Driver, error) {
	api, err := newAPI(link, s)
	return &Driver{api: api, folder: folder}, err
}

// Traits allows few calls, to stay within the quotas.
func (*Driver) Traits() remote.Traits { return remote.Traits{Calls: 8} }

// item is a file or folder as Drive describes it.
type item struct {
	ID           string
	Name         string
	MimeType     string
	Size         int64 `json:",string"`
	ModifiedTime time.Time
	MD5Checksum  string
}

// entry keeps the item's id at the start of the version, for reads to find it by.
func (i item) entry() backends.Entry {
	entry := backends.Entry{Path: i.Name, ModTime: i.ModifiedTime, Version: i.ID + "/" + i.ModifiedTime.Format(time.RFC3339Nano) + i.MD5Checksum}
	switch i.MimeType {
	case folderType:
		entry.Dir, entry.Version = true, ""
	case sheetType:
		entry.Format = "excel"
	case docType:
		entry.Format = "text"
	default:
		entry.Size = i.Size
	}
	return entry
}

func idOf(entry backends.Entry) string {
	id, _, _ := strings.Cut(entry.Version, "/")
	return url.PathEscape(id)
}

// List leaves out shortcuts, which may lead anywhere, and documents other than Sheets and Docs.
func (d *Driver) List(ctx context.Context, dir string) ([]backends.Entry, error) {
	folder, err := d.find(ctx, dir)
	if err != nil {
		return nil, err
	}
	items, err := d.children(ctx, folder, "")
	entries := make([]backends.Entry, len(items))
	for i, item := range items {
		entries[i] = item.entry()
	}
	return entries, err
}

// Stat walks down from the root.
func (d *Driver) Stat(ctx context.Context, name string) (backends.Entry, error) {
	if name != d.folder || name == "" {
		found, err := d.find(ctx, name)
		return found.entry(), err
	}
	var root item
	err := d.getJSON(ctx, d.drive+"/files/"+url.PathEscape(name), url.Values{"fields": {itemsFields}, "supportsAllDrives": {"true"}}, &root)
	if err == nil && root.MimeType != folderType {
		err = remote.Mark(remote.ErrRefused, "this is the id of a file; give that of its folder")
	}
	return root.entry(), err
}

func (d *Driver) find(ctx context.Context, name string) (item, error) {
	if name == d.folder || name == "." {
		return item{ID: d.folder, MimeType: folderType}, nil
	}
	parent, err := d.find(ctx, path.Dir(name))
	if err != nil {
		return item{}, err
	}
	// Ask only for the names that could be shown as this one.
	base := path.Base(name)
	var choices []string
	for _, name := range []string{base, withoutID(base, ""), withoutID(base, path.Ext(base))} {
		choices = append(choices, "name="+quote(name), "name="+quote(strings.ReplaceAll(name, "／", "/")))
	}
	slices.Sort(choices)
	items, err := d.children(ctx, parent, " and ("+strings.Join(slices.Compact(choices), " or ")+")")
	if err != nil {
		return item{}, err
	}
	if i := slices.IndexFunc(items, func(i item) bool { return i.Name == base }); i >= 0 {
		return items[i], nil
	}
	return item{}, fs.ErrNotExist
}

func withoutID(name, suffix string) string {
	if mark := strings.LastIndexByte(name, '#'); mark >= 0 {
		return name[:mark] + suffix
	}
	return name
}

func quote(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(text) + "'"
}

// children lists a folder, with the names that the items are shown by.
func (d *Driver) children(ctx context.Context, folder item, condition string) ([]item, error) {
	if folder.MimeType != folderType {
		return nil, fs.ErrNotExist
	}
	within := "sharedWithMe"
	if folder.ID != "" {
		within = quote(folder.ID) + " in parents"
	}
	query := url.Values{
		"q": {within + " and trashed=false" + condition}, "pageSize": {"1000"}, "fields": {"nextPageToken,incompleteSearch,files(" + itemsFields + ")"},
		"supportsAllDrives": {"true"}, "includeItemsFromAllDrives": {"true"},
	}
	var items []item
	for {
		var page struct {
			NextPageToken    string
			IncompleteSearch bool
			Files            []item
		}
		if err := d.getJSON(ctx, d.drive+"/files", query, &page); err != nil {
			return nil, err
		} else if page.IncompleteSearch {
			return nil, remote.Mark(nil, "Drive could not list the whole folder")
		}
		if items = append(items, page.Files...); page.NextPageToken == "" {
			return name(items), nil
		}
		query.Set("pageToken", page.NextPageToken)
	}
}

// name adds its id to a document, and to a file that shares its name with another, as Drive allows.
func name(items []item) []item {
	items = slices.DeleteFunc(items, func(i item) bool {
		return strings.HasPrefix(i.MimeType, native) && !slices.Contains([]string{folderType, sheetType, docType}, i.MimeType)
	})
	uses := map[string]int{}
	for i := range items {
		item := &items[i]
		if item.Name = strings.ReplaceAll(item.Name, "/", "／"); item.entry().Format != "" {
			item.Name += "#" + item.ID
		}
		uses[item.Name]++
	}
	for i := range items {
		if item := &items[i]; uses[item.Name] > 1 {
			suffix := path.Ext(item.Name)
			item.Name = strings.TrimSuffix(item.Name, suffix) + "#" + item.ID + suffix
		}
	}
	return items
}

// Read fetches a range of a stored file.
func (d *Driver) Read(ctx context.Context, file backends.Entry, p []byte, offset int64) (int, error) {
	query := url.Values{"alt": {"media"}, "supportsAllDrives": {"true"}}
	response, err := d.get(ctx, d.drive+"/files/"+idOf(file), query, remote.Range(p, offset))
	if err != nil {
		return 0, err
	}
	// Drive names no version in its answer; the store looks at the file again afterwards.
	return remote.Answer{Body: response.Body, ContentRange: response.Header.Get("Content-Range"), Version: file.Version}.Fill(file, p, offset)
}

// Render gives a Doc as text, and a spreadsheet as a workbook.
func (d *Driver) Render(ctx context.Context, document backends.Entry) (data []byte, err error) {
	if document.Format == "excel" {
		return d.workbook(ctx, idOf(document))
	}
	err = d.link.Do(ctx, func(ctx context.Context) error {
		response, err := d.get(ctx, d.drive+"/files/"+idOf(document)+"/export", url.Values{"mimeType": {"text/plain"}}, "")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		data, err = io.ReadAll(response.Body)
		return err
	})
	return data, err
}
