package sftp

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"ccvfs/backends/remote"
	"ccvfs/settings"
)

// login is how to reach a server, prove who we are, and check who it is.
type login struct {
	link    *remote.Link
	address string
	settings.Store
}

func (l login) dial(ctx context.Context) (*ssh.Client, error) {
	config := &ssh.ClientConfig{User: l.User}
	if me, err := user.Current(); err == nil {
		config.User = cmp.Or(l.User, me.Username)
	}
	if err := l.verifyHost(config); err != nil {
		return nil, remote.Mark(remote.ErrRefused, "knownHosts: %v", err)
	}
	keys, err := l.keyFiles()
	if err != nil {
		return nil, remote.Mark(remote.ErrRefused, "keyFile: %v", err)
	}
	// Servers allow few attempts, so the agent is asked only when no credential is named.
	if socket := os.Getenv("SSH_AUTH_SOCK"); socket != "" && l.KeyFile == "" && l.Password == "" {
		if conn, err := new(net.Dialer).DialContext(ctx, "unix", socket); err == nil {
			defer conn.Close()
			held, _ := agent.NewClient(conn).Signers() // without them, the files may do
			keys = append(held, keys...)
		}
	}
	if len(keys) > 0 {
		config.Auth = append(config.Auth, ssh.PublicKeys(keys...))
	}
	if l.Password != "" {
		answer := func(_, _ string, questions []string, _ []bool) ([]string, error) {
			return slices.Repeat([]string{l.Password}, len(questions)), nil
		}
		config.Auth = append(config.Auth, ssh.Password(l.Password), ssh.KeyboardInteractive(answer))
	}
	plain, err := l.link.Dial(ctx, "tcp", l.address)
	if err != nil {
		return nil, err
	}
	conn, channels, requests, err := ssh.NewClientConn(plain, l.address, config)
	if err != nil && (strings.Contains(err.Error(), "unable to authenticate") || strings.Contains(err.Error(), "authentication failures")) {
		return nil, remote.Mark(fs.ErrPermission, "the server refused the login of %s; check password, keyFile or the SSH agent", config.User)
	} else if err != nil {
		return nil, err
	}
	return ssh.NewClient(conn, channels, requests), nil
}

// keyFiles reads the key that is named or, with no password either, the user's usual ones.
func (l login) keyFiles() ([]ssh.Signer, error) {
	if l.KeyFile != "" {
		key, err := l.readKey(l.KeyFile)
		return []ssh.Signer{key}, err
	}
	var keys []ssh.Signer
	for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
		if key, err := l.readKey("~/.ssh/" + name); err == nil && l.Password == "" {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func (l login) readKey(name string) (ssh.Signer, error) {
	pem, err := os.ReadFile(expandHome(name))
	if err != nil {
		return nil, err
	}
	key, err := ssh.ParsePrivateKey(pem)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); !locked {
		return key, err
	} else if l.KeyPassphrase == "" {
		return nil, fmt.Errorf("%s is encrypted; set keyPassphrase, or add it to the SSH agent", name)
	}
	return ssh.ParsePrivateKeyWithPassphrase(pem, []byte(l.KeyPassphrase))
}

func expandHome(name string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(name, "~/") {
		return filepath.Join(home, name[2:])
	}
	return name
}

// verifyHost makes config accept only the key that hostKey or the known hosts name.
func (l login) verifyHost(config *ssh.ClientConfig) error {
	files := []string{expandHome(l.KnownHosts)}
	if l.KnownHosts == "" {
		files = slices.DeleteFunc([]string{expandHome("~/.ssh/known_hosts"), "/etc/ssh/ssh_known_hosts"}, func(name string) bool {
			_, err := os.Stat(name)
			return err != nil
		})
	}
	known, err := knownhosts.New(files...)
	if err != nil && l.HostKey == "" {
		return err
	}
	config.HostKeyAlgorithms = []string{ssh.KeyAlgoED25519}
	if l.HostKey == "" {
		config.HostKeyAlgorithms = append(l.knownAlgorithms(known), ssh.KeyAlgoED25519)
	}
	config.HostKeyAlgorithms = append(config.HostKeyAlgorithms, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521,
		ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA)
	config.HostKeyCallback = func(host string, peer net.Addr, key ssh.PublicKey) error {
		fingerprint := ssh.FingerprintSHA256(key)
		if l.HostKey == fingerprint {
			return nil
		} else if l.HostKey != "" {
			return remote.Mark(remote.ErrRefused, "the host key is %s, not the one that hostKey names", fingerprint)
		}
		err := known(host, peer, key)
		if unknown, ok := errors.AsType[*knownhosts.KeyError](err); ok && len(unknown.Want) == 0 {
			return remote.Mark(remote.ErrRefused, "the host key is not in known_hosts; if %s is this server's, set hostKey to it, or log in once with ssh", fingerprint)
		} else if ok {
			return remote.Mark(remote.ErrRefused, "the host key %s differs from that in %s, line %d; someone may be posing as the server",
				fingerprint, unknown.Want[0].Filename, unknown.Want[0].Line)
		} else if err != nil {
			return remote.Mark(remote.ErrRefused, "the host key %s is refused: %v", fingerprint, err)
		}
		return nil
	}
	return nil
}

// knownAlgorithms lists the kinds of key on file for the server, which has
// several and must be asked for one of these. A key that cannot match reveals them.
func (l login) knownAlgorithms(known ssh.HostKeyCallback) (algorithms []string) {
	blank, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	mismatch, ok := errors.AsType[*knownhosts.KeyError](known(l.address, &net.TCPAddr{}, blank))
	if !ok {
		return nil
	}
	for _, want := range mismatch.Want {
		text, _ := os.ReadFile(want.Filename)
		switch lines := strings.Split(string(text), "\n"); {
		case want.Line <= len(lines) && strings.HasPrefix(lines[want.Line-1], "@cert-authority"):
			algorithms = append(algorithms, ssh.CertAlgoED25519v01, ssh.CertAlgoECDSA256v01, ssh.CertAlgoRSASHA512v01)
		case want.Key.Type() == ssh.KeyAlgoRSA:
			algorithms = append(algorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA)
		default:
			algorithms = append(algorithms, want.Key.Type())
		}
	}
	return algorithms
}
