package storetest

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"testing"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

// Key is the same SSH key for the same seed. The SFTP server has key 1, and lets in key 2.
func Key(seed byte) (ed25519.PrivateKey, ssh.Signer) {
	key := ed25519.NewKeyFromSeed(Noise(seed, ed25519.SeedSize))
	signer, _ := ssh.NewSignerFromKey(key) // it takes any Ed25519 key
	return key, signer
}

// SFTP starts a server in this process.
func SFTP(t testing.TB) Place {
	_, host := Key(1)
	_, user := Key(2)
	allow := func(ok bool) (*ssh.Permissions, error) {
		if !ok {
			return nil, errors.New("refused")
		}
		return nil, nil
	}
	config := &ssh.ServerConfig{
		PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
			return allow(string(password) == Secret)
		},
		PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			return allow(bytes.Equal(key.Marshal(), user.PublicKey().Marshal()))
		},
	}
	config.AddHostKey(host)
	dir := t.TempDir()
	address := listen(t, func(conn *net.TCPConn) {
		_, channels, requests, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		for offer := range channels {
			if channel, requests, err := offer.Accept(); err == nil {
				go serveSFTP(channel, requests, dir)
			}
		}
	})
	return Place{URL: fmt.Sprintf("sftp://test@%s%s?hostKey=%s&password=%s", address, dir, ssh.FingerprintSHA256(host.PublicKey()), Secret), Dir: dir}
}

func serveSFTP(channel ssh.Channel, requests <-chan *ssh.Request, home string) {
	defer channel.Close()
	go func() {
		for request := range requests {
			_ = request.Reply(request.Type == "subsystem", nil)
		}
	}()
	if server, err := sftp.NewServer(channel, sftp.WithServerWorkingDirectory(home)); err == nil {
		_ = server.Serve()
	}
}

func listen(t testing.TB, serve func(*net.TCPConn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go accept(listener, serve)
	return listener.Addr().String()
}
