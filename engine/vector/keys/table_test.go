package keys

import (
	"slices"
	"testing"

	"ccvfs/batch"
)

func TestKeysWithOneHashKeepTheirOwnIDs(t *testing.T) {
	bigint := batch.Type{Kind: batch.BigInt}
	// The second column is added to the hash of the first, so it can cancel that out.
	firsts := []int64{1, 2, 1, 3, 2}
	cols := []*batch.Vector{{Type: bigint, Ints: firsts}, {Type: bigint}}
	for _, n := range firsts {
		cols[1].AppendInt(-int64(mix(uint64(n))))
	}
	var scratch Scratch
	if hashes := scratch.Hashes(cols, 5); hashes[0] != hashes[1] || hashes[0] != hashes[3] {
		t.Fatalf("the hashes %x do not collide", hashes)
	}
	table := New([]batch.Type{bigint, bigint}, 0)
	head := []*batch.Vector{{Ints: firsts[:3]}, {Ints: cols[1].Ints[:3]}}
	if ids, fresh := table.Add(&scratch, head, 3); !slices.Equal(ids, []int32{0, 1, 0}) || !slices.Equal(fresh, []int32{0, 1}) {
		t.Errorf("added as %v, with new rows %v", ids, fresh)
	}
	if ids := table.Find(&scratch, cols, 5); !slices.Equal(ids, []int32{0, 1, 0, Missing, 1}) {
		t.Errorf("found as %v", ids)
	}
}
