-- Statements as analysts and their tools write them, over the tables in shop. Those on one line run in turn.

-- Cohorts, funnels and retention
WITH first AS (SELECT customer_id, MIN(DATE_FORMAT(placed, '%Y-%m-01')) cohort FROM orders GROUP BY 1) SELECT cohort, TIMESTAMPDIFF(MONTH, cohort, placed) age, COUNT(DISTINCT o.customer_id) n FROM orders o JOIN first f USING (customer_id) GROUP BY 1, 2 ORDER BY 1, 2
SELECT DATE_FORMAT(c.signup, '%Y-%m') cohort, COUNT(DISTINCT c.id) size, COUNT(DISTINCT CASE WHEN DATEDIFF(o.placed, c.signup) BETWEEN 0 AND 60 THEN c.id END) / COUNT(DISTINCT c.id) AS d60 FROM customers c LEFT JOIN orders o ON o.customer_id = c.id GROUP BY cohort ORDER BY cohort
SELECT cohort, age, n, ROUND(100 * n / FIRST_VALUE(n) OVER (PARTITION BY cohort ORDER BY age), 1) pct FROM (SELECT EXTRACT(YEAR_MONTH FROM signup) cohort, PERIOD_DIFF(EXTRACT(YEAR_MONTH FROM placed), EXTRACT(YEAR_MONTH FROM signup)) age, COUNT(*) n FROM customers c, orders o WHERE c.id = o.customer_id GROUP BY 1, 2) x ORDER BY 1, 2
SELECT COUNT(DISTINCT v.user_id) viewed, COUNT(DISTINCT c.user_id) carted, COUNT(DISTINCT b.user_id) bought FROM events v LEFT JOIN events c ON c.user_id = v.user_id AND c.kind = 'cart' AND c.at BETWEEN v.at AND v.at + INTERVAL 1 HOUR LEFT JOIN events b ON b.user_id = c.user_id AND b.kind = 'buy' AND b.at > c.at WHERE v.kind = 'view'
WITH g AS (SELECT *, TIMESTAMPDIFF(MINUTE, LAG(at) OVER (PARTITION BY user_id ORDER BY at), at) gap FROM events), s AS (SELECT *, SUM(gap IS NULL OR gap > 30) OVER (PARTITION BY user_id ORDER BY at) session FROM g) SELECT user_id, session, COUNT(*), TIMEDIFF(MAX(at), MIN(at)), GROUP_CONCAT(kind ORDER BY at SEPARATOR '>') FROM s GROUP BY 1, 2 ORDER BY 1, 2
SELECT customer_id, NTILE(4) OVER (ORDER BY MAX(placed), customer_id) r, NTILE(4) OVER (ORDER BY COUNT(*), customer_id) f, NTILE(4) OVER (ORDER BY SUM(amount)) m FROM orders GROUP BY customer_id ORDER BY 1
SELECT customer_id, SUM(amount) total, SUM(SUM(amount)) OVER (ORDER BY SUM(amount) DESC) / SUM(SUM(amount)) OVER () share FROM orders GROUP BY 1 ORDER BY total DESC
SELECT MIN(d), MAX(d), COUNT(*) FROM (SELECT d, DATE_SUB(d, INTERVAL ROW_NUMBER() OVER (ORDER BY d) DAY) grp FROM (SELECT DISTINCT DATE(placed) d FROM orders) a) b GROUP BY grp HAVING COUNT(*) > 1 ORDER BY 1
SELECT a.sku, b.sku, COUNT(*) n FROM items a JOIN items b ON a.order_id = b.order_id AND a.sku < b.sku GROUP BY a.sku, b.sku HAVING n > 1 ORDER BY n DESC, 1, 2
SELECT m, rev, LAG(rev) OVER w prev, ROUND((rev - LAG(rev) OVER w) / LAG(rev) OVER w * 100, 2) growth FROM (SELECT LAST_DAY(placed) m, SUM(amount * (1 - COALESCE(discount, 0))) rev FROM orders GROUP BY m) x WINDOW w AS (ORDER BY m) ORDER BY m
SELECT c.name FROM customers c WHERE EXISTS (SELECT * FROM orders WHERE customer_id = c.id AND MONTH(placed) = 1) AND NOT EXISTS (SELECT * FROM orders WHERE customer_id = c.id AND MONTH(placed) = 2)
SELECT AVG(amount) FROM (SELECT amount, ROW_NUMBER() OVER (ORDER BY amount) n, COUNT(*) OVER () c FROM orders) x WHERE n IN (FLOOR((c + 1) / 2), CEIL((c + 1) / 2))
SELECT status, SUBSTRING_INDEX(SUBSTRING_INDEX(GROUP_CONCAT(amount ORDER BY amount), ',', CEIL(0.9 * COUNT(*))), ',', -1) p90 FROM orders GROUP BY status
SELECT FLOOR(amount / 100) * 100 bucket, COUNT(*), RPAD('', COUNT(*), '*') bar FROM orders GROUP BY bucket ORDER BY bucket
SELECT id, (amount - AVG(amount) OVER ()) / STDDEV(amount) OVER () z FROM orders ORDER BY ABS(z) DESC LIMIT 5
SELECT (COUNT(*) * SUM(qty * price) - SUM(qty) * SUM(price)) / (SQRT(COUNT(*) * SUM(qty * qty) - POW(SUM(qty), 2)) * SQRT(COUNT(*) * SUM(price * price) - POW(SUM(price), 2))) r FROM items
SELECT EXP(AVG(LN(amount))), SUM(amount * discount) / NULLIF(SUM(discount), 0) FROM orders
SELECT status, COUNT(*) * 100.0 / (SELECT COUNT(*) FROM orders) pct, CONCAT(FORMAT(100 * COUNT(*) / SUM(COUNT(*)) OVER (), 1), '%') FROM orders GROUP BY status
SELECT status FROM orders GROUP BY status HAVING COUNT(*) >= ALL (SELECT COUNT(*) FROM orders GROUP BY status)
SELECT o.* FROM orders o JOIN (SELECT customer_id, MAX(placed) placed FROM orders GROUP BY 1) l USING (customer_id, placed)
SELECT * FROM orders WHERE (customer_id, placed) IN (SELECT customer_id, MAX(placed) FROM orders GROUP BY customer_id)
SELECT a.* FROM orders a LEFT JOIN orders b ON a.customer_id = b.customer_id AND b.amount > a.amount WHERE b.id IS NULL
SELECT c.id, t.* FROM customers c, LATERAL (SELECT id oid, amount FROM orders WHERE customer_id = c.id ORDER BY amount DESC LIMIT 2) t
SELECT id, (SELECT amount FROM orders WHERE customer_id = c.id ORDER BY placed DESC LIMIT 1) latest FROM customers c ORDER BY latest DESC, id
SELECT c.id, c.name, COUNT(o.id) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id GROUP BY c.id, c.name HAVING COUNT(o.id) = 0
SELECT c.id, ANY_VALUE(c.name), SUM(amount) FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY c.id
SELECT c.id, c.name, SUM(amount) FROM customers c JOIN orders o ON o.customer_id = c.id WHERE c.name = 'Iota' OR c.id = 2 GROUP BY 1, 2
SELECT status, COUNT(*) FROM orders WHERE status = 'paid'
SELECT o.customer_id, c.id, COUNT(*) FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY c.id

-- Pivots and totals
SELECT channel, SUM(IF(MONTH(placed) = 1, amount, 0)) Jan, SUM(CASE MONTH(placed) WHEN 2 THEN amount END) Feb, MAX(CASE WHEN status = 'new' THEN placed END) `Last new`, SUM(status = 'paid') 'Paid' FROM orders GROUP BY channel
SELECT IFNULL(status, 'Total') status, SUM(amount) FROM orders GROUP BY status WITH ROLLUP
SELECT IF(GROUPING(channel), 'All', channel) ch, IF(GROUPING(status), 'All', status) st, COUNT(*), AVG(amount) FROM orders GROUP BY channel, status WITH ROLLUP
SELECT YEAR(placed) y, QUARTER(placed) q, SUM(amount) FROM orders GROUP BY y, q WITH ROLLUP HAVING GROUPING(q) = 1
SELECT status, SUM(amount), SUM(amount) / (SELECT SUM(amount) FROM orders) FROM orders GROUP BY status WITH ROLLUP ORDER BY GROUPING(status), 2 DESC
SELECT * FROM (SELECT status, channel, COUNT(DISTINCT customer_id) n FROM orders GROUP BY status, channel WITH ROLLUP) x WHERE status IS NOT NULL
SELECT id, 'amount' k, amount v FROM orders UNION ALL SELECT id, 'discount', discount FROM orders ORDER BY id, k LIMIT 8
SELECT id, k, CASE k WHEN 'email' THEN email ELSE phone END v FROM customers CROSS JOIN (SELECT 'email' k UNION SELECT 'phone') ks
SELECT c.id, u.* FROM customers c, LATERAL (SELECT 'email' k, email v UNION ALL SELECT 'phone', phone) u
SET @s = NULL; SELECT GROUP_CONCAT(DISTINCT CONCAT('SUM(status = ''', status, ''') AS `', status, '`')) INTO @s FROM orders; SET @s = CONCAT('SELECT channel, ', @s, ' FROM orders GROUP BY channel'); PREPARE p FROM @s; EXECUTE p
SELECT status, COUNT(*) FROM orders GROUP BY status UNION ALL SELECT 'total', COUNT(*) FROM orders ORDER BY status = 'total', status
SELECT status, COUNT(*) n FROM orders GROUP BY status ORDER BY FIELD(status, 'new', 'paid', 'refunded')
SELECT ELT(INTERVAL(amount, 0, 100, 500), 'small', 'medium', 'large') size, COUNT(*) FROM orders GROUP BY size
SELECT CASE WHEN amount < 100 THEN 'a' WHEN amount < 500 THEN 'b' ELSE 'c' END AS band, COUNT(*) FROM orders GROUP BY band ORDER BY MIN(amount)
SELECT c.id, o.id FROM customers c LEFT JOIN orders o ON o.customer_id = c.id AND amount > 800 UNION SELECT c.id, o.id FROM customers c RIGHT JOIN orders o ON o.customer_id = c.id AND amount > 800
SELECT status, channel, COUNT(o.id) FROM (SELECT DISTINCT status FROM orders) s CROSS JOIN (SELECT DISTINCT channel FROM orders) c LEFT JOIN orders o USING (status, channel) GROUP BY 1, 2
SELECT * FROM items NATURAL JOIN (SELECT sku, title FROM products) p
SELECT * FROM items JOIN products USING (sku) WHERE order_id < 104
SELECT * FROM items RIGHT JOIN products USING (sku) WHERE order_id IS NULL
SELECT sku, COUNT(order_id) FROM items RIGHT JOIN products USING (sku) GROUP BY sku
SELECT * FROM (SELECT status, channel FROM orders) x GROUP BY status, channel WITH ROLLUP
SELECT *, COUNT(*) OVER () FROM (SELECT status FROM orders) x GROUP BY status
SELECT x.*, COUNT(*) n FROM (SELECT status, channel FROM orders) x GROUP BY 1, 2 HAVING n > 2 ORDER BY 3 DESC, 1, 2

-- Windows
SELECT id, AVG(amount) OVER (ORDER BY placed RANGE BETWEEN INTERVAL 7 DAY PRECEDING AND CURRENT ROW) FROM orders
SELECT id, SUM(amount) OVER (PARTITION BY customer_id ORDER BY placed ROWS UNBOUNDED PRECEDING), MAX(amount) OVER (ORDER BY placed ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING) FROM orders
SELECT id, LAST_VALUE(status) OVER (w ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING), NTH_VALUE(amount, 2) OVER w FROM orders WINDOW w AS (PARTITION BY customer_id ORDER BY placed)
SELECT id, SUM(amount) OVER (p ORDER BY placed), SUM(amount) OVER p FROM orders WINDOW p AS (PARTITION BY status)
SELECT id, RANK() OVER b, SUM(salary) OVER b, COUNT(*) OVER a FROM staff WINDOW a AS (PARTITION BY dept), b AS (a ORDER BY salary DESC)
SELECT id, SUM(salary) OVER (a ROWS 1 PRECEDING), SUM(salary) OVER (a ROWS 2 PRECEDING), SUM(salary) OVER a FROM staff WINDOW a AS (ORDER BY id)
SELECT id, PERCENT_RANK() OVER w, CUME_DIST() OVER w, DENSE_RANK() OVER w FROM staff WINDOW w AS (PARTITION BY dept ORDER BY salary)
SELECT * FROM (SELECT s.*, DENSE_RANK() OVER (PARTITION BY dept ORDER BY salary DESC) r FROM staff s) x WHERE r <= 2
SELECT id, MAX(discount) OVER (PARTITION BY g) FROM (SELECT id, discount, COUNT(discount) OVER (ORDER BY id) g FROM orders) x
SELECT id, status <> LAG(status, 1, '') OVER (ORDER BY id) changed, LEAD(placed, 2) OVER (ORDER BY id), DATEDIFF(LEAD(placed) OVER (PARTITION BY customer_id ORDER BY placed), placed) FROM orders
SELECT DISTINCT customer_id, FIRST_VALUE(channel) OVER (PARTITION BY customer_id ORDER BY placed) FROM orders
SELECT id FROM orders ORDER BY ROW_NUMBER() OVER (PARTITION BY status ORDER BY amount DESC), status LIMIT 6
SELECT id, COUNT(*) OVER (ORDER BY amount RANGE BETWEEN 50 PRECEDING AND 50 FOLLOWING), COUNT(*) OVER (ORDER BY shipped DESC RANGE INTERVAL 1 WEEK PRECEDING) FROM orders
SELECT id, JSON_ARRAYAGG(id) OVER (ORDER BY id ROWS 2 PRECEDING), BIT_OR(id) OVER (ORDER BY id), VAR_SAMP(salary) OVER (ORDER BY id ROWS 3 PRECEDING) FROM staff
SELECT id, CASE WHEN ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY placed) = 1 THEN 'new' ELSE 'returning' END FROM orders
SELECT id, SUM(CASE WHEN status = 'refunded' THEN -amount ELSE amount END) OVER (PARTITION BY YEAR(placed), MONTH(placed) ORDER BY channel IS NULL, channel, id) FROM orders
SELECT DATE(placed) d, AVG(SUM(amount)) OVER (ORDER BY DATE(placed) ROWS 6 PRECEDING) FROM orders GROUP BY DATE(placed) ORDER BY d
SELECT MONTH(placed) m, SUM(COUNT(*)) OVER (ORDER BY MONTH(placed)) FROM orders GROUP BY m
SELECT status, SUM(amount) total, RANK() OVER (ORDER BY SUM(amount)) FROM orders GROUP BY status WITH ROLLUP
SELECT ROW_NUMBER() OVER (ORDER BY o.id), o.*, c.name FROM orders o JOIN customers c ON c.id = o.customer_id
SELECT *, (SELECT COUNT(*) FROM items WHERE order_id = o.id) n, RANK() OVER (ORDER BY amount) r FROM orders o
SELECT id, LAG(amount, 1, 0) OVER (ORDER BY id) a, LAG(amount, 1, 1) OVER (ORDER BY id) b, LAG(amount) OVER (ORDER BY id DESC) c FROM orders
SELECT id, SUM(amount) OVER (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING), SUM(amount) OVER (ORDER BY id ROWS CURRENT ROW) FROM orders
SELECT id, NTH_VALUE(amount, 2) FROM FIRST OVER (ORDER BY id) FROM orders
SELECT id, amount AS a, SUM(amount) OVER (ORDER BY id) AS amount FROM orders ORDER BY amount DESC
SELECT id, salary * 2 AS d, RANK() OVER (ORDER BY d) FROM staff
SELECT id, ROW_NUMBER() OVER () FROM (SELECT id FROM staff ORDER BY hired LIMIT 5) x
SELECT id, ROW_NUMBER() OVER (ORDER BY (SELECT NULL)) > 0, COUNT(*) OVER (PARTITION BY NULL), SUM(1) OVER (PARTITION BY (SELECT 1)) FROM staff

-- Recursion
WITH RECURSIVE d AS (SELECT DATE('2024-01-01') day UNION ALL SELECT day + INTERVAL 1 DAY FROM d WHERE day < '2024-01-31') SELECT day, COALESCE(SUM(amount), 0) FROM d LEFT JOIN orders ON DATE(placed) = day GROUP BY day ORDER BY day
WITH RECURSIVE d (day) AS (SELECT MIN(DATE(placed)) FROM orders UNION ALL SELECT day + INTERVAL 1 WEEK FROM d WHERE day < (SELECT MAX(placed) FROM orders)) SELECT day, (SELECT COUNT(*) FROM orders WHERE placed < day) FROM d
WITH RECURSIVE d AS (SELECT '2024-01-31' m UNION ALL SELECT DATE_ADD(m, INTERVAL 1 MONTH) FROM d WHERE m < '2024-06-01') SELECT * FROM d
WITH RECURSIVE t AS (SELECT id, name, 0 depth, CAST(name AS CHAR(200)) path FROM staff WHERE boss IS NULL UNION ALL SELECT s.id, s.name, depth + 1, CONCAT(path, '/', s.name) FROM staff s JOIN t ON s.boss = t.id) SELECT CONCAT(REPEAT('  ', depth), name), path FROM t ORDER BY path
WITH RECURSIVE t AS (SELECT id top, id FROM staff UNION ALL SELECT top, s.id FROM t JOIN staff s ON s.boss = t.id) SELECT top, COUNT(*) - 1, SUM(salary) FROM t JOIN staff USING (id) GROUP BY top
WITH RECURSIVE up AS (SELECT * FROM staff WHERE id = 14 UNION SELECT s.* FROM staff s, up WHERE s.id = up.boss) SELECT * FROM up
WITH RECURSIVE f (n, a, b) AS (SELECT 1, 0, 1 UNION ALL SELECT n + 1, b, a + b FROM f WHERE n < 60) SELECT MAX(a) FROM f
WITH RECURSIVE n AS (SELECT 1 i UNION ALL SELECT i + 1 FROM n LIMIT 7) SELECT * FROM n
WITH RECURSIVE n AS (SELECT 1 i UNION ALL SELECT i + 1 FROM n WHERE i < 4) SELECT a.i, b.i FROM n a JOIN n b ON a.i < b.i
WITH RECURSIVE n AS (SELECT 1 i UNION ALL SELECT i + 1 FROM n WHERE i < 4) SELECT i, (SELECT SUM(m.i) FROM n m WHERE m.i <= n.i) FROM n
WITH RECURSIVE n AS (SELECT 1 i UNION ALL SELECT i + 1 FROM n WHERE i < 4) SELECT i FROM n UNION ALL SELECT i * 10 FROM n
WITH RECURSIVE n AS (SELECT 1 i UNION ALL SELECT i + 1 FROM n WHERE i < 4), sq AS (SELECT i, i * i s FROM n) SELECT * FROM sq JOIN n USING (i) WHERE s IN (SELECT i FROM n)
WITH RECURSIVE n AS (SELECT 1 i UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT id, SUBSTRING_INDEX(SUBSTRING_INDEX(tags, ',', i), ',', -1) FROM customers JOIN n ON i <= 1 + LENGTH(tags) - LENGTH(REPLACE(tags, ',', ''))
WITH RECURSIVE s AS (SELECT id, SUBSTRING_INDEX(tags, ',', 1) tag, IF(LOCATE(',', tags), SUBSTRING(tags, LOCATE(',', tags) + 1), NULL) rest FROM customers UNION ALL SELECT id, SUBSTRING_INDEX(rest, ',', 1), IF(LOCATE(',', rest), SUBSTRING(rest, LOCATE(',', rest) + 1), NULL) FROM s WHERE rest IS NOT NULL) SELECT tag, COUNT(*) FROM s GROUP BY tag
WITH RECURSIVE l AS (SELECT 0 m, CAST(1000 AS DECIMAL(12, 2)) owed UNION ALL SELECT m + 1, ROUND(owed * 1.01 - 90, 2) FROM l WHERE owed > 0) SELECT * FROM l
WITH RECURSIVE r AS (SELECT id, referrer, CAST(id AS CHAR(99)) seen FROM customers UNION ALL SELECT r.id, c.referrer, CONCAT(seen, ',', c.id) FROM r JOIN customers c ON c.id = r.referrer WHERE NOT FIND_IN_SET(c.id, seen)) SELECT id, MAX(seen) FROM r GROUP BY id
WITH RECURSIVE n AS (SELECT 1 i UNION ALL SELECT 100 UNION ALL SELECT i + 1 FROM n WHERE i < 3 UNION ALL SELECT i + 50 FROM n WHERE i < 3) SELECT * FROM n
WITH RECURSIVE n AS (SELECT 1 i UNION ALL SELECT i + 1 FROM n) SELECT COUNT(*) FROM n
WITH RECURSIVE h AS (SELECT TIMESTAMP('2024-03-10') t UNION ALL SELECT t + INTERVAL 1 HOUR FROM h WHERE t < '2024-03-10 12:00') SELECT t, COUNT(id), SUM(COUNT(id)) OVER (ORDER BY t) FROM h LEFT JOIN events ON at >= t AND at < t + INTERVAL 1 HOUR GROUP BY t
WITH RECURSIVE a AS (SELECT 1 i UNION ALL SELECT i + 1 FROM a WHERE i < 3), b AS (SELECT i, 0 j FROM a UNION ALL SELECT i, j + 1 FROM b WHERE j < i) SELECT * FROM b
SELECT id, (WITH RECURSIVE u AS (SELECT boss FROM staff WHERE id = s.id UNION ALL SELECT p.boss FROM staff p JOIN u ON p.id = u.boss) SELECT COUNT(*) FROM u) FROM staff s
SELECT * FROM staff WHERE id IN (WITH RECURSIVE u AS (SELECT 2 id UNION SELECT s.id FROM staff s JOIN u ON s.boss = u.id) SELECT id FROM u)
WITH orders AS (SELECT * FROM orders WHERE status = 'paid'), t AS (SELECT SUM(amount) s FROM orders) SELECT id, amount / s FROM orders, t
WITH a AS (SELECT 1 x), b AS (WITH a AS (SELECT 2 x) SELECT * FROM a) SELECT * FROM a, b
(WITH a AS (SELECT 1 x) SELECT * FROM a) UNION (SELECT 2)
WITH a AS (SELECT id FROM staff) (SELECT * FROM a ORDER BY id LIMIT 1) UNION ALL (SELECT * FROM a ORDER BY id DESC LIMIT 1)

-- JSON
SELECT sku, attrs->>'$.color', attrs->'$.dim.w' * attrs->'$.dim.h', JSON_LENGTH(attrs, '$.sizes'), attrs->'$.sizes[last]' FROM products
SELECT payload->>'$.ab' arm, COUNT(*), ROUND(AVG(CAST(payload->>'$.ms' AS UNSIGNED)), 1), MAX(CAST(payload->'$.ms' AS SIGNED)) FROM events GROUP BY arm
SELECT payload->'$.ab' arm, COUNT(*) FROM events GROUP BY arm ORDER BY arm
SELECT id FROM events WHERE payload IS NOT NULL ORDER BY payload->'$.ms' DESC, id LIMIT 5
SELECT j.sku, SUM(n) FROM events, JSON_TABLE(payload, '$.cart[*]' COLUMNS (sku VARCHAR(10) PATH '$.sku', n INT PATH '$.n')) j GROUP BY 1
SELECT e.id, j.*, p.title FROM events e JOIN JSON_TABLE(e.payload, '$.cart[*]' COLUMNS (pos FOR ORDINALITY, code CHAR(5) PATH '$.sku', has INT EXISTS PATH '$.n')) AS j JOIN products p ON p.sku = j.code COLLATE utf8mb4_0900_bin
SELECT id, tag FROM customers, JSON_TABLE(CONCAT('["', REPLACE(tags, ',', '","'), '"]'), '$[*]' COLUMNS (tag TEXT PATH '$')) t
SELECT sku, k, JSON_EXTRACT(attrs, CONCAT('$.', k)) FROM products, JSON_TABLE(JSON_KEYS(attrs), '$[*]' COLUMNS (k VARCHAR(20) PATH '$')) t
SELECT order_id, JSON_ARRAYAGG(JSON_OBJECT('sku', sku, 'total', qty * price)) FROM items WHERE line = 1 GROUP BY order_id
SELECT JSON_OBJECTAGG(status, n) FROM (SELECT status, COUNT(*) n FROM orders GROUP BY 1) x
SELECT JSON_OBJECT('id', id, 'vip', vip = 1, 'since', signup, 'n', (SELECT COUNT(*) FROM orders WHERE customer_id = c.id), 'none', NULL, 'name', name) FROM customers c
SELECT JSON_SET(attrs, '$.dim.d', 3, '$.color', UPPER(attrs->>'$.color')), JSON_REMOVE(attrs, '$.sizes[0]', '$.new'), JSON_MERGE_PATCH(attrs, '{"new": null}'), JSON_PRETTY(attrs->'$.dim') FROM products
SELECT JSON_EXTRACT(payload, '$**.n'), payload->'$.cart[*].sku' FROM events
SELECT JSON_VALUE(attrs, '$.dim.h' RETURNING DECIMAL(6, 2)), JSON_VALUE(attrs, '$.color'), JSON_VALUE(attrs, '$.new') FROM products
SELECT SUM(attrs->'$.dim.w'), AVG(attrs->>'$.dim.h'), COUNT(DISTINCT attrs->'$.color') FROM products
SELECT DISTINCT attrs->'$.color' FROM products
SELECT p.attrs->>"$.color" FROM products p WHERE p.attrs -> '$.color' = 'red'

-- Cleaning text
SELECT TRIM(REGEXP_REPLACE(name, '\\s+', ' ')), CONCAT(UPPER(LEFT(name, 1)), LOWER(SUBSTRING(name, 2))), CHAR_LENGTH(name), LENGTH(name) FROM customers
SELECT LOWER(SUBSTRING_INDEX(email, '@', -1)) domain, COUNT(*) FROM customers GROUP BY domain
SELECT RIGHT(REGEXP_REPLACE(phone, '[^0-9]', ''), 10), REGEXP_REPLACE(phone, '^.*(\\d{3})\\D+(\\d{4}).*$', '$1-$2'), INSERT(email, 2, LOCATE('@', email) - 2, '***') FROM customers
SELECT id FROM customers WHERE email REGEXP '^[A-Za-z0-9._%+-]+@[A-Za-z0-9.-]+\\.[A-Za-z]{2,}$' AND name NOT RLIKE '[[:digit:]]'
SELECT REGEXP_SUBSTR(url, 'utm_source=[^&]+'), SUBSTRING_INDEX(SUBSTRING_INDEX(url, '/', 3), '/', -1), SUBSTRING_INDEX(url, '?', 1), POSITION('?' IN url) FROM events
SELECT LOWER(REPLACE(name, '  ', ' ')) k, COUNT(*), GROUP_CONCAT(id ORDER BY id) FROM customers GROUP BY k HAVING COUNT(*) > 1
SELECT city COLLATE utf8mb4_0900_ai_ci c, COUNT(*) FROM customers WHERE city <> 'paris' GROUP BY c
SELECT id FROM customers WHERE name COLLATE utf8mb4_general_ci LIKE '%cafe%' OR name LIKE '%100\%' OR name LIKE 'gamma!_%' ESCAPE '!' OR BINARY city = 'paris'
SELECT name FROM customers ORDER BY name COLLATE utf8mb4_unicode_ci, id
SELECT name FROM customers ORDER BY CONVERT(name USING gbk)
SELECT CONVERT(name USING ascii), CONVERT(name USING utf8mb4), HEX(CONVERT(city USING latin1)), name <> CONVERT(name USING ascii) FROM customers WHERE id = 2
SELECT CONVERT(name USING ascii), CONVERT(CAST(CONVERT('Ã©' USING latin1) AS BINARY) USING utf8mb4) FROM customers
SELECT CONVERT(id USING utf8mb4), CONVERT(signup USING utf8), CAST(name AS CHAR CHARACTER SET utf8mb4), CONVERT(id, CHAR), CONVERT('12', SIGNED) FROM customers
SELECT SOUNDEX(title), LPAD(CAST(sku AS UNSIGNED), 8, '0'), TRIM(LEADING '0' FROM sku), REVERSE(sku), REGEXP_SUBSTR(title, '[0-9]+') + 0 FROM products
SELECT CONCAT('$', FORMAT(amount, 2)), FORMAT(amount * 1000, 2, 'de_DE'), CAST(REPLACE(REPLACE('$1,234.50', '$', ''), ',', '') AS DECIMAL(10, 2)) FROM orders
SELECT COALESCE(NULLIF(TRIM(country), ''), 'unknown'), FIND_IN_SET('a', tags) > 0, QUOTE(name), CONCAT(name, CHAR(10), CHAR(9)), REPLACE(name, CHAR(32), '_'), UNHEX(HEX(name)) FROM customers
SELECT LENGTH(REPLACE(name, CHAR(13), '')), TRIM(BOTH CHAR(32) FROM name), UPPER(REPLACE(name, CHAR(32), '')) FROM customers
SELECT INET_NTOA(INET_ATON('10.1.2.3') & 0xFFFFFF00), IS_IPV4('1.2.3'), INET6_NTOA(INET6_ATON('::1')), BIN_TO_UUID(UUID_TO_BIN('6ccd780c-baba-1026-9564-5b8c656024db')), IS_UUID('x'), EXPORT_SET(5, 'y', 'n', '', 4), MAKE_SET(5, 'a', 'b', 'c')
SELECT GROUP_CONCAT(DISTINCT country ORDER BY country DESC SEPARATOR ', '), GROUP_CONCAT(id, ':', city ORDER BY signup, id), GROUP_CONCAT(IF(vip, name, NULL) ORDER BY id SEPARATOR '\n'), GROUP_CONCAT(DISTINCT vip SEPARATOR '') FROM customers
SELECT dept, GROUP_CONCAT(name ORDER BY salary DESC, id) names FROM staff GROUP BY dept HAVING FIND_IN_SET('emp03', names) OR names LIKE '%14%' ORDER BY LENGTH(names)
SELECT id, (SELECT GROUP_CONCAT(DISTINCT title ORDER BY title) FROM items JOIN products USING (sku) WHERE order_id = o.id) FROM orders o
SELECT COUNT(*), COUNT(email), COUNT(DISTINCT country, city), SUM(phone IS NULL), AVG(vip), MIN(name), MAX(LENGTH(name)), COUNT(ALL city), SUM(ALL id) FROM customers
SELECT id FROM customers WHERE vip && id > 3 || !(id <> 1) XOR country <=> NULL

-- Dates
SELECT DATE(placed) - INTERVAL WEEKDAY(placed) DAY wk, COUNT(*) FROM orders GROUP BY wk ORDER BY wk
SELECT CONCAT(YEAR(placed), '-Q', QUARTER(placed)), DATE_FORMAT(placed, '%x-W%v'), DAYNAME(placed), DAYOFWEEK(placed) IN (1, 7), YEAR(placed - INTERVAL 3 MONTH), LAST_DAY(placed) + INTERVAL 1 DAY - INTERVAL 1 MONTH FROM orders
SELECT TIMESTAMPDIFF(YEAR, hired, '2024-02-29'), FROM_DAYS(DATEDIFF('2024-02-29', hired) + 366), DATE_FORMAT(hired, '%W, %D %M %Y'), hired + 0, hired + INTERVAL '1-6' YEAR_MONTH FROM staff
SELECT 5 * (DATEDIFF(shipped, placed) DIV 7) + MID('0123444401233334012222340111123400001234000123440', 7 * WEEKDAY(placed) + WEEKDAY(shipped) + 1, 1) FROM orders
SELECT SEC_TO_TIME(AVG(TIME_TO_SEC(TIME(placed)))), SEC_TO_TIME(SUM(TIMESTAMPDIFF(SECOND, placed, shipped)) DIV 10), FROM_UNIXTIME(AVG(UNIX_TIMESTAMP(placed))), AVG(DATEDIFF(shipped, placed)) FROM orders
SELECT FROM_UNIXTIME(FLOOR(UNIX_TIMESTAMP(at) / 900) * 900) t, COUNT(*) FROM events GROUP BY t ORDER BY t
SELECT FROM_UNIXTIME(1710000000123 / 1000), FROM_UNIXTIME(1710000000, '%Y/%m/%d'), DATE('1899-12-30') + INTERVAL 45000 DAY, STR_TO_DATE('3/9/24 1:05 PM', '%c/%e/%y %l:%i %p'), STR_TO_DATE('09-Mar-2024', '%d-%b-%Y'), CAST(20240309 AS DATE), STR_TO_DATE('2024-03-09T10:00:00Z', '%Y-%m-%dT%TZ')
SELECT STR_TO_DATE('2024-03', '%Y-%m'), STR_TO_DATE('March 2024', '%M %Y')
SELECT COUNT(*) FROM orders WHERE placed >= '2024-01-01T00:00:00Z' AND placed < '2024/3/1' AND shipped > 20240105 AND TIME(placed) BETWEEN '09:00' AND '17:30'
SELECT COUNT(*) FROM orders WHERE placed LIKE '2024-02%' OR LEFT(shipped, 7) = '2024-01' OR YEAR(placed) = '2023'
SELECT COUNT(*) FROM orders WHERE shipped = '' OR shipped = '0000-00-00'
SELECT COUNT(*) FROM orders WHERE shipped <> '0000-00-00' AND placed > '0000-00-00 00:00:00'
SELECT COUNT(*) FROM orders WHERE placed > NOW() - INTERVAL 100 YEAR AND placed < CURRENT_DATE AND placed < CURRENT_TIMESTAMP(3) AND placed < UTC_TIMESTAMP AND placed < LOCALTIME
SELECT GREATEST(shipped, '2024-02-01'), LEAST(placed, shipped), COALESCE(shipped, placed), IFNULL(shipped, 'open'), TIMESTAMP(shipped, '12:00'), DATE_FORMAT(placed, GET_FORMAT(DATE, 'EUR')) FROM orders
SELECT HOUR(at), TIME_FORMAT(TIME(at), '%H:%i'), EXTRACT(DAY_HOUR FROM at), EXTRACT(WEEK FROM at), ADDTIME(at, '1 2:00:00'), SUBDATE(at, 3), TO_SECONDS(at), CAST(at AS TIME), at - INTERVAL 1.5 HOUR FROM events
SELECT CAST(TIMESTAMP '2024-01-01 00:00:00' AS DATETIME), DATE '2024-01-01', TIME '10:00:00'

-- Variables and prepared statements
SELECT @n := @n + 1 AS n, name FROM staff, (SELECT @n := 0) init ORDER BY name
SET @n = 0; SELECT (@n := @n + 1) n, id FROM orders ORDER BY amount DESC LIMIT 5
SELECT id, @r := IF(@d = dept, @r + 1, 1) r, @d := dept FROM (SELECT * FROM staff ORDER BY dept, id LIMIT 100) s, (SELECT @r := 0, @d := '') v
SELECT @top := MAX(amount) FROM orders; SELECT id FROM orders WHERE amount = @top
SELECT @a := 1, @b := @a + 1, @c := 'x', @a, @b
SET @a = 5, @b = 'paid', @l = 3; PREPARE p FROM 'SELECT id FROM orders WHERE customer_id > ? AND status = ? ORDER BY id LIMIT ?'; EXECUTE p USING @a, @b, @l
SET @a = 1; PREPARE p FROM 'SELECT id FROM staff ORDER BY id LIMIT ?, ?'; EXECUTE p USING @a, @a
SET @a = 2; PREPARE p FROM 'SELECT NTILE(?) OVER (ORDER BY id) a, LAG(id, ?) OVER (ORDER BY id) b, SUM(id) OVER (ORDER BY id ROWS ? PRECEDING) c FROM staff'; EXECUTE p USING @a, @a, @a
SET @a = '2024-03-01'; PREPARE p FROM 'SELECT id FROM orders WHERE (? IS NULL OR placed > ?) AND status LIKE CONCAT(''%'', ''a'')'; EXECUTE p USING @a, @a
SELECT SQL_CALC_FOUND_ROWS id FROM orders ORDER BY id LIMIT 2

-- Grammar
SELECT id FROM customers WHERE email IS NULL <> (phone IS NULL) OR vip = id IN (1, 2) OR vip = name LIKE 'A%' OR vip = id BETWEEN 1 AND 2
SELECT id, EXISTS (SELECT 1 FROM orders WHERE customer_id = c.id) = 0, EXISTS (SELECT 1) + 1, 1 = EXISTS (SELECT 1), NOT EXISTS (SELECT 1) IS TRUE FROM customers c
SELECT DEFAULT(amount), DEFAULT(o.status) FROM orders o
TABLE staff ORDER BY id LIMIT 2
TABLE staff UNION TABLE staff
VALUES ROW(1, 'a'), ROW(2, 'b')
SELECT * FROM (VALUES ROW(1, 'a'), ROW(2, 'b')) v (id, tag) JOIN staff USING (id)
WITH v (a, b) AS (VALUES ROW(1, 2), ROW(3, 4)) SELECT * FROM v
SELECT * FROM (TABLE staff) s
SELECT 1 FROM DUAL WHERE 1 = 1
SELECT 1 WHERE 1 = 0
SELECT /*+ MAX_EXECUTION_TIME(1000) NO_MERGE(x) */ SQL_NO_CACHE STRAIGHT_JOIN s.id FROM staff s STRAIGHT_JOIN staff b ON s.boss = b.id LOCK IN SHARE MODE
SELECT id FROM staff ORDER BY id LIMIT 2, 18446744073709551615
SELECT id FROM staff ORDER BY id LIMIT 18446744073709551615 OFFSET 12
SELECT id FROM staff ORDER BY NULL
SELECT dept, COUNT(*) FROM staff GROUP BY dept ORDER BY NULL
SELECT id FROM staff ORDER BY -boss DESC, id
SELECT id, salary * 12 yearly FROM staff HAVING yearly > 60000
SELECT *, salary * 12 yearly FROM staff HAVING yearly > 60000 AND dept <> 'x'
SELECT salary * 12 yearly, (SELECT yearly / 2) half FROM staff
SELECT dept d, (SELECT COUNT(*) FROM staff WHERE dept = d) FROM staff
SELECT dept FROM staff s GROUP BY dept HAVING MAX(salary) > (SELECT AVG(salary) FROM staff WHERE dept <> s.dept)
SELECT dept, MAX(salary) top FROM staff s GROUP BY dept HAVING EXISTS (SELECT 1 FROM staff WHERE salary > top)
SELECT id, id, name AS id2, 1 AS `a b`, 2 "c", 3 'd' FROM staff ORDER BY id
SELECT s.name, b.name FROM staff s LEFT JOIN staff b ON b.id = s.boss ORDER BY b.name, s.name
SELECT COUNT(*) FROM ((staff s JOIN staff b ON (s.boss = b.id)) LEFT OUTER JOIN staff c ON ((c.id = b.boss)))
SELECT COUNT(*) FROM staff s CROSS JOIN staff b ON s.id = b.boss INNER JOIN staff c
SELECT COUNT(*) FROM staff s NATURAL LEFT JOIN (SELECT 1 id) x
SELECT COUNT(*) FROM staff NATURAL INNER JOIN (SELECT 1 id) x
((SELECT id FROM staff)) ORDER BY id DESC LIMIT 1
(SELECT id FROM staff ORDER BY id LIMIT 5) ORDER BY id DESC LIMIT 2
SELECT * FROM ((SELECT 1 a) UNION (SELECT 2)) x
SELECT * FROM ((SELECT 1 a)) x
SELECT ((SELECT 1) UNION (SELECT 1)) a, ((SELECT 2)) + 1 b, 1 IN ((SELECT 1) UNION (SELECT 2)) c
SELECT id FROM customers EXCEPT SELECT customer_id FROM orders UNION DISTINCT SELECT 99 ORDER BY 1
SELECT 1 UNION SELECT 2 EXCEPT SELECT 1 UNION SELECT 1
SELECT 1 EXCEPT SELECT 1 UNION SELECT 3
SELECT 1 UNION SELECT 2 INTERSECT SELECT 2
SELECT id FROM staff WHERE (dept, salary) = (SELECT dept, salary FROM staff WHERE id = 3)
SELECT id FROM staff WHERE (salary, id) > (SELECT salary, id FROM staff WHERE id = 3)
SELECT id FROM staff WHERE (dept, salary) IN (('ops', 4200), ('dev', 7000)) OR (salary, id) > (5100, 3)
SELECT id FROM staff WHERE salary IS NOT UNKNOWN AND NOT id BETWEEN 2 AND 5 AND id MOD 2 AND - - id > 0
SELECT year, month, day, date, time, text, value, level, status, name, type, user, source, data, count FROM (SELECT 1 year, 2 month, 3 day, 4 date, 5 time, 6 text, 7 value, 8 level, 9 status, 10 name, 11 type, 12 user, 13 source, 14 data, 15 count) x
SELECT x.rank, x.order, x.key, x.group, x.desc FROM (SELECT 1 `rank`, 2 `order`, 3 `key`, 4 `group`, 5 `desc`) x
SELECT ROUND(weight, 1), ROUND(SUM(weight) OVER (), 3), weight * price, CAST(weight AS DECIMAL(8, 3)), CAST(price AS FLOAT), CAST(price AS DOUBLE PRECISION), CAST(price AS DEC(5,1)) FROM products
SELECT 1 /*!80000 + 1 */ /*!99999 + 5 */ AS a

-- BI tools
SELECT STR_TO_DATE(CONCAT(DATE_FORMAT(`source`.`placed`, '%Y-%m'), '-01'), '%Y-%m-%d') AS `placed`, SUM(`source`.`amount`) AS `sum` FROM (SELECT `orders`.`placed` AS `placed`, `orders`.`amount` AS `amount` FROM `orders`) AS `source` GROUP BY STR_TO_DATE(CONCAT(DATE_FORMAT(`source`.`placed`, '%Y-%m'), '-01'), '%Y-%m-%d') ORDER BY STR_TO_DATE(CONCAT(DATE_FORMAT(`source`.`placed`, '%Y-%m'), '-01'), '%Y-%m-%d') ASC
SELECT (FLOOR(((amount - 0.0) / 125.0)) * 125.0) + 0.0 AS amount, COUNT(*) AS count FROM orders GROUP BY (FLOOR(((amount - 0.0) / 125.0)) * 125.0) + 0.0 ORDER BY (FLOOR(((amount - 0.0) / 125.0)) * 125.0) + 0.0 ASC
SELECT DATE(DATE_SUB(placed, INTERVAL DAYOFMONTH(placed) - 1 DAY)) AS placed, status AS status, sum(amount) AS `SUM(amount)` FROM orders INNER JOIN (SELECT status AS status__, sum(amount) AS mme_inner__ FROM orders GROUP BY status ORDER BY mme_inner__ DESC LIMIT 2) AS series_limit ON status = status__ GROUP BY DATE(DATE_SUB(placed, INTERVAL DAYOFMONTH(placed) - 1 DAY)), status ORDER BY `SUM(amount)` DESC LIMIT 10000
SELECT ADDDATE(CONCAT(DATE_FORMAT(placed, '%Y-'), (3 * (QUARTER(placed) - 1) + 1), '-01 00:00:00'), INTERVAL 0 SECOND) AS `tqr_placed_ok`, SUM(1) AS `cnt`, (CASE WHEN COUNT(*) = 0 THEN NULL ELSE SUM(amount) / COUNT(*) END) x FROM orders GROUP BY 1
SELECT t0.status, t1.m FROM (SELECT status FROM orders GROUP BY 1) t0 INNER JOIN (SELECT status, MAX(amount) m FROM orders GROUP BY 1) t1 ON (t0.status <=> t1.status) OR (ISNULL(t0.status) AND ISNULL(t1.status))
SELECT SUM(1) AS n FROM orders WHERE 1 = 0 HAVING COUNT(1) > 0
SELECT UNIX_TIMESTAMP(at) DIV 3600 * 3600 AS "time", kind AS metric, COUNT(*) AS "value" FROM events WHERE at BETWEEN FROM_UNIXTIME(1710000000) AND FROM_UNIXTIME(1710200000) GROUP BY 1, 2 ORDER BY UNIX_TIMESTAMP(at) DIV 3600 * 3600, 2
SELECT CAST('test plain returns' AS CHAR(60)) AS anon_1, CAST('x' AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin AS anon_2

-- Names, scopes and the corners of the grammar
SELECT * FROM orders JOIN staff USING (ID)
SELECT * FROM (SELECT id AS ID, name FROM staff) s JOIN (SELECT city, id FROM customers) c USING (id)
SELECT * FROM (SELECT name n, id AS Id FROM staff) s NATURAL JOIN (SELECT city, id iD FROM customers) c
SELECT id FROM staff JOIN customers USING (ID) WHERE Id > 3
SELECT * FROM staff JOIN customers USING (id) LEFT JOIN events USING (id)
SELECT id, kind FROM staff JOIN customers USING (id) RIGHT JOIN events USING (id) WHERE id > 10
SELECT * FROM staff JOIN customers USING (id) RIGHT JOIN events USING (id)
SELECT id, qty FROM staff JOIN customers USING (id) JOIN items ON qty = id AND order_id = 100
SELECT * FROM staff JOIN customers USING (id), (SELECT 1 z) x
SELECT * FROM staff JOIN customers USING (id) JOIN (SELECT 1 id) x ON x.id = staff.id
SELECT * FROM (SELECT 1 id) x JOIN (staff JOIN customers USING (id)) ON x.id = staff.id
SELECT p.*, i.* FROM items i LEFT JOIN products p USING (price)
SELECT * FROM items i JOIN items j USING (sku, order_id)
SELECT * FROM products JOIN (SELECT 108 sku) x USING (sku)
SELECT * FROM (SELECT '9007199254740993' a) x JOIN (SELECT 9007199254740993 a) y USING (a)
SELECT * FROM (SELECT DATE '2024-01-01' a) x JOIN (SELECT '2024-1-1' a) y USING (a)
SELECT * FROM (SELECT 9007199254740992 a) x JOIN (SELECT 9007199254740993.0 a) y USING (a)
SELECT * FROM staff NATURAL LEFT JOIN (SELECT 1 z WHERE 0) x
SELECT id, (SELECT COUNT(*) FROM items WHERE qty = id) FROM staff JOIN customers USING (id)
SELECT id, COUNT(*) FROM staff RIGHT JOIN events USING (id) GROUP BY id HAVING id > 20 ORDER BY id
SELECT 'id', id, 'name', name FROM staff
SELECT 'total', SUM(salary) total FROM staff
SELECT 'salary', id FROM staff ORDER BY salary, id
SELECT 'salary', MAX(salary) FROM staff UNION ALL SELECT 'id', MAX(id) FROM staff UNION ALL SELECT 'boss', boss FROM staff
SELECT 1, 1 UNION ALL SELECT id, id FROM staff UNION ALL SELECT NULL, NULL
SELECT id + 1, id + 1 FROM staff UNION SELECT id * 2 id, id FROM staff
SELECT id + 1 AS id, id + 2 AS j FROM (SELECT id FROM staff) x
SELECT SUM(salary) salary, AVG(salary) a, MAX(salary) m FROM staff GROUP BY dept HAVING SUM(salary) > 1 ORDER BY salary
SELECT UPPER(dept) dept, COUNT(*) FROM staff GROUP BY dept ORDER BY dept
SELECT LEFT(dept, 0) dept, COUNT(*) FROM staff GROUP BY dept
SELECT name id, id name FROM staff ORDER BY id DESC
SELECT -id id FROM staff ORDER BY id + 0
SELECT id a, a + 1 FROM staff
SELECT id FROM staff s, customers c GROUP BY 1
SELECT COUNT(*) FROM staff s, customers c GROUP BY name
SELECT SUM(id), MAX(name) FROM staff s, customers c
SELECT s.name, MAX(c.id) FROM staff s, customers c GROUP BY s.name ORDER BY name
SELECT s.id, c.id FROM staff s JOIN customers c ON c.id = s.boss ORDER BY 2, 1
SELECT s.*, c.* FROM staff s JOIN customers c ON c.id = s.boss ORDER BY 7, 1
SELECT DISTINCT s.name, c.name FROM staff s JOIN customers c ON c.id = s.boss
SELECT s.name, c.name, COUNT(*) FROM staff s JOIN customers c ON c.id = s.boss GROUP BY 1, 2 HAVING MAX(c.id) > 1
SELECT SUM(s.id), SUM(c.id), SUM(s.id) OVER (), SUM(c.id) OVER () FROM staff s JOIN customers c ON c.id = s.boss GROUP BY s.id, c.id
SELECT id, SUM(id) OVER (PARTITION BY dept = 'ops'), SUM(id) OVER (PARTITION BY dept = 'OPS') FROM staff
SELECT id, SUM(id) OVER (ORDER BY salary), SUM(id) OVER (ORDER BY salary DESC), SUM(id) OVER (ORDER BY salary RANGE 500 PRECEDING) FROM staff
SELECT id, SUM(id) OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 FOLLOWING), SUM(id) OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), COUNT(*) OVER () FROM staff
SELECT id, SUM(id) OVER w, SUM(id) OVER (w ORDER BY id), SUM(id) OVER w + 1 FROM staff WINDOW w AS ()
SELECT id, SUM(id) OVER w FROM staff WINDOW w AS (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
SELECT dept, RANK() OVER w FROM staff GROUP BY dept WINDOW w AS (ORDER BY SUM(salary))
SELECT id FROM staff WINDOW w AS (ORDER BY salary, id) ORDER BY RANK() OVER w
SELECT id, RANK() OVER (PARTITION BY city COLLATE utf8mb4_0900_ai_ci ORDER BY id) FROM customers
SELECT id, COUNT(*) OVER (PARTITION BY payload->'$.ab'), COUNT(*) OVER (PARTITION BY DATE(at), kind) FROM events
SELECT ANY_VALUE(dept) IS NULL, COUNT(*) FROM staff
SELECT * FROM staff ORDER BY id LIMIT 1000000000000
SELECT * FROM (SELECT id FROM staff ORDER BY id LIMIT 9223372036854775807 OFFSET 5) x
SELECT id FROM staff LIMIT 18446744073709551615
SELECT id FROM staff UNION SELECT 99 ORDER BY 1 LIMIT 3, 18446744073709551615
SELECT id FROM staff ORDER BY id LIMIT 18446744073709551615, 1
SELECT (SELECT id FROM staff ORDER BY id LIMIT 0), EXISTS (SELECT 1 FROM staff LIMIT 0), EXISTS (SELECT MAX(id) FROM staff WHERE 0)
SELECT SUM((SELECT COUNT(*) FROM items WHERE order_id = o.id)), MAX(id IN (SELECT order_id FROM items)) FROM orders o
SELECT (SELECT dept FROM staff WHERE id = o.customer_id) d, COUNT(*) FROM orders o GROUP BY d
SELECT id FROM staff s ORDER BY (SELECT COUNT(*) FROM staff WHERE boss = s.id) DESC, id
SELECT dept FROM staff s GROUP BY dept ORDER BY (SELECT MAX(id) FROM staff WHERE dept = s.dept)
SELECT id, (SELECT COUNT(*) FROM (SELECT id FROM staff WHERE boss = s.id) x) FROM staff s
SELECT id, (SELECT MAX(r) FROM (SELECT ROW_NUMBER() OVER (ORDER BY id) r FROM staff WHERE boss = s.id) x) FROM staff s
SELECT id FROM staff s WHERE EXISTS (SELECT 1 FROM staff a WHERE a.boss = s.id AND EXISTS (SELECT 1 FROM staff b WHERE b.boss = a.id AND b.salary > s.salary))
SELECT id FROM customers c WHERE NOT EXISTS (SELECT 1 FROM (SELECT DISTINCT status FROM orders) s WHERE NOT EXISTS (SELECT 1 FROM orders WHERE customer_id = c.id AND status = s.status))
SELECT id FROM staff s WHERE EXISTS (SELECT 1 FROM staff s WHERE s.boss = 1)
SELECT id FROM staff WHERE EXISTS (SELECT 1 FROM staff b WHERE b.boss = staff.id) OR NOT EXISTS (SELECT 1 FROM orders WHERE customer_id = staff.id)
SELECT id FROM staff s WHERE EXISTS (SELECT 1 WHERE s.id > 5) AND NOT EXISTS (SELECT 1 FROM orders WHERE s.id > 10)
SELECT id, (SELECT s.id + 1), (SELECT MAX(v) FROM (SELECT s.id v UNION SELECT s.boss) x) FROM staff s
SELECT * FROM (SELECT dept, COUNT(*) FROM staff GROUP BY 1) x WHERE `COUNT(*)` > 3
SELECT * FROM (SELECT id, RANK() OVER (ORDER BY salary) r FROM staff) x WHERE id > 7
SELECT * FROM (SELECT id FROM staff ORDER BY id LIMIT 5) x WHERE id > 3
SELECT * FROM (SELECT * FROM (SELECT id FROM staff ORDER BY id DESC LIMIT 5) y) x WHERE id < 12
SELECT * FROM (SELECT COUNT(*) n FROM staff) x WHERE 1 = 0
SELECT * FROM staff s LEFT JOIN (SELECT boss, 1 one, COALESCE(boss, 0) z FROM staff) x ON x.boss = s.id WHERE one IS NULL
SELECT x.a FROM (SELECT id, name FROM staff) x (a, b) WHERE b > 'emp10'
SELECT `a.b`, x.`a.b` + 1 FROM (SELECT id `a.b` FROM staff) x ORDER BY `a.b`
SELECT dept FROM staff GROUP BY dept, dept, 1
SELECT 'x' k, 5 n, NULL z, COUNT(*) FROM staff GROUP BY k, n, z
SELECT COUNT(*) FROM staff GROUP BY (dept), 'a', 1.5
SELECT DISTINCT COUNT(*) FROM staff GROUP BY dept
SELECT COUNT(*) FROM staff ORDER BY id
SELECT COUNT(DISTINCT (dept)), SUM(DISTINCT salary), AVG(DISTINCT salary), STD(salary), COUNT(1), COUNT(NULL), COUNT('x') FROM staff
SELECT MAX(1), SUM(2) WHERE 0
SELECT GROUP_CONCAT(id ORDER BY dept DESC, 1 DESC), GROUP_CONCAT(hired ORDER BY hired), GROUP_CONCAT(salary / 3 ORDER BY id) FROM staff
SELECT dept, salary, COUNT(*) FROM staff GROUP BY dept, salary WITH ROLLUP ORDER BY dept IS NULL, dept, salary LIMIT 20
SELECT dept, MAX(dept), COUNT(dept), CONCAT(dept, '!') FROM staff GROUP BY dept WITH ROLLUP
SELECT dept, COUNT(*) FROM staff WHERE 0 GROUP BY dept WITH ROLLUP
SELECT id, CASE WHEN id = 1 THEN 'a' ELSE id END, CASE id WHEN 1 THEN hired ELSE 0 END, IF(id, NULL, NULL), COALESCE(boss, 'none') FROM staff
SELECT id FROM staff WHERE name > 'EMP' AND name LIKE 'emp_1' AND name NOT LIKE '%' ESCAPE ''
SELECT 5 % -2, -5 DIV 2, 2 * 3 ^ 1, 1 - 2 - 3, -2 * -2, !0 + 1, NOT 0 + 1, ~0 >> 63, 1 | 2 & 4, 1 < 2 AND 2 < 3, 1 IS NULL IS NULL, NOT 1 IS NULL, 1 + 1 IS TRUE
SELECT 1 BETWEEN 0 AND 2 AND 1, NOT 1 = 2 IS TRUE, 1 = 2 IS FALSE, 0 AND 1 IS NULL, 1 OR NULL IS NULL, 1 XOR 1 AND 0, 1 OR 1 XOR 1, !1 = 0, - 1 + 2, BINARY 'a' = 'A'
SELECT 2024_sales, 1st FROM (SELECT 1 2024_sales, 2 1st) t
SELECT id -- c
SELECT CURRENT_USER IS NOT NULL, USER() IS NOT NULL, SESSION_USER() IS NOT NULL, SYSTEM_USER() IS NOT NULL, CONNECTION_ID() > 0, UUID() <> UUID(), VERSION() > '', SYSDATE() > 0
SELECT TRIM(name), TRIM('e' FROM name), TRIM(TRAILING '1' FROM name), SUBSTRING(name FROM -2), SUBSTR(name, 0), MID(name, 2), POSITION('p' IN name), LEFT(name, 1.6), CHAR(77, 121), INSTR(name, '') FROM staff
SELECT IF(id > 1 = 1, 1, 0), CASE id > 1 WHEN id > 2 THEN 1 END FROM staff
SELECT id FROM staff WHERE id IN (1, NULL) IS NULL AND id NOT IN (SELECT boss FROM staff) IS NOT FALSE
SELECT id FROM staff WHERE id = ANY (SELECT boss FROM staff) AND salary > SOME (SELECT salary FROM staff WHERE dept = 'ops')
SELECT id FROM staff WHERE id IN (TABLE items)
SELECT 1 a UNION ALL (SELECT 2 UNION ALL SELECT 3) ORDER BY a DESC
SELECT 3 a INTERSECT SELECT 3 UNION SELECT 1 EXCEPT SELECT 3
SELECT 1 a EXCEPT SELECT 1 EXCEPT SELECT 2 UNION ALL SELECT 5 UNION ALL SELECT 5
SELECT 1 UNION ALL SELECT 1 UNION SELECT 2 UNION ALL SELECT 2
SELECT id FROM staff UNION SELECT id FROM events LIMIT 0
SELECT JSON_CONTAINS_PATH('{"a": null, "b": [1]}', 'one', '$.a'), JSON_CONTAINS_PATH('{"b": [1]}', 'all', '$.b[last]', '$.b[*]'), JSON_CONTAINS_PATH('{"b": [1]}', 'one', '$.b[3]')
SELECT * FROM JSON_TABLE('[{"a": "x", "d": "2024-01-02", "n": 1.256, "t": "toolong", "b": "12"}]', '$[*]' COLUMNS (a INT PATH '$.a', d DATE PATH '$.d', n DECIMAL(5, 2) PATH '$.n', b BIGINT PATH '$.b', s VARCHAR(9) PATH '$.n', f DOUBLE PATH '$.n')) j
SELECT UPPER(t), t = 'A', t LIKE 'a%', CONCAT(t, name) FROM staff, JSON_TABLE('["a"]', '$[*]' COLUMNS (t VARCHAR(9) PATH '$')) j
SELECT GET_FORMAT(DATETIME, 'ISO'), GET_FORMAT(TIME, 'USA'), GET_FORMAT(TIMESTAMP, 'JIS')
SELECT CONVERT(name USING utf8mb4) = 'acme tools', CONVERT(city USING latin1), CONVERT(city USING binary), CONVERT(NULL USING utf8mb4), HEX(CONVERT('é' USING utf16)) FROM customers
SELECT CONVERT(UNHEX('E4B89C') USING utf8mb4), CONVERT(FROM_BASE64('w6k=') USING utf8), CAST(UNHEX('FF') AS CHAR)
SELECT name COLLATE utf8mb4_general_ci IN ('iota'), CONCAT(id) COLLATE utf8mb4_bin, UPPER('a') COLLATE utf8mb4_general_ci = 'a', LEFT(name, 2) COLLATE 'utf8mb4_unicode_ci' FROM customers
SET @d = DATE '2024-01-02', @j = JSON_ARRAY(1), @t = TIME '10:00:00', @b = TRUE, @f = 1e0, @n = 9007199254740993, @s = (SELECT MAX(placed) FROM orders); SELECT @d, @j, @t, @b, @f, @n + 1, @s
SELECT id FROM staff WHERE id = 0 INTO @a; SELECT @a
SELECT (SELECT SUM(a.id) FROM staff b WHERE b.id = 1) FROM staff a
SELECT a.boss, (SELECT MAX(a.id) + b.id FROM staff b WHERE b.id = 2) FROM staff a GROUP BY a.boss
SELECT a.boss FROM staff a GROUP BY a.boss HAVING EXISTS (SELECT 1 FROM staff b WHERE b.id = COUNT(a.id) + 8)
SELECT a.boss, (SELECT COUNT(*) FROM staff b WHERE b.id < AVG(a.id)) FROM staff a GROUP BY a.boss
SELECT a.boss, (SELECT GROUP_CONCAT(a.id ORDER BY a.id) FROM staff b WHERE b.id = 1) FROM staff a GROUP BY a.boss
SELECT a.boss, (SELECT SUM(a.id) + SUM(b.id) FROM staff b) FROM staff a GROUP BY a.boss
SELECT id, boss, id FROM staff UNION SELECT 0, 0, 99 ORDER BY 1
SELECT * FROM staff a JOIN staff b ON a.boss = b.id UNION SELECT * FROM staff a JOIN staff b ON a.id = b.id
(SELECT ANY_VALUE(dept) FROM staff)
SELECT id, JSON_SEARCH(JSON_OBJECT('a b', JSON_ARRAY(dept, 'x')), 'all', '%' COLLATE utf8mb4_bin) FROM staff
