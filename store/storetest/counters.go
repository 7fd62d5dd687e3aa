package storetest

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/store"
)

const day = 24 * time.Hour

func bound(limit string, window time.Duration) store.Bound {
	return store.Bound{Max: decimal.RequireFromString(limit), Window: window}
}

func charge(name, amount string, bounds ...store.Bound) store.Charge {
	return store.Charge{Counter: key(name), Amount: decimal.RequireFromString(amount), Bounds: bounds}
}

// used reads a counter through a charge that must be refused.
func (s subject) used(now time.Duration, name string, window time.Duration) decimal.Decimal {
	s.Helper()
	return s.refused(store.ErrOverLimit, now, charge(name, "1", bound("0", window))).Used
}

func slidingWindow(s subject) {
	limit := bound("10", time.Minute)
	s.commit(0, charge("c", "6", limit), put("c", "a record may share a counter's key"))
	s.commit(30*time.Second, charge("c", "4", limit), charge("other", "10", limit))
	s.commit(30*time.Second, charge("c", "0", limit))
	require.Equal(s, "10", s.refused(store.ErrOverLimit, time.Minute-1, charge("c", "1", limit)).Used.String())
	s.refused(store.ErrOverLimit, time.Minute, charge("c", "7", limit))
	s.commit(time.Minute, charge("c", "6", limit))
	require.Equal(s, "6", s.used(90*time.Second, "c", time.Minute).String())
	require.Equal(s, "0", s.used(2*time.Minute, "c", time.Minute).String())
}

func exactAmounts(s subject) {
	limit := bound("0.3", time.Hour)
	s.commit(0, charge("small", "0.1", limit))
	s.commit(1, charge("small", "0.2", limit))
	s.refused(store.ErrOverLimit, 2, charge("small", "1e-40", limit))
	s.commit(0, charge("large", "1e30"))
	s.commit(1, charge("large", "0.000000001"))
	require.Equal(s, "1000000000000000000000000000000.000000001", s.used(2, "large", time.Hour).String())
}

func severalBounds(s subject) {
	bounds := []store.Bound{bound("2", time.Minute), bound("3", time.Hour)}
	s.commit(0, charge("c", "2", bounds...))
	require.Equal(s, 0, s.refused(store.ErrOverLimit, 0, charge("c", "1", bounds...)).Bound)
	require.Equal(s, 1, s.refused(store.ErrOverLimit, time.Minute, charge("c", "2", bounds...)).Bound)
	s.commit(time.Minute, charge("c", "1", bounds...))
}

func longerWindow(s subject) {
	for i := range time.Duration(31) {
		s.commit(i*day, charge("c", "1", bound("1", time.Second)))
	}
	require.Equal(s, "31", s.used(30*day, "c", 31*day).String())
	require.Equal(s, "7", s.used(30*day, "c", 7*day).String())

	s.commit(30*day, charge("lasting", "1", bound("1", math.MaxInt64)))
	s.commit(31*day, charge("lasting", "1", bound("1", time.Second)))
	s.commit(5000 * day)
	require.Equal(s, "2", s.used(5000*day, "lasting", math.MaxInt64).String())
}

func clockGoesBack(s subject) {
	limit := bound("2", time.Minute)
	s.commit(time.Hour, charge("c", "1", limit))
	s.commit(0, charge("c", "1", limit))
	for _, now := range []time.Duration{-day, 0, 2 * time.Minute, time.Hour + time.Second} {
		s.refused(store.ErrOverLimit, now, charge("c", "1", limit))
	}
	s.commit(time.Hour+time.Minute, charge("c", "2", limit))
}

func badCharges(s subject) {
	for _, op := range []store.Op{
		charge("c", "-1"), charge("c", "1e5000"), charge("c", "1e-5000"),
		charge("c", "1", bound("1e5000", time.Hour)), charge("c", "1", bound("5", 0)), nil,
	} {
		require.Error(s, s.try(0, put("a", "1"), op))
	}
	require.Empty(s, s.get(0, key("a")))
	require.Equal(s, "0", s.used(0, "c", time.Hour).String())
}

// longHistory holds a counter against a plain list of charges. A window that
// the counter was charged under is exact; a longer one may err, but only
// upwards, and by no more than the charges of the hour before it.
func longHistory(s subject) {
	const window = 90 * time.Minute
	random := rand.New(rand.NewPCG(1, 2))
	var times []time.Duration
	since := func(start time.Duration) (count int64) {
		for _, at := range times {
			if at > start {
				count++
			}
		}
		return count
	}
	var now time.Duration
	for range 150 {
		now += time.Duration(random.Int64N(int64([]time.Duration{1, time.Minute, 5 * time.Minute, time.Hour}[random.IntN(4)])))
		s.commit(now, charge("c", "1", bound("1000", window)))
		times = append(times, now)
		require.Equal(s, since(now-window), s.used(now, "c", window).IntPart())
		longer := window + time.Duration(random.Int64N(int64(day/2)))
		used := s.used(now, "c", longer).IntPart()
		require.GreaterOrEqual(s, used, since(now-longer))
		require.LessOrEqual(s, used, since(now-longer-time.Hour))
	}
}
