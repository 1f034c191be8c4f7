package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"ccvfs/backends"
	"ccvfs/settings"
	"ccvfs/tables"
)

// Listing is a table as a listing shows it.
type Listing struct {
	Name    string // as listed
	Path    string // full path, glob or path#sheet
	Size    int64
	ModTime time.Time
	// Workbook says that the table is a whole file, which has sheets.
	Workbook bool
}

func (r reference) listing() Listing {
	listing := Listing{Name: r.name, Path: r.fullPath()}
	if r.file != nil {
		listing.Size, listing.ModTime = r.file.Size, r.file.ModTime
		listing.Workbook = r.member == "" && r.source.hasSheets(*r.file)
	}
	return listing
}

func (s *Source) hasSheets(file backends.Entry) bool {
	return isWorkbook(file.Path, formatted(s.Settings, file))
}

// Tables lists the folder's tables. It opens no file, except workbooks for their sheets.
func (s *Schema) Tables(ctx context.Context) ([]Listing, error) {
	return s.listings(ctx, func(named) bool { return true })
}

// TablesButSheets opens no file at all.
func (s *Schema) TablesButSheets(ctx context.Context) ([]Listing, error) {
	return s.listings(ctx, func(named) bool { return false })
}

// Sheets lists the tables that are sheets of one workbook.
func (s *Schema) Sheets(ctx context.Context, book Listing) (sheets []Listing, err error) {
	ref, err := s.resolve(ctx, book.Name)
	if err != nil || ref.file == nil {
		return nil, err
	}
	all, err := s.Source.sheetsOf(ctx, *ref.file, s.Source.Settings)
	if err != nil {
		return nil, err
	}
	listings, err := s.listings(ctx, func(file named) bool { return file.path == ref.path })
	for _, sheet := range all {
		if i := slices.IndexFunc(listings, func(l Listing) bool { return l.Path == withMember(book.Path, sheet.Name) }); i >= 0 {
			sheets = append(sheets, listings[i])
		}
	}
	return sheets, err
}

// Listing finds a file or sheet by its name as listed, and by no other.
func (s *Schema) Listing(ctx context.Context, name string) (Listing, error) {
	if s.view.reads(s.Source, s.Dir) {
		if ref, err := s.resolveListed(ctx, name, recent); err != nil {
			return Listing{}, err
		} else if ref.name == name {
			return ref.listing(), nil
		}
	}
	return Listing{}, fmt.Errorf("%w %s", ErrNoTable, name)
}

func (s *Schema) listings(ctx context.Context, opens func(book named) bool) ([]Listing, error) {
	if !s.view.reads(s.Source, s.Dir) {
		return s.streamListings(), nil
	}
	folder, err := s.browse(ctx)
	if err != nil {
		return nil, err
	}
	refs, _ := s.references(ctx, folder, upTo[int](len(folder.files)), opens)
	for _, m := range s.mapped() {
		refs = append(refs, reference{name: m.name, source: s.Source, path: m.table})
	}
	listings := make([]Listing, len(refs))
	for i, ref := range refs {
		listings[i] = ref.listing()
	}
	listings = append(listings, s.streamListings()...)
	slices.SortFunc(listings, func(a, b Listing) int { return strings.Compare(a.Name, b.Name) })
	return listings, ctx.Err()
}

// mapped lists the tables that dbsJson has named in this folder.
func (s *Schema) mapped() []*mapping { return s.Source.mappings.named[s.Dir] }

// references names the files at the given places, and the sheets of the workbooks that it opens. One that cannot be read shows none.
func (s *Schema) references(ctx context.Context, folder *folder, places []int, opens func(book named) bool) ([]reference, []named) {
	var refs []reference
	var things []named
	var books []int
	for at, i := range places {
		refs = append(refs, reference{source: s.Source, path: folder.files[i].Path, file: &folder.files[i]})
		if things = append(things, folder.names[i]); opens(folder.names[i]) && s.Source.hasSheets(folder.files[i]) {
			books = append(books, at)
		}
	}
	sheets := make([][]tables.Sheet, len(books))
	_ = each(len(books), openAtOnce, func(i int) error {
		sheets[i], _ = s.Source.sheetsOf(ctx, *refs[books[i]].file, s.Source.Settings)
		return nil
	})
	for i, at := range books {
		for _, sheet := range sheets[i] {
			ref := refs[at]
			ref.member = sheet.Name
			refs = append(refs, ref)
			things = append(things, named{plainName(things[at].plain + "_" + sheet.Name), withMember(ref.path, sheet.Name)})
		}
	}
	var reserved []string
	for _, m := range s.mapped() {
		reserved = append(reserved, m.name)
	}
	for i, name := range listedNames(things, reserved...) {
		refs[i].name = name
	}
	return refs, things
}

// sheetsOf finds none in a file that is no workbook.
func (s *Source) sheetsOf(ctx context.Context, entry backends.Entry, under settings.Settings) (sheets []tables.Sheet, err error) {
	if under = formatted(under, entry); !isWorkbook(entry.Path, under) {
		return nil, nil
	}
	key := s.versionKey(entry, "", "")
	if sheets, ok := s.catalog.sheets.Get(key); ok {
		return sheets, nil
	}
	file := s.member(entry, &reading{Settings: under})
	err = file.use(ctx, "", func(in tables.Input, format tables.Format) (err error) {
		if workbook, ok := format.(tables.Workbook); ok {
			sheets, err = workbook.Sheets(ctx, in)
		}
		return err
	})
	if err == nil && file.settled {
		s.catalog.sheets.Put(key, sheets, int64(len(key)+64*len(sheets)))
	}
	return sheets, err
}
