package columnar_test

import (
	"bytes"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"ccvfs/batch"
	"ccvfs/tables"
)

func TestFixtures(t *testing.T) {
	for name, want := range map[string]content{
		"nested": {rows: []string{
			`[[[1,null],[]],{"1":"a\""},{"d":1111111111111111111111111111.10,"f":0.1}]`,
			`[null,{},{"d":null,"f":"+Inf"}]`,
			`[[],null,{"d":null,"f":null}]`,
			`[[null,[9223372036854775807]],{"2":null,"3":"é"},null]`,
		}},
		"nanos": {rows: []string{
			`["1970-01-01 00:00:00.000001","1970-01-01 00:00:00"]`,
			`[null,"1970-01-01 00:00:00.000001000"]`,
			`["1969-12-31 23:59:59.999999","1969-12-31 23:59:59.999999999"]`,
		}},
		"faults": {rows: []string{`["ok","1970-01-01",[]]`}, faults: []string{
			`2 list: "caf\xe9" is not valid UTF-8`, `3 text: "caf\xe9" is not valid UTF-8`, `4 day: a date is outside the years 0 to 9999`,
		}},
		"variant": {rows: []string{`[{"b":[1,"x",null],"a":1}]`, `[{"a":2}]`, `[{"c":{"":true,"d":1.5},"a":"z"}]`, `[7]`, `[null]`}},
	} {
		for _, f := range loadFiles(t, "testdata/fixtures/"+name+".*") {
			t.Run(f.name, func(t *testing.T) {
				got, err := f.read(t.Context())
				check(t, err)
				sameRows(t, got.rows, want.rows)
				sameRows(t, got.faults, want.faults)
			})
		}
	}
}

func TestOnlyFinerDigitsRefuteTheGuess(t *testing.T) {
	for _, f := range loadFiles(t, "testdata/fixtures/nanos.*") {
		layout, err := formats[f.name[strings.IndexByte(f.name, '.'):]].Open(t.Context(), f.input())
		check(t, err)
		for field, want := range []error{nil, tables.ErrGuess} {
			stream, err := layout.Scan(t.Context(), f.input(), []int{field}, nil)
			check(t, err)
			if _, err := batch.Collect(t.Context(), stream); !errors.Is(err, want) {
				t.Errorf("%s, field %d: the error is %v, want %v", f.name, field, err, want)
			}
		}
	}
}

// patched reads our own ORC with a part of its metadata changed into what other writers put there.
func patched(t *testing.T, v *batch.Vector, old, changed string) []string {
	f := newFile("t.orc", nil)
	f.settings.Compress = "none"
	check(t, f.write(single(v)))
	f.data = bytes.Replace(f.data, []byte(old), []byte(changed), 1)
	got, err := f.read(t.Context())
	check(t, err)
	return got.rows
}

func TestORCShowsTheWritersClock(t *testing.T) {
	// Times count from midnight of 2015-01-01, which was winter in CET.
	v := &batch.Vector{Type: batch.Type{Kind: batch.DateTime}, Ints: []int64{batch.Days(2024, 1, 1) * batch.Day, batch.Days(2024, 7, 1) * batch.Day}}
	sameRows(t, patched(t, v, "GMT", "CET"), []string{`["2024-01-01 00:00:00"]`, `["2024-07-01 01:00:00"]`})
}

func TestORCInTheJulianCalendar(t *testing.T) {
	v := &batch.Vector{Type: batch.Type{Kind: batch.Date}, Ints: []int64{-719164, -171595, -141428, -141427}}
	sameRows(t, patched(t, v, "\x58\x02\x62", "\x58\x01\x62"), []string{`["0001-01-01"]`, `["1500-03-01"]`, `["1582-10-04"]`, `["1582-10-15"]`})
}

func TestOnlyTheColumnsUsedAreRead(t *testing.T) {
	columns, batches := randomTable(3, 20_000)
	eachFormat(t, func(t *testing.T, f *memoryFile) {
		check(t, f.write(columns, batches...))
		layout, err := f.open(t.Context())
		check(t, err)
		f.reads.Store(0)
		f.bytes.Store(0)
		stream, err := layout.Scan(t.Context(), f.input(), []int{4, 5}, nil)
		check(t, err)
		_, err = batch.Collect(t.Context(), stream)
		check(t, err)
		if f.reads.Load() > 2 || f.bytes.Load() > 100_000 {
			t.Errorf("%d reads of %d bytes, out of %d", f.reads.Load(), f.bytes.Load(), len(f.data))
		}
	})
}

// seeds are small files with every kind of page and stream.
func seeds(t fataler, suffix string) [][]byte {
	var all [][]byte
	for _, f := range loadFiles(t, "testdata/fixtures/*"+suffix) {
		all = append(all, f.data)
	}
	for seed, codec := range []string{"none", "gzip"} {
		f := newFile("t"+suffix, nil)
		f.settings.Compress = codec
		columns, batches := randomTable(uint64(seed), 16)
		check(t, f.write(columns, batches...))
		all = append(all, f.data)
	}
	return all
}

// readDamaged may fail, but not by a panic.
func readDamaged(t *testing.T, name string, data []byte) error {
	f := newFile(name, data)
	layout, err := formats[name[1:]].Open(t.Context(), f.input())
	if err != nil || layout.Outline().Rows > 100_000 {
		return err
	}
	var bounds []batch.Bound
	for i, field := range layout.Outline().Fields {
		if field.Type.Kind == batch.BigInt {
			bounds = append(bounds, batch.Bound{Column: i, Low: &batch.Vector{Type: field.Type, Ints: []int64{-1 << 63}}})
		}
	}
	if _, err = f.read(batch.WithWorkers(t.Context(), 1), bounds...); errors.Is(err, batch.ErrPanic) {
		t.Fatal(err)
	}
	return err
}

func TestDamageIsAnErrorInBoundedMemory(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *memoryFile) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for _, data := range seeds(t, f.name[1:]) {
			for at := 1; at < len(data); at += 3 {
				if readDamaged(t, f.name, data[:at]) == nil {
					t.Fatalf("%d of %d bytes were read as a whole file", at, len(data))
				}
				for _, damage := range []string{"\x00", "\x7f", "\xfe\xff\xff\xff\x0f"} {
					damaged := slices.Clone(data)
					copy(damaged[at:], damage)
					_ = readDamaged(t, f.name, damaged)
				}
			}
		}
		if runtime.ReadMemStats(&after); after.HeapSys > before.HeapSys+1<<30 {
			t.Errorf("the heap grew by %d MB", (after.HeapSys-before.HeapSys)>>20)
		}
	})
}

func fuzz(f *testing.F, suffix string) {
	for _, data := range seeds(f, suffix) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) { _ = readDamaged(t, "t"+suffix, data) })
}

func FuzzParquet(f *testing.F) { fuzz(f, ".parquet") }
func FuzzORC(f *testing.F)     { fuzz(f, ".orc") }
