package guard

import (
	"context"
	"encoding/json/v2"
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/ambit/ambit/internal/provenance"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/store"
)

const (
	// memorySpan is how long an identifier is remembered after it was last seen.
	// The slack saves writing it anew at each sighting.
	memorySpan, memorySlack = 24 * time.Hour, 10 * time.Minute

	mostInOneOutput  = 20_000
	mostInOneSession = 200_000
	memoryBatch      = 2_000
)

// An origin is the tool whose output had an identifier. The zero origin is the
// user, or the agent's own knowledge.
type origin struct {
	Resource string `json:"resource"`
	Action   string `json:"action"`
}

// memory knows where each identifier first reached one session. It lives in the
// store, under keyed digests, so processes share it and it holds no secret.
//
// It is bounded, and errs on the strict side: a tool whose identifiers did not
// all fit has overflowed, and may be the origin of any that is not remembered.
type memory struct {
	guard   *Guard
	session string
	now     time.Time
}

func (g *Guard) memoryOf(session string) memory {
	return memory{g, plainDigest([]byte(session)), g.now()}
}

func (m memory) key(kind, name string) store.Key {
	return store.Key{Space: kind + "/1/" + m.session, Name: name}
}

func (m memory) expiry() time.Time { return m.now.Add(memorySpan + memorySlack) }

// A sighting is an identifier and, if it is remembered, its record.
type sighting struct {
	id     provenance.Identifier
	record store.Record
}

// lookUp visits identifiers in batches, in order, with their records. A batch is
// read and visited again if another process changed one of them meanwhile.
func (m memory) lookUp(ctx context.Context, ids iter.Seq[provenance.Identifier], visit func([]sighting) (more bool, err error)) error {
	var batch []sighting
	inBatch := map[provenance.Identifier]bool{}
	for id := range ids {
		if !inBatch[id] {
			inBatch[id], batch = true, append(batch, sighting{id: id})
		}
		if len(batch) == memoryBatch {
			if more, err := m.visitBatch(ctx, batch, visit); !more || err != nil {
				return err
			}
			batch = batch[:0]
			clear(inBatch)
		}
	}
	if len(batch) == 0 {
		return nil
	}
	_, err := m.visitBatch(ctx, batch, visit)
	return err
}

func (m memory) visitBatch(ctx context.Context, batch []sighting, visit func([]sighting) (bool, error)) (bool, error) {
	places := make(map[store.Key]int, len(batch))
	for i := range batch {
		digest, err := m.guard.keyedDigest(ctx, []byte(batch[i].id.Key()))
		if err != nil {
			return false, err
		}
		places[m.key("seen", digest[len(digest)-32:])] = i
	}
	for {
		records, err := m.guard.store.Get(ctx, m.now, slices.Collect(maps.Keys(places))...)
		if err != nil {
			return false, err
		}
		for key, i := range places {
			batch[i].record = store.Record{Key: key}
		}
		for _, record := range records {
			batch[places[record.Key]].record = record
		}
		if more, err := visit(batch); !errors.Is(err, store.ErrConflict) {
			return more, err
		}
	}
}

// recall reports each origin that an identifier may have.
func (m memory) recall(ctx context.Context, ids iter.Seq[provenance.Identifier], report func(provenance.Identifier, origin)) error {
	return m.lookUp(ctx, ids, func(batch []sighting) (bool, error) {
		overflowed, err := m.overflowed(ctx)
		for i := 0; err == nil && i < len(batch); i++ {
			origins := overflowed
			if known := batch[i].record.Value; known != nil {
				origins = nil
				err = strictjson.Unmarshal(known, &origins)
			}
			for _, from := range origins {
				report(batch[i].id, from)
			}
		}
		return true, err
	})
}

// remember gives an origin to the identifiers that have none yet.
func (m memory) remember(ctx context.Context, ids iter.Seq[provenance.Identifier], from origin) error {
	seen := 0
	return m.lookUp(ctx, ids, func(batch []sighting) (bool, error) {
		err := store.ErrOverLimit
		if seen+len(batch) <= mostInOneOutput {
			err = m.write(ctx, batch, from)
		}
		if errors.Is(err, store.ErrOverLimit) {
			return false, m.overflow(ctx, from)
		}
		if err == nil {
			seen += len(batch)
		}
		return true, err
	})
}

func (m memory) write(ctx context.Context, batch []sighting, from origin) error {
	origins, err := m.overflowed(ctx)
	if err != nil {
		return err
	}
	if from != (origin{}) && !slices.Contains(origins, from) {
		origins = append(origins, from)
	}
	value, err := json.Marshal(origins)
	if err != nil {
		return err
	}
	var ops []store.Op
	added := 0
	for _, s := range batch {
		switch known := s.record.Value; {
		case known == nil:
			ops, added = append(ops, store.Swap{Key: s.record.Key, Value: value, Expires: m.expiry()}), added+1
		case s.record.Expires.Before(m.now.Add(memorySpan)):
			ops = append(ops, store.Swap{Key: s.record.Key, Value: known, Expires: m.expiry(), Old: known})
		}
	}
	if len(ops) == 0 {
		return nil
	}
	room := store.Bound{Max: decimal.NewFromInt(mostInOneSession), Window: memorySpan}
	return m.guard.store.Commit(ctx, m.now, append(ops, store.Charge{Counter: m.key("seen-count", ""), Amount: decimal.NewFromInt(int64(added)), Bounds: []store.Bound{room}})...)
}

func (m memory) overflow(ctx context.Context, from origin) error {
	name, err := json.Marshal(from)
	if err != nil || from == (origin{}) {
		return err
	}
	return m.guard.store.Commit(ctx, m.now, store.Put{Key: m.key("overflow", string(name)), Expires: m.expiry()})
}

func (m memory) overflowed(ctx context.Context) ([]origin, error) {
	records, err := m.guard.store.List(ctx, m.now, store.Query{Space: m.key("overflow", "").Space})
	origins := make([]origin, len(records))
	for i := 0; err == nil && i < len(records); i++ {
		err = strictjson.Unmarshal([]byte(records[i].Key.Name), &origins[i])
	}
	return origins, err
}
