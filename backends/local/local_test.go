package local

import (
	"testing"

	"ccvfs/backends"
	"ccvfs/backends/storetest"
)

// A closed handle makes openBeneath fail, as a kernel without openat2 does.
func TestConformanceWithoutOpenBeneath(t *testing.T) {
	storetest.Conform(t, func(t *testing.T) (backends.Store, storetest.Place) {
		place := storetest.Places()["local"](t)
		store, err := Open(place.Dir)
		if err == nil {
			err = store.latest.Load().top.Close()
		}
		if err != nil {
			t.Fatal(err)
		}
		return store, place
	})
}
