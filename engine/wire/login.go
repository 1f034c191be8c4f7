package wire

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"net"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"ccvfs/accounts"
	"ccvfs/engine"
)

const (
	nativePlugin = "mysql_native_password"
	sha2Plugin   = "caching_sha2_password"

	loginTime      = 10 * time.Second
	maxLoginPacket = 128 << 10

	psMultiResults = 1 << 18
	capabilities   = mysql.CapabilityClientLongPassword | mysql.CapabilityClientFoundRows | mysql.CapabilityClientLongFlag |
		mysql.CapabilityClientConnectWithDB | mysql.CapabilityClientProtocol41 | mysql.CapabilityClientSSL |
		mysql.CapabilityClientTransactions | mysql.CapabilityClientSecureConnection | mysql.CapabilityClientMultiStatements |
		mysql.CapabilityClientMultiResults | psMultiResults | mysql.CapabilityClientPluginAuth | mysql.CapabilityClientConnAttr |
		mysql.CapabilityClientPluginAuthLenencClientData
)

// credentials are what a client logs in with.
type credentials struct {
	user, schema, plugin string
	answer               []byte
	collation            sql.CollationID
}

// handshake greets the client, moves to TLS if it asks, and logs it in.
func (c *conn) handshake(ctx context.Context) error {
	if err := c.socket.SetReadDeadline(time.Now().Add(loginTime)); err != nil {
		return err
	}
	c.nonce = []byte(rand.Text()[:20])
	reply, err := c.exchange(c.greeting())
	if err != nil {
		return err
	}
	const tlsRequestSize = 32
	encrypted := len(reply) == tlsRequestSize && binary.LittleEndian.Uint32(reply)&mysql.CapabilityClientSSL != 0
	if encrypted {
		c.socket = tls.Server(c.socket, &tls.Config{Certificates: []tls.Certificate{c.server.Certificate}, MinVersion: tls.VersionTLS12})
		if reply, c.seq, err = receive(c.socket, maxLoginPacket); err != nil {
			return err
		}
	}
	given, err := c.readLogin(reply)
	if err == nil && !encrypted && !isLoopback(c.socket.RemoteAddr()) {
		err = errTLSRequired
	}
	if err == nil {
		err = c.login(ctx, given, func() (answer []byte, err error) {
			answer, c.seq, err = receive(c.socket, maxLoginPacket)
			return answer, err
		})
	}
	if err = c.conclude(err); err != nil {
		return err
	}
	return c.socket.SetReadDeadline(time.Time{})
}

func (c *conn) exchange(packet []byte) (reply []byte, err error) {
	c.send(packet)
	if err = c.flush(); err == nil {
		reply, c.seq, err = receive(c.socket, maxLoginPacket)
	}
	return reply, err
}

// conclude answers an attempt to log in, and returns an error if the connection must end.
func (c *conn) conclude(failure error) error {
	if failure == nil {
		c.sendOK(0, 0)
		return c.flush()
	}
	c.server.metrics.failedLogins.Add(1)
	c.log.Warn("login failed", "error", engine.SQLError(failure).Message)
	c.sendError(failure)
	_ = c.flush()
	return failure
}

func isLoopback(address net.Addr) bool {
	tcp, ok := address.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback()
}

func (c *conn) greeting() []byte {
	const protocolVersion = 10
	p := append([]byte{protocolVersion}, engine.ServerVersion+"\x00"...)
	p = append(binary.LittleEndian.AppendUint32(p, c.id), c.nonce[:8]...)
	p = append(append16(append(p, 0), capabilities&0xffff), utf8Charset)
	p = append16(append16(p, mysql.ServerStatusAutocommit), capabilities>>16)
	p = append(append(p, byte(len(c.nonce)+1)), make([]byte, 10)...)
	return append(append(p, c.nonce[8:]...), "\x00"+sha2Plugin+"\x00"...)
}

func (c *conn) readLogin(packet []byte) (given credentials, err error) {
	r := reader{rest: packet}
	flags := r.number(4)
	r.take(4)
	given.collation = sql.CollationID(r.number(1))
	r.take(23)
	given.user = r.terminated()
	if flags&mysql.CapabilityClientPluginAuthLenencClientData != 0 {
		given.answer = r.counted()
	} else {
		given.answer = r.take(r.number(1))
	}
	if flags&mysql.CapabilityClientConnectWithDB != 0 {
		given.schema = r.terminated()
	}
	if given.plugin = nativePlugin; flags&mysql.CapabilityClientPluginAuth != 0 {
		given.plugin = r.terminated()
	}
	if r.short || flags&mysql.CapabilityClientProtocol41 == 0 {
		return given, errMalformed
	}
	c.multiStatements = flags&mysql.CapabilityClientMultiStatements != 0
	return given, nil
}

// changeUser logs in again, as pools do to reset a connection.
func (c *conn) changeUser(ctx context.Context, r *reader) error {
	given := credentials{user: r.terminated()}
	r.take(r.number(1)) // clients disagree on the nonce behind this answer, so ask afresh
	given.schema = r.terminated()
	given.collation = sql.CollationID(r.number(2))
	given.plugin = r.terminated()
	c.endSession()
	return c.conclude(c.login(ctx, given, func() ([]byte, error) { return c.next(ctx, loginTime) }))
}

// login checks the password under whichever plugin the client prefers, and starts a session.
func (c *conn) login(ctx context.Context, given credentials, awaitAnswer func() ([]byte, error)) (err error) {
	if known := given.plugin == nativePlugin || given.plugin == sha2Plugin; !known || len(given.answer) == 0 {
		if !known {
			given.plugin = nativePlugin
		}
		c.send(slices.Concat([]byte{mysql.AuthSwitchRequestPacket}, []byte(given.plugin+"\x00"), c.nonce, []byte{0}))
		if err := c.flush(); err != nil {
			return err
		}
		if given.answer, err = awaitAnswer(); err != nil {
			return err
		}
	}
	user := new(accounts.User) // an unknown name takes as long to refuse as a wrong password
	if i := slices.IndexFunc(c.server.Users, func(u *accounts.User) bool { return u.Name == given.user }); i >= 0 {
		user = c.server.Users[i]
	}
	switch {
	case given.plugin == sha2Plugin && user.Password.AcceptsSHA2(c.nonce, given.answer):
		c.send([]byte{mysql.AuthMoreDataPacket, mysql.CachingSha2FastAuth})
	case given.plugin == nativePlugin && user.Password.AcceptsNative(c.nonce, given.answer):
	default:
		return mysql.NewSQLError(mysql.ERAccessDeniedError, "28000", "Access denied for user '%s'", given.user)
	}
	if err := checkCharset(given.collation); err != nil {
		return err
	}
	c.log.Debug("logged in", "user", user.Name, "plugin", given.plugin)
	return c.startSession(ctx, user, given.schema)
}

// checkCharset refuses a client that would garble text. Many name latin1 when
// they have no locale and pass UTF-8 through, so that one is let in.
func checkCharset(collation sql.CollationID) error {
	switch charset := collation.CharacterSet(); charset {
	case sql.CharacterSet_utf8mb4, sql.CharacterSet_utf8mb3, sql.CharacterSet_ascii, sql.CharacterSet_binary, sql.CharacterSet_latin1, sql.CharacterSet_Unspecified:
		return nil
	default:
		return mysql.NewSQLError(mysql.ERUnknownCharacterSet, "42000", "character set %s is not supported: connect with utf8mb4, as --default-character-set=utf8mb4 does", charset.Name())
	}
}
