package ftp

import (
	"testing"

	"ccvfs/backends/remote"
	"ccvfs/settings"
)

func TestPort990ImpliesImplicitTLS(t *testing.T) {
	link, _ := remote.NewLink(settings.Store{})
	explicit := settings.Store{ImplicitTLS: settings.Option[bool]{Given: true}}
	if !newPool(link, "host:990", true, settings.Store{}).implicit || newPool(link, "host:21", true, settings.Store{}).implicit || newPool(link, "host:990", true, explicit).implicit {
		t.Error("TLS is implicit only on port 990, and there unless implicitTls is false")
	}
}
