package binary_test

import (
	"strings"
	"testing"

	"ccvfs/batch"
	"ccvfs/tables/binary"
	"ccvfs/tables/tablestest"
)

func TestWholeFileReadsBack(t *testing.T) {
	columns := []batch.Column{{Name: "image", Type: batch.Type{Kind: batch.Bytes}}}
	for _, content := range []string{"", "\x89PNG\r\n\x00\xff"} {
		row := batch.New(columns)
		row.Rows = 1
		row.Cols[0].AppendString(content)
		data, err := tablestest.Write(t.Context(), binary.Format{}, "a.png", columns, row)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := tablestest.Read(t.Context(), binary.Format{}, tablestest.Input("a.png", data)); err != nil || got.String() != "content bytes\n"+content {
			t.Errorf("%q, %v", got, err)
		}
		if _, err := tablestest.Write(t.Context(), binary.Format{}, "a.png", columns, row, row); err == nil {
			t.Error("two rows were written to one file")
		}
	}
}

func TestLargeFileNamesTheLimit(t *testing.T) {
	_, err := tablestest.Read(t.Context(), binary.Format{}, tablestest.Input("a.png", make([]byte, 11), "maxRecordSize=10"))
	if err == nil || !strings.Contains(err.Error(), "maxRecordSize") {
		t.Error(err)
	}
}
