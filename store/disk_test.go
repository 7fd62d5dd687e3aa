//go:build !wasm

package store_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/store"
	"github.com/ambit/ambit/store/storetest"
)

var noon = time.Date(2026, 9, 15, 12, 0, 0, 0, time.UTC)

func open(t testing.TB, path string) *store.Disk {
	t.Helper()
	disk, err := store.Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, disk.Close()) })
	return disk
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "state.db") }

func key(name any) store.Key { return store.Key{Space: "test", Name: fmt.Sprint(name)} }

func chargeOne(limit int64) store.Charge {
	return store.Charge{Counter: key("calls"), Amount: decimal.NewFromInt(1),
		Bounds: []store.Bound{{Max: decimal.NewFromInt(limit), Window: time.Hour}}}
}

// contents reads the database and its write-ahead log.
func contents(t *testing.T, path string) []byte {
	t.Helper()
	database, err := os.ReadFile(path)
	require.NoError(t, err)
	log, err := os.ReadFile(path + "-wal")
	require.NoError(t, err)
	return append(database, log...)
}

func sqlite(t *testing.T, path, statement string) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	require.NoError(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { db.Close() })
	_, err = db.Exec(statement)
	require.NoError(t, err)
}

func TestDisk(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.DataStore { return open(t, newPath(t)) })
}

func TestDiskFilesArePrivateWhateverTheirName(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has neither such names nor such modes")
	}
	const name = "my state?mode=ro#1 %41é.db"
	dir := t.TempDir()
	require.NoError(t, open(t, filepath.Join(dir, name)).Commit(t.Context(), noon, store.Spend{Key: key(1)}))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, entries, 4)
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(t, err)
		assert.True(t, strings.HasPrefix(entry.Name(), name), entry.Name())
		assert.Equal(t, os.FileMode(0o600), info.Mode())
	}
}

func TestProcessesCreateAndShareOneFile(t *testing.T) {
	if path := os.Getenv("STORE_TEST_PATH"); path != "" {
		for range 10 {
			disk := open(t, path)
			err := disk.Commit(t.Context(), noon, chargeOne(50), store.Put{Key: key(1), Value: []byte("v")}, store.Delete{Key: key(1)})
			if !errors.Is(err, store.ErrOverLimit) {
				require.NoError(t, err)
				fmt.Println("charged")
			}
			require.NoError(t, disk.Close())
		}
		return
	}
	path := newPath(t)
	outputs := make([]bytes.Buffer, 8)
	var children []*exec.Cmd
	for i := range outputs {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env, child.Stdout = append(os.Environ(), "STORE_TEST_PATH="+path), &outputs[i]
		require.NoError(t, child.Start())
		children = append(children, child)
	}
	longLived, charged := open(t, path), 0
	for i, child := range children {
		assert.NoError(t, child.Wait(), &outputs[i])
		charged += strings.Count(outputs[i].String(), "charged")
	}
	assert.Equal(t, 50, charged)
	assert.ErrorIs(t, longLived.Commit(t.Context(), noon, chargeOne(50)), store.ErrOverLimit)
}

func TestErasedValuesAreInNoFile(t *testing.T) {
	path := newPath(t)
	disk, random := open(t, path), rand.New(rand.NewPCG(1, 2))
	var puts, deletes []store.Op
	for i := range 3000 {
		put := store.Put{Key: key(i), Value: bytes.Repeat([]byte("SECRET"), 1+random.IntN(60))}
		switch random.IntN(5) {
		case 0:
			put.Value = []byte("kept")
		case 1, 2:
			put.Expires = noon.Add(time.Duration(random.IntN(10)))
		default:
			deletes = append(deletes, store.Delete{Key: put.Key})
		}
		puts = append(puts, put)
	}
	require.NoError(t, disk.Commit(t.Context(), noon, puts...))
	require.True(t, bytes.Contains(contents(t, path), []byte("SECRET")))
	require.NoError(t, disk.Commit(t.Context(), noon, deletes...))
	for i := range time.Duration(11) {
		require.NoError(t, disk.Commit(t.Context(), noon.Add(i)))
	}
	assert.Zero(t, bytes.Count(contents(t, path), []byte("SECRET")))
	assert.True(t, bytes.Contains(contents(t, path), []byte("kept")))
}

func TestAnEmptyCommitWritesNothing(t *testing.T) {
	path := newPath(t)
	disk := open(t, path)
	require.NoError(t, disk.Commit(t.Context(), noon, chargeOne(1), store.Spend{Key: key(1), Expires: noon}))
	before := contents(t, path)
	require.NoError(t, disk.Commit(t.Context(), noon))
	assert.True(t, bytes.Equal(before, contents(t, path)))
}

func TestACommitStopsWaitingWhenItsContextEnds(t *testing.T) {
	path := newPath(t)
	disk := open(t, path)
	sqlite(t, path, "BEGIN IMMEDIATE")
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	require.Error(t, disk.Commit(ctx, noon, store.Spend{Key: key(1)}))
	found, err := disk.Get(t.Context(), noon, key(1))
	require.NoError(t, err)
	assert.Empty(t, found)
}

func TestAClosedDiskFails(t *testing.T) {
	disk := open(t, newPath(t))
	require.NoError(t, disk.Close())
	assert.ErrorIs(t, disk.Commit(t.Context(), noon), os.ErrClosed)
	_, err := disk.Get(t.Context(), noon, key(1))
	assert.Error(t, err)
}

func TestVersion1Opens(t *testing.T) {
	fixture, err := os.ReadFile("testdata/v1.db")
	require.NoError(t, err)
	path := newPath(t)
	require.NoError(t, os.WriteFile(path, fixture, 0o600))
	disk := open(t, path)
	records, err := disk.List(t.Context(), noon, store.Query{Space: "test"})
	require.NoError(t, err)
	assert.Equal(t, []store.Record{
		{Key: key("mark"), Value: []byte{}, Expires: noon.Add(time.Minute)},
		{Key: key("record"), Value: []byte("value")},
	}, records)
	assert.ErrorIs(t, disk.Commit(t.Context(), noon, chargeOne(1)), store.ErrOverLimit)
	assert.NoError(t, disk.Commit(t.Context(), noon.Add(time.Hour), chargeOne(1)))
}

func TestOpenRefusesWhatItCannotRead(t *testing.T) {
	newer, foreign, text := newPath(t), newPath(t), newPath(t)
	sqlite(t, newer, "PRAGMA user_version = 2")
	sqlite(t, foreign, "CREATE TABLE books (title)")
	require.NoError(t, os.WriteFile(text, []byte("These are somebody's notes, and no database."), 0o600))
	for path, want := range map[string]string{newer: "version 2", foreign: "other program", text: "not a database"} {
		before, err := os.ReadFile(path)
		require.NoError(t, err)
		_, err = store.Open(t.Context(), path)
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, path)
		after, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, before, after)
	}
}

func BenchmarkOpenGetClose(b *testing.B) {
	path := newPath(b)
	for b.Loop() {
		disk, err := store.Open(b.Context(), path)
		require.NoError(b, err)
		_, err = disk.Get(b.Context(), noon, key(1), key(2))
		require.NoError(b, errors.Join(err, disk.Close()))
	}
}

func BenchmarkGetAbsent(b *testing.B) {
	disk, keys := open(b, newPath(b)), []store.Key{key(1), key(2), key(3)}
	for b.Loop() {
		if _, err := disk.Get(b.Context(), noon, keys...); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkCharge(b *testing.B) {
	for _, callers := range []int{1, 32} {
		b.Run(fmt.Sprint(callers, " for each core"), func(b *testing.B) {
			disk := open(b, newPath(b))
			b.SetParallelism(callers)
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if err := disk.Commit(b.Context(), time.Now(), chargeOne(1e9)); err != nil {
						b.Error(err)
					}
				}
			})
		})
	}
}

func TestAReadSeesAnotherHandlesCommitAtOnce(t *testing.T) {
	ctx, path, key, now := t.Context(), filepath.Join(t.TempDir(), "state.db"), store.Key{Space: "s", Name: "n"}, time.Now()
	var handles [2]*store.Disk
	for i := range handles {
		var err error
		handles[i], err = store.Open(ctx, path)
		require.NoError(t, err)
		defer handles[i].Close()
	}
	for i := range 50 {
		require.NoError(t, handles[0].Commit(ctx, now, []store.Op{store.Delete{Key: key}, store.Put{Key: key}}[i%2]))
		for range 2 { // the second read is from the cache
			found, err := handles[1].Get(ctx, now, key)
			require.NoError(t, err)
			require.Len(t, found, i%2)
		}
	}
}
