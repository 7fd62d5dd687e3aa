package postgres

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"github.com/ambit/ambit/store"
	"github.com/ambit/ambit/store/internal/rules"
)

// Commit implements store.DataStore. If the connection breaks or ctx ends on
// the way, there is an error although all of ops may have been applied.
func (s *Store) Commit(ctx context.Context, now time.Time, ops ...store.Op) error {
	if err := store.Validate(ops...); err != nil {
		return err
	}
	c := columns{kinds: []string{}, maxima: []string{}, windows: []int64{}}
	for _, op := range ops {
		c.add(op)
	}
	locks, shared := lockOrder(c.touched)
	var refused, broken *int
	var used decimal.NullDecimal

	var trip pgx.Batch
	trip.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	trip.Queue("SELECT refused, broken, used::text FROM ambit_commit($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)",
		rules.Nanos(now), locks, shared, c.kinds, c.keys.spaces, c.keys.heads, c.keys.rests, c.olds, c.news, c.expiries,
		c.amounts, c.counts, c.maxima, c.windows, int64(rules.Exact), int64(rules.Grain), int64(rules.Idle),
	).QueryRow(func(row pgx.Row) error { return row.Scan(&refused, &broken, &used) })
	trip.Queue("COMMIT")
	if err := s.pool.SendBatch(ctx, &trip).Close(); err != nil || refused == nil {
		return fault(err)
	}
	switch ops[*refused].(type) {
	case store.Spend:
		return &store.Refusal{Op: *refused, Err: store.ErrSpent}
	case store.Charge:
		return &store.Refusal{Op: *refused, Err: store.ErrOverLimit, Bound: *broken, Used: used.Decimal}
	}
	return &store.Refusal{Op: *refused, Err: store.ErrConflict}
}

// columns is a list of ops, as the arrays that ambit_commit takes.
type columns struct {
	kinds      []string
	keys       keyColumns
	olds, news [][]byte
	expiries   []int64
	amounts    []string
	counts     []int32
	maxima     []string
	windows    []int64
	touched    []touch
}

type touch struct {
	key    store.Key
	writes bool
}

func (c *columns) add(op store.Op) {
	switch op := op.(type) {
	case store.Spend:
		c.addRecord("create", store.Record{Key: op.Key, Expires: op.Expires}, nil)
	case store.Put:
		c.addRecord("put", store.Record(op), nil)
	case store.Swap:
		if op.Old == nil {
			c.addRecord("create", op.Record, nil)
		} else {
			c.addRecord("replace", op.Record, op.Old)
		}
	case store.Delete:
		c.addRecord("delete", store.Record{Key: op.Key}, op.Old)
	case store.Expect:
		c.addRecord("expect", store.Record{Key: op.Key}, op.Value)
	case store.Charge:
		c.addCharge(op)
	}
}

func (c *columns) addRecord(kind string, record store.Record, old []byte) {
	if record.Value == nil {
		record.Value = []byte{}
	}
	c.keys.add(record.Key)
	c.kinds, c.olds, c.news = append(c.kinds, kind), append(c.olds, old), append(c.news, record.Value)
	c.expiries, c.amounts, c.counts = append(c.expiries, rules.Expiry(record.Expires)), append(c.amounts, ""), append(c.counts, 0)
	c.touched = append(c.touched, touch{record.Key, kind != "expect"})
}

func (c *columns) addCharge(op store.Charge) {
	id, i := digest(op.Counter), len(c.kinds)
	c.addRecord("charge", store.Record{Key: op.Counter}, nil)
	c.keys.spaces[i], c.amounts[i], c.counts[i] = id[:], op.Amount.String(), int32(len(op.Bounds))
	for _, bound := range op.Bounds {
		c.maxima, c.windows = append(c.maxima, bound.Max.String()), append(c.windows, int64(bound.Window))
	}
}

func digest(key store.Key) [sha256.Size]byte {
	text := binary.BigEndian.AppendUint64(make([]byte, 0, 256), uint64(len(key.Space)))
	return sha256.Sum256(append(append(text, key.Space...), key.Name...))
}

// lockPrefix keeps our advisory locks apart from other programs'.
const lockPrefix = 0x616d << 48

// lockOrder lists the advisory locks that a commit needs, in the one order
// that all commits follow. PostgreSQL's lock table is small, so a large commit
// locks whole spaces, on which a small one holds a shared lock.
func lockOrder(touched []touch) (locks []int64, shared []bool) {
	const smallCommit, spaceLocks = 16, 1024
	small := len(touched) <= smallCommit
	exclusive := map[int64]bool{}
	for _, t := range touched {
		space := lockPrefix | number(store.Key{Space: t.key.Space})%spaceLocks
		exclusive[space] = !small
		if small {
			key := lockPrefix | 1<<46 | number(t.key)
			exclusive[key] = exclusive[key] || t.writes
		}
	}
	locks = slices.Sorted(maps.Keys(exclusive))
	for _, lock := range locks {
		shared = append(shared, !exclusive[lock])
	}
	return locks, shared
}

// number is 46 bits of a key's digest.
func number(key store.Key) int64 {
	sum := digest(key)
	return int64(binary.BigEndian.Uint64(sum[:]) >> 18)
}
