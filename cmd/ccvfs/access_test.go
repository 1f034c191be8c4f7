package main

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ccvfs/engine/wire"
)

func TestPasswordIsAlwaysNeeded(t *testing.T) {
	t.Parallel()
	command := ccvfs(t, "serve", folder(t, nil), "--listen", "127.0.0.1:0", "--log-format", "json")
	command.Env = append(command.Env, "CCVFS_PASSWORD=")
	s := startServer(t, command)
	var printed []string
	eventually(t, "the password is printed", func() bool {
		printed = regexp.MustCompile(`mysql -h 127.0.0.1 -P \d+ -u root -p(\S{20,}) data`).FindStringSubmatch(s.Log())
		return printed != nil
	})
	wantRows(t, s.Open(t, "root", printed[1], "data"), "data", "SELECT DATABASE()")
	wantRows(t, s.Open(t, "root", printed[1], "?tls=skip-verify"), "NULL", "SELECT DATABASE()")
	wantCode(t, s.Open(t, "root", printed[1], "missing"), 1049, "SELECT 1")
	for user, password := range map[string]string{"root": "", "nobody": printed[1], "": ""} {
		wantCode(t, s.Open(t, user, password, "missing"), 1045, "SELECT 1")
	}
	wantCode(t, s.Open(t, "root", "wrong", ""), 1045, "SELECT 1")
}

func TestGivenCertificateIsUsedAndItsKeyIsNoTable(t *testing.T) {
	t.Parallel()
	certificate, err := wire.SelfSigned()
	if err != nil {
		t.Fatal(err)
	}
	key, _ := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	dir := folder(t, map[string]string{
		"cert.txt": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})),
		"key.txt":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	})
	s := serve(t, dir, "--tls-cert", filepath.Join(dir, "cert.txt"), "--tls-key", filepath.Join(dir, "key.txt"))
	db := s.Open(t, "root", rootPassword, "data?tls=skip-verify")
	wantRows(t, db, "cert_txt", "SHOW TABLES")
	wantCode(t, db, 1146, "SELECT * FROM `key.txt`")
	output(t, mysqlClient(t, s, "mysql/bin/mysql", "--ssl-mode=VERIFY_CA", "--ssl-ca="+filepath.Join(dir, "cert.txt"), "-e", "SELECT 1"))
}

func TestGrantsHoldUnderEveryName(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{
		"top.csv": "n\n0\n", "open/a.csv": "n\n1\n", "open/deep/b.csv": "n\n2\n", "secret/s.csv": "n,m\n3,3\n3\n", "opening/c.csv": "n\n4\n",
	})
	hashing := ccvfs(t, "password")
	hashing.Stdin = strings.NewReader("ann's password\n")
	file := filepath.Join(dir, "open", "ccvfs.yaml")
	config := fmt.Sprintf(`
sources:
  - {name: data, path: .., errorLimit: 1}
users:
  - {name: ann, passwordHash: "%s", read: data/open, write: "*"}
init: |
  CREATE VIEW data_open.mine AS SELECT n + 1 AS m FROM data_open.a;
  CREATE VIEW data_open.theirs AS SELECT * FROM data_secret.s;
  CREATE VIEW data_open.above AS SELECT * FROM data.top;
`, strings.TrimSpace(output(t, hashing)))
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	s := serve(t, "--config", file)
	root, ann := s.DB(t), s.Open(t, "ann", "ann's password", "data_open")

	wantRows(t, root, "3|3", "SELECT * FROM data_open.theirs")
	wantRows(t, root, "1", "SELECT COUNT(*) FROM cc_virtual_fs.rejects")
	wantRows(t, ann, "0", "SELECT COUNT(*) FROM cc_virtual_fs.rejects")
	wantRows(t, ann, "2", "SELECT * FROM mine")
	wantRows(t, ann, "1\n2", "SELECT n FROM `**/*.csv` ORDER BY n")
	wantRows(t, ann, "cc_virtual_fs\ndata\ndata_open\ndata_open_deep\ninformation_schema", "SHOW DATABASES")
	wantRows(t, ann, "", "SHOW TABLES FROM data")
	wantRows(t, ann, "a_csv|BASE TABLE\nmine|VIEW", "SHOW FULL TABLES")
	wantRows(t, ann, "a_csv\nb_csv", "SELECT table_name FROM cc_virtual_fs.files")
	wantRows(t, ann, "a_csv\nmine\nb_csv", "SELECT table_name FROM information_schema.columns WHERE table_schema LIKE 'data%'")
	wantRows(t, ann, "mine", "SELECT table_name FROM information_schema.views")
	wantRows(t, ann, "ann", "SELECT user FROM information_schema.processlist")
	for _, name := range []string{
		"theirs", "above", "data.top", "data_secret.s", "`data/secret`.s", "data_opening.c", "cc_virtual_fs.data_secret.s_csv", "`../secret/s.csv`",
		"`../*/s.csv`", "data.`**/s.csv`", "`data/open/../secret`.s", "`" + dir + "/secret/s.csv`", "`" + dir + "/secret`.s", "`ccvfs.yaml`",
	} {
		for _, verb := range []string{"SELECT * FROM ", "DESCRIBE ", "SHOW CREATE TABLE ", "ANALYZE TABLE "} {
			if got, err := ask(t.Context(), ann, verb+name); err == nil {
				t.Errorf("%s%s gave %q", verb, name, got)
			}
		}
	}
	id, _ := ask(t.Context(), root, "SELECT CONNECTION_ID()")
	wantCode(t, ann, 1095, "KILL "+id)
	if strings.Contains(s.Log(), "password") {
		t.Errorf("the log tells of a password:\n%s", s.Log())
	}
}

func TestWriteGrants(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"in/open/a.csv": "n\n1\n", "in/secret.csv": "n\n2\n", "ccvfs.yaml": `
sources: [{name: data, path: in}]
targets: [{name: mine, path: mine}, {name: theirs, path: theirs}]
users:
  - {name: ann, password: secret, read: data/open, write: mine}
  - {name: bob, password: secret, read: "*"}
`})
	s := serve(t, "--config", filepath.Join(dir, "ccvfs.yaml"))
	ann, bob := s.Open(t, "ann", "secret", "data_open"), s.Open(t, "bob", "secret", "data_open")
	wantRows(t, ann, "", "INSERT INTO mine.`copy.csv` SELECT * FROM a")
	wantRows(t, ann, "1", "SELECT * FROM mine.copy_csv")
	wantRows(t, bob, "1", "SELECT * FROM mine.copy_csv")
	wantCode(t, bob, 1044, "INSERT INTO mine.`other.csv` SELECT * FROM a")
	wantCode(t, ann, 1044, "INSERT INTO theirs.`copy.csv` SELECT * FROM a")
	wantCode(t, ann, 1146, "INSERT INTO mine.`leak.csv` SELECT * FROM data.secret")
	if _, err := ask(t.Context(), ann, "INSERT INTO mine.`../theirs/copy.csv` SELECT * FROM a"); err == nil {
		t.Error("a write left its target")
	}
}
