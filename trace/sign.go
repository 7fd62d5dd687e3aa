package trace

import (
	"context"
	"crypto/sha256"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/aapsig"
)

// Sign returns a copy of the trace with a signature, made as a card's is.
func (t *Trace) Sign(ctx context.Context, signer *did.Signer) (*Trace, error) {
	signed, err := aapsig.Sign(ctx, t, signer)
	if err != nil {
		return nil, err
	}
	return Parse(signed)
}

// VerifySignature checks that a trusted key signed the trace as it now is. It
// returns did.ErrSignature if not.
func (t *Trace) VerifySignature(trusted did.PublicKey) error {
	return aapsig.Verify(t, t.Signature, trusted)
}

// Root is the head of the protocol's hash chain, for traces kept outside an audit log.
type Root [sha256.Size]byte

// Genesis is the root of no traces: SHA-256("genesis").
func Genesis() Root { return sha256.Sum256([]byte("genesis")) }

// Next is the root after one more trace: SHA-256(root ‖ SHA-256(trace)), with the
// trace as compact, key-sorted, ASCII-escaped JSON.
func (r Root) Next(t *Trace) (Root, error) {
	data, err := aapsig.Canonical(t)
	if err != nil {
		return Root{}, err
	}
	digest := sha256.Sum256(data)
	return sha256.Sum256(append(r[:], digest[:]...)), nil
}
