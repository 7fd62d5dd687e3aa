//go:build !wasm

package store

import (
	"bytes"
	"crypto/rand"
	"os"
	"sync"
	"time"

	"github.com/ambit/ambit/store/internal/rules"
)

// A stamp is a small file beside the database that every writer changes after
// it commits and before it returns. Reading it costs a tenth of a query.
type stamp struct{ file *os.File }

type stampValue [8]byte

// cacheLifetime bounds how long a commit can go unseen if its writer died before
// it could change the stamp, and so before it acknowledged the commit.
const cacheLifetime = 50 * time.Millisecond

func (s stamp) read() (value stampValue, ok bool) {
	_, err := s.file.ReadAt(value[:], 0)
	return value, err == nil
}

func (s stamp) change() {
	var value stampValue
	rand.Read(value[:])
	if _, err := s.file.WriteAt(value[:], 0); err != nil {
		time.Sleep(cacheLifetime) // by then no reader trusts what it has cached
	}
}

// readCache holds the answers to recent reads, for as long as the stamp is the
// same. A guard asks about the same few absent keys on every call.
type readCache struct {
	mu    sync.RWMutex
	stamp stampValue
	since time.Time
	rows  map[Key]*row // nil for a key that is absent
}

const (
	mostCachedKeys     = 256
	longestCachedValue = 16 << 10
)

func (c *readCache) holds(stamp stampValue) bool {
	return c.stamp == stamp && time.Since(c.since) < cacheLifetime
}

func (c *readCache) get(stamp stampValue, now int64, keys []Key) (records []Record, ok bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if !c.holds(stamp) {
		return nil, false
	}
	for _, key := range keys {
		r, known := c.rows[key]
		if !known {
			return nil, false
		}
		if r != nil && r.expires >= now {
			records = append(records, r.record(key))
		}
	}
	return records, true
}

// put remembers records that were read after the stamp was, in a read begun at start.
func (c *readCache) put(stamp stampValue, start time.Time, keys []Key, found []Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.holds(stamp) || start.Before(c.since) || len(c.rows) > mostCachedKeys {
		c.stamp, c.since, c.rows = stamp, start, map[Key]*row{}
	}
	for _, key := range keys {
		c.rows[key] = nil
	}
	for _, r := range found {
		if len(r.Value) > longestCachedValue {
			delete(c.rows, r.Key)
		} else {
			c.rows[r.Key] = &row{bytes.Clone(r.Value), rules.Expiry(r.Expires)}
		}
	}
}
