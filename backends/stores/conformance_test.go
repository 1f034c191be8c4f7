package stores_test

import (
	"testing"

	"ccvfs/backends"
	"ccvfs/backends/stores"
	"ccvfs/backends/storetest"
	"ccvfs/settings"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	for name, start := range storetest.Places() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			storetest.Conform(t, func(t *testing.T) (backends.Store, storetest.Place) {
				place := start(t)
				return target(t, place.URL), place
			})
		})
	}
}

func source(t *testing.T, location string) stores.Root { return opened(t, stores.Open, location) }
func target(t *testing.T, location string) stores.Root { return opened(t, stores.OpenTarget, location) }

func opened(t *testing.T, open func(string, settings.Settings) (stores.Root, error), location string) stores.Root {
	t.Helper()
	root, err := open(location, settings.Default())
	must(t, err)
	t.Cleanup(func() { must(t, root.Close()) })
	return root
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
