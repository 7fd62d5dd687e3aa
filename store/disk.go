//go:build !wasm

package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ambit/ambit/internal/batch"
	"github.com/ambit/ambit/internal/safefile"
	"github.com/ambit/ambit/store/internal/rules"
)

// Disk is a DataStore in one SQLite file, which the processes of a machine may
// share. Concurrent commits of one process share a flush.
type Disk struct {
	path    string
	db      *sql.DB
	gets    [keysPerGet + 1]atomic.Pointer[sql.Stmt] // by number of keys
	cache   readCache
	writer  *writer
	commits *batch.Queue[*commit]
}

const (
	keysPerGet      = 32
	commitsPerFlush = 256
)

// Open opens the store at path, creating it, private to the user, if need be.
func Open(ctx context.Context, path string) (*Disk, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		// SQLite gives its side files the mode of this one.
		if err := safefile.Create(path, nil); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	stampFile, err := os.OpenFile(path+"-stamp", os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", dataSource(path))
	if err != nil {
		return nil, errors.Join(err, stampFile.Close())
	}
	connections := runtime.GOMAXPROCS(0) + 1 // the writer keeps one
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	d := &Disk{path: path, db: db, writer: &writer{db: db, stamp: stamp{stampFile}}}
	d.commits = batch.New(commitsPerFlush, d.writer.flush)
	if err := prepareSchema(ctx, db); err != nil {
		return nil, errors.Join(d.fault(err), db.Close(), stampFile.Close())
	}
	if _, stamped := d.writer.stamp.read(); !stamped {
		d.writer.stamp.change()
	}
	return d, nil
}

func dataSource(path string) string {
	source := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: fmt.Sprintf("mode=rw&_pragma=busy_timeout(%d)", lockPatience.Milliseconds()),
	}
	return source.String()
}

// Close waits for a commit that is under way, and releases the file.
func (d *Disk) Close() error {
	return d.fault(errors.Join(d.writer.close(), d.db.Close()))
}

func (d *Disk) fault(err error) error {
	if _, refused := err.(*Refusal); refused || err == nil { //nolint:errorlint // a plan's refusal is never wrapped
		return err
	}
	return fmt.Errorf("store %s: %w", d.path, err)
}

// Get implements DataStore.
func (d *Disk) Get(ctx context.Context, now time.Time, keys ...Key) ([]Record, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var records []Record
	for keys := range slices.Chunk(keys, keysPerGet) {
		found, err := d.cachedGet(rules.Nanos(now), keys)
		if err != nil {
			return nil, d.fault(err)
		}
		records = append(records, found...)
	}
	return distinct(records), nil
}

func (d *Disk) cachedGet(now int64, keys []Key) ([]Record, error) {
	stamp, stamped := d.writer.stamp.read()
	if records, ok := d.cache.get(stamp, now, keys); ok && stamped {
		return records, nil
	}
	start := time.Now()
	records, err := d.get(keys)
	if err != nil {
		return nil, err
	}
	if stamped {
		d.cache.put(stamp, start, keys, records)
	}
	return slices.DeleteFunc(records, func(r Record) bool { return rules.Expiry(r.Expires) < now }), nil
}

// get returns expired records too. It takes no context: watching one would cost more than the read.
func (d *Disk) get(keys []Key) ([]Record, error) {
	slot := &d.gets[len(keys)]
	if slot.Load() == nil {
		const one = "SELECT space, name, value, expires FROM records WHERE space = ? AND name = ?"
		statement, err := d.db.Prepare(strings.Join(slices.Repeat([]string{one}, len(keys)), " UNION ALL "))
		if err != nil {
			return nil, err
		}
		if !slot.CompareAndSwap(nil, statement) {
			statement.Close()
		}
	}
	arguments := make([]any, 0, 2*len(keys))
	for _, key := range keys {
		arguments = append(arguments, blob(key.Space), blob(key.Name))
	}
	return scanRecords(slot.Load().Query(arguments...))
}

// List implements DataStore.
func (d *Disk) List(ctx context.Context, now time.Time, query Query) ([]Record, error) {
	from, limit := query.After, query.Limit
	if from != "" {
		from += "\x00"
	}
	if limit <= 0 {
		limit = -1
	}
	records, err := scanRecords(d.db.QueryContext(ctx,
		"SELECT space, name, value, expires FROM records WHERE space = ? AND name >= ? AND expires >= ? ORDER BY name LIMIT ?",
		blob(query.Space), blob(from), rules.Nanos(now), limit))
	return records, d.fault(err)
}

func scanRecords(rows *sql.Rows, err error) ([]Record, error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var records []Record
	for rows.Next() {
		var key Key
		var r row
		if err := rows.Scan(&key.Space, &key.Name, (*sql.RawBytes)(&r.value), &r.expires); err != nil {
			return nil, err
		}
		records = append(records, r.record(key))
	}
	return records, rows.Err()
}

// blob is text as bytes, and never nil, which SQLite would take for NULL.
func blob(text string) []byte { return append([]byte{}, text...) }

// Commit implements DataStore.
func (d *Disk) Commit(ctx context.Context, now time.Time, ops ...Op) error {
	if err := Validate(ops...); err != nil {
		return err
	}
	c := &commit{now: rules.Nanos(now), ops: ops}
	if err := d.commits.Do(ctx, c); err != nil {
		return err
	}
	return d.fault(c.err)
}
