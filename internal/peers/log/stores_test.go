package log_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/binary"
	"path/filepath"
	"testing"
	"time"

	_ "github.com/mattn/go-sqlite3"
	"github.com/transparency-dev/tessera"
	"github.com/transparency-dev/tessera/storage/posix"
	"go.etcd.io/bbolt"
	"golang.org/x/mod/sumdb/note"
)

// Each store returns once its record is durable. A batch holds exactly the
// number of callers, so that none waits for a timer.

func boltStore(b *testing.B) func([]byte) {
	db, name := must(bbolt.Open(filepath.Join(b.TempDir(), "log"), 0o600, &bbolt.Options{NoFreelistSync: true})), []byte("log")
	b.Cleanup(func() { check(db.Close()) })
	db.MaxBatchSize = callers
	check(db.Update(func(tx *bbolt.Tx) error {
		_, err := tx.CreateBucket(name)
		return err
	}))
	return func(record []byte) {
		check(db.Batch(func(tx *bbolt.Tx) error {
			bucket := tx.Bucket(name)
			bucket.FillPercent = 1
			return bucket.Put(binary.BigEndian.AppendUint64(nil, must(bucket.NextSequence())), record)
		}))
	}
}

func sqliteStore(b *testing.B) func([]byte) {
	db := must(sql.Open("sqlite3", filepath.Join(b.TempDir(), "log")+"?_journal_mode=WAL&_synchronous=FULL"))
	b.Cleanup(func() { check(db.Close()) })
	db.SetMaxOpenConns(1)
	must(db.Exec("CREATE TABLE log (record BLOB)"))
	insert := must(db.Prepare("INSERT INTO log VALUES (?)"))
	return func(record []byte) { must(insert.Exec(record)) }
}

func tesseraStore(b *testing.B) func([]byte) {
	ctx, folder := b.Context(), b.TempDir()
	key, _, err := note.GenerateKey(rand.Reader, "bench")
	check(err)
	options := tessera.NewAppendOptions().WithCheckpointSigner(must(note.NewSigner(key))).WithBatching(callers, 10*time.Millisecond)
	appender, _, _, err := tessera.NewAppender(ctx, must(posix.New(ctx, posix.Config{Path: folder})), options)
	check(err)
	return func(record []byte) { must(appender.Add(context.Background(), tessera.NewEntry(record))()) }
}
