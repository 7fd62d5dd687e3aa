package did

import (
	"slices"
	"sync"
	"time"

	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
)

// Verifier checks many signatures of one identity. It validates the record
// once, and keeps each key in the expanded form that verifies fastest.
type Verifier struct {
	record Record
	keys   []func() (*ed25519.ExpandedPublicKey, error)
}

// NewVerifier validates record.
func NewVerifier(record Record) (*Verifier, error) {
	if err := record.Validate(); err != nil {
		return nil, err
	}
	v := &Verifier{record: record}
	for _, key := range record.Keys() {
		v.keys = append(v.keys, sync.OnceValues(func() (*ed25519.ExpandedPublicKey, error) {
			return ed25519.NewExpandedPublicKey(key[:])
		}))
	}
	return v, nil
}

// Record is the identity that v checks.
func (v *Verifier) Record() Record { return v.record }

// Verify checks a signature as of a time, as Record.Verify does.
func (v *Verifier) Verify(message, signature []byte, at time.Time) error {
	return v.record.verify(at, func(i int) error {
		if key := v.key(i); key == nil || !ed25519.VerifyExpanded(key, message, signature) {
			return ErrSignature
		}
		return nil
	})
}

// Claim says that one key of an identity signed a message.
type Claim struct {
	Rotations          int // how many came before that key
	Message, Signature []byte
}

// BatchSize is the number of claims at which FirstFalse is fastest.
const BatchSize = 64

// FirstFalse returns the index of the first claim that does not hold, or -1, in
// about half the time of checking each. Whether a key still counted when it
// signed is for the caller to judge.
func (v *Verifier) FirstFalse(claims []Claim) int {
	batch := ed25519.NewBatchVerifierWithCapacity(len(claims))
	for _, claim := range claims {
		batch.AddExpanded(v.key(claim.Rotations), claim.Message, claim.Signature)
	}
	_, holds := batch.Verify(nil)
	return slices.Index(holds, false)
}

func (v *Verifier) key(rotations int) *ed25519.ExpandedPublicKey {
	if rotations < 0 || rotations >= len(v.keys) {
		return nil
	}
	key, _ := v.keys[rotations]() // nil, if it is no point of the curve
	return key
}
