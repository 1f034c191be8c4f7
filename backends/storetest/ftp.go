package storetest

import (
	"bufio"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// FTP starts a server in this process. Unlike vsftpd, it lists with MLSD,
// and refuses to rename over a file, as those on Windows do.
func FTP(t testing.TB) Place { return serveFTP(t, "ftp", func(conn net.Conn) net.Conn { return conn }) }

// ImplicitFTPS is FTP with TLS from the first byte of every connection.
func ImplicitFTPS(t testing.TB) Place {
	web := httptest.NewTLSServer(nil) // for its certificate
	defer web.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	place := serveFTP(t, "ftps", func(conn net.Conn) net.Conn { return tls.Server(conn, web.TLS) })
	place.URL += "&implicitTls=true&caFile=" + authority
	return place
}

func serveFTP(t testing.TB, scheme string, secure func(net.Conn) net.Conn) Place {
	dir := t.TempDir()
	address := listen(t, func(plain *net.TCPConn) {
		conn := secure(plain)
		s := &ftpSession{control: conn, secure: secure, home: dir, cwd: "/"}
		fmt.Fprint(conn, "220 ready\r\n")
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			verb, argument, _ := strings.Cut(lines.Text(), " ")
			reply, err := s.do(verb, argument)
			if _, broken := errors.AsType[*net.OpError](err); broken {
				reply = "426 aborted"
			} else if err != nil {
				reply = "550 failed"
			}
			fmt.Fprint(conn, reply, "\r\n")
		}
	})
	return Place{URL: fmt.Sprintf("%s://test@%s/data?password=%s", scheme, address, Secret), Dir: dir + "/data"}
}

type ftpSession struct {
	control         net.Conn
	secure          func(net.Conn) net.Conn
	home, cwd, from string
	loggedIn        bool
	offset          int64
	data            net.Listener
}

const ftpTime = "20060102150405"

func (s *ftpSession) do(verb, argument string) (reply string, err error) {
	name := s.home + path.Join("/", argument)
	if !path.IsAbs(argument) {
		name = s.home + path.Join(s.cwd, argument)
	}
	info, missing := os.Stat(name)
	switch {
	case verb == "USER":
		return "331 password", nil
	case verb == "PASS" && argument == Secret:
		s.loggedIn = true
		return "230 in", nil
	case !s.loggedIn:
		return "530 login incorrect: " + argument, nil // which the client must not repeat
	case verb == "SIZE", verb == "MDTM", verb == "CWD", verb == "RNFR", verb == "RETR":
		if missing != nil || info.IsDir() != (verb == "CWD") || info.Mode().Perm() == 0 {
			return "", fs.ErrNotExist
		}
	}
	switch verb {
	case "FEAT":
		return "211-\r\n MLST\r\n MDTM\r\n211 end", nil
	case "TYPE", "PBSZ", "PROT":
		return "200 ok", nil
	case "PWD":
		return `257 "` + s.cwd + `"`, nil
	case "CWD":
		s.cwd = strings.TrimPrefix(name, s.home)
		return "250 ok", nil
	case "SIZE":
		return fmt.Sprint("213 ", info.Size()), nil
	case "MDTM":
		return "213 " + info.ModTime().UTC().Format(ftpTime), nil
	case "MKD":
		return "257 made", os.Mkdir(name, 0o777)
	case "DELE":
		return "250 ok", os.Remove(name)
	case "RNFR":
		s.from = name
		return "350 next", nil
	case "RNTO":
		if missing == nil {
			return "", fs.ErrExist
		}
		return "250 ok", os.Rename(s.from, name)
	case "REST":
		s.offset, err = strconv.ParseInt(argument, 10, 64)
		return "350 next", err
	case "EPSV":
		if s.data, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return "", err
		}
		return fmt.Sprintf("229 (|||%d|)", s.data.Addr().(*net.TCPAddr).Port), nil
	case "MLSD", "NLST", "RETR", "STOR":
		return "226 done", s.transfer(verb, name)
	}
	return "502 unknown", nil
}

func (s *ftpSession) transfer(verb, name string) error {
	defer s.data.Close()
	offset, open := s.offset, os.Open
	if s.offset = 0; verb == "STOR" {
		open = os.Create
	}
	file, err := open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	conn, err := s.data.Accept()
	if err != nil {
		return err
	}
	conn = s.secure(conn)
	defer conn.Close()
	fmt.Fprint(s.control, "150 starting\r\n")
	switch verb {
	case "STOR":
		_, err = io.Copy(file, conn)
		return err
	case "RETR":
		_, err = io.Copy(conn, io.NewSectionReader(file, offset, 1<<40))
		return err
	}
	infos, err := file.Readdir(0)
	for _, info := range infos {
		if verb == "MLSD" {
			kind := map[bool]string{false: "file", true: "dir"}[info.IsDir()]
			fmt.Fprintf(conn, "type=%s;size=%d;modify=%s; ", kind, info.Size(), info.ModTime().UTC().Format(ftpTime))
		}
		fmt.Fprint(conn, info.Name(), "\r\n")
	}
	return err
}
