package backends

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestGroupsHaveEachFileOnceAndStaySmall(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct{ files, largest int }{{0, 1}, {1, 1}, {7, 100}, {1000, 1}, {5000, 1 << 30}, {1_000_000, 1000}} {
		files := make([]Entry, c.files)
		for i := range files {
			files[i].Size = int64(random.IntN(c.largest))
		}
		rest := files
		for _, group := range Group(files) {
			var size int64
			for _, file := range group {
				size += file.Size
			}
			if len(group) == 0 || len(group) > 500 || len(group) > 1 && size > 256<<20 || !slices.Equal(group, rest[:len(group)]) {
				t.Fatalf("%v: a group has %d files and %d bytes", c, len(group), size)
			}
			rest = rest[len(group):]
		}
		if len(rest) > 0 {
			t.Errorf("%v: %d files are in no group", c, len(rest))
		}
	}
}
