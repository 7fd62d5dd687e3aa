package card

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"time"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/aapsig"
	"github.com/ambit/ambit/internal/strictjson"
)

// ErrRevoked reports a card that its issuer has withdrawn.
var ErrRevoked = errors.New("the card is revoked")

// Revocations lists the cards that an issuer has withdrawn.
type Revocations struct {
	Revocations []Revocation `json:"revocations"`
	// UpdatedAt lets a reader refuse a list older than one it has seen.
	UpdatedAt time.Time `json:"updated_at"`
}

// Revocation withdraws one card from a time on.
type Revocation struct {
	CardID    string    `json:"card_id"`
	RevokedAt time.Time `json:"revoked_at"`
	Reason    string    `json:"reason"`
}

// Sign returns the list as it is published.
func (r *Revocations) Sign(ctx context.Context, signer *did.Signer) ([]byte, error) {
	return aapsig.Sign(ctx, r, signer)
}

// OpenRevocations reads a published list that a trusted key signed.
func OpenRevocations(data []byte, trusted did.PublicKey) (*Revocations, error) {
	var list struct {
		Revocations
		Signature string `json:"signature"`
	}
	if err := strictjson.Unmarshal(data, &list); err != nil {
		return nil, fmt.Errorf("revocation list: %w", err)
	}
	if err := aapsig.Verify(jsontext.Value(data), list.Signature, trusted); err != nil {
		return nil, fmt.Errorf("revocation list: %w", err)
	}
	// The same key signs cards, and a signed card must not pass for an empty list.
	if list.Revocations.Revocations == nil || list.UpdatedAt.IsZero() {
		return nil, errors.New("revocation list: revocations and updated_at are required")
	}
	return &list.Revocations, nil
}

// Check returns ErrRevoked if a card had been revoked by a time.
func (r *Revocations) Check(cardID string, at time.Time) error {
	for _, entry := range r.Revocations {
		if entry.CardID == cardID && !at.Before(entry.RevokedAt) {
			return fmt.Errorf("%w since %s: %s", ErrRevoked, entry.RevokedAt.Format(time.RFC3339), entry.Reason)
		}
	}
	return nil
}
