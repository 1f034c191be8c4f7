package main

import (
	"testing"

	"ccvfs/backends/storetest"
)

// proxied is the same place behind a proxy.
func proxied(t *testing.T, place storetest.Place) (storetest.Place, *storetest.Proxy) {
	proxy, err := storetest.NewProxy(place.Server(), 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { proxy.Close() })
	return place.Via(proxy.Addr().String()), proxy
}
