package datax

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"ccvfs/settings"
)

const sample = `{"job": {"setting": {"errorLimit": {"percentage": 0.02}, "speed": {"byte": -1}}, "content": [{
	"reader": {"name": "hdfsreader", "parameter": {"path": "/in", "defaultFS": "hdfs://ha", "fileType": "text", "column": [{"index": 0, "type": "date", "format": "HH:mm"}],
		"hadoopConfig": {"dfs.nameservices": "ha", "dfs.ha.namenodes.ha": "a, b", "dfs.namenode.rpc-address.ha.a": "one:8020", "dfs.namenode.rpc-address.ha.b": "two:8020"}}},
	"writer": {"name": "mysqlwriter", "parameter": {"username": "etl", "password": %q, "writeMode": "replace into", "column": ["` + "`order`" + `"], /* a comment */
		"preSql": ["delete from @table"], "connection": [{"jdbcUrl": "jdbc:mysql://db/shop?useSSL=true&verifyServerCertificate=true&serverTimezone=UTC", "table": ["t"]}]}}}]}}`

func TestTranslate(t *testing.T) {
	plan, err := Translate(fmt.Sprintf(sample, "se//cret,}"), settings.Default(), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	steps := plan.Job.Steps
	got := fmt.Sprintln(plan.Source.Location, plan.Source.Settings.ErrorLimit, plan.Target.Location, plan.Target.Settings.Store.Password, steps[0].SQL, steps[1].SQL, plan.Notes)
	const want = "hdfs://one:8020,two:8020/ 2% mysql://db/shop?tls=true se//cret,} delete from t " +
		"REPLACE INTO writer.`t` (`order`) SELECT * FROM reader.`input` [the option serverTimezone of jdbcUrl has no effect]\n"
	if got != want {
		t.Errorf("\n got %swant %s", got, want)
	}
	if other, _ := Translate(fmt.Sprintf(sample, "rotated"), settings.Default(), io.Discard); other.Job.Identity != plan.Job.Identity {
		t.Error("a new password makes it another job")
	}
}

func FuzzTranslate(f *testing.F) {
	f.Add(fmt.Sprintf(sample, "secret"))
	f.Add(`{"content": [{"reader": {"name": "ossreader", "parameter": {"object": "a*", "column": ["*"]}}, "writer": {"name": "hdfswriter", "parameter": {"column": [1]}}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		plan, err := Translate(text, settings.Default(), io.Discard)
		if err != nil {
			return
		}
		for _, step := range plan.Job.Steps {
			if strings.Contains(step.SQL, " SELECT * FROM reader.") {
				return
			}
		}
		t.Errorf("the job loads nothing: %v", plan.Job.Steps)
	})
}
