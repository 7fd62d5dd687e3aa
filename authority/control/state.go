package control

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/v2"
	"errors"
	"fmt"
	"time"

	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/store"
)

// kind is a sort of record. Each tenant has a space of the store for each kind,
// and a tenant's name comes last in it, so no two tenants can spell one key.
type kind string

const (
	policies      kind = "policies"       // by id and version
	activeVersion kind = "active"         // by policy id
	contracts     kind = "contracts"      // by id
	nonces        kind = "nonces"         // by digest
	events        kind = "events"         // by id, which rises with time
	pending       kind = "pending"        // approval ids, by event id
	answerKeys    kind = "answer-keys"    // the key that signed an answer, by approval id
	receipts      kind = "receipts"       // by id
	receiptHashes kind = "receipt-hashes" // for previousReceiptHash
	logHeads      kind = "log-heads"      // by signer
	logTurns      kind = "log-turns"      // by signer
	logSegments   kind = "log"            // by signer and last sequence number
	checkpoints   kind = "checkpoints"    // by signer
)

func (k kind) key(tenant, name string) store.Key {
	return store.Key{Space: "control/" + string(k) + "/" + tenant, Name: name}
}

// stored is a decoded record, with the bytes to swap it against.
type stored[T any] struct {
	value T
	key   store.Key
	raw   []byte // nil if there is no such record
}

func load[T any](ctx context.Context, from store.DataStore, now time.Time, key store.Key) (stored[T], error) {
	records, err := from.Get(ctx, now, key)
	if err != nil || len(records) == 0 {
		return stored[T]{key: key}, err
	}
	return decodeRecord[T](records[0])
}

// loadExisting is load for a record whose absence is the caller's fault.
func (c *call) loadExisting[T any](key store.Key, absent *Error) (stored[T], error) {
	record, err := load[T](c.ctx, c.draft, c.now, key)
	if err == nil && record.raw == nil {
		err = absent
	}
	return record, err
}

func decodeRecord[T any](record store.Record) (stored[T], error) {
	s := stored[T]{key: record.Key, raw: record.Value}
	if err := strictjson.Unmarshal(record.Value, &s.value); err != nil {
		return s, fmt.Errorf("the record %q in %q is damaged: %w", record.Key.Name, record.Key.Space, err)
	}
	return s, nil
}

// swap writes the value as it is now, unless the record has changed since it was loaded.
func (s stored[T]) swap() store.Swap {
	return store.Swap{Key: s.key, Value: encode(s.value), Old: s.raw}
}

// encode writes one of this package's records, all of whose parts were read as strict JSON.
func encode[T any](record T) []byte {
	data, err := json.Marshal(record)
	if err != nil {
		panic(err)
	}
	return data
}

const stateVersion = 1

// settings is the one record that all tenants and replicas share.
type settings struct {
	Version   int    `json:"version"`
	DigestKey []byte `json:"digestKey"`
}

func settingsKey() store.Key { return store.Key{Space: "control", Name: "settings"} }

func loadSettings(ctx context.Context, from store.DataStore, now time.Time) (settings, error) {
	for {
		record, err := load[settings](ctx, from, now, settingsKey())
		switch {
		case err != nil:
			return settings{}, err
		case record.raw != nil && record.value.Version != stateVersion:
			return settings{}, fmt.Errorf("the control plane's state is version %d, and this Ambit reads version %d: upgrade Ambit", record.value.Version, stateVersion)
		case record.raw != nil:
			return record.value, nil
		}
		record.value = settings{stateVersion, []byte(rand.Text())}
		if err := from.Commit(ctx, now, record.swap()); !errors.Is(err, store.ErrConflict) {
			return record.value, err
		}
	}
}

// keyed hides the digest of a request that held a secret, which could
// otherwise be found by guessing from the redacted request.
func (s settings) keyed(digest string) string {
	mac := hmac.New(sha256.New, s.DigestKey)
	mac.Write([]byte(digest))
	return "hmac:" + hex.EncodeToString(mac.Sum(nil))
}
