package main

import (
	"strings"
	"testing"
)

func TestASchemaProbeGetsTheTypesOfTheWholeInput(t *testing.T) {
	data := folder(t, map[string]string{"a.csv": "n\n1.5\n", "b.csv": "n\n" + strings.Repeat("2.25\n", 200_000) + "999.125\n"})
	db := serve(t, data).DB(t)
	for _, probe := range []string{"SELECT * FROM data.b_csv WHERE 1=0", "SELECT * FROM (SELECT n FROM data.`*.csv`) AS t WHERE 1=0"} {
		rows, err := db.QueryContext(t.Context(), probe)
		if err != nil {
			t.Fatal(err)
		}
		types, err := rows.ColumnTypes()
		if err != nil {
			t.Fatal(err)
		}
		if _, scale, _ := types[0].DecimalSize(); scale != 3 || rows.Close() != nil {
			t.Errorf("%s: scale %d, want 3", probe, scale)
		}
	}
}
