package syntax

import (
	"slices"
	"strings"
	"testing"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"pgregory.net/rapid"
)

var testDialect = Dialect{Catalog: "fs"}

func TestSplit(t *testing.T) {
	for script, want := range map[string][]string{
		"\ufeffa; b;\r\n":            {"a", "b"},
		"a ';' \";\" `;`; /* ; */ b": {"a ';' \";\" `;`", "/* ; */ b"},
		`a '\';'''; b`:               {`a '\';'''`, "b"},
		"a -- ;\n; # ;\n;; 1--1; b":  {"a -- ;", "1--1", "b"},
		"/*! a; */; 'open; b":        {"/*! a; */", "'open; b"},
	} {
		if got := Split(script); !slices.Equal(got, want) {
			t.Errorf("Split(%q) = %q, want %q", script, got, want)
		}
	}
}

func TestParse(t *testing.T) {
	for text, same := range map[string]string{
		"SELECT 数量 AS 合计, café.x$y FROM 订单":                  "SELECT `数量` AS `合计`, `café`.`x$y` FROM `订单`",
		"SELECT a FROM FS.s.t, `fs` . s . `u`":               "SELECT a FROM s.t, s.u",
		"SELECT a FROM fs.files":                             "SELECT a FROM `fs`.`files`",
		"SET 't.colSep' = ';', 'u.quote' = 'x'":              "SET `setting:t.colSep` = ';', `setting:u.quote` = 'x'",
		"SELECT a FROM t WHERE 1--1":                         "SELECT a FROM t WHERE 1 - -1",
		`SELECT a FROM t WHERE b LIKE '\_\\_'`:               `SELECT a FROM t WHERE b LIKE '\\_\\_'`,
		"SELECT a /*M! , b */ /*! , c */":                    "SELECT a, c",
		"SELECT next, off+1 FROM file.event ORDER BY vector": "SELECT `next`, `off`+1 FROM `file`.`event` ORDER BY `vector`",
		"SELECT a LIKE b ESCAPE '!', escape FROM t":          "SELECT a LIKE b ESCAPE '!', `escape` FROM t",
		"SELECT t.1st, 1.5, .5, 2.e1 FROM fs.s.2024_csv t":   "SELECT t.`1st`, 1.5, .5, 2.e1 FROM s.`2024_csv` t",
		"USE fs.s":                          "USE s",
		"SHOW FULL TABLES FROM fs.s":        "SHOW FULL TABLES FROM s",
		"SELECT''":                          "SELECT ''",
		"((SELECT a FROM ((SELECT a)) t));": "SELECT a FROM (SELECT a) t",
		"((SELECT a)) UNION SELECT b":       "(SELECT a) UNION SELECT b",
		"USE view":                          "USE `view`",
		"SHOW CREATE DATABASE data":         "SHOW CREATE DATABASE `data`",
		"SELECT a GROUP BY a WITH ROLLUP":   "SELECT a GROUP BY a WITH ROLLUP",
		"SELECT plan, COUNT(*) count, full FROM shared.copy": "SELECT `plan`, COUNT(*) `count`, `full` FROM `shared`.`copy`",
		"SELECT a FROM t FOR SHARE":                          "SELECT a FROM t FOR UPDATE",
	} {
		got, err := Parse(text, testDialect)
		want, wantErr := ast.Parse(same)
		if err != nil || wantErr != nil || ast.String(got) != ast.String(want) {
			t.Errorf("%s: got %v, %v; want %v, %v", text, got, err, want, wantErr)
		}
	}
}

func TestColumnsAreNamedAsWritten(t *testing.T) {
	for _, column := range []string{"COUNT(*)", "MAX(plan)", "1 MEMBER OF (a)", "{d '2025-01-31'}", "EXISTS (SELECT 1) = a = b", "@n := @n + 1", "json_value(a, '$' returning signed)"} {
		tree, err := Parse("SELECT t.* , "+column+" FROM t", testDialect)
		if err != nil {
			t.Fatal(err)
		}
		if got := tree.(*ast.Select).SelectExprs[1].(*ast.AliasedExpr).InputExpression; got != column {
			t.Errorf("%s is named %s", column, got)
		}
	}
}

func TestOnlyDepthIsLimited(t *testing.T) {
	if _, err := Parse("SELECT 1"+strings.Repeat("+f(1,1)", 100_000), testDialect); err == nil {
		t.Error("an endless sum was parsed")
	}
	if _, err := Parse("SELECT 1 IN (1"+strings.Repeat(",1+1", 100_000)+")", testDialect); err != nil {
		t.Error(err)
	}
}

func TestCloneSharesNoNode(t *testing.T) {
	tree, err := Parse("WITH c AS (SELECT a) SELECT SUM(a) OVER w FROM c WINDOW w AS (ORDER BY a) UNION SELECT a ORDER BY a", testDialect)
	if err != nil {
		t.Fatal(err)
	}
	before, renamed := ast.String(tree), 0
	Walk(Clone(tree), func(column *ast.ColName) { column.Name, renamed = ast.NewColIdent("b"), renamed+1 })
	if after := ast.String(tree); after != before || renamed != 5 {
		t.Errorf("renaming %d columns of the clone turned %s into %s", renamed, before, after)
	}
}

func TestQuotedTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.SampledFrom([]rune("a'\"`\\%_?;-#/* \n\x00数")), 1, 12, -1).Draw(t, "text")
		tree, err := Parse(NewTemplate("SELECT ?, "+QuoteName(text)).Fill([]string{QuoteString(text)}), testDialect)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		Walk(tree, func(value *ast.SQLVal) { got = append(got, string(value.Val)) })
		Walk(tree, func(column *ast.ColName) { got = append(got, column.Name.String()) })
		if !slices.Equal(got, []string{text, text}) {
			t.Fatalf("read back as %q", got)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("SET 'a.b' = 'c'; SELECT 数量, '\\_' FROM fs.s.t /*! WHERE */ 1--? GROUP BY a WITH ROLLUP LIMIT ?")
	f.Add("DO @a := b = c IS NULL NOT BETWEEN EXISTS (SELECT 1) AND CASE WHEN INTERVAL(1, 2) THEN 1 END OR 1")
	f.Add("SELECT 1,'''''' '',''")
	f.Fuzz(func(t *testing.T, script string) {
		if joined := Join(Tokens(script)); joined != script {
			t.Fatalf("the tokens join up to %q", joined)
		}
		for _, text := range Split(script) {
			_, _ = Parse(NewTemplate(text).Sample(), testDialect)
		}
	})
}

func TestRedacted(t *testing.T) {
	const query = "WITH a AS (SELECT 'b') SELECT 1"
	if got := Redacted("CREATE TABLE t (a INT) with /**/ ( 'password' = 'secret')"); strings.Contains(got, "secret") || Redacted(query) != query {
		t.Error(got, Redacted(query))
	}
}
