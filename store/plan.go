package store

import (
	"bytes"
	"time"

	"github.com/shopspring/decimal"

	"github.com/ambit/ambit/store/internal/rules"
)

// row is a record as the embedded stores keep it.
type row struct {
	value   []byte
	expires int64
}

// counter is the head of a series of running totals; see package rules.
type counter struct {
	total   decimal.Decimal
	last    int64         // when it was last charged
	longest time.Duration // the longest window that it has been asked about
	thinned int64         // the series has been thinned before this time
}

func (c counter) expires() int64 {
	return c.last + min(int64(max(c.longest, rules.Idle)), rules.Never-c.last)
}

// thinBefore is the time before which one total for each grain is enough.
func (c counter) thinBefore(now int64) int64 {
	horizon := now - int64(max(c.longest, rules.Exact))
	return max(c.thinned, horizon-horizon%int64(rules.Grain))
}

// tables is a store's state, which does not change while a commit is planned.
type tables interface {
	row(Key) (*row, error) // nil if absent
	counter(Key) (counter, error)
	totalAt(key Key, at int64) (decimal.Decimal, error)
}

// plan is what a commit will write, once all its ops have been accepted.
type plan struct {
	from     tables
	now      int64
	rows     map[Key]*row // nil to remove
	counters map[Key]counter
	erases   bool
}

func newPlan(from tables, now int64, ops []Op) (*plan, error) {
	p := &plan{from: from, now: now, rows: map[Key]*row{}, counters: map[Key]counter{}}
	for i, op := range ops {
		refusal, err := p.add(op)
		if err != nil {
			return nil, err
		}
		if refusal != nil {
			refusal.Op = i
			return nil, refusal
		}
	}
	return p, nil
}

func (p *plan) add(op Op) (refusal *Refusal, err error) {
	switch op := op.(type) {
	case Spend:
		refusal, err = p.expect(op.Key, nil, ErrSpent)
		p.put(Record{Key: op.Key, Expires: op.Expires})
	case Put:
		p.put(Record(op))
	case Swap:
		refusal, err = p.expect(op.Key, op.Old, ErrConflict)
		p.put(op.Record)
	case Delete:
		return p.remove(op)
	case Expect:
		return p.expect(op.Key, op.Value, ErrConflict)
	case Charge:
		return p.charge(op)
	}
	return refusal, err
}

func (p *plan) put(record Record) {
	p.rows[record.Key] = &row{record.Value, rules.Expiry(record.Expires)}
}

func (p *plan) row(key Key) (*row, error) {
	if planned, ok := p.rows[key]; ok {
		return planned, nil
	}
	return p.from.row(key)
}

func (p *plan) remove(op Delete) (*Refusal, error) {
	if op.Old != nil {
		if refusal, err := p.expect(op.Key, op.Old, ErrConflict); refusal != nil || err != nil {
			return refusal, err
		}
	}
	have, err := p.row(op.Key)
	if have != nil {
		p.rows[op.Key], p.erases = nil, true
	}
	return nil, err
}

func (p *plan) expect(key Key, want []byte, otherwise error) (*Refusal, error) {
	have, err := p.row(key)
	if err != nil {
		return nil, err
	}
	exists := have != nil && have.expires >= p.now
	if exists != (want != nil) || exists && !bytes.Equal(have.value, want) {
		return &Refusal{Err: otherwise}, nil
	}
	return nil, nil
}

func (p *plan) charge(op Charge) (_ *Refusal, err error) {
	c, planned := p.counters[op.Counter]
	if !planned {
		if c, err = p.from.counter(op.Counter); err != nil {
			return nil, err
		}
	}
	for i, bound := range op.Bounds {
		before, err := p.from.totalAt(op.Counter, p.now-int64(bound.Window))
		if err != nil {
			return nil, err
		}
		if used := c.total.Sub(before); used.Add(op.Amount).GreaterThan(bound.Max) {
			return &Refusal{Err: ErrOverLimit, Bound: i, Used: used}, nil
		}
		c.longest = max(c.longest, bound.Window)
	}
	c.total = c.total.Add(op.Amount)
	c.last = max(c.last, p.now) // a clock that went back must not age a charge
	p.counters[op.Counter] = c
	return nil, nil
}

// record copies a row out. The value is never nil, which as Old would mean absent.
func (r row) record(key Key) Record {
	return Record{key, append([]byte{}, r.value...), rules.ExpiryTime(r.expires)}
}
