package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// csvShape is a kind of file. Each has the columns id, region, qty and price, under its own names.
type csvShape struct {
	name               string
	region, qty, price string
	header             string
	// record appends a record without its id.
	record func(dst []byte, r *rand.Rand) []byte
}

func csvShapes() []csvShape {
	regions := strings.Fields("north south east west central coast hills islands")
	cities := strings.Fields("北京市 上海市 广州市 深圳市 杭州市 成都市 武汉市 西安市 乌鲁木齐市 哈尔滨市")
	words := strings.Fields(`the order was shipped late, and customer asked for a refund ""urgent"" parcel left at door; call before noon`)
	phrases := strings.Fields("不锈钢螺丝 加急发货 请放在前台 已开发票 客户自提 包装破损，已补发 周末不收货 铝合金型材")
	wideHeader := "id,region,qty"
	for i := 1; i <= 96; i++ {
		wideHeader += fmt.Sprintf(",m%d", i)
	}
	return []csvShape{
		{"narrow numeric", "region", "qty", "price", "id,region,store,qty,price,discount\n", func(dst []byte, r *rand.Rand) []byte {
			dst = csvInt(csvInt(csvInt(dst, r, 50), r, 10_000), r, 100)
			return append(csvPrice(csvPrice(dst, r, 1000), r, 1), '\n')
		}},
		{"wide", "region", "qty", "price", wideHeader + ",price\n", func(dst []byte, r *rand.Rand) []byte {
			dst = csvInt(csvWord(append(dst, ','), r, regions), r, 100)
			for range 32 {
				dst = csvWord(append(csvPrice(csvInt(dst, r, 100_000), r, 1000), ','), r, regions)
			}
			return append(csvPrice(dst, r, 1000), '\n')
		}},
		{"quoted", "region", "qty", "price", `"id","region","note","qty","price"` + "\n", func(dst []byte, r *rand.Rand) []byte {
			dst = append(csvWord(append(dst, `,"`...), r, regions), `","`...)
			for range 3 + r.IntN(16) {
				dst = append(csvWord(dst, r, words), "\n               "[r.IntN(16)])
			}
			dst = strconv.AppendInt(append(dst, `","`...), r.Int64N(100), 10)
			return append(csvPrice(append(dst, '"'), r, 1000), '\n')
		}},
		{"Chinese, CRLF", "城市", "数量", "单价", "编号,城市,日期,备注,数量,单价\r\n", func(dst []byte, r *rand.Rand) []byte {
			dst = fmt.Appendf(csvWord(append(dst, ','), r, cities), ",2024-%02d-%02d,", 1+r.IntN(12), 1+r.IntN(28))
			for range 1 + r.IntN(3) {
				dst = csvWord(dst, r, phrases)
			}
			return append(csvPrice(csvInt(dst, r, 100), r, 1000), "\r\n"...)
		}},
	}
}

func csvWord(dst []byte, r *rand.Rand, words []string) []byte {
	return append(dst, words[r.IntN(len(words))]...)
}

func csvInt(dst []byte, r *rand.Rand, below int64) []byte {
	return strconv.AppendInt(append(dst, ','), r.Int64N(below), 10)
}

func csvPrice(dst []byte, r *rand.Rand, below int64) []byte {
	return append(csvInt(dst, r, below), '.', '0'+byte(r.IntN(10)), '0'+byte(r.IntN(10)))
}

// file generates about size bytes. To be quick it reuses records under new ids,
// but far more of them than a processor's caches or branch predictors hold.
func (s csvShape) file(b *Bench, size int) (string, error) {
	name := fmt.Sprintf("%s_%d.csv", strings.ToLower(strings.Trim(strings.Fields(s.name)[0], ",")), size)
	return b.File(name, func(w *bufio.Writer) error {
		r := rand.New(rand.NewPCG(1, 2))
		var pool []byte
		ends := []int{0}
		for len(pool) < min(size, 64<<20) {
			pool = s.record(pool, r)
			ends = append(ends, len(pool))
		}
		written, err := w.WriteString(s.header)
		for id := 0; written < size && err == nil; id++ {
			at := id % (len(ends) - 1)
			line := append(strconv.AppendInt(w.AvailableBuffer(), int64(id), 10), pool[ends[at]:ends[at+1]]...)
			written += len(line)
			_, err = w.Write(line)
		}
		return err
	})
}
