package exact_test

import (
	"strings"
	"testing"

	"ccvfs/engine/syntax"
)

var sales = map[string]string{"sales.csv": `id,region,amount,meter,code,at
1,east,10.50,9007199254740993,007,2024-12-30 23:30:00
2,East,0.25,9007199254740993,1.5,2021-01-03 00:00:00
3,west,,1,n/a?,2024-02-29 12:00:00
4,east,3.00,,2,
`}

// is reports whether an answer has these rows, joined by | and their cells by a comma. ! starts part of an error.
func (a answer) is(want string) bool {
	if part, isError := strings.CutPrefix(want, "!"); isError || a.err != nil {
		return isError && a.err != nil && strings.Contains(a.err.Error(), part)
	}
	var rows []string
	for _, row := range a.rows {
		rows = append(rows, strings.Join(row, ","))
	}
	return len(rows) > 0 && strings.Join(rows, "|") == want
}

// TestAnswers needs no MySQL.
func TestAnswers(t *testing.T) {
	session := sessionOver(t, sales)
	for _, c := range [][2]string{
		{"SELECT SUM(meter), AVG(meter), SUM(DISTINCT meter) FROM sales", "18014398509481987,6004799503160662.3333,9007199254740994"},
		{"SELECT SUM(meter) OVER (ORDER BY id ROWS 1 PRECEDING) FROM sales", "9007199254740993|18014398509481986|9007199254740994|1"},
		{"SELECT amount / 3, FLOOR(amount), amount FROM sales WHERE id = 1", "3.500000,10,10.50"},
		{"SELECT meter * 10000 FROM sales", "!BIGINT value is out of range"},
		{"SELECT CAST(amount AS DECIMAL(2, 1)) FROM sales", "!DECIMAL value is out of range"},
		{"SELECT SUM(code), '9007199254740993' + 0 FROM sales WHERE id <> 3", "10.5,9007199254740993"},
		{"SELECT SUM(code) FROM sales", "!'n/a?'"},
		{"SELECT id FROM sales WHERE code = 0", "!'n/a?'"},
		{"SELECT id FROM sales ORDER BY code + 0", "!'n/a?'"},
		{"SELECT CAST(code AS SIGNED) FROM sales WHERE id = 2", "!'1.5'"},
		{"SELECT id FROM sales WHERE at > 'yesterday'", "!'yesterday'"},
		{"SELECT id FROM sales WHERE amount = 0.249 OR amount IN (10.5, '3')", "1|4"},
		{"SELECT SUM(region = 'east'), SUM(region = 'East'), SUM(region = 'East') AS `SUM(amount)`, SUM(amount) FROM sales", "2,1,1,13.75"},
		{"SELECT COUNT(*) FROM sales WHERE 2 NOT IN (SELECT amount FROM sales)", "0"},
		{"SELECT id FROM sales WHERE amount >= ALL (SELECT amount FROM sales WHERE id <> 3)", "1"},
		{"SELECT WEEK(at, 3), STR_TO_DATE(CONCAT(YEARWEEK(at), ' Sunday'), '%X%V %W') FROM sales WHERE id < 3", "1,2024-12-29|53,2021-01-03"},
		{"SELECT MAKEDATE(2024, 60) + INTERVAL 1 YEAR, ADDTIME(TIME '23:00:00', '2:0:0.5'), DATE '2024-01-31' + INTERVAL '1:30' HOUR_MINUTE",
			"2025-02-28,25:00:00.5,2024-01-31 01:30:00"},
		{"SELECT CONVERT_TZ('2024-03-10 02:30:00', 'America/New_York', 'UTC'), CONVERT_TZ('2024-11-03 01:30:00', 'America/New_York', '+00:00')",
			"2024-03-10 07:00:00,2024-11-03 05:30:00"},
		{"SELECT region, SUM(amount), GROUPING(region) FROM sales GROUP BY region WITH ROLLUP", "East,0.25,0|east,13.50,0|west,<null>,0|<null>,13.75,1"},
		{"SELECT region, RANK() OVER (ORDER BY COUNT(*) DESC) AS r FROM sales GROUP BY region HAVING MAX(id) > 2 ORDER BY r", "east,1|west,2"},
		{"SELECT amount FROM sales UNION SELECT 0.125 UNION SELECT 3 ORDER BY 1 LIMIT 3 OFFSET 1", "0.125|0.250|3.000"},
		{"SELECT SUM(id), SUM(id) / (SELECT SUM(id) FROM sales) FROM sales GROUP BY region ORDER BY 1", "2,0.2000|3,0.3000|5,0.5000"},
		{"SELECT COUNT(*) BETWEEN 1 AND 255 FROM sales a, sales b, sales c, sales d WHERE RAND() < 0.5", "1"},
		{"SELECT MAX(r) < 0.5 FROM (SELECT RAND() r FROM sales a, sales b, sales c, sales d) v WHERE r < 0.5", "1"},
		{"SELECT RAND(3) FROM sales LIMIT 2", "0.9057697559760601|0.37307905813034536"},
		{"SELECT id FROM sales WHERE " + strings.Repeat("1 + ", 300) + "id" + strings.Repeat(" + 0", 300) + " BETWEEN 302 AND 303", "2|3"},
		{"SELECT '' EXCEPT SELECT 'a'", ""},
		{"SELECT * FROM (VALUES ROW(1), ROW(300), ROW(NULL)) v", "1|300|<null>"},
		{"SELECT COUNT(*), MAX(n) FROM (SELECT 0 n" + strings.Repeat(" UNION ALL SELECT 1.5", 99) + ") v", "100,1.5"},
		{"SELECT REGEXP_INSTR('拼车 cab', 'c'), REGEXP_SUBSTR('café 1', '\\\\w+'), SUBSTRING(CONCAT(N'拼', '车') FROM 2)", "4,café,车"},
		{`SELECT JSON_EXTRACT('{"a": 9007199254740993}', '$.a') + 0, JSON_REMOVE('[0.1234567890123456789, 2]', '$[1]')`, "9007199254740993,[0.1234567890123456789]"},
		{`SELECT * FROM JSON_TABLE('[[9007199254740993, 1.25]]', '$[*]' COLUMNS (a BIGINT PATH '$[0]', j JSON PATH '$')) j`, "9007199254740993,[9007199254740993, 1.25]"},
		{"SELECT COUNT(CASE FLOOR(RAND() * 2) WHEN 0 THEN 1 WHEN 1 THEN 1 END) FROM sales a, sales b, sales c", "64"},
		{"SELECT " + strings.Repeat("NULLIF(", 60) + "id" + strings.Repeat(", 2)", 60) + " FROM sales WHERE id < 3", "1|<null>"},
		{"SELECT a.id, x.id FROM sales a LEFT JOIN LATERAL (SELECT id FROM sales WHERE id = a.id + 2) x ON TRUE", "1,3|2,4|3,<null>|4,<null>"},
		{"SELECT a.id, x.id FROM sales a LEFT JOIN LATERAL (SELECT id FROM sales WHERE id = a.id + 2) x ON a.id > 1", "1,<null>|2,4|3,<null>|4,<null>"},
		{"SELECT COUNT(*), COUNT(v) FROM sales LEFT JOIN JSON_TABLE(IF(id = 1, '[1, 2]', '[]'), '$[*]' COLUMNS (v INT PATH '$')) j ON TRUE", "5,2"},
		{"SELECT c.id FROM sales a JOIN LATERAL (SELECT id FROM sales WHERE id = a.id + 2) b ON TRUE JOIN sales c ON c.id = b.id", "3|4"},
		{"SELECT * FROM sales a JOIN LATERAL (SELECT a.id) b USING (id)", "!is not supported"},
		{"SELECT b.id FROM sales a LEFT JOIN sales b ON b.id = (SELECT MAX(id) FROM sales WHERE region = a.region)", "4|2|3|4"},
		{"SELECT id FROM sales a WHERE EXISTS (SELECT 1 FROM sales b JOIN sales c ON c.id = b.id AND c.id = a.id + 2)", "1|2"},
		{"SELECT (SELECT SUM(c.id) FROM sales b JOIN sales c ON c.id = b.id WHERE b.id <= a.id AND c.id <= a.id) FROM sales a", "1|3|6|10"},
		{"SELECT n FROM sales a, LATERAL (SELECT SUM(c.id) n FROM sales b JOIN sales c ON c.id = b.id WHERE b.id <= a.id AND c.id <= a.id) x", "1|3|6|10"},
		{"SELECT b.id FROM sales a LEFT JOIN sales b ON b.id = (SELECT MAX(id) FROM sales)", "4|4|4|4"},
		{"SELECT b.id FROM sales a LEFT JOIN sales b ON b.id = a.id AND b.id = (SELECT MAX(id) FROM sales WHERE region = b.region)", "<null>|2|3|4"},
		{"SELECT COUNT(*) FROM sales a LEFT JOIN (sales b, sales c) ON b.id = a.id AND c.id > b.id", "7"},
		{`SELECT * FROM JSON_TABLE('[[1, 2], true]', '$' COLUMNS (a JSON PATH '$[0]', b TEXT PATH '$[1]', c INT PATH '$[2]' DEFAULT '7' ON EMPTY)) j`, "[1, 2],true,7"},
		{`SELECT * FROM JSON_TABLE('[{"a": [1, 2], "b": [3]}, {"a": []}]', '$[*]' COLUMNS (n FOR ORDINALITY,
			NESTED PATH '$.a[*]' COLUMNS (a INT PATH '$'), NESTED PATH '$.b[*]' COLUMNS (b INT PATH '$'))) j`,
			"1,1,<null>|1,2,<null>|1,<null>,3|2,<null>,<null>"},
		{"SELECT amount MEMBER OF ('[3, 0.25]') FROM sales", "0|1|<null>|1"},
		{"SELECT id FROM sales WHERE id IN ((SELECT id + 2 FROM sales)) AND ROW(id, 1) <> ROW(3, 1)", "4"},
		{"SELECT CAST(at AS YEAR), CAST(id AS YEAR), CHAR(65 USING utf8mb4), JSON_VALUE('[1.5]', '$[0]' RETURNING DECIMAL(3, 2)) FROM sales LIMIT 1", "2024,2001,A,1.50"},
		{"SELECT DISTINCTROW {fn TIMESTAMPADD(SQL_TSI_DAY, 1, {d '2024-02-28'})} FROM {oj sales a LEFT JOIN sales b ON a.id = b.id}", "2024-02-29"},
		{"SELECT (SELECT SUM(a.id) FROM sales b WHERE b.id = 1) FROM sales a", "10"},
		{"SELECT id FROM sales a WHERE (SELECT SUM(a.id) FROM sales b WHERE b.id = 1) > 3", "!is not supported"},
		{"SELECT a.* FROM sales a JOIN (SELECT 'west' region) b USING (region)", "3,west,<null>,1,n/a?,2024-02-29 12:00:00"},
		{"SELECT * FROM (SELECT 1 k, 2 a) x JOIN (SELECT 1 k) y USING (k) JOIN (SELECT 3 k) z", "1,2,3"},
		{"SELECT COUNT(*) FROM sales NATURAL LEFT JOIN (SELECT 1 z WHERE 0) x", "4"},
		{"SELECT * FROM sales JOIN (SELECT 0 code) x USING (code)", "!'n/a?'"},
		{"SELECT SUM(amount) FROM sales a, sales b", "!ambiguous"},
		{"SELECT * FROM (SELECT id FROM sales WHERE id < 3) x GROUP BY id WITH ROLLUP", "1|2|<null>"},
		{"SELECT LAST_VALUE(id) OVER w FROM sales WINDOW w AS (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)", "4|4|4|4"},
		{"SELECT id FROM (SELECT DISTINCT(id) FROM sales) x ORDER BY id LIMIT 3, 18446744073709551615", "4"},
		{"SELECT DEFAULT(sales.amount), INTERVAL(amount, 1, 5), id = 1 = 0, at IS NULL = 0, 0 = id IN (2), EXISTS (SELECT 1) + 1 FROM sales LIMIT 1", "<null>,2,0,1,1,2"},
		{"SELECT 1 /*!80000 + 1 */ /*!99999 + 5 */", "2"},
		{"WITH v (a) AS (VALUES ROW(1), ROW(2.5)) SELECT * FROM ((SELECT a FROM v)) x", "1.0|2.5"},
		{"SELECT id, @n := @n + 1 FROM sales, (SELECT @n := 0) start ORDER BY amount DESC", "1,1|4,2|2,3|3,4"},
		{"SET @t = 0; SELECT @t := @t + amount FROM sales WHERE id <> 3; SELECT @t", "13.75"},
		{"SET @d = DATE '2024-01-31'; SELECT MAX(at) INTO @at FROM sales; DO @x := 1; SELECT @d, @at, @x", "2024-01-31,2024-12-30 23:30:00,1"},
		{"SELECT MAX(r) < 0.5 FROM (SELECT RAND() r FROM sales a, sales b, sales c HAVING r < 0.5) v", "1"},
		{"SET @n = 0; SELECT @n := @n + 1 AS n FROM sales ORDER BY n DESC", "4|3|2|1"},
		{"SELECT COUNT(*) FROM (SELECT a.region, 1 k FROM sales a, sales b, sales c) x JOIN (SELECT UPPER(a.region) region, 1 k FROM sales a, sales b, sales c) y" +
			" ON x.k = y.k AND x.region COLLATE utf8mb4_0900_ai_ci = y.region", "2560"},
		{"SELECT FORMAT(1234.565, 2, 'de_DE')", "1.234,57"},
		{"SELECT FORMAT(meter, 0, 'de_DE') FROM sales", "!15 digits"},
		{"SET @序号 = 6; SELECT @序号 := @序号 + 1", "7"},
		{"SELECT x.id FROM sales y LEFT JOIN sales x ON x.id = y.id JOIN sales v ON y.id = v.id AND x.amount < 1 WHERE EXISTS (SELECT 1 FROM sales q WHERE q.id = v.id)", "2"},
		{`SELECT CASE JSON_EXTRACT('[null]', '$[0]') WHEN 'null' THEN 1 ELSE 0 END`, "1"},
		{"SELECT id INTO @a FROM sales", "!more than one row"},
		{"SELECT UPPER(CONCAT(region, CHAR(33))), CONVERT(at USING utf8), CONVERT('é东' USING latin1) FROM sales LIMIT 1", "EAST!,2024-12-30 23:30:00,é?"},
		{"SELECT * FROM (VALUES ROW('上海'), ROW('北京'), ROW('重庆')) v (city) ORDER BY CONVERT(city USING gbk)", "北京|上海|重庆"},
		{"SELECT CONVERT_TZ('2024-07-01 12:00:00', 'us/eastern', 'AMERICA/PORT_OF_SPAIN'), CONVERT_TZ('2024-07-01', 'localtime', 'utc')", "2024-07-01 12:00:00,<null>"},
		{`SELECT JSON_SEARCH('[{"sku": "001a"}, {"sku": "2"}]', 'all', '001%', NULL, '$[*].sku')`, `"$[0].sku"`},
		{`SELECT JSON_SEARCH('{"bb": "a", "c": ["a", {"a b": "a", "1": "a", "é": "a", "<": "A"}]}', 'all', 'a')`, `["$.c[0]", "$.c[1].\"1\"", "$.c[1].é", "$.c[1].\"a b\"", "$.bb"]`},
		{`SELECT JSON_SEARCH('["a", "b", "a"]', 'all', 'a', NULL, '$[2]', '$'), JSON_SEARCH('["a", "b", "a"]', 'one', 'a', NULL, '$[2]', '$')`, `["$[2]", "$[0]"],"$[2]"`},
		{`SELECT JSON_SEARCH('["a%", "ab"]', 'all', 'a|%', '|'), JSON_SEARCH('{"x": "a"}', 'all', 'a', NULL, '$.x[0]'), JSON_SEARCH('["a"]', 'all', NULL)`, `"$[0]",<null>,<null>`},
		{`SELECT JSON_SEARCH('["A"]', 'one', 'a' COLLATE utf8mb4_0900_ai_ci), JSON_SEARCH('{"a<b": "a"}', 'one', 'a')`, `"$[0]","$.\"a<b\""`},
		{`SELECT JSON_SEARCH('["a"]', 'some', 'a')`, "!'one' or 'all'"},
		{`SELECT JSON_EXTRACT('{"a": {"a": {"b": 1}}}', '$**.a**.b'), JSON_EXTRACT('[1, [2]]', '$**[0]')`, "[1],[1, 2]"},
		{"SELECT INET_ATON('010.001.000.009'), INET_ATON('127.1'), INET_ATON('1.2.3.'), INET_ATON('::ffff:1.2.3.4'), HEX(INET6_ATON('01.2.3.4'))", "167837705,2130706433,<null>,<null>,01020304"},
		{"SELECT IS_IPV4('01.2.3.4'), IS_IPV4('::ffff:1.2.3.4'), IS_IPV6('::ffff:1.2.3.4'), IS_IPV4_COMPAT(INET6_ATON('::1')), IS_IPV4_COMPAT(INET6_ATON('::1.2.3.4'))", "1,0,1,0,1"},
		{"SELECT IS_UUID('{6ccd780c-baba-1026-9564-5b8c656024db}'), IS_UUID('[6ccd780c-baba-1026-9564-5b8c656024db]')", "1,0"},
		{"SELECT ORD('é'), ORD(x'ff'), ORD(''), SOUNDEX('123'), SOUNDEX('bab'), QUOTE(CONCAT('a''', CHAR(26 USING utf8mb4))), QUOTE(NULL)", `50089,255,0,,B000,'a\'\Z',NULL`},
		{"SELECT LENGTH(UNCOMPRESS(COMPRESS(REPEAT('abc', 100000)))), UNCOMPRESS('x')", "300000,<null>"},
		{"SELECT CHAR(233 USING latin1), CRC32(CONVERT('é' USING latin1)), ASCII(CONVERT('é' USING latin1))", "é,198489425,233"},
		{"SELECT ST_Distance(POINT(0, 0), POINT(3, 4)), ST_Length(ST_GeomFromText('LINESTRING(0 0, 3 4)')), ST_Within(POINT(1, 1), ST_GeomFromText('POLYGON((0 0, 0 2, 2 2, 2 0, 0 0))'))", "5,5,1"},
		{"SELECT ST_Distance(POINT(1, 1), ST_GeomFromText('LINESTRING(0 0, 2 0)'))", "!no point is not supported"},
		{"SELECT ST_Length(ST_GeomFromText('LINESTRING(0 0, 3 4)', 4326))", "!SRID is not supported"},
		{"SELECT CONCAT('a', INTERVAL 1 DAY)", "!INTERVAL"},
		{"SELECT ANY_VALUE(id) FROM sales WHERE ANY_VALUE(id) > 2", "3|4"},
		{"SELECT SUM(ANY_VALUE(id)), ANY_VALUE(id) FROM sales GROUP BY ANY_VALUE(region)", "5,1|2,2|3,3"},
		{"SELECT a.id, b.id FROM sales a JOIN sales b ON a.id + b.id = 4 UNION SELECT 0, 9 ORDER BY 1", "0,9|1,3|2,2|3,1"},
		{"SELECT * FROM (SELECT id FROM sales) a JOIN (SELECT id FROM sales) b ON a.id + b.id = 3 UNION SELECT 0, 9 ORDER BY 1", "0,9|1,2|2,1"},
		{"SELECT id, id FROM sales WHERE id = 1 UNION SELECT 9, 0 UNION ALL SELECT 1.5, 2.5", "1.0,1.0|9.0,0.0|1.5,2.5"},
		{"SELECT 1.5, 2.5 UNION ALL (SELECT id, id FROM sales WHERE id = 1 UNION SELECT 8, 9)", "1.5,2.5|1.0,1.0|8.0,9.0"},
		{"SELECT * FROM (SELECT id, id FROM sales UNION SELECT 9, 0) x (a, b) WHERE a = 9", "9,0"},
		{"SELECT * FROM (SELECT a.id, b.id FROM sales a, sales b) x UNION SELECT 0, 9 ORDER BY 1", "!share a name"},
		{"SELECT id FROM sales UNION SELECT 1 ORDER BY amount", "!Unknown column"},
		{"SELECT id FROM sales WHERE ROW_NUMBER() OVER () > 1", "!derived table"},
		{"SELECT a.id, b.id FROM sales a FULL OUTER JOIN sales b ON a.id = b.id + 3 WHERE COALESCE(a.id, b.id) > 2", "3,<null>|4,1|<null>,3|<null>,4"},
		{"SELECT COUNT(*) FROM sales a JOIN sales b ON CONCAT(a.id, CHAR(0), 'x') = CONCAT(b.id) AND CONCAT('y', LEFT(a.id, 0)) = CONCAT('x', CHAR(0), 'y', LEFT(b.id, 0))", "0"},
		{"SET time_zone = '+25:00'", "!time zone"},
		{"SET time_zone = 'asia/tokyo'; SET @at = FROM_UNIXTIME(0); SET time_zone = DEFAULT; SELECT @at", "1970-01-01 09:00:00"},
	} {
		for _, batches := range []string{"0", "1"} {
			check(0, ask(t, session, "SET ccvfs_batch = "+batches).err)(t)
			var got answer
			for _, statement := range syntax.Split(c[0]) {
				got = ask(t, session, statement)
			}
			if !got.is(c[1]) {
				t.Errorf("%s\nwith ccvfs_batch = %s: got %q, %v; want %s", c[0], batches, got.rows, got.err, c[1])
			}
		}
	}
}

func TestWarnsOfTextThatIsNoDate(t *testing.T) {
	session := sessionOver(t, sales)
	got := ask(t, session, "SELECT YEAR(code) FROM sales WHERE id = 3")
	if warnings := strings.Join(session.Warnings(), "\n"); got.err != nil || got.rows[0][0] != null || !strings.Contains(warnings, "'n/a?'") {
		t.Errorf("got %q, %v and the warnings %q", got.rows, got.err, warnings)
	}
}
