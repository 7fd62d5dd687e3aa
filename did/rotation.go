package did

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ambit/ambit/internal/strictjson"
)

const rotationDomain = "ambit-rotation/1\n"

// Rotation hands an identity from one key to the next.
type Rotation struct {
	Key     PublicKey   `json:"key"` // the incoming key
	At      time.Time   `json:"at"`
	Revokes []PublicKey `json:"revokes,omitempty"` // earlier keys that no longer verify at all

	Signature  []byte `json:"signature"`  // by the outgoing key
	Acceptance []byte `json:"acceptance"` // by the incoming key, so that nobody claims another's
}

// Rotated returns the record after a rotation to next, which also revokes any
// earlier keys given. The provider must hold both r.Key and next. It is for
// providers that keep their own keys; a Keyring has Rotate.
func (r Record) Rotated(ctx context.Context, provider DIDProvider, next PublicKey, at time.Time, revoke ...PublicKey) (Record, error) {
	if provider == nil {
		return Record{}, ErrNoProvider
	}
	rotation := Rotation{Key: next, At: at.UTC().Truncate(time.Millisecond), Revokes: slices.Clone(revoke)}
	statement, err := rotation.statement(r)
	if err != nil {
		return Record{}, err
	}
	if rotation.Signature, err = provider.Sign(ctx, r, statement); err != nil {
		return Record{}, err
	}
	if rotation.Acceptance, err = provider.Sign(ctx, Record{DID: r.DID, Key: next}, statement); err != nil {
		return Record{}, err
	}
	rotated := Record{r.DID, next, append(slices.Clip(r.Rotations), rotation)}
	if err := rotated.Validate(); err != nil {
		return Record{}, err
	}
	return rotated, nil
}

// statement is what both keys sign.
func (r Rotation) statement(before Record) ([]byte, error) {
	body, err := strictjson.MarshalCanonical(struct {
		DID      DID         `json:"did"`
		Number   int         `json:"number"`
		Outgoing PublicKey   `json:"outgoing"`
		Key      PublicKey   `json:"key"`
		At       time.Time   `json:"at"`
		Revokes  []PublicKey `json:"revokes"`
	}{before.DID, len(before.Rotations) + 1, before.Key, r.Key, r.At.UTC(), r.Revokes})
	return append([]byte(rotationDomain), body...), err
}

func (r Rotation) check(before Record) error {
	earlier := before.Keys()
	if slices.Contains(earlier, r.Key) {
		return errors.New("returns to an earlier key")
	}
	for _, key := range r.Revokes {
		if !slices.Contains(earlier, key) {
			return fmt.Errorf("revokes %s, which is not an earlier key of this identity", key)
		}
	}
	statement, err := r.statement(before)
	switch {
	case err != nil:
		return err
	case before.Key.Verify(statement, r.Signature) != nil:
		return errors.New("is not signed by the outgoing key")
	case r.Key.Verify(statement, r.Acceptance) != nil:
		return errors.New("is not signed by the incoming key")
	}
	return nil
}

func (r Rotation) equal(other Rotation) bool {
	return r.Key == other.Key && r.At.Equal(other.At) && slices.Equal(r.Revokes, other.Revokes)
}
