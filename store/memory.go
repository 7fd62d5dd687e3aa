package store

import (
	"bytes"
	"context"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/shopspring/decimal"

	"github.com/ambit/ambit/store/internal/rules"
)

// Memory is a DataStore that lasts as long as the process.
type Memory struct {
	mu       sync.RWMutex
	rows     map[Key]*row
	names    map[string]*sortedNames
	counters map[Key]*series

	rowExpiry, counterExpiry expiries
}

type series struct {
	counter
	totals []total // by time
}

type total struct {
	at  int64
	sum decimal.Decimal
}

// NewMemory returns an empty store.
func NewMemory() *Memory {
	return &Memory{rows: map[Key]*row{}, names: map[string]*sortedNames{}, counters: map[Key]*series{}}
}

// Get implements DataStore.
func (m *Memory) Get(ctx context.Context, now time.Time, keys ...Key) ([]Record, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	var records []Record
	for _, key := range keys {
		if r := m.rows[key]; r != nil && r.expires >= rules.Nanos(now) {
			records = append(records, r.record(key))
		}
	}
	return distinct(records), nil
}

// distinct drops the repeats that come of asking for a key twice.
func distinct(records []Record) []Record {
	if len(records) < 2 {
		return records
	}
	seen := make(map[Key]bool, len(records))
	return slices.DeleteFunc(records, func(r Record) bool {
		repeat := seen[r.Key]
		seen[r.Key] = true
		return repeat
	})
}

// List implements DataStore.
func (m *Memory) List(ctx context.Context, now time.Time, query Query) ([]Record, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	names := m.names[query.Space]
	if names == nil {
		return nil, nil
	}
	var records []Record
	for name := range names.from(query.After) {
		key := Key{query.Space, name}
		r := m.rows[key]
		if r.expires < rules.Nanos(now) || name == query.After && name != "" {
			continue
		}
		if records = append(records, r.record(key)); len(records) == query.Limit {
			break
		}
	}
	return records, nil
}

// Commit implements DataStore.
func (m *Memory) Commit(ctx context.Context, now time.Time, ops ...Op) error {
	if err := Validate(ops...); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sweep(rules.Nanos(now))
	p, err := newPlan(m, rules.Nanos(now), ops)
	if err != nil {
		return err
	}
	for key, r := range p.rows {
		if r == nil {
			m.remove(key)
		} else {
			m.put(key, *r)
		}
	}
	for key, c := range p.counters {
		m.extend(key, c, p.now)
	}
	return nil
}

func (m *Memory) sweep(now int64) {
	for key := range m.rowExpiry.before(now) {
		m.remove(key)
	}
	for key := range m.counterExpiry.before(now) {
		delete(m.counters, key)
	}
}

func (m *Memory) put(key Key, r row) {
	if m.names[key.Space] == nil {
		m.names[key.Space] = &sortedNames{}
	}
	if m.rows[key] == nil {
		m.names[key.Space].add(key.Name)
	}
	m.rows[key] = &row{bytes.Clone(r.value), r.expires}
	m.rowExpiry.set(key, r.expires)
}

func (m *Memory) remove(key Key) {
	if m.rows[key] == nil {
		return
	}
	delete(m.rows, key)
	m.rowExpiry.set(key, rules.Never)
	names := m.names[key.Space]
	if names.remove(key.Name); len(names.runs) == 0 {
		delete(m.names, key.Space)
	}
}

func (m *Memory) extend(key Key, c counter, now int64) {
	s := m.counters[key]
	if s == nil {
		s = &series{}
		m.counters[key] = s
	}
	s.counter = c
	s.totals = append(s.totals[:s.countUpTo(c.last-1)], total{c.last, c.total})
	s.thin(c.thinBefore(now))
	m.counterExpiry.set(key, c.expires())
}

func (s *series) countUpTo(at int64) int {
	return sort.Search(len(s.totals), func(i int) bool { return s.totals[i].at > at })
}

func (s *series) thin(before int64) {
	const grain = int64(rules.Grain)
	kept, end := s.countUpTo(s.thinned-1), s.countUpTo(before-1)
	for i := kept; i < end; i++ {
		if i+1 == end || s.totals[i].at/grain != s.totals[i+1].at/grain {
			s.totals[kept] = s.totals[i]
			kept++
		}
	}
	s.totals, s.thinned = slices.Delete(s.totals, kept, end), before
}

func (m *Memory) row(key Key) (*row, error) { return m.rows[key], nil }

func (m *Memory) counter(key Key) (counter, error) {
	if s := m.counters[key]; s != nil {
		return s.counter, nil
	}
	return counter{}, nil
}

func (m *Memory) totalAt(key Key, at int64) (decimal.Decimal, error) {
	if s := m.counters[key]; s != nil {
		if n := s.countUpTo(at); n > 0 {
			return s.totals[n-1].sum, nil
		}
	}
	return decimal.Zero, nil
}
