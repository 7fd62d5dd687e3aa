package storetest

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/store"
)

const racers = 32

// race commits each racer's ops at once, and counts those that were accepted.
func (s subject) race(refusal error, ops func(racer int) []store.Op) int {
	var accepted atomic.Int64
	var group sync.WaitGroup
	for racer := range racers {
		group.Go(func() {
			if err := s.try(0, ops(racer)...); err == nil {
				accepted.Add(1)
			} else {
				assert.ErrorIs(s, err, refusal)
			}
		})
	}
	group.Wait()
	return int(accepted.Load())
}

func racingSpends(s subject) {
	require.Equal(s, 1, s.race(store.ErrSpent, func(racer int) []store.Op {
		return []store.Op{put(fmt.Sprint("winner", racer), ""), store.Spend{Key: key("once")}}
	}))
	require.Len(s, s.names(0, store.Query{Space: "test"}), 2)
}

// racingCharges takes the counters in both orders, which deadlocks a store
// that locks as it goes.
func racingCharges(s subject) {
	require.Equal(s, 20, s.race(store.ErrOverLimit, func(racer int) []store.Op {
		ops := []store.Op{charge("a", "0.5", bound("10", time.Hour)), put("x", "1"), put("y", "1"), charge("b", "1")}
		if racer%2 == 0 {
			slices.Reverse(ops)
		}
		return ops
	}))
	require.Equal(s, "20", s.used(0, "b", time.Hour).String())
}

func racingSwaps(s subject) {
	s.commit(0, put("tally", ""))
	var group sync.WaitGroup
	for range racers / 2 {
		group.Go(func() {
			for err := store.ErrConflict; errors.Is(err, store.ErrConflict); {
				var found []store.Record
				if found, err = s.store.Get(s.Context(), at(0), key("tally")); assert.NoError(s, err) {
					err = s.try(0, store.Swap{Record: record("tally", string(found[0].Value)+"x"), Old: found[0].Value})
				}
			}
		})
	}
	group.Wait()
	require.Len(s, s.get(0, key("tally"))[0].Value, racers/2)
}

// racingExpects has each racer write one key provided that the other is
// absent. Both sides win in a store that does not lock what it only reads.
func racingExpects(s subject) {
	for round := range 5 {
		names := []string{fmt.Sprint("left", round), fmt.Sprint("right", round)}
		s.race(store.ErrConflict, func(racer int) []store.Op {
			return []store.Op{store.Expect{Key: key(names[racer%2])}, put(names[1-racer%2], "")}
		})
		require.Len(s, s.get(0, key(names[0]), key(names[1])), 1)
	}
}
