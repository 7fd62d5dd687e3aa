package authority

import (
	"context"
	"encoding/base64"
	"encoding/json/jsontext"
	"errors"
	"fmt"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
)

const signatureAlgorithm = "Ed25519"

// ErrUntrusted reports a document that no trusted key has signed.
var ErrUntrusted = errors.New("not signed by a trusted key")

// Signed is a T in Agent Authority's envelope: an Ed25519 signature over the
// RFC 8785 form of the payload, in unpadded base64url. Only Open gives the T.
type Signed[T any] struct {
	Payload   jsontext.Value `json:"payload"`
	Signature string         `json:"signature"`
	Algorithm string         `json:"algorithm"`
	Signer    string         `json:"signer"`
}

// Sign puts payload in an envelope that calls its signer name.
func Sign[T any](ctx context.Context, payload T, signer *did.Signer, name string) (Signed[T], error) {
	canonical, err := strictjson.MarshalCanonical(payload)
	if err != nil {
		return Signed[T]{}, err
	}
	signature, err := signer.Sign(ctx, canonical)
	if err != nil {
		return Signed[T]{}, err
	}
	return Signed[T]{canonical, base64.RawURLEncoding.EncodeToString(signature), signatureAlgorithm, name}, nil
}

// Open returns the payload if the signer called name signed it with key.
func (s Signed[T]) Open(key did.PublicKey, name string) (T, error) {
	payload, _, err := s.openWithAny([]did.PublicKey{key}, name)
	return payload, err
}

// openWithAny is Open for a signer with several keys, and says which one signed.
func (s Signed[T]) openWithAny(keys []did.PublicKey, name string) (payload T, key did.PublicKey, err error) {
	canonical, err := strictjson.Canonical(s.Payload)
	if err != nil {
		return payload, key, fmt.Errorf("payload: %w", err)
	}
	if key, err = s.verifyWithAny(canonical, keys, name); err == nil {
		// The canonical bytes are what was signed; the others may hold more digits.
		err = strictjson.UnmarshalClosed(canonical, &payload)
	}
	return payload, key, err
}

func (s Signed[T]) verifyWithAny(canonical []byte, keys []did.PublicKey, name string) (key did.PublicKey, err error) {
	if len(keys) == 0 {
		return key, fmt.Errorf("%w: %s is neither a DID nor enrolled", ErrUntrusted, quote(name))
	}
	for _, key = range keys {
		if err = s.verify(canonical, key, name); err == nil {
			break
		}
	}
	return key, err
}

func (s Signed[T]) verify(canonical []byte, key did.PublicKey, name string) error {
	signature, err := s.signature(name)
	if err != nil {
		return err
	}
	if key.Verify(canonical, signature) == nil {
		return nil
	}
	var payload T
	if kind, ok := any(payload).(legacyHashed); ok {
		legacy, err := legacyForm(canonical, kind.optionalMembers())
		if err == nil && key.Verify(legacy, signature) == nil {
			return nil
		}
	}
	return fmt.Errorf("%w: the signature is not that of %.100q", ErrUntrusted, name)
}

// signature decodes the one accepted spelling of a signature by name.
func (s Signed[T]) signature(name string) ([]byte, error) {
	signature, err := base64.RawURLEncoding.DecodeString(s.Signature)
	switch {
	case s.Algorithm != signatureAlgorithm:
		return nil, fmt.Errorf("%w: the algorithm is %.20q, not %s", ErrUntrusted, s.Algorithm, signatureAlgorithm)
	case s.Signer != name:
		return nil, fmt.Errorf("%w: the signer is %.100q, not %.100q", ErrUntrusted, s.Signer, name)
	case err != nil || base64.RawURLEncoding.EncodeToString(signature) != s.Signature:
		return nil, fmt.Errorf("%w: the signature is not unpadded base64url", ErrUntrusted)
	}
	return signature, nil
}
