package syntax_test

import (
	"fmt"
	"testing"

	"ccvfs/engine/syntax"
)

const createStream = "CREATE TEMPORARY TABLE IF NOT EXISTS c.s.`t` ( // it's; a comment\n" +
	"id BIGINT NOT NULL COMMENT 'x', m MAP<STRING, ARRAY<DECIMAL(5, 2)>> // another\n, at TIMESTAMP(3) METADATA FROM 'timestamp', topic STRING METADATA VIRTUAL," +
	"WATERMARK FOR at AS at - INTERVAL '5' SECOND, CONSTRAINT k PRIMARY KEY (id, `m`) NOT ENFORCED) COMMENT 'y' WITH ('a' = 'b''\\d+', 'c' = '')"

func TestCreateStream(t *testing.T) {
	statements := syntax.Split(createStream + "; SELECT 1")
	parsed, err := syntax.Parse(statements[0], syntax.Dialect{})
	if err != nil || len(statements) != 2 {
		t.Fatal(statements, err)
	}
	s := parsed.(*syntax.CreateStream)
	const want = `s t true [{id BIGINT NOT NULL  false} {m MAP < STRING , ARRAY < DECIMAL ( 5 , 2 ) > >  false} ` +
		`{at TIMESTAMP ( 3 ) timestamp false} {topic STRING topic true}] [id m] [[a b'\d+] [c ]]` + "\n"
	if got := fmt.Sprintln(s.Schema, s.Name, s.IfNotExists, s.Columns, s.PrimaryKey, s.Options); got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func FuzzCreateStream(f *testing.F) {
	f.Add(createStream[len("CREATE TEMPORARY TABLE "):])
	f.Fuzz(func(t *testing.T, rest string) {
		parsed, err := syntax.Parse("CREATE TABLE "+rest, syntax.Dialect{})
		if s, ok := parsed.(*syntax.CreateStream); err == nil && ok && (s.Name == "" || len(s.Options) == 0) {
			t.Errorf("%q gives %+v", rest, s)
		}
	})
}
