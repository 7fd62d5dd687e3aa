// Package store is the seam through which Ambit keeps state: records, marks
// that are spent once, and counters over sliding windows.
package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shopspring/decimal"
)

// DataStore keeps state for many goroutines and, if it is durable, for many
// processes. A read sees every commit that returned before the read began.
type DataStore interface {
	// Get returns those of keys that exist and have not expired, in any order.
	Get(ctx context.Context, now time.Time, keys ...Key) ([]Record, error)
	// List returns a page of a space's unexpired records, in byte order of name.
	List(ctx context.Context, now time.Time, query Query) ([]Record, error)
	// Commit applies all of ops or none, and returns once they are durable. If
	// one is refused the error is a *Refusal. A commit, even an empty one, also
	// erases records that have expired.
	Commit(ctx context.Context, now time.Time, ops ...Op) error
}

// Key names a record, a mark or a counter. Both parts may be any text.
type Key struct {
	Space string
	Name  string
}

// Record is a stored value.
type Record struct {
	Key     Key
	Value   []byte
	Expires time.Time // the last moment at which it exists; zero for never
}

// Query selects a page of one space.
type Query struct {
	Space string
	After string // only names above this one; empty for all
	Limit int    // zero for all
}

// Op is one change in a commit: a Spend, Put, Swap, Delete, Expect or Charge.
type Op interface{ op() }

// Spend uses up a key, as an empty record. It is refused with ErrSpent if the
// key exists.
type Spend struct {
	Key     Key
	Expires time.Time
}

// Put writes a record, whatever is there. Only a Delete or an expiry erases
// the earlier value from the files of an embedded store at once.
type Put Record

// Swap writes a record only if it now holds Old, or is absent when Old is nil.
// Otherwise it is refused with ErrConflict.
type Swap struct {
	Record
	Old []byte
}

// Delete erases a record, so that its value is left in no file of an embedded
// store. If Old is not nil, it is refused with ErrConflict unless the record
// holds Old.
type Delete struct {
	Key Key
	Old []byte
}

// Expect changes nothing. It is refused with ErrConflict unless the record
// holds Value, or is absent when Value is nil.
type Expect struct {
	Key   Key
	Value []byte
}

// Charge adds Amount, which is not negative, to a counter. It is refused with
// ErrOverLimit if that would break a bound. A counter's history outlives its
// bounds, so changing them resets nothing.
type Charge struct {
	Counter Key
	Amount  decimal.Decimal
	Bounds  []Bound
}

// Bound caps the sum of a counter's charges over a sliding window. A charge
// stops counting once it is as old as the window.
type Bound struct {
	Max    decimal.Decimal
	Window time.Duration
}

func (Spend) op()  {}
func (Put) op()    {}
func (Swap) op()   {}
func (Delete) op() {}
func (Expect) op() {}
func (Charge) op() {}

// Why an op is refused.
var (
	ErrSpent     = errors.New("already spent")
	ErrConflict  = errors.New("the record has changed")
	ErrOverLimit = errors.New("over the limit")
)

// Refusal says which op stopped a commit.
type Refusal struct {
	Op    int             // its index in the commit
	Err   error           // ErrSpent, ErrConflict or ErrOverLimit
	Bound int             // for ErrOverLimit, the index of the broken bound
	Used  decimal.Decimal // for ErrOverLimit, the sum already in that window
}

func (r *Refusal) Error() string { return fmt.Sprintf("change %d refused: %v", r.Op, r.Err) }

func (r *Refusal) Unwrap() error { return r.Err }
