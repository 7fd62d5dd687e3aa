package did

import (
	"context"
	"errors"
	"fmt"

	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
)

// Faults of a provider.
var (
	ErrNoProvider = errors.New("no DIDProvider was given, and nothing signs without one")
	ErrUnknownKey = errors.New("the provider does not hold that key")
)

// DIDProvider is how a host supplies keys: from files, a key service or a
// hardware module. Its methods are called from many goroutines at once.
type DIDProvider interface { //nolint:revive // the name that AIP gives it
	// Record returns the host's identity for an agent type.
	Record(ctx context.Context, agentType string) (Record, error)
	// Sign returns the plain Ed25519 signature of message under record.Key.
	Sign(ctx context.Context, record Record, message []byte) ([]byte, error)
	// Verify checks that id signed message, and returns ErrSignature if not.
	Verify(ctx context.Context, id DID, message, signature []byte) error
}

// Principal is the person or organisation behind an agent.
type Principal struct {
	ID         string `json:"id"`
	Commitment string `json:"commitment"`
}

// PrincipalProvider is a DIDProvider that also knows its principal.
type PrincipalProvider interface {
	DIDProvider
	Principal(ctx context.Context) (Principal, error)
}

// Signer is one identity of a provider, with the key that it had when asked.
type Signer struct {
	provider  DIDProvider
	agentType string
	record    Record
}

// NewSigner asks provider for the identity of an agent type.
func NewSigner(ctx context.Context, provider DIDProvider, agentType string) (*Signer, error) {
	if provider == nil {
		return nil, ErrNoProvider
	}
	record, err := provider.Record(ctx, agentType)
	if err != nil {
		return nil, fmt.Errorf("identity %s: %w", agentType, err)
	}
	if err := record.Validate(); err != nil {
		return nil, fmt.Errorf("identity %s: %w", agentType, err)
	}
	return &Signer{provider, agentType, record}, nil
}

// Refreshed returns the signer as it is after any rotations since it was made.
func (s *Signer) Refreshed(ctx context.Context) (*Signer, error) {
	fresh, err := NewSigner(ctx, s.provider, s.agentType)
	if err != nil {
		return nil, err
	}
	if !fresh.record.Extends(s.record) {
		return nil, fmt.Errorf("%w: the provider no longer has %s", ErrRotation, s.record.DID)
	}
	return fresh, nil
}

// Record is the signer's public half.
func (s *Signer) Record() Record { return s.record }

// DID is the signer's identifier.
func (s *Signer) DID() DID { return s.record.DID }

// Key is the key under which the signer's signatures verify.
func (s *Signer) Key() PublicKey { return s.record.Key }

// Sign signs message as it is. A caller keeps its kind of message apart from
// all others, with a prefix of its own.
func (s *Signer) Sign(ctx context.Context, message []byte) ([]byte, error) {
	if s == nil || s.provider == nil {
		return nil, ErrNoProvider
	}
	signature, err := s.provider.Sign(ctx, s.record, message)
	if err != nil {
		return nil, fmt.Errorf("sign as %s: %w", s.record.DID, err)
	}
	if len(signature) != ed25519.SignatureSize {
		return nil, fmt.Errorf("sign as %s: the provider returned %d bytes, not an Ed25519 signature", s.record.DID, len(signature))
	}
	return signature, nil
}
