package main

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"ccvfs/testkit"
)

// broker is a fake Kafka cluster that one test has to itself.
type broker struct {
	*testing.T
	Addr   string
	client *kgo.Client
}

func newBroker(t *testing.T, options ...kfake.Opt) *broker {
	cluster, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(2)}, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	b := &broker{T: t, Addr: cluster.ListenAddrs()[0]}
	b.client = b.connect()
	return b
}

func (b *broker) connect(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(b.Addr), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0))...)
	b.must(err)
	b.Cleanup(client.Close)
	return client
}

func (b *broker) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *broker) source() string { return "k=kafka://" + b.Addr }

// with ends a CREATE TABLE over a topic.
func (b *broker) with(topic, format string, options ...string) string {
	return fmt.Sprintf(" WITH ('connector' = 'kafka', 'topic' = '%s', 'properties.bootstrap.servers' = '%s', 'format' = '%s'%s);\n",
		topic, b.Addr, format, strings.Join(append([]string{""}, options...), ", "))
}

func (b *broker) produce(topic string, partition int32, values ...string) {
	b.Helper()
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: topic, Partition: partition, Value: []byte(value)})
	}
	b.must(b.client.ProduceSync(b.Context(), records...).FirstErr())
}

func (b *broker) kcat(input string, args ...string) string {
	b.Helper()
	command := exec.CommandContext(b.Context(), testkit.Program(b, "kcat"), append([]string{"-q", "-b", b.Addr}, args...)...)
	command.Stdin = strings.NewReader(input)
	return output(b, command)
}

// want checks the rows of the last statement of a script, as CSV without its header.
func (b *broker) want(want, script string, args ...string) {
	b.Helper()
	if got := b.rows(script, args...); got != want {
		b.Errorf("%s\n got %s\nwant %s", script, got, want)
	}
}

func (b *broker) rows(script string, args ...string) string {
	b.Helper()
	_, rows, _ := strings.Cut(query(b, script, append(args, b.source(), "--format", "csv")...), "\n")
	return strings.ReplaceAll(strings.TrimSpace(rows), "\n", " ")
}

func (b *broker) refuses(script string, texts ...string) {
	b.Helper()
	says(b, ccvfs(b, "query", b.source(), "-e", script), 1, texts...)
}

func TestTopicsAreTables(t *testing.T) {
	t.Parallel()
	b := newBroker(t, kfake.SeedTopics(3, "clicks", "shop.orders.csv", "idle"))
	b.produce("clicks", 1, `{"id":1,"price":2}`, "", "{\n \"id\": 2,\n \"price\": 2.75\n}")
	b.produce("clicks", 2, `{"price":1,"id":3}`)
	b.produce("shop.orders.csv", 0, `1;"a;b"`, "2;\n", `3;""`)
	b.want("clicks idle shop_orders_csv", "SHOW TABLES")
	b.want("1,2.00 2,2.75 3,1.00", "SELECT * FROM clicks")
	b.want("0", "SELECT COUNT(*) FROM idle")
	b.want(`1,a;b 2, 3,""`, "SET 'shop_orders_csv.format' = 'csv', 'shop_orders_csv.csv.field-delimiter' = ';'; SELECT * FROM shop_orders_csv")
	b.want("a;b,0 ,1", "CREATE TABLE t (id INT, `offset` BIGINT METADATA VIRTUAL, name STRING)"+
		b.with("shop.orders.csv", "csv", "'csv.field-delimiter' = ';'")+"SELECT name, `offset` FROM t WHERE id < 3")
	b.want("1 2 3", "CREATE TABLE t (ID BIGINT)"+b.with("clicks", "json")+"SELECT * FROM t")
	b.refuses("CREATE TABLE t (id INT)"+b.with("missing", "json")+"SELECT * FROM t", "there is no topic missing")

	// A key and a wider type that come long after the sample.
	for range 20 {
		b.produce("clicks", 2, strings.Split(strings.Repeat(`{"id":4,"price":0,"pad":"`+strings.Repeat("x", 200)+`"}|`, 100), "|")...)
	}
	b.produce("clicks", 2, `{"id":5,"price":0.125,"late":true}`)
	b.want("5.875,1", "SELECT SUM(price), COUNT(late) FROM clicks")
}

func TestStartupAndBoundedModes(t *testing.T) {
	t.Parallel()
	b := newBroker(t, kfake.SeedTopics(1, "t"))
	for id := range 6 {
		record := &kgo.Record{Topic: "t", Value: fmt.Appendf(nil, `{"id":%d}`, id), Timestamp: time.UnixMilli(int64(1000 * id))}
		b.must(b.client.ProduceSync(t.Context(), record).FirstErr())
	}
	member := b.connect(kgo.ConsumerGroup("readers"), kgo.ConsumeTopics("t"), kgo.DisableAutoCommit())
	b.must(member.CommitRecords(t.Context(), member.PollRecords(t.Context(), 1).Records()...))
	script := func(options string) (script string) {
		for option := range strings.FieldsSeq(options) {
			key, value, _ := strings.Cut(option, "=")
			script += fmt.Sprintf("SET 't.%s' = '%s'; ", key, value)
		}
		return script + "SELECT id FROM t"
	}
	for options, want := range map[string]string{
		"scan.startup.mode=latest-offset":                                                               "",
		"scan.startup.mode=timestamp scan.startup.timestamp-millis=3500":                                "4 5",
		"scan.startup.mode=timestamp scan.startup.timestamp-millis=9000":                                "",
		"scan.startup.mode=specific-offsets scan.startup.specific-offsets=partition:0,offset:5":         "5",
		"scan.bounded.mode=specific-offsets scan.bounded.specific-offsets=partition:0,offset:2":         "0 1",
		"scan.bounded.mode=timestamp scan.bounded.timestamp-millis=3000":                                "0 1 2",
		"properties.group.id=readers":                                                                   "1 2 3 4 5",
		"properties.group.id=new":                                                                       "0 1 2 3 4 5",
		"properties.group.id=readers scan.startup.mode=earliest-offset scan.bounded.mode=group-offsets": "0",
	} {
		b.want(want, script(options))
	}
	b.refuses(script("properties.group.id=new scan.startup.mode=group-offsets"), "properties.auto.offset.reset")
	b.refuses(script("scan.startup.mode=specific-offsets scan.startup.specific-offsets=partition:0,offset:7"), "ends at 6")
}

func TestOnlyCommittedMessagesAreRead(t *testing.T) {
	t.Parallel()
	b := newBroker(t, kfake.SeedTopics(1, "t"))
	producer := b.connect(kgo.TransactionalID("other"))
	for id, end := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort, kgo.TryCommit, kgo.TryAbort, kgo.TryCommit} {
		b.must(producer.BeginTransaction())
		b.must(producer.ProduceSync(t.Context(), &kgo.Record{Topic: "t", Value: fmt.Appendf(nil, `{"id":%d}`, id)}).FirstErr())
		if id < 4 {
			b.must(producer.EndTransaction(t.Context(), end))
		}
	}
	b.want("0 2", "SELECT id FROM t")
}

func TestInterleavedTransactionsOfManyBatches(t *testing.T) {
	t.Parallel()
	b := newBroker(t, kfake.SeedTopics(1, "t"))
	plain := kgo.ProducerBatchCompression(kgo.NoCompression())
	producers := []*kgo.Client{b.connect(kgo.TransactionalID("a"), plain), b.connect(kgo.TransactionalID("b"), plain)}
	var want []string
	for round := range 8 {
		for _, producer := range producers {
			b.must(producer.BeginTransaction())
		}
		commits := func(producer int) bool { return round>>producer&1 == 1 }
		for n := range 6 {
			id := 10*round + n
			value := fmt.Appendf(nil, `{"id":%d,"pad":"%s"}`, id, strings.Repeat("x", 3000*round))
			b.must(producers[n%2].ProduceSync(t.Context(), &kgo.Record{Topic: "t", Value: value}).FirstErr())
			if commits(n % 2) {
				want = append(want, fmt.Sprint(id))
			}
		}
		for i, producer := range producers {
			b.must(producer.EndTransaction(t.Context(), kgo.TransactionEndTry(commits(i))))
		}
	}
	b.want(strings.Join(want, " "), "SELECT id FROM t")
}

func TestAMalformedMessageIsNamedByItsPartitionAndOffset(t *testing.T) {
	t.Parallel()
	b := newBroker(t, kfake.SeedTopics(2, "t"))
	b.produce("t", 1, `{"id":1}`, `{"id":`, `2}`, `{"id":"x"}`, "{\"id\":\"\xff\"}", `{"id":5}`)
	create := "CREATE TABLE t (id INT)" + b.with("t", "json")
	b.refuses(create+"SELECT * FROM t", "kafka://"+b.Addr+"/t/1, offset 1: the JSON is cut short")
	b.want("1,1 1,2 1,3 1,4", create+"SET 't.json.ignore-parse-errors' = 'true'; SELECT SUM(id) INTO @sum FROM t;"+
		"SELECT RIGHT(path, 1), line FROM cc_virtual_fs.rejects WHERE @sum = 6")
}

func TestWrittenMessagesHaveKeysTimesAndHeaders(t *testing.T) {
	t.Parallel()
	b := newBroker(t, kfake.SeedTopics(1, "in", "out", "mirror"))
	headers := []kgo.RecordHeader{{Key: "a", Value: []byte("old")}, {Key: "a", Value: []byte("new")}, {Key: "b", Value: []byte{0xff}}, {Key: "c"}}
	for i, value := range []string{
		`{"table":"t","type":"INSERT","data":[{"id":"1","raw":"\u00ff\u0000"},{"id":"2","raw":null}]}`,
		`{"table":"t","type":"UPDATE","data":[{"id":"1","raw":"a"},{"id":"3","raw":null}],"old":[{"raw":"\u00ff\u0000"},{"id":"2"}]}`,
	} {
		b.must(b.client.ProduceSync(t.Context(), &kgo.Record{Topic: "in", Value: []byte(value), Timestamp: time.UnixMilli(int64(1500 + i)), Headers: headers}).FirstErr())
	}
	const columns = "(id INT PRIMARY KEY NOT ENFORCED, raw BYTES, at TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', headers MAP<STRING, BYTES> METADATA)"
	tables := "CREATE TABLE a " + columns + b.with("in", "canal-json") + "CREATE TABLE b " + columns + b.with("out", "json")
	query(t, tables+"INSERT INTO b SELECT * FROM a")
	want := `{"id":1} {"id":1,"raw":"/wA="} 1500
{"id":2} {"id":2,"raw":null} 1500
{"id":1} {"id":1,"raw":"YQ=="} 1501
{"id":2} NULL 1501
{"id":3} {"id":3,"raw":null} 1501
`
	if got := b.kcat("", "-C", "-e", "-t", "out", "-Z", "-f", `%k %s %T\n`); got != want {
		t.Errorf("the topic has\n%s", got)
	}
	b.want("FF00,new,/w==,NULL", tables+"SELECT HEX(raw), headers->>'$.a', headers->>'$.b.base64', JSON_TYPE(headers->'$.c') FROM b LIMIT 1")

	// All or nothing.
	data := folder(t, map[string]string{"t.csv": idsAndNames(50_000) + "x\n", "good.csv": idsAndNames(2)})
	target := []string{"--target", "w=kafka://" + b.Addr, data}
	says(t, ccvfs(t, append([]string{"query", "-e", "INSERT INTO w.mirror SELECT * FROM t"}, target...)...), 1, "line 50002")
	query(t, "INSERT INTO w.mirror SELECT * FROM good", target...)
	b.want("1,name 1 2,name 2", "SELECT * FROM mirror")
}

func TestAConnectionNamesOnlyConfiguredBrokers(t *testing.T) {
	t.Parallel()
	b, other := newBroker(t, kfake.SeedTopics(1, "t", "u")), newBroker(t, kfake.SeedTopics(1, "t"))
	b.produce("t", 0, `{"id":1}`)
	other.produce("t", 0, `{"id":2}`)
	config := writeFile(t, t.TempDir(), "c.yaml", fmt.Sprintf(`
sources: [{name: data, url: "kafka://%s"}]
users: [{name: ann, password: secret, read: [data]}, {name: bob, password: secret, read: [team]}]
init: %q`, b.Addr, "CREATE TABLE team.theirs (id INT)"+other.with("t", "json")))
	s := serve(t, "--config", config)
	ann, bob := s.Open(t, "ann", "secret", "data"), s.Open(t, "bob", "secret", "team")
	ann.SetMaxOpenConns(1)
	wantRows(t, ann, "", "CREATE TABLE mine (id INT)"+b.with("t", "json"))
	wantRows(t, ann, "1", "SELECT * FROM mine")
	wantCode(t, ann, 1044, "INSERT INTO mine VALUES (3)")
	wantCode(t, ann, 1049, "SELECT * FROM team.theirs")
	wantCode(t, ann, 1105, "CREATE TABLE x (id INT)"+other.with("t", "json"))
	wantCode(t, ann, 1105, "CREATE TABLE x (id INT)"+b.with("t", "json", "'caFile' = '"+config+"'"))
	wantRows(t, ann, "", "DROP TABLE mine")
	wantCode(t, ann, 1146, "SELECT * FROM mine")

	wantRows(t, bob, "theirs", "SHOW TABLES")
	wantRows(t, bob, "2", "SELECT * FROM theirs")
	wantCode(t, bob, 1146, "SELECT * FROM t")
	wantCode(t, bob, 1044, "INSERT INTO theirs VALUES (3)")
	wantCode(t, bob, 1105, "CREATE TABLE x (id INT)"+b.with("t", "json"))
	wantCode(t, bob, 1105, "CREATE TABLE x (id INT)"+other.with("t", "json"))
}

func TestBrokersWithTLSAndSASL(t *testing.T) {
	t.Parallel()
	web := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	defer web.Close()
	authority := writeFile(t, t.TempDir(), "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw})))
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		b := newBroker(t, kfake.SeedTopics(1, "t"), kfake.EnableSASL(), kfake.Superuser(mechanism, "etl", "testsecret"),
			kfake.TLS(&tls.Config{Certificates: web.TLS.Certificates}))
		create := "CREATE TABLE t (id INT)" + b.with("t", "json", "'properties.security.protocol' = 'SASL_SSL'", "'caFile' = '"+authority+"'",
			"'properties.sasl.mechanism' = '"+mechanism+"'", `'properties.sasl.jaas.config' = 'LoginModule required username="etl" password="testsecret";'`)
		query(t, create+"INSERT INTO t VALUES (7)")
		url := "k=kafka://etl:testsecret@" + b.Addr + "?properties.security.protocol=SASL_SSL&properties.sasl.mechanism=" + mechanism
		if got := query(t, "SELECT * FROM t", url+"&caFile="+authority); got != "{\"id\":7}\n" {
			t.Errorf("%s: got %s", mechanism, got)
		}
		if mechanism == "PLAIN" {
			says(t, ccvfs(t, "query", url, "-e", "SELECT * FROM t"), 1, "certificate")
			says(t, ccvfs(t, "query", strings.Replace(url, "etl:", "nobody:", 1)+"&caFile="+authority, "-e", "SELECT * FROM t"), 1)
		}
	}
}
