package vector_test

import (
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

// grammar spells queries over the tables t, u and v. In a rule, <name> is another
// rule, @ is one of the tables in scope, and <name:xy> puts x and y in scope.
// Alternatives come simplest first: the first few have no rules of their own kind.
var grammar = map[string][]string{
	"int": {"@.k", "@.n", "@.id", "@.flag", "3", "@.k", "@.huge", "-1", "0",
		"(<int> + <int>)", "(<int> - <int>)", "(<int> * <int>)", "(<int> % <int>)", "(<exact> DIV <exact>)", "(- <int>)", "ABS(<int>)",
		"LENGTH(<text>)", "CHAR_LENGTH(<text>)", "YEAR(<moment>)", "DAYOFWEEK(<moment>)", "HOUR(<moment>)", "MINUTE(@.ts)", "WEEK(<moment>, 3)",
		"UNIX_TIMESTAMP(@.ts)", "DATEDIFF(<moment>, <moment>)", "CASE WHEN <test> THEN <int> WHEN <test> THEN <int> END", "COALESCE(<int>, <int>)",
		"(<test>)", "CAST(<exact> AS SIGNED)", "NULLIF(<int>, <int>)",
		"LOCATE(<text>, <text>)", "TIMESTAMPDIFF(HOUR, <moment>, <moment>)", "SECOND(@.ts)", "SIGN(@.f)", "CAST(CONCAT(<int>) AS SIGNED)", "LEAST(<int>, <int>, @.k)"},
	"exact": {"@.price", "@.wide", "1.5", "@.price", "0.05", "@.n",
		"<int>", "(<exact> + <exact>)", "(<exact> - <exact>)", "(<exact> * <exact>)", "(<exact> / <exact>)", "(<exact> % <exact>)", "(- <exact>)",
		"ROUND(<exact>, 1)", "FLOOR(<exact>)", "CEIL(<exact>)", "ROUND(<exact>)", "ROUND(<exact>, 3)", "TRUNCATE(<exact>, 1)", "ROUND(<exact>, -1)", "GREATEST(<exact>, <exact>)", "CAST(CONCAT(<exact>, @.flag) AS DECIMAL(14,3))",
		"ABS(<exact>)", "IF(<test>, <exact>, <exact>)", "IFNULL(<exact>, <exact>)", "CAST(<exact> AS DECIMAL(12,1))"},
	"number": {"@.f", "@.price", "@.k", "2e0", "<exact>", "<exact>", "<int>", "(@.f * <int>)", "(@.f + @.k)", "(@.f / 4)", "ABS(@.f)", "ROUND(@.f, 1)", "SQRT(@.f * @.f)", "FLOOR(SQRT(@.f))", "(- @.f)", "CAST(<exact> AS DOUBLE)"},
	"text": {"@.s", "@.code", "'a'", "@.s", "'eight888'",
		"UPPER(<text>)", "CONCAT(<text>, <text>)", "LEFT(<text>, <int>)", "SUBSTRING(<text>, 2, 2)", "COALESCE(<text>, 'none')",
		"SUBSTRING_INDEX(<text>, 'e', @.k)", "REPLACE(<text>, 'a', @.code)", "TRIM(<text>)", "LPAD(<text>, @.k, 'xy')", "RIGHT(<text>, 2)", "CONCAT(<exact>, <moment>, TIME(@.ts))", "GREATEST(<text>, <text>)",
		"CASE @.k WHEN 1 THEN 'one' WHEN 2 THEN <text> ELSE 'more' END", "DATE_FORMAT(<moment>, '%Y-%m')", "DATE_FORMAT(@.ts, '%d %H:%i')", "CAST(<int> AS CHAR)", "CONCAT(CEIL(@.f * @.k))"},
	"moment": {"@.ts", "@.d", "@.ts", "DATE(<moment>)", "(<moment> + INTERVAL @.k DAY)", "(<moment> - INTERVAL 7 HOUR)", "(<moment> - INTERVAL @.n MONTH)", "DATE(DATE_SUB(@.ts, INTERVAL DAYOFMONTH(@.ts) - 1 DAY))", "COALESCE(@.d, @.ts)"},
	"value":  {"<int>", "<text>", "<exact>", "<moment>", "<number>", "@.s", "@.k", "@.code"},
	"cmp":    {"=", "<>", "<", "<=", ">", ">=", "<=>"},
	"test": {"@.k <cmp> 1", "@.flag", "@.s <cmp> 'ab'", "@.n IS NULL", "@.d <cmp> '2025-01-05'", "2.5 <cmp> @.price",
		"<int> <cmp> <int>", "<number> <cmp> <number>", "<text> <cmp> <text>", "<moment> <cmp> <moment>", "<exact> BETWEEN <exact> AND 10",
		"(<test> AND <test>)", "(<test> OR <test>)", "(<test> AND <test>)", "(<test> OR <test>)", "NOT (<test>)", "((<test>) IS TRUE)", "<value> IS NOT NULL",
		"<int> IN (1, 2, 40)", "<exact> NOT IN (0.5, 3, NULL)", "<text> IN ('a', '华北', 'a longer piece of text')", "@.code NOT IN ('A', '')",
		"<text> LIKE <pattern>", "<text> REGEXP '^a.|8$'", "<text> NOT LIKE <pattern>", "@.s COLLATE utf8mb4_0900_ai_ci <cmp> @.code", "@.ts >= '2024-12-30 10:00'"},
	"pattern": {"'a%'", "'%c'", "'%e%t%'", "'_'", "'a_c'", `'a\_c'`, `'%\%'`, "'华_%'", "'%_b_%'", "''", "'%'", "'%8_'", "'a%a%'"},
	"aggregate": {"COUNT(*)", "COUNT(<value>)", "SUM(<exact>)", "SUM(@.huge)", "SUM(@.f)", "AVG(<exact>)", "MIN(<value>)", "MAX(<value>)", "SUM(1)",
		"COUNT(DISTINCT <value>)", "COUNT(DISTINCT @.k, @.code)", "SUM(DISTINCT <exact>)", "BIT_OR(@.flag)", "BIT_AND(<int>)", "BIT_XOR(<exact>)",
		"ROUND(<spread>(<small>) + PI(), 6)", "GROUP_CONCAT(DISTINCT <value>)"},
	// These depend on the order of the rows.
	"gather": {"<aggregate>", "<aggregate>", "<aggregate>", "ANY_VALUE(<value>)", "GROUP_CONCAT(<value>)", "GROUP_CONCAT(<value> ORDER BY <key> <direction> SEPARATOR '')",
		"GROUP_CONCAT(DISTINCT <value> ORDER BY 1 DESC)", "GROUP_CONCAT(DISTINCT <key>, @.k ORDER BY <key> SEPARATOR '; ')", "JSON_ARRAYAGG(<value>)", "JSON_OBJECTAGG(@.id, <value>)"},
	"spread": {"STDDEV", "STDDEV_SAMP", "VAR_POP", "VAR_SAMP"},
	"small":  {"@.k", "@.price", "@.f", "@.id"},
	"key":    {"@.k", "@.code", "@.flag", "@.d", "@.n", "@.wide", "<value>", "@.s COLLATE utf8mb4_0900_ai_ci"},
	"window": {"<place> OVER (<partition> <order>)", "<framed> OVER (<partition>)", "<framed> OVER (<partition> <order>)", "<framed> OVER (<partition> <order> ROWS <frame>)", "<framed> OVER (<partition> ORDER BY <range>)"},
	"place": {"ROW_NUMBER()", "RANK()", "DENSE_RANK()", "PERCENT_RANK()", "CUME_DIST()", "NTILE(4)", "NTILE(70)",
		"LAG(<value>)", "LEAD(<value>, 2)", "LAG(<exact>, 3, <number>)", "LEAD(<text>, 1, 'none')", "LAG(<moment>, 0, <moment>)"},
	"framed": {"COUNT(*)", "COUNT(<value>)", "SUM(<exact>)", "SUM(<number>)", "SUM(@.huge)", "AVG(<number>)", "MIN(<key>)", "MAX(<value>)", "<spread>(<number>)", "BIT_XOR(<int>)",
		"FIRST_VALUE(<value>)", "LAST_VALUE(<value>)", "NTH_VALUE(<value>, 3)"},
	"partition": {"", "PARTITION BY @.k", "PARTITION BY <key>", "PARTITION BY <key>, <key>"},
	"order":     {"", "ORDER BY @.id", "ORDER BY <key> <direction>", "ORDER BY <key>, <key> <direction>"},
	"frame": {"UNBOUNDED PRECEDING", "2 PRECEDING", "BETWEEN 3 PRECEDING AND 1 PRECEDING", "BETWEEN 1 FOLLOWING AND 4 FOLLOWING",
		"BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", "BETWEEN 70 PRECEDING AND 5 FOLLOWING", "BETWEEN CURRENT ROW AND CURRENT ROW"},
	"range": {"<small> <direction> RANGE <frame>", "@.wide <direction> RANGE 0.5 PRECEDING", "@.d <direction> RANGE INTERVAL 36 HOUR PRECEDING",
		"<moment> <direction> RANGE BETWEEN INTERVAL 10 MONTH PRECEDING AND INTERVAL 2 DAY FOLLOWING"},
	"setop":     {"INTERSECT", "EXCEPT", "INTERSECT ALL", "EXCEPT ALL"},
	"where":     {"", "WHERE <test>", "WHERE <test> AND <test>"},
	"limit":     {"", "LIMIT 1", "LIMIT 7", "LIMIT 70 OFFSET 3"},
	"direction": {"", "DESC"},
	"on": {"a.k = b.k", "a.id = b.n", "a.s = b.s AND a.k = b.k", "a.n = b.id AND <test:ab>", "a.price = b.n", "a.code = b.s AND <test:b>", "a.wide = b.wide",
		"a.d = DATE(b.ts)", "a.n <=> b.n", "a.id < b.k", "a.id BETWEEN b.k AND b.n", "b.price BETWEEN a.k AND a.n", "a.d < b.ts AND b.s <= a.s", "a.huge = b.huge AND a.f = b.f", "(a.k = b.k AND a.flag OR a.k = b.k AND b.n > 3)"},
	"join": {"JOIN", "LEFT JOIN", "RIGHT JOIN"},
	"side": {"u", "u", "(SELECT * FROM u c WHERE <test:c> AND c.k = 1 AND c.n > 0)", "(SELECT * FROM u ORDER BY id DESC LIMIT 20)"},
	"subtest": {"EXISTS (SELECT 1 FROM u b WHERE <on>)", "NOT EXISTS (SELECT 1 FROM u b WHERE <on>)", "a.n IN (SELECT <int:b> FROM u b <where:b>)",
		"a.s NOT IN (SELECT b.code FROM u b <where:b>)", "a.n NOT IN (SELECT b.id FROM u b WHERE <on>)", "a.price IN (SELECT b.n FROM u b WHERE b.k = a.k)",
		"(a.k, a.code) IN (SELECT b.k, b.s FROM u b <where:b>)", "(a.flag, <exact:a>) IN (SELECT b.flag, <int:b> FROM u b WHERE <on>)", "(a.k, a.n) NOT IN (SELECT b.k, b.id FROM u b)",
		"a.price > (SELECT AVG(b.price) FROM u b <where:b>)", "a.n < (SELECT MAX(b.n) FROM u b WHERE <on>)", "(SELECT COUNT(*) FROM u b WHERE <on>) < 2",
		"(SELECT CONCAT(GROUP_CONCAT(b.k), BIT_AND(b.id)) FROM u b WHERE b.n = a.n) > '1'", "a.k IN (SELECT RANK() OVER (ORDER BY b.k) FROM u b WHERE <on>)",
		"a.s = (SELECT b.s FROM u b WHERE b.id = a.n)", "a.k = (SELECT b.k FROM u b WHERE <on> ORDER BY b.id DESC LIMIT 1)", "EXISTS (SELECT 1 FROM u b <where:b>)",
		"EXISTS (SELECT 1 FROM u b WHERE <on> AND b.n IN (SELECT c.id FROM v c WHERE c.k = a.k))"},

	// The order of these rows is defined.
	"ordered": {
		"SELECT <value:a>, <value:a> FROM t a <where:a> <limit>",
		"SELECT a.id, <test:a> FROM t a",
		"SELECT <aggregate:a>, <gather:a>, <aggregate:a> FROM t a <where:a>",
		"SELECT <value:a> AS x, <aggregate:a>, <gather:a> FROM t a <where:a> GROUP BY x <limit>",
		"SELECT <value:a> AS x, <value:a> AS y, <aggregate:a> AS z FROM t a GROUP BY x, y HAVING COUNT(*) > 1 ORDER BY z <direction>, x, y <limit>",
		"SELECT x, COUNT(*), MAX(z) FROM (SELECT <value:a> AS x, a.k, <aggregate:a> AS z FROM t a GROUP BY x, a.k) g WHERE k > 0 GROUP BY x",
		"SELECT DISTINCT <value:a>, <value:a> FROM t a <where:a> <limit>",
		"SELECT a.id, <value:a> AS x, <value:a> AS y FROM t a <where:a> ORDER BY x <direction>, y <direction>, a.id <limit>",
		"SELECT <value:a> FROM (SELECT * FROM t a <where:a> <limit>) a <where:a>",
		"SELECT <value:a>, <test:a> FROM (SELECT id, 2 AS k, n, huge, price, wide, f, flag, 'a' AS s, code, d, ts FROM t) a ORDER BY a.k, a.s, a.id",
		"SELECT <exact:a>, <text:a> FROM t a <where:a> UNION ALL SELECT <int:b>, b.s FROM u b <limit>",
		"SELECT <value:a> AS x FROM t a UNION SELECT <value:b> FROM u b ORDER BY x <direction>",
		"SELECT a.s COLLATE utf8mb4_0900_ai_ci AS x, COUNT(*) FROM t a GROUP BY x ORDER BY x",
		"SELECT a.id, SUM(a.price) OVER (PARTITION BY a.k ORDER BY a.id) AS x FROM t a <where:a> ORDER BY x, a.id <limit>",
		"SELECT <gather:a>, <gather:a>, <gather:a> FROM t a <where:a> GROUP BY <key:a>",
		"SELECT a.id, <window:a> FROM t a <where:a> <limit>",
		"SELECT a.id, <window:a>, <window:a>, <window:a> FROM t a",
		"SELECT a.id, a.x FROM (SELECT a.*, <window:a> AS x, <window:a> AS y FROM t a) a <where:a>",
		"SELECT a.k, COUNT(*), MIN(a.x), ANY_VALUE(a.id) FROM (SELECT a.*, <window:a> AS x FROM t a) a WHERE a.k <cmp> 1 GROUP BY a.k",
		"SELECT a.k, a.code, RANK() OVER (PARTITION BY a.k ORDER BY COUNT(*)), LAG(<gather:a>) OVER (), SUM(SUM(a.price)) OVER () FROM t a GROUP BY a.k, a.code",
		"SELECT a.k, a.code FROM t a <where:a> <setop> SELECT b.k, b.s FROM u b",
		"SELECT <int:a> FROM t a <setop> SELECT <exact:b> FROM u b <setop> SELECT c.k FROM v c <limit>",
		"SELECT a.id, <subtest> FROM t a ORDER BY a.id",
	},
	"unordered": {
		"SELECT a.id, b.id, <value:ab> FROM t a <join> <side> b ON <on> <where:ab>",
		"SELECT a.id, a.x, b.id FROM (SELECT a.*, <window:a> AS x FROM t a) a <join> <side> b ON <on>",
		"SELECT a.id, b.id FROM <side> a <join> t b ON <on>",
		"SELECT b.k, <aggregate:ab> FROM t a, u b WHERE <on> AND <test:a> GROUP BY b.k",
		"SELECT a.id, b.id, c.id FROM t a <join> u b ON <on> <join> v c ON c.id = b.n <where:abc>",
		"SELECT a.id, b.x FROM t a LEFT JOIN (SELECT b.id, COALESCE(<int:b>, 5) AS x FROM u b) b ON a.n = b.id",
		"SELECT a.id, c.x FROM t a JOIN (SELECT 1 AS x UNION ALL SELECT 2) c ON a.k = c.x",
		"WITH g AS (SELECT a.k, <aggregate:a> AS x FROM t a GROUP BY a.k) SELECT p.k, q.x FROM g p JOIN g q ON p.k = q.k + 1",
		"SELECT a.id FROM t a WHERE <subtest>",
		"SELECT a.id FROM t a WHERE a.k = 1 AND a.n > 3 AND <subtest>",
		"SELECT a.id FROM t a WHERE <subtest> OR <test:a>",
		"SELECT a.id, x.m FROM v a, LATERAL (SELECT MAX(b.id) AS m FROM u b WHERE <on>) x",
	},
}

var (
	symbol    = regexp.MustCompile(`<([a-z]+)(?::([a-z]+))?>|@`)
	recursive = map[string]int{"int": 9, "exact": 6, "number": 4, "text": 5, "moment": 3, "test": 6}
)

// spell expands a rule at random. Below some depth it takes only the simple alternatives.
func spell(r *rand.Rand, rule, scope string, depth int) string {
	alternatives := grammar[rule]
	if simple := recursive[rule]; simple > 0 && r.IntN(4) < depth {
		alternatives = alternatives[:simple]
	}
	text := symbol.ReplaceAllStringFunc(oneOf(r, alternatives...), func(found string) string {
		if found == "@" {
			return oneOf(r, strings.Split(scope, "")...)
		}
		parts, scope := symbol.FindStringSubmatch(found), scope
		if parts[2] != "" {
			scope = parts[2]
		}
		return spell(r, parts[1], scope, depth+min(recursive[rule], 1))
	})
	if _, err := strconv.Atoi(text); err == nil && rule == "value" {
		return text + " + 0.0" // GROUP BY would take a bare number for a position
	}
	return text
}
