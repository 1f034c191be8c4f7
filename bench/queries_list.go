package main

import "cmp"

// queriesQuery is one question in MySQL's dialect and for Polars. peerSQL is for DuckDB and ClickHouse, where that dialect will not do.
type queriesQuery struct{ name, sql, polars, peerSQL string }

func (q queriesQuery) standard() string { return cmp.Or(q.peerSQL, q.sql) }

func queriesList() []queriesQuery {
	const (
		revenue = "(c('l_extendedprice') * (1 - c('l_discount')))"
		month   = "STR_TO_DATE(CONCAT(DATE_FORMAT(source.event_time, '%Y-%m'), '-01'), '%Y-%m-%d')"
	)
	return []queriesQuery{
		{name: "TPC-H 1, pricing summary",
			sql: `SELECT l_returnflag, l_linestatus, SUM(l_quantity) AS qty, SUM(l_extendedprice) AS base, SUM(l_extendedprice * (1 - l_discount)) AS discounted,
				SUM(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS charge, AVG(l_quantity) AS avg_qty, AVG(l_extendedprice) AS avg_price, AVG(l_discount) AS avg_disc, COUNT(*) AS n
				FROM lineitem WHERE l_shipdate <= '1998-09-02' GROUP BY l_returnflag, l_linestatus ORDER BY l_returnflag, l_linestatus`,
			polars: `lineitem().filter(c('l_shipdate') <= date(1998, 9, 2)).group_by('l_returnflag', 'l_linestatus').agg(qty=c('l_quantity').sum(), base=c('l_extendedprice').sum(),
				discounted=` + revenue + `.sum(), charge=(` + revenue + ` * (1 + c('l_tax'))).sum(), avg_qty=c('l_quantity').mean(), avg_price=c('l_extendedprice').mean(),
				avg_disc=c('l_discount').mean(), n=pl.len()).sort('l_returnflag', 'l_linestatus')`},
		{name: "TPC-H 3, three-way join and top 10",
			sql: `SELECT l_orderkey, o_orderdate, SUM(l_extendedprice * (1 - l_discount)) AS revenue FROM customer, orders, lineitem
				WHERE c_mktsegment = 'BUILDING' AND c_custkey = o_custkey AND l_orderkey = o_orderkey AND o_orderdate < '1995-03-15' AND l_shipdate > '1995-03-15'
				GROUP BY l_orderkey, o_orderdate ORDER BY revenue DESC, o_orderdate LIMIT 10`,
			polars: `lineitem().filter(c('l_shipdate') > date(1995, 3, 15)).join(orders().filter(c('o_orderdate') < date(1995, 3, 15))
				.join(customer().filter(c('c_mktsegment') == 'BUILDING'), left_on='o_custkey', right_on='c_custkey'), left_on='l_orderkey', right_on='o_orderkey')
				.group_by('l_orderkey', 'o_orderdate').agg(revenue=` + revenue + `.sum()).sort('revenue', 'o_orderdate', descending=[True, False]).head(10)`},
		{name: "TPC-H 4, EXISTS",
			sql: `SELECT o_orderpriority, COUNT(*) AS n FROM orders WHERE o_orderdate >= '1993-07-01' AND o_orderdate < '1993-10-01'
				AND EXISTS (SELECT * FROM lineitem WHERE l_orderkey = o_orderkey AND l_commitdate < l_receiptdate) GROUP BY o_orderpriority ORDER BY o_orderpriority`,
			polars: `orders().filter(c('o_orderdate').is_between(date(1993, 7, 1), date(1993, 9, 30))).join(lineitem().filter(c('l_commitdate') < c('l_receiptdate')),
				left_on='o_orderkey', right_on='l_orderkey', how='semi').group_by('o_orderpriority').agg(n=pl.len()).sort('o_orderpriority')`},
		{name: "TPC-H 5, five-way join",
			sql: `SELECT n_name, SUM(l_extendedprice * (1 - l_discount)) AS revenue FROM customer, orders, lineitem, supplier, nation
				WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND l_suppkey = s_suppkey AND c_nationkey = s_nationkey AND s_nationkey = n_nationkey
				AND n_region = 'ASIA' AND o_orderdate >= '1994-01-01' AND o_orderdate < '1995-01-01' GROUP BY n_name ORDER BY revenue DESC`,
			polars: `lineitem().join(orders().filter(c('o_orderdate').is_between(date(1994, 1, 1), date(1994, 12, 31))).join(customer()
				.join(nation().filter(c('n_region') == 'ASIA'), left_on='c_nationkey', right_on='n_nationkey'), left_on='o_custkey', right_on='c_custkey'), left_on='l_orderkey', right_on='o_orderkey')
				.join(supplier(), left_on=['l_suppkey', 'c_nationkey'], right_on=['s_suppkey', 's_nationkey']).group_by('n_name').agg(revenue=` + revenue + `.sum()).sort('revenue', descending=True)`},
		{name: "TPC-H 6, filtered sum",
			sql: `SELECT SUM(l_extendedprice * l_discount) AS revenue FROM lineitem
				WHERE l_shipdate >= '1994-01-01' AND l_shipdate < '1995-01-01' AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24`,
			polars: `lineitem().filter(c('l_shipdate').is_between(date(1994, 1, 1), date(1994, 12, 31)), c('l_discount').is_between(0.05, 0.07), c('l_quantity') < 24)
				.select(revenue=(c('l_extendedprice') * c('l_discount')).sum())`},
		{name: "TPC-H 12, CASE and IN",
			sql: `SELECT l_shipmode, SUM(CASE WHEN o_orderpriority = '1-URGENT' OR o_orderpriority = '2-HIGH' THEN 1 ELSE 0 END) AS high, COUNT(*) AS n FROM orders, lineitem
				WHERE o_orderkey = l_orderkey AND l_shipmode IN ('MAIL', 'SHIP') AND l_commitdate < l_receiptdate AND l_shipdate < l_commitdate
				AND l_receiptdate >= '1994-01-01' AND l_receiptdate < '1995-01-01' GROUP BY l_shipmode ORDER BY l_shipmode`,
			polars: `orders().join(lineitem().filter(c('l_shipmode').is_in(['MAIL', 'SHIP']), c('l_commitdate') < c('l_receiptdate'), c('l_shipdate') < c('l_commitdate'),
				c('l_receiptdate').is_between(date(1994, 1, 1), date(1994, 12, 31))), left_on='o_orderkey', right_on='l_orderkey')
				.group_by('l_shipmode').agg(high=c('o_orderpriority').is_in(['1-URGENT', '2-HIGH']).sum(), n=pl.len()).sort('l_shipmode')`},
		{name: "TPC-H 13, left join",
			sql: `SELECT placed, COUNT(*) AS n FROM (SELECT c_custkey, COUNT(o_orderkey) AS placed FROM customer
				LEFT JOIN orders ON c_custkey = o_custkey AND o_comment NOT LIKE '%special%requests%' GROUP BY c_custkey) AS counts GROUP BY placed ORDER BY n DESC, placed DESC`,
			polars: `customer().join(orders().filter(~c('o_comment').str.contains('special.*requests')), left_on='c_custkey', right_on='o_custkey', how='left')
				.group_by('c_custkey').agg(placed=c('o_orderkey').count()).group_by('placed').agg(n=pl.len()).sort('n', 'placed', descending=True)`},
		{name: "TPC-H 17, correlated average",
			sql: `SELECT SUM(l_extendedprice) AS total FROM lineitem, part WHERE p_partkey = l_partkey AND p_brand = 'Brand#23' AND p_container = 'MED BOX'
				AND l_quantity * 5 < (SELECT AVG(same.l_quantity) FROM lineitem AS same WHERE same.l_partkey = p_partkey)`,
			polars: `lineitem().join(part().filter(c('p_brand') == 'Brand#23', c('p_container') == 'MED BOX'), left_on='l_partkey', right_on='p_partkey')
				.filter(c('l_quantity') * 5 < c('l_quantity').mean().over('l_partkey')).select(total=c('l_extendedprice').sum())`},
		{name: "TPC-H 18, IN over large groups",
			sql: `SELECT c_name, o_orderkey, o_totalprice, SUM(l_quantity) AS qty FROM customer, orders, lineitem
				WHERE o_orderkey IN (SELECT l_orderkey FROM lineitem GROUP BY l_orderkey HAVING SUM(l_quantity) > 270) AND c_custkey = o_custkey AND o_orderkey = l_orderkey
				GROUP BY c_name, o_orderkey, o_totalprice ORDER BY o_totalprice DESC, o_orderkey LIMIT 100`,
			polars: `lineitem().join(customer().join(orders().join(lineitem().group_by('l_orderkey').agg(q=c('l_quantity').sum()).filter(c('q') > 270),
				left_on='o_orderkey', right_on='l_orderkey', how='semi'), left_on='c_custkey', right_on='o_custkey'), left_on='l_orderkey', right_on='o_orderkey')
				.group_by('c_name', c('l_orderkey').alias('o_orderkey'), 'o_totalprice').agg(qty=c('l_quantity').sum()).sort('o_totalprice', 'o_orderkey', descending=[True, False]).head(100)`},

		{name: "hits: distinct users",
			sql:    `SELECT COUNT(DISTINCT user_id) AS users FROM hits`,
			polars: `hits().select(users=c('user_id').n_unique())`},
		{name: "hits: regions with distinct users",
			sql: `SELECT region_id, SUM(engine_id) AS engines, COUNT(*) AS n, AVG(width) AS mean, COUNT(DISTINCT user_id) AS users FROM hits GROUP BY region_id ORDER BY n DESC, region_id LIMIT 10`,
			polars: `hits().group_by('region_id').agg(engines=c('engine_id').sum(), n=pl.len(), mean=c('width').mean(), users=c('user_id').n_unique())
				.sort('n', 'region_id', descending=[True, False]).head(10)`},
		{name: "hits: top phrases",
			sql:    `SELECT phrase, COUNT(*) AS n FROM hits WHERE phrase <> '' GROUP BY phrase ORDER BY n DESC, phrase LIMIT 10`,
			polars: `hits().filter(c('phrase') != '').group_by('phrase').agg(n=pl.len()).sort('n', 'phrase', descending=[True, False]).head(10)`},
		{name: "hits: top URLs",
			sql:    `SELECT url, COUNT(*) AS n FROM hits GROUP BY url ORDER BY n DESC, url LIMIT 10`,
			polars: `hits().group_by('url').agg(n=pl.len()).sort('n', 'url', descending=[True, False]).head(10)`},
		{name: "hits: a group for each row",
			sql: `SELECT watch_id, client_ip, COUNT(*) AS n, SUM(is_refresh) AS refreshes, AVG(width) AS mean FROM hits GROUP BY watch_id, client_ip ORDER BY n DESC, watch_id LIMIT 10`,
			polars: `hits().group_by('watch_id', 'client_ip').agg(n=pl.len(), refreshes=c('is_refresh').sum(), mean=c('width').mean())
				.sort('n', 'watch_id', descending=[True, False]).head(10)`},
		{name: "hits: LIKE and top 10",
			sql:    `SELECT watch_id, event_time, url FROM hits WHERE url LIKE '%google%' ORDER BY event_time DESC, watch_id LIMIT 10`,
			polars: `hits().filter(c('url').str.contains('google', literal=True)).sort('event_time', 'watch_id', descending=[True, False]).head(10).select('watch_id', 'event_time', 'url')`},
		{name: "hits: deep page of a sort",
			sql:    `SELECT watch_id, revenue FROM hits ORDER BY revenue, watch_id LIMIT 10 OFFSET 50000`,
			polars: `hits().select('watch_id', 'revenue').sort('revenue', 'watch_id').slice(50000, 10)`},

		{name: "chart: Metabase by month",
			sql: "SELECT " + month + " AS month, SUM(source.revenue) AS total FROM (SELECT hits.event_time AS event_time, hits.revenue AS revenue FROM hits) AS source GROUP BY " +
				month + " ORDER BY " + month,
			peerSQL: `SELECT CAST(date_trunc('month', event_time) AS DATE) AS month, SUM(revenue) AS total FROM hits GROUP BY 1 ORDER BY 1`,
			polars:  `hits().group_by(month=c('event_time').dt.truncate('1mo').dt.date()).agg(total=c('revenue').sum()).sort('month')`},
		{name: "chart: Superset by month and width",
			sql: `SELECT DATE(DATE_SUB(event_time, INTERVAL DAYOFMONTH(event_time) - 1 DAY)) AS month, width, SUM(revenue) AS total FROM (SELECT * FROM hits) AS virtual_table
				WHERE event_time >= STR_TO_DATE('2024-03-01 00:00:00.000000', '%Y-%m-%d %H:%i:%s.%f')
				GROUP BY DATE(DATE_SUB(event_time, INTERVAL DAYOFMONTH(event_time) - 1 DAY)), width ORDER BY total DESC LIMIT 10000`,
			peerSQL: `SELECT CAST(date_trunc('month', event_time) AS DATE) AS month, width, SUM(revenue) AS total FROM hits WHERE event_time >= '2024-03-01 00:00:00' GROUP BY 1, 2 ORDER BY 3 DESC`,
			polars: `hits().filter(c('event_time') >= datetime(2024, 3, 1)).group_by(c('event_time').dt.truncate('1mo').dt.date().alias('month'), 'width')
				.agg(total=c('revenue').sum()).sort('total', descending=True)`},
		{name: "chart: Grafana by five minutes",
			sql: `SELECT UNIX_TIMESTAMP(event_time) DIV 300 * 300 AS bucket, AVG(revenue) AS mean FROM hits
				WHERE event_time BETWEEN FROM_UNIXTIME(1711929600) AND FROM_UNIXTIME(1712188800) GROUP BY 1 ORDER BY 1`,
			peerSQL: `SELECT CAST(floor(date_diff('second', CAST('1970-01-01 00:00:00' AS DATETIME), event_time) / 300) * 300 AS BIGINT) AS bucket, AVG(revenue) AS mean FROM hits
				WHERE event_time BETWEEN '2024-04-01 00:00:00' AND '2024-04-04 00:00:00' GROUP BY 1 ORDER BY 1`,
			polars: `hits().filter(c('event_time').is_between(datetime(2024, 4, 1), datetime(2024, 4, 4))).group_by(bucket=c('event_time').dt.epoch('s') // 300 * 300)
				.agg(mean=c('revenue').mean()).sort('bucket')`},
	}
}

// queriesOtherShapes are what analysts also write. They are timed only on cached columns, and count for no mean.
func queriesOtherShapes() []queriesQuery {
	return []queriesQuery{
		{name: "latest row of each user", sql: `SELECT COUNT(*) AS n, SUM(revenue) AS total FROM
			(SELECT revenue, ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY event_time DESC, watch_id) AS place FROM hits) AS ranked WHERE place = 1`},
		{name: "running total", sql: `SELECT MAX(spent) AS most FROM
			(SELECT SUM(o_totalprice) OVER (PARTITION BY o_custkey ORDER BY o_orderdate, o_orderkey) AS spent FROM orders) AS running`},
		{name: "GROUP_CONCAT", sql: `SELECT MAX(LENGTH(states)) AS longest FROM (SELECT GROUP_CONCAT(o_orderstatus) AS states FROM orders GROUP BY o_custkey) AS lists`},
		{name: "standard deviation", sql: `SELECT width, ROUND(STDDEV_POP(revenue), 3) AS spread FROM hits GROUP BY width ORDER BY width`},
		{name: "ROLLUP", sql: `SELECT SUM(l_quantity) AS qty FROM lineitem GROUP BY l_returnflag, l_shipmode WITH ROLLUP ORDER BY qty`,
			peerSQL: `SELECT SUM(l_quantity) AS qty FROM lineitem GROUP BY ROLLUP (l_returnflag, l_shipmode) ORDER BY qty`},
		{name: "histogram", sql: `SELECT FLOOR(l_extendedprice / 10000) AS bin, COUNT(*) AS n FROM lineitem GROUP BY 1 ORDER BY 1`,
			peerSQL: `SELECT CAST(FLOOR(l_extendedprice / 10000) AS BIGINT) AS bin, COUNT(*) AS n FROM lineitem GROUP BY 1 ORDER BY 1`},
		{name: "text functions", sql: `SELECT UPPER(SUBSTRING(url, 9, 4)) AS site, COUNT(*) AS n FROM hits GROUP BY 1 ORDER BY 1`},
		{name: "regular expression", sql: `SELECT COUNT(*) AS n FROM hits WHERE url REGEXP 'shop.*[0-9]{5}$'`,
			peerSQL: `SELECT COUNT(*) AS n FROM hits WHERE regexp_matches(url, 'shop.*[0-9]{5}$')`},
		{name: "join of two large tables", sql: `SELECT COUNT(*) AS n, SUM(b.revenue) AS total FROM hits AS a JOIN hits AS b ON a.watch_id = b.watch_id`},
	}
}
