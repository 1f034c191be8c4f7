package main

import (
	"crypto/rand"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"ccvfs/testkit"
)

// mysqlClient prepares one of MySQL's or MariaDB's programs to log in as root.
func mysqlClient(t testing.TB, s *server, program string, args ...string) *exec.Cmd {
	t.Helper()
	args = append([]string{"--no-defaults", "-h", s.Host, "-P", s.Port, "-u", "root"}, args...)
	command := exec.CommandContext(t.Context(), testkit.Program(t, program), args...)
	command.Env = append(os.Environ(), "MYSQL_PWD="+rootPassword)
	return command
}

func TestCommandLineClients(t *testing.T) {
	t.Parallel()
	s := serve(t, folder(t, map[string]string{"t.csv": typedCSV, "销售/订单.csv": "数量\n2\n3\n"}))
	const script = "SHOW DATABASES; SHOW TABLES; DESCRIBE t; SELECT name, amount FROM t; USE data_销售; SELECT SUM(数量) FROM 订单"
	const want = `Database
cc_virtual_fs
data
data_销售
information_schema
Tables_in_data
t_csv
Field|Type|Null|Key|Default|Extra
id|bigint|YES||NULL|
name|longtext|YES||NULL|
day|date|YES||NULL|
at|datetime(6)|YES||NULL|
clock|time|YES||NULL|
amount|decimal(18,2)|YES||NULL|
ok|tinyint(1)|YES||NULL|
ratio|double|YES||NULL|
name|amount
Ann|12.50
李雷|-0.05
NULL|NULL
SUM(数量)
5
`
	for _, client := range [][]string{
		{"mariadb"}, {"mariadb", "--ssl"}, {"mariadb", "--default-auth=mysql_native_password"},
		{"mysql/bin/mysql"}, {"mysql/bin/mysql", "--ssl-mode=DISABLED"}, {"mysql/bin/mysql", "--ssl-mode=REQUIRED"},
	} {
		t.Run(strings.Join(client, " "), func(t *testing.T) {
			got := output(t, mysqlClient(t, s, client[0], append(client[1:], "data", "-e", script)...))
			if got = strings.ReplaceAll(got, "\t", "|"); got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
			wrong := mysqlClient(t, s, client[0], append(client[1:], "-pwrong", "-e", "SELECT 1")...)
			if said, _ := wrong.CombinedOutput(); !strings.Contains(string(said), "1045") {
				t.Errorf("with a wrong password: %s", said)
			}
		})
	}
}

func TestJDBC(t *testing.T) {
	t.Parallel()
	java := testkit.Program(t, "java")
	plugins := testkit.Env(t, "CCVFS_TOOLS") + "/trino/opt/trino-server/plugin/"
	jars := []string{plugins + "mysql/mysql-connector-j-8.2.0.jar", plugins + "mariadb/mariadb-java-client-3.3.0.jar"}
	s := serve(t, folder(t, map[string]string{"t.csv": typedCSV, "big.csv": numbers(300_000, "")}))
	check := exec.CommandContext(t.Context(), java, "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "-cp", strings.Join(jars, ":"),
		"../../testdata/clients/Jdbc.java", rootPassword,
		"jdbc:mysql://"+s.Addr+"/data",
		"jdbc:mysql://"+s.Addr+"/data?sslMode=DISABLED&useServerPrepStmts=true&useCursorFetch=true&useInformationSchema=false",
		"jdbc:mariadb://"+s.Addr+"/data",
		"jdbc:mariadb://"+s.Addr+"/data?sslMode=trust&useServerPrepStmts=true")
	if got := output(t, check); strings.Count(got, "passed") != 4 {
		t.Error(got)
	}
}

func TestSQLAlchemy(t *testing.T) {
	t.Parallel()
	python := testkit.Python(t, "sqlalchemy", "pymysql")
	s := serve(t, folder(t, map[string]string{"t.csv": typedCSV, "sub/u.csv": "n\n1\n"}))
	if got := output(t, exec.CommandContext(t.Context(), python, "../../testdata/clients/reflect.py", s.Port, rootPassword)); got != "passed\n" {
		t.Error(got)
	}
}

func TestDumpRestoresIntoARealServer(t *testing.T) {
	t.Parallel()
	address, err := url.Parse(testkit.Env(t, "CCVFS_TEST_MYSQL"))
	if err != nil {
		t.Fatal(err)
	}
	password, _ := address.User.Password()
	// The last row of late.csv needs a wider type than any sample shows.
	s := serve(t, folder(t, map[string]string{"t.csv": typedCSV, "late.csv": numbers(150_000, "0,2.755,\"it's \\ \"\"x\"\"\"\n")}))
	const check = "SELECT id, name, day, at, HOUR(clock), amount, ok, ratio FROM t_csv; SELECT COUNT(*) n, SUM(v) total, MIN(note) note FROM late_csv"
	want := output(t, mysqlClient(t, s, "mariadb", "data", "-e", check))
	for _, dump := range [][]string{{"mysql/bin/mysqldump"}, {"mariadb-dump", "--single-transaction"}} {
		schema := "dump_" + strings.ToLower(rand.Text())
		script := "CREATE DATABASE " + schema + "; USE " + schema + ";\n" + output(t, mysqlClient(t, s, dump[0], append(dump[1:], "data")...)) +
			check + "; DROP DATABASE " + schema
		restore := mysqlClient(t, &server{Host: address.Hostname(), Port: address.Port()}, "mysql/bin/mysql", "--default-character-set=utf8mb4")
		restore.Env, restore.Stdin = append(restore.Env, "MYSQL_PWD="+password), strings.NewReader(script)
		if got := output(t, restore); got != want {
			t.Errorf("%s restored\n%s\nwant\n%s", dump[0], got, want)
		}
	}
}
