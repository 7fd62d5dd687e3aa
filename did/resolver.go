package did

import (
	"context"
	"sync"
)

// Resolver finds the latest known record of an identity. It is how a verifier
// learns of a rotation or a revocation that the signer would rather not mention.
type Resolver interface {
	Resolve(ctx context.Context, id DID) (Record, error)
}

// Directory is a Resolver that remembers, in memory, the records that it is
// given. The zero value is ready for use.
type Directory struct {
	mu      sync.RWMutex
	records map[DID]Record
}

// Add validates record and keeps it, unless a later one is known. It returns
// ErrRotation for one that contradicts what is known.
func (d *Directory) Add(record Record) error {
	if err := record.Validate(); err != nil || len(record.Rotations) == 0 {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if known, ok := d.records[record.DID]; ok {
		var err error
		if record, err = known.Later(record); err != nil {
			return err
		}
	}
	if d.records == nil {
		d.records = map[DID]Record{}
	}
	d.records[record.DID] = record
	return nil
}

// Resolve implements Resolver. An identity with no known rotation has its first key.
func (d *Directory) Resolve(_ context.Context, id DID) (Record, error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if record, ok := d.records[id]; ok {
		return record, nil
	}
	return id.Record()
}
