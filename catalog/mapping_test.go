package catalog

import (
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"ccvfs/settings"
)

// workbook has a hidden sheet and then Jan and Feb, each with a title and one value.
func workbook(t *testing.T) string {
	book := excelize.NewFile()
	for _, sheet := range []string{"Jan", "Feb"} {
		index, _ := book.NewSheet(sheet)
		book.SetActiveSheet(index)
		if err := book.SetSheetCol(sheet, "A1", &[]string{"title", strings.ToLower(sheet)}); err != nil {
			t.Fatal(err)
		}
	}
	if err := book.SetSheetVisible("Sheet1", false); err != nil {
		t.Fatal(err)
	}
	content, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return content.String()
}

// mapped is a fixture with some tables of dbsJson, whose paths start in its folder.
func mapped(t *testing.T, files map[string]string, tables string) *fixture {
	f := newFixture(t, files)
	source := f.catalog.sources[0]
	source.Settings.DbsJSON = `[{"schemas":[{"schema":"` + f.dir + `","tables":[` + tables + `]}]}]`
	f.must(source.readMappings())
	return f
}

func TestAMappingHoldsOnlyForTheSheetsThatItReads(t *testing.T) {
	files := map[string]string{"book.xlsx": workbook(t)}
	for table, want := range map[string][3]string{
		`"book.xlsx"`:                       {"title jan", "title jan", "feb"},
		`"book.xlsx","name":"mine"`:         {"title jan", "title jan", "feb"},
		`"*.xlsx"`:                          {"title jan", "title jan", "feb"},
		`"b*"`:                              {"title jan", "title jan", "feb"},
		`"book.xlsx","sheetRanges":["feb"]`: {"title feb", "jan", "title feb"},
		`"book.xlsx#FEB"`:                   {"jan", "jan", "title feb"},
		`"*.xlsx#Feb"`:                      {"jan", "jan", "title feb"},
	} {
		t.Run(table, func(t *testing.T) {
			f := mapped(t, files, `{"header":false,"table":`+table+`}`)
			f.expect("data", "book_xlsx", want[0])
			for i, sheet := range []string{"Jan", "Feb"} {
				for _, name := range []string{"book_xlsx_" + sheet, "book.xlsx#" + strings.ToUpper(sheet), "bo*.xlsx#" + sheet} {
					f.expect("data", name, want[1+i])
				}
			}
		})
	}
}

func TestAnyGlobMapsItsFilesUnlessItIsTheNameOfOne(t *testing.T) {
	files := map[string]string{"a1.csv": "n\n1\n", "a2.csv": "n\n2\n", "a[2].csv": "n\n3\n"}
	for table, want := range map[string]string{"a?.csv": "n 1 n 2 3", "{a1,b}.csv": "n 1 2 3", "a[1].csv": "n 1 2 3", "a[2].csv": "1 2 n 3"} {
		f := mapped(t, files, `{"header":false,"table":"`+table+`"}`)
		if got := f.read("data", "a1_csv") + " " + f.read("data", "a2_csv") + " " + f.read("data", "a[2].csv"); got != want {
			t.Errorf("with %s mapped: got %s, want %s", table, got, want)
		}
	}
}

func FuzzDbsJSON(f *testing.F) {
	for _, table := range []string{
		`{"table":"t.csv","skipRows":1,"columns":[{"column":"a","typeName":"decimal","precise":5,"scale":2,"idx":1},{"column":"b","typeName":"text","value":"x"}]}`,
		`{"table":"**/*.{csv,txt}","name":"all","colSep":"\\$","lineSep":["\n","|"],"withMetaFields":true}`,
		`{"table":"t.csv#a_b","sheetRanges":["a","b"]},{"table":"../outside.csv","name":"out"}`,
	} {
		f.Add(`[{"db":"cc_virtual_fs","schemas":[{"schema":"/DIR","tables":[` + table + `]}]}]`)
	}
	files := map[string]string{"t.csv": "a,b\n1,2.5\n", "sub/u.txt": "x$y|", "../outside.csv": "secret\nsecret\n"}
	f.Fuzz(func(t *testing.T, text string) {
		fixture := newFixture(t, files)
		under := settings.Default()
		under.DbsJSON = strings.ReplaceAll(text, "/DIR", fixture.dir)
		c, err := New(Config{Sources: []SourceConfig{{Location: fixture.dir, Settings: under}}})
		if err != nil {
			return
		}
		defer c.Close()
		fixture.view = c.View("*")
		schemas, err := fixture.view.Schemas(t.Context())
		fixture.must(err)
		for _, schema := range schemas {
			listings, err := schema.Tables(t.Context())
			fixture.must(err)
			for _, listing := range listings {
				got := fixture.read(schema.Name, listing.Name)
				if strings.Contains(got, "internal error") || strings.Contains(got, "secret") && !strings.Contains(text, "secret") {
					t.Errorf("%s.%s: %s", schema.Name, listing.Name, got)
				}
			}
		}
		_, err = fixture.view.DbsJSON(t.Context())
		fixture.must(err)
	})
}
