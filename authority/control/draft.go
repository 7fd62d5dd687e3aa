package control

import (
	"context"
	"slices"
	"time"

	"github.com/ambit/ambit/store"
)

// draft is the store as one request sees it: an optimistic transaction. Commits
// only collect ops, and each Get adds an Expect of what it found, so the one real
// commit is refused if anything that the request relied on has changed.
type draft struct {
	store.DataStore
	ops []store.Op

	// blind makes Get find nothing without asking. The commit tests that guess,
	// which saves a check its round trip for revocations.
	blind bool
	// supposed is records that only this request sees.
	supposed []store.Record
}

func (d *draft) Get(ctx context.Context, now time.Time, keys ...store.Key) (found []store.Record, err error) {
	var supposed []store.Record
	for _, record := range d.supposed {
		if i := slices.Index(keys, record.Key); i >= 0 {
			supposed, keys = append(supposed, record), slices.Concat(keys[:i], keys[i+1:])
		}
	}
	if !d.blind && len(keys) > 0 {
		if found, err = d.DataStore.Get(ctx, now, keys...); err != nil {
			return nil, err
		}
	}
	for _, key := range keys {
		expect := store.Expect{Key: key}
		if i := slices.IndexFunc(found, func(r store.Record) bool { return r.Key == key }); i >= 0 {
			expect.Value = found[i].Value
		}
		d.add(expect)
	}
	return append(found, supposed...), nil
}

func (d *draft) Commit(_ context.Context, _ time.Time, ops ...store.Op) error {
	d.add(ops...)
	return nil
}

func (d *draft) add(ops ...store.Op) { d.ops = append(d.ops, ops...) }

// suppose lets this request see what write puts, and stores none of it.
func (d *draft) suppose(write func() error) error {
	before := len(d.ops)
	err := write()
	for _, op := range d.ops[before:] {
		switch op := op.(type) {
		case store.Put:
			d.supposed = append(d.supposed, store.Record(op))
		case store.Swap:
			d.supposed = append(d.supposed, op.Record)
		}
	}
	d.ops = d.ops[:before]
	return err
}
