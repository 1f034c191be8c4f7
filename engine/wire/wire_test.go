package wire

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"log/slog"
	"net"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"ccvfs/accounts"
	"ccvfs/catalog"
	"ccvfs/engine"
	"ccvfs/engine/syntax"
)

// distant is a socket on loopback that claims to come from another host.
type distant struct{ net.Conn }

func (distant) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)} }

type distantListener struct{ net.Listener }

func (l distantListener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	return distant{socket}, err
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestOtherHostsMustUseTLS(t *testing.T) {
	root := accounts.Owner()
	root.Password = accounts.NewPassword("secret")
	files := must(catalog.New(catalog.Config{}))
	server := &Server{
		Engine: must(engine.New(engine.Config{Catalog: files})), Users: []*accounts.User{root},
		Certificate: must(SelfSigned()), MaxConnections: 10, Log: slog.New(slog.DiscardHandler),
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = server.Serve(t.Context(), distantListener{listener}) }()

	connect := func(ctx context.Context, encryption *tls.Config) error {
		config := mysql.NewConfig()
		config.User, config.Passwd, config.Addr, config.TLS = "root", "secret", listener.Addr().String(), encryption
		conn, err := must(mysql.NewConnector(config)).Connect(ctx)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	if err := connect(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "must use TLS") {
		t.Errorf("without TLS: %v", err)
	}
	if err := connect(t.Context(), &tls.Config{InsecureSkipVerify: true}); err != nil {
		t.Errorf("with TLS: %v", err)
	}
}

// FuzzPackets checks that no packet breaks its reader, and that no parameter becomes more than one value.
func FuzzPackets(f *testing.F) {
	f.Add([]byte{0, 1, typeVarString, 0, typeDateTime, 0, 2, '\\', '\'', 4, 0xe8, 7, 3, 1})
	f.Add(binary.LittleEndian.AppendUint64([]byte{0, 1, typeDecimal, 0, typeDouble, 0, 4, '-', '1', '.', '5'}, 1<<62))
	f.Fuzz(func(t *testing.T, packet []byte) {
		_, _ = new(conn).readLogin(packet)
		_, _, _ = receive(strings.NewReader(string(packet)), 1<<10)
		p := &prepared{template: syntax.NewTemplate("SELECT ?, ?")}
		literals, err := p.literals(&reader{rest: packet})
		if err != nil {
			return
		}
		text, commas := p.template.Fill(literals), 0
		for _, token := range syntax.Tokens(text) {
			if token.Is(",") {
				commas++
			}
		}
		if _, err := syntax.Parse(text, syntax.Dialect{Catalog: catalog.Name}); err != nil || commas != 1 {
			t.Fatalf("%s: %v", text, err)
		}
	})
}
