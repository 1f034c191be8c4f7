package main

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"ccvfs/accounts"
	"ccvfs/engine/wire"
)

// serveOptions are the flags of serve.
type serveOptions struct {
	*options
	at                  string
	listen, monitor     string
	certFile, keyFile   string
	maxConnections      int
	statementTime       time.Duration
	logFormat, logLevel string
}

func newServeCommand(shared *options) *cobra.Command {
	o := &serveOptions{options: shared}
	command := &cobra.Command{
		Use:   "serve [SOURCE...]",
		Short: "Serve files to MySQL clients and BI tools",
		Long: `Serve the sources over MySQL's protocol until interrupted.

The user root logs in with the password in CCVFS_PASSWORD. Without that variable,
and without users in the config file, a random password is printed at start.`,
		Example: `  ccvfs serve ./data
  CCVFS_PASSWORD=... ccvfs serve sales=./exports logs=s3://bucket/logs
  ccvfs serve --config ccvfs.yaml --listen :3307 --tls-cert cert.pem --tls-key key.pem`,
		RunE: func(command *cobra.Command, sources []string) error { return o.serve(command.Context(), sources) },
	}
	flags := command.Flags()
	flags.StringVar(&o.listen, "listen", "127.0.0.1:3307", "`HOST:PORT` to listen on; clients on other hosts must use TLS")
	flags.StringVar(&o.at, "at", "", "also mount the sources at this `DIR`, as the mount command does")
	flags.StringVar(&o.certFile, "tls-cert", "", "PEM `FILE` with the server's certificate (default a self-signed one)")
	flags.StringVar(&o.keyFile, "tls-key", "", "PEM `FILE` with the certificate's key")
	flags.IntVar(&o.maxConnections, "max-connections", 500, "most connections at once")
	flags.DurationVar(&o.statementTime, "statement-timeout", 0, "longest time for a statement, such as 5m (default none)")
	flags.StringVar(&o.monitor, "metrics", "", "`HOST:PORT` on which to serve /metrics and /healthz")
	flags.StringVar(&o.logFormat, "log-format", "text", "text or json")
	flags.StringVar(&o.logLevel, "log-level", "info", "debug (every statement), info, warn or error")
	command.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return command
}

func (o *serveOptions) serve(ctx context.Context, sources []string) error {
	if err := o.needSource(sources); err != nil {
		return err
	}
	log, err := o.logger()
	if err != nil {
		return err
	}
	slog.SetDefault(log)
	a, err := o.open(ctx, sources, o.withCache, func(b *blueprint) {
		b.engine.EditableViews, b.engine.StatementTime = false, o.statementTime
		if o.keyFile != "" {
			b.catalog.Conceal = append(b.catalog.Conceal, o.keyFile)
		}
	})
	if err != nil {
		return err
	}
	defer a.Close()
	if o.at != "" {
		mount, err := a.mount(o.at)
		if err != nil {
			return err
		}
		defer mount.Close()
	}

	server := &wire.Server{Engine: a.Engine, MaxConnections: o.maxConnections, Log: log}
	if server.Certificate, err = o.certificate(); err != nil {
		return err
	}
	var invented string
	server.Users, invented = withRoot(a.config.users)
	if o.monitor != "" {
		listener, err := net.Listen("tcp", o.monitor)
		if err != nil {
			return err
		}
		monitor := &http.Server{Handler: server.Monitor(), ReadTimeout: 10 * time.Second}
		defer monitor.Close()
		go func() { _ = monitor.Serve(listener) }() // it ends when closed
		log.Info("monitoring", "address", listener.Addr().String())
	}
	listener, err := net.Listen("tcp", o.listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	log.Info("listening", "address", listener.Addr().String())
	if invented != "" || o.logFormat == "text" {
		address := listener.Addr().(*net.TCPAddr)
		host := address.IP.String()
		if address.IP.IsUnspecified() {
			host = "127.0.0.1"
		}
		fmt.Fprintf(os.Stderr, "\nConnect with:\n  mysql -h %s -P %d -u %s -p%s %s\n\n", host, address.Port, server.Users[0].Name, invented, a.firstSchema())
	}
	return server.Serve(ctx, listener)
}

// withRoot adds root if CCVFS_PASSWORD is set, or else if there is no user, with a password that it invents.
func withRoot(configured []*accounts.User) (users []*accounts.User, invented string) {
	root, password := accounts.Owner(), os.Getenv("CCVFS_PASSWORD")
	if len(configured) == 0 && password == "" {
		invented = rand.Text()
		password = invented
	}
	if password == "" || slices.ContainsFunc(configured, func(user *accounts.User) bool { return user.Name == root.Name }) {
		return configured, ""
	}
	root.Password = accounts.NewPassword(password)
	return append([]*accounts.User{root}, configured...), invented
}

func (o *serveOptions) certificate() (tls.Certificate, error) {
	if o.certFile == "" {
		return wire.SelfSigned()
	}
	return tls.LoadX509KeyPair(o.certFile, o.keyFile)
}

func (o *serveOptions) logger() (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(o.logLevel)) != nil {
		return nil, usagef("--log-level takes debug, info, warn or error")
	}
	switch options := (&slog.HandlerOptions{Level: level}); o.logFormat {
	case "text":
		return slog.New(slog.NewTextHandler(os.Stderr, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(os.Stderr, options)), nil
	}
	return nil, usagef("--log-format takes text or json")
}
