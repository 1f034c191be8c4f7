package main

import (
	"bufio"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"
)

// The tables follow the shapes of TPC-H at a quarter of its first scale, and of ClickBench's hits with fewer columns.
const (
	queriesOrders = 375_000
	queriesHits   = 1_500_000
)

type queriesRandom struct{ *rand.Rand }

func (r queriesRandom) pick(words string) string {
	choices := strings.Split(words, ",")
	return choices[r.IntN(len(choices))]
}

func (r queriesRandom) money(most int) string {
	return fmt.Sprintf("%d.%02d", r.IntN(most), r.IntN(100))
}

// skewed is below n, and mostly small.
func (r queriesRandom) skewed(n int) int { return int(float64(n) * math.Pow(r.Float64(), 3)) }

func (r queriesRandom) comment(words int) string {
	parts := make([]string, 1+r.IntN(2*words))
	for i := range parts {
		parts[i] = r.pick("furious,special,requests,deposits,above,the,final,ironic,packages,sleep,pending,accounts,quickly,bold")
	}
	return strings.Join(parts, " ")
}

func queriesDay(days int) string {
	return time.Date(1992, 1, 1+days, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

// queriesData returns the path of each table.
func queriesData(b *Bench) (map[string]string, error) {
	orders, hits := b.Scaled(queriesOrders), b.Scaled(queriesHits)
	customers, parts, suppliers := orders/10+1, orders*2/15+1, orders/150+1
	orderKey := func(i int) int { return i/8*32 + i%8 + 1 }
	orderDay := func(i int) int { return i * 7919 % 2406 }
	paths := map[string]string{}
	for _, table := range []struct {
		name, header string
		rows         int
		row          func(w *bufio.Writer, r queriesRandom, i int)
	}{
		{"nation", "n_nationkey,n_name,n_region", 25, func(w *bufio.Writer, _ queriesRandom, i int) {
			fmt.Fprintf(w, "%d,NATION %c,%s\n", i, 'A'+i, strings.Fields("AFRICA AMERICA ASIA EUROPE OCEANIA")[i%5])
		}},
		{"supplier", "s_suppkey,s_name,s_nationkey,s_acctbal,s_comment", suppliers, func(w *bufio.Writer, r queriesRandom, i int) {
			fmt.Fprintf(w, "%d,Supplier#%09d,%d,%s,%s\n", i+1, i+1, r.IntN(25), r.money(10_000), r.comment(8))
		}},
		{"part", "p_partkey,p_name,p_brand,p_type,p_size,p_container,p_retailprice", parts, func(w *bufio.Writer, r queriesRandom, i int) {
			fmt.Fprintf(w, "%d,%s,Brand#%d%d,%s %s,%d,%s %s,%s\n", i+1, r.comment(4), 1+r.IntN(5), 1+r.IntN(5), r.pick("PROMO,STANDARD,SMALL,MEDIUM,LARGE,ECONOMY"),
				r.pick("TIN,NICKEL,BRASS,STEEL,COPPER"), 1+r.IntN(50), r.pick("SM,MED,LG"), r.pick("CASE,BOX,BAG,JAR"), r.money(2000))
		}},
		{"customer", "c_custkey,c_name,c_nationkey,c_acctbal,c_mktsegment,c_comment", customers, func(w *bufio.Writer, r queriesRandom, i int) {
			fmt.Fprintf(w, "%d,Customer#%09d,%d,%s,%s,%s\n", i+1, i+1, r.IntN(25), r.money(10_000), r.pick("AUTOMOBILE,BUILDING,FURNITURE,MACHINERY,HOUSEHOLD"), r.comment(9))
		}},
		{"orders", "o_orderkey,o_custkey,o_orderstatus,o_totalprice,o_orderdate,o_orderpriority,o_clerk,o_shippriority,o_comment", orders, func(w *bufio.Writer, r queriesRandom, i int) {
			fmt.Fprintf(w, "%d,%d,%s,%s,%s,%s,Clerk#%09d,0,%s\n", orderKey(i), 1+r.IntN(customers*2/3+1), r.pick("O,F,P"), r.money(400_000), queriesDay(orderDay(i)),
				r.pick("1-URGENT,2-HIGH,3-MEDIUM,4-NOT SPECIFIED,5-LOW"), r.IntN(1000), r.comment(6))
		}},
		{"lineitem", "l_orderkey,l_partkey,l_suppkey,l_linenumber,l_quantity,l_extendedprice,l_discount,l_tax,l_returnflag,l_linestatus," +
			"l_shipdate,l_commitdate,l_receiptdate,l_shipinstruct,l_shipmode,l_comment", orders, func(w *bufio.Writer, r queriesRandom, i int) {
			for line := range 1 + r.IntN(7) {
				shipped, flags := orderDay(i)+1+r.IntN(121), "N,O"
				if shipped < 1260 {
					flags = r.pick("A,R") + ",F"
				}
				fmt.Fprintf(w, "%d,%d,%d,%d,%d,%s,0.%02d,0.%02d,%s,%s,%s,%s,%s,%s,%s\n", orderKey(i), 1+r.IntN(parts), 1+r.IntN(suppliers), line+1, 1+r.IntN(50),
					r.money(100_000), r.IntN(11), r.IntN(9), flags, queriesDay(shipped), queriesDay(orderDay(i)+30+r.IntN(61)), queriesDay(shipped+1+r.IntN(30)),
					r.pick("DELIVER IN PERSON,COLLECT COD,NONE,TAKE BACK RETURN"), r.pick("REG AIR,AIR,RAIL,SHIP,TRUCK,MAIL,FOB"), r.comment(3))
			}
		}},
		{"hits", "watch_id,event_time,user_id,counter_id,client_ip,region_id,width,is_refresh,engine_id,phrase,url,revenue", hits, func(w *bufio.Writer, r queriesRandom, i int) {
			user, page, phrase := uint64(r.skewed(hits/4))+1, r.skewed(hits/3), ""
			if r.IntN(7) == 0 {
				phrase = fmt.Sprintf("%s %d", r.pick("weather,cheap flights,recipes for,how to fix,天气"), r.skewed(hits/50))
			}
			moment := time.Unix(1_704_067_200+int64(i)*40_000_000/int64(hits)+r.Int64N(86_400), 0).UTC()
			fmt.Fprintf(w, "%d,%s,%d,%d,%d,%d,%s,%d,%d,%s,https://%s.example/%s/%d,%s\n", r.Int64(), moment.Format(time.DateTime), user*0x9e3779b97f4a7c15>>1, r.skewed(2000),
				uint32(user*2654435761), r.skewed(3000), r.pick("1024,1366,1920,2560"), r.IntN(8)/7, r.skewed(20)*(r.IntN(20)/19), phrase,
				[]string{"news", "shop.market", "www.search-portal", "video"}[page%4], []string{"catalog/item", "article", "google/redirect", "user/profile/photos", "watch"}[page%5], page, r.money(50))
		}},
	} {
		path, err := b.File(table.name+".csv", func(w *bufio.Writer) error {
			fmt.Fprintln(w, table.header)
			r := queriesRandom{rand.New(rand.NewPCG(uint64(table.rows), uint64(len(table.header))))}
			for i := range table.rows {
				table.row(w, r, i)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		paths[table.name] = path
	}
	return paths, nil
}
