// Package storetest is the contract of store.DataStore, as a test suite. Ambit's
// own stores pass it, and a host runs it on its own.
package storetest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/store"
)

// Run tests a DataStore. open returns an empty one for each subtest.
func Run(t *testing.T, open func(*testing.T) store.DataStore) {
	for _, test := range []struct {
		name string
		run  func(subject)
	}{
		{"PutAndGet", putAndGet},
		{"AnyTextIsAKey", anyTextIsAKey},
		{"ValuesAreCopied", valuesAreCopied},
		{"ListPages", listPages},
		{"Expiry", expiry},
		{"Conditions", conditions},
		{"AllOrNone", allOrNone},
		{"OpsSeeEarlierOps", opsSeeEarlierOps},
		{"EndedContext", endedContext},
		{"SlidingWindow", slidingWindow},
		{"ExactAmounts", exactAmounts},
		{"SeveralBounds", severalBounds},
		{"LongerWindow", longerWindow},
		{"ClockGoesBack", clockGoesBack},
		{"BadCharges", badCharges},
		{"LongHistory", longHistory},
		{"RacingSpends", racingSpends},
		{"RacingCharges", racingCharges},
		{"RacingSwaps", racingSwaps},
		{"RacingExpects", racingExpects},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(subject{t, open(t)}) })
	}
}

// subject is a store under test. Its times are offsets from a fixed moment.
type subject struct {
	*testing.T
	store store.DataStore
}

func at(offset time.Duration) time.Time {
	return time.Date(2026, 9, 15, 12, 0, 0, 0, time.UTC).Add(offset)
}

func key(name string) store.Key { return store.Key{Space: "test", Name: name} }

func record(name, value string) store.Record {
	return store.Record{Key: key(name), Value: []byte(value)}
}

func put(name, value string) store.Put { return store.Put(record(name, value)) }

func (s subject) try(now time.Duration, ops ...store.Op) error {
	return s.store.Commit(s.Context(), at(now), ops...)
}

func (s subject) commit(now time.Duration, ops ...store.Op) {
	s.Helper()
	require.NoError(s, s.try(now, ops...))
}

func (s subject) refused(why error, now time.Duration, ops ...store.Op) store.Refusal {
	s.Helper()
	err := s.try(now, ops...)
	require.ErrorIs(s, err, why)
	var refusal *store.Refusal
	require.ErrorAs(s, err, &refusal)
	return *refusal
}

func (s subject) get(now time.Duration, keys ...store.Key) []store.Record {
	s.Helper()
	records, err := s.store.Get(s.Context(), at(now), keys...)
	require.NoError(s, err)
	return records
}

func (s subject) names(now time.Duration, query store.Query) (names []string) {
	s.Helper()
	records, err := s.store.List(s.Context(), at(now), query)
	require.NoError(s, err)
	for _, record := range records {
		require.Equal(s, query.Space, record.Key.Space)
		names = append(names, record.Key.Name)
	}
	return names
}

func endedContext(s subject) {
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	require.ErrorIs(s, s.store.Commit(ctx, at(0), put("a", "1")), context.Canceled)
	_, err := s.store.Get(ctx, at(0), key("a"))
	require.ErrorIs(s, err, context.Canceled)
	_, err = s.store.List(ctx, at(0), store.Query{Space: "test"})
	require.ErrorIs(s, err, context.Canceled)
	require.Empty(s, s.get(0, key("a")))
}
