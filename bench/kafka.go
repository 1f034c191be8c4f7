package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

func init() { suites["kafka"] = kafkaSuite }

// kafkaSuite runs the broker, which is kfake, in this process, where it takes its share of the cores from every contender.
func kafkaSuite(b *Bench) error {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(4, "orders"))
	if err != nil {
		return err
	}
	defer cluster.Close()
	address := cluster.ListenAddrs()[0]
	if err := produceOrders(address, b.Scaled(1_000_000)); err != nil {
		return err
	}
	const group = "SELECT region, COUNT(*) AS n, SUM(qty) AS qty, SUM(price) AS price FROM %s GROUP BY region ORDER BY region"
	// A child's peak memory starts from the size of this process, and so would be the broker's.
	declared := withoutMemory(b.Query("CREATE TABLE orders (region STRING, qty INT, price DECIMAL(10,2)) WITH ('connector' = 'kafka', 'topic' = 'orders', " +
		"'properties.bootstrap.servers' = '" + address + "', 'format' = 'canal-json');" + fmt.Sprintf(group, "orders")))
	inferred := withoutMemory(b.Query(fmt.Sprintf(group, "orders"), "k=kafka://"+address, "-o", "format=canal-json"))

	// Without these, kcat sleeps whenever its queue is full, and at the end of each partition.
	kcat := "kcat -C -e -q -t orders -X queued.min.messages=10000000 -X queued.max.messages.kbytes=2097151 -X fetch.wait.max.ms=10 -b " + address
	piped := Command("kcat into DuckDB", "sh", "-c", kcat+` | duckdb -csv -c "$0"`, fmt.Sprintf(group, "(SELECT UNNEST(data, recursive := true) FROM "+
		"read_ndjson('/dev/stdin', columns = {data: 'STRUCT(region VARCHAR, qty INTEGER, price DECIMAL(10,2))[]'}))"))
	_, declaredErr := b.Compare("canal-json topic, declared: group", 2, declared, piped)
	_, inferredErr := b.Compare("canal-json topic, inferred: group", 2, inferred, piped)

	alone := Command("kcat alone", "sh", "-c", kcat+" >/dev/null")
	alone.Answer = func() (string, error) { return "none", nil }
	declared.Answer = alone.Answer
	_, aloneErr := b.Compare("canal-json topic: group, against only reading it (the target where 2x is out of reach)", 0.84, declared, alone)
	return errors.Join(declaredErr, inferredErr, aloneErr)
}

func produceOrders(address string, count int) error {
	const message = `{"data":[{"id":"%d","region":"%s","day":"2024-03-%02d","qty":"%d","price":"%d.%02d","note":"%s"}],"database":"shop","es":%d,"id":%[1]d,` +
		`"isDdl":false,"mysqlType":{"id":"bigint(20)","region":"varchar(16)","day":"date","qty":"int(11)","price":"decimal(10,2)","note":"text"},"old":null,` +
		`"pkNames":["id"],"sql":"","sqlType":{"id":-5,"region":12,"day":91,"qty":4,"price":3,"note":2005},"table":"orders","ts":%[8]d,"type":"INSERT"}`
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.DefaultProduceTopic("orders"), kgo.ProducerBatchCompression(kgo.NoCompression()))
	if err != nil {
		return err
	}
	defer client.Close()
	random, produced := rand.New(rand.NewPCG(9, 9)), kgo.AbortingFirstErrPromise(client)
	for id := range count {
		o := randomOrder(random)
		value := fmt.Appendf(nil, message, id, o.region, o.day, o.qty, o.cents/100, o.cents%100, o.note, 1_700_000_000_000+id)
		client.Produce(context.Background(), kgo.SliceRecord(value), produced.Promise())
	}
	return produced.Err()
}
