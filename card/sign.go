package card

import (
	"context"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/aapsig"
)

// Sign returns a copy of the card with a signature: base64 Ed25519 over the other
// members as compact, key-sorted, ASCII-escaped JSON.
func (c *Card) Sign(ctx context.Context, signer *did.Signer) (*Card, error) {
	signed, err := aapsig.Sign(ctx, c, signer)
	if err != nil {
		return nil, err
	}
	return Parse(signed)
}

// Verify checks that a trusted key signed the card as it now is. It returns
// did.ErrSignature if not.
func (c *Card) Verify(trusted did.PublicKey) error { return aapsig.Verify(c, c.Signature, trusted) }
