// Package rules holds what Ambit's stores must agree on: how times are kept,
// which amounts are taken, and how long a counter remembers.
//
// A counter is a series of running totals, so the sum over a window is the
// last total less the one in force when the window began. Dropping a total
// from the series can only make that sum larger.
package rules

import (
	"errors"
	"math"
	"time"

	"github.com/shopspring/decimal"
)

const (
	// Exact is how long every total is kept, unless a window was longer.
	Exact = time.Hour
	// Grain is the period of which only the last total is kept after that.
	Grain = 10 * time.Minute
	// Idle is how long a counter outlives its last charge, unless a window was longer.
	Idle = 400 * 24 * time.Hour
	// Never is the expiry of what does not expire.
	Never = math.MaxInt64
)

// Nanos is t in Unix nanoseconds, held between 1970 and Never.
func Nanos(t time.Time) int64 {
	return max(0, int64(t.Sub(time.Unix(0, 0))))
}

// Expiry is Nanos, except that the zero time is Never.
func Expiry(t time.Time) int64 {
	if t.IsZero() {
		return Never
	}
	return Nanos(t)
}

// ExpiryTime undoes Expiry.
func ExpiryTime(nanos int64) time.Time {
	if nanos == Never {
		return time.Time{}
	}
	return time.Unix(0, nanos).UTC()
}

// CheckAmount refuses a negative number, and one whose arithmetic would be slow.
func CheckAmount(amount decimal.Decimal) error {
	const places = 1000
	exponent := int(amount.Exponent())
	if exponent < -places || exponent > places || amount.NumDigits()+exponent > places {
		return errors.New("an amount has at most 1000 digits on each side of the point")
	}
	if amount.IsNegative() {
		return errors.New("an amount cannot be negative")
	}
	return nil
}
