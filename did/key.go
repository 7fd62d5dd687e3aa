package did

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/multiformats/go-multibase"
	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
)

// ErrSignature reports a signature that does not verify.
var ErrSignature = errors.New("the signature does not verify")

// ed25519Multicodec marks a multibase value as an Ed25519 public key.
const ed25519Multicodec = "\xed\x01"

// PublicKey is an Ed25519 public key. Its text form is publicKeyMultibase.
type PublicKey [ed25519.PublicKeySize]byte

// Verify checks a signature. A small-order key, under which anyone could sign,
// verifies nothing.
func (k PublicKey) Verify(message, signature []byte) error {
	if !ed25519.Verify(k[:], message, signature) {
		return ErrSignature
	}
	return nil
}

func (k PublicKey) String() string {
	return multibase.MustNewEncoder(multibase.Base58BTC).Encode(append([]byte(ed25519Multicodec), k[:]...))
}

// MarshalText writes the key as publicKeyMultibase.
func (k PublicKey) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads a key in publicKeyMultibase form.
func (k *PublicKey) UnmarshalText(text []byte) error {
	const length = 48 // checked first, since base58 decoding is quadratic
	if len(text) == length {
		encoding, decoded, err := multibase.Decode(string(text))
		raw, marked := bytes.CutPrefix(decoded, []byte(ed25519Multicodec))
		if err == nil && encoding == multibase.Base58BTC && marked && len(raw) == len(k) {
			*k = PublicKey(raw)
			return nil
		}
	}
	return fmt.Errorf("%w: want an Ed25519 key in multibase form, which starts z6Mk", ErrMalformed)
}
