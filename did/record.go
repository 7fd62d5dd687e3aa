package did

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Grace is how long an outgoing key still verifies after its rotation.
const Grace = 30 * 24 * time.Hour

// MaxRotations is the most rotations that one identity may have.
const MaxRotations = 1000

// Faults of a record. ErrExpired and ErrRevoked come wrapped with ErrSignature.
var (
	ErrRotation = errors.New("the key history does not verify")
	ErrExpired  = errors.New("the key was rotated out, and its grace period is over")
	ErrRevoked  = errors.New("the key is revoked")
)

// Record is the public half of an identity. It needs no registry: the DID holds
// the first key, and each key signed the rotation to the next.
type Record struct {
	DID       DID        `json:"did"`
	Key       PublicKey  `json:"key"` // the key that signs now
	Rotations []Rotation `json:"rotations,omitempty"`
}

// Record is the identity as it was before any rotation.
func (d DID) Record() (Record, error) {
	key, err := d.FirstKey()
	if err != nil {
		return Record{}, err
	}
	return Record{DID: d, Key: key}, nil
}

// Validate checks that the rotations lead from the DID's first key to Key. It
// cannot show that there is no later rotation; a Resolver knows that.
func (r Record) Validate() error {
	sofar, err := r.DID.Record()
	if err != nil {
		return err
	}
	if len(r.Rotations) > MaxRotations {
		return fmt.Errorf("%w: it has more than the limit of %d rotations", ErrRotation, MaxRotations)
	}
	for i, rotation := range r.Rotations {
		if err := rotation.check(sofar); err != nil {
			return fmt.Errorf("%w: rotation %d %w", ErrRotation, i+1, err)
		}
		sofar.Key, sofar.Rotations = rotation.Key, r.Rotations[:i+1]
	}
	if sofar.Key != r.Key {
		return fmt.Errorf("%w: no rotation leads to %s", ErrRotation, r.Key)
	}
	return nil
}

// Keys lists every key that the identity has had, the first one first.
func (r Record) Keys() []PublicKey {
	first, _ := r.DID.FirstKey() // the zero key of a malformed DID verifies nothing
	keys := []PublicKey{first}
	for _, rotation := range r.Rotations {
		keys = append(keys, rotation.Key)
	}
	return keys
}

// Revoked reports whether a rotation has revoked key.
func (r Record) Revoked(key PublicKey) bool {
	return slices.ContainsFunc(r.Rotations, func(rotation Rotation) bool { return slices.Contains(rotation.Revokes, key) })
}

// Extends reports whether r is older itself, or older with further rotations.
func (r Record) Extends(older Record) bool {
	return r.DID == older.DID && len(r.Rotations) >= len(older.Rotations) &&
		slices.EqualFunc(r.Rotations[:len(older.Rotations)], older.Rotations, Rotation.equal)
}

// Later returns the longer of two histories of one identity, and ErrRotation if
// they part ways, as they do when an outgoing key is used to rotate again.
func (r Record) Later(other Record) (Record, error) {
	switch {
	case r.Extends(other):
		return r, nil
	case other.Extends(r):
		return other, nil
	}
	return Record{}, fmt.Errorf("%w: two histories of %s contradict each other", ErrRotation, r.DID)
}

// Verify validates the record and checks a signature as of a time. For a live
// message, pass the present. Pass an earlier time only if something other than
// the signer's word shows that the signature existed by then.
func (r Record) Verify(message, signature []byte, at time.Time) error {
	if err := r.Validate(); err != nil {
		return err
	}
	keys := r.Keys()
	return r.verify(at, func(i int) error { return keys[i].Verify(message, signature) })
}

// verify finds the key for which check passes, and says whether it counts at a time.
func (r Record) verify(at time.Time, check func(keyIndex int) error) error {
	if check(len(r.Rotations)) == nil {
		return nil
	}
	for i, rotation := range slices.Backward(r.Rotations) {
		switch {
		case check(i) != nil:
			continue
		case r.Revoked(r.Keys()[i]):
			return fmt.Errorf("%w: %w", ErrSignature, ErrRevoked)
		case !at.Before(rotation.At.Add(Grace)):
			return fmt.Errorf("%w: %w", ErrSignature, ErrExpired)
		}
		return nil
	}
	return ErrSignature
}
