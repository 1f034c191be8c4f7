package stores_test

import (
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"ccvfs/backends/storetest"
)

func TestSSHLogins(t *testing.T) {
	place, home := storetest.SFTP(t), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("SSH_AUTH_SOCK", "")
	must(t, os.Mkdir(home+"/.ssh", 0o700))
	save := func(name, content string) string {
		must(t, os.WriteFile(filepath.Join(home, name), []byte(content), 0o600))
		return filepath.Join(home, name)
	}
	try := func(query, want string) {
		t.Helper()
		folder, _, _ := strings.Cut(place.URL, "?")
		_, err := source(t, folder+"?"+query).List(t.Context(), ".")
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("with %s: got %v, want %q", query, err, want)
		}
	}
	_, host := storetest.Key(1)
	key, other := storetest.Key(2)
	password := "password=" + storetest.Secret

	try(password, "not in known_hosts; if "+ssh.FingerprintSHA256(host.PublicKey()))
	try(password+"&hostKey="+ssh.FingerprintSHA256(other.PublicKey()), "not the one that hostKey names")
	save(".ssh/known_hosts", knownhosts.Line([]string{place.Server()}, other.PublicKey()))
	try(password, "differs from that in "+home+"/.ssh/known_hosts, line 1")
	save(".ssh/known_hosts", knownhosts.Line([]string{knownhosts.HashHostname(knownhosts.Normalize(place.Server()))}, host.PublicKey()))
	try(password, "")
	try("password=wrong", "refused the login of test")
	try("user=test", "refused the login of test")

	locked, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("open sesame"))
	must(t, err)
	keyFile := "keyFile=" + save("locked", string(pem.EncodeToMemory(locked)))
	try(keyFile, "set keyPassphrase")
	try(keyFile+"&keyPassphrase=open%20sesame", "")

	ring := agent.NewKeyring()
	must(t, ring.Add(agent.AddedKey{PrivateKey: key}))
	listener, err := net.Listen("unix", home+"/agent")
	must(t, err)
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_ = agent.ServeAgent(ring, conn)
		}
	}()
	t.Setenv("SSH_AUTH_SOCK", home+"/agent")
	try("user=test", "")

	t.Setenv("SSH_AUTH_SOCK", "")
	plain, err := ssh.MarshalPrivateKey(key, "")
	must(t, err)
	save(".ssh/id_ed25519", string(pem.EncodeToMemory(plain)))
	try("user=test", "")
}

func TestPathsFromTheHomeFolder(t *testing.T) {
	t.Parallel()
	for _, place := range []storetest.Place{storetest.SFTP(t), storetest.FTP(t)} {
		scheme, _, _ := strings.Cut(place.URL, ":")
		_, query, _ := strings.Cut(place.URL, "?")
		server := scheme + "://test@" + place.Server()
		store := target(t, server+"/~/a/b?"+query)
		must(t, storetest.Write(t.Context(), store, "c/file", []byte("x")))
		if full, url := store.Locate("c/file"); full != "a/b/c/file" || !strings.HasSuffix(url, "/~/a/b/c/file") {
			t.Errorf("located at %s, %s", full, url)
		}
		if entry, err := source(t, server+"?"+query).Stat(t.Context(), "a/b/c/file"); err != nil || entry.Size != 1 {
			t.Errorf("%s: %+v, %v", scheme, entry, err)
		}
	}
}
