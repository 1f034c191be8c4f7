package filecopy

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"ccvfs/backends"
	"ccvfs/backends/stores"
	"ccvfs/settings"
)

func TestAnOrderMayComeTwice(t *testing.T) {
	dir := t.TempDir()
	from, to := filepath.Join(dir, "a"), filepath.Join(dir, "out", "a")
	root, err := stores.Open(dir, settings.Default())
	if err = errors.Join(err, os.WriteFile(from, []byte("ours"), 0o644)); err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	var given Order
	work := func(ctx context.Context, order Order) ([]backends.Entry, error) {
		given = order
		return Work(ctx, order, []stores.Root{root}, []stores.Root{root})
	}
	if _, err := Run(t.Context(), Job{From: from, To: to, Settings: settings.Default(), Send: work}); err != nil {
		t.Fatal(err)
	}
	if copies, err := work(t.Context(), given); err != nil || copies[0].Size != 4 {
		t.Errorf("the second attempt gave %v, %v", copies, err)
	}
	if err := os.WriteFile(to, []byte("else"), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := work(t.Context(), given); !errors.Is(err, fs.ErrExist) {
		t.Errorf("other content under the name gave %v", err)
	}
}
