package handshake

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"time"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/envelope"
)

// Binding is the occasion of an attestation. It is the same type as attest.Binding.
type Binding = struct {
	Verifier  string
	Presenter string
	Session   string
}

// Prover attests to a principal. An *attest.Prover is one.
type Prover interface {
	// Commitment must equal that of the provider's principal.
	Commitment() string
	// Answer returns JSON for the challenge's verifier, or nil if it has nothing to show.
	Answer(ctx context.Context, challenge []byte, binding Binding, now time.Time) ([]byte, error)
}

// Verifier checks attestations. An *attest.Verifier is one.
//
// An error of a Prover or a Verifier reaches the peer if it has an envelope.Code,
// or a method FaultName() string that names one.
type Verifier interface {
	// Challenge returns JSON that tells a Prover what is accepted.
	Challenge() ([]byte, error)
	// VerifyAnswer returns the distinct trusted issuers that vouch for the presenter.
	VerifyAnswer(ctx context.Context, answer []byte, binding Binding, now time.Time) (issuers []string, err error)
}

func (c *Config) mode(ctx context.Context) (Mode, error) {
	provider, knowsPrincipal := c.Provider.(did.PrincipalProvider)
	if !knowsPrincipal || c.Prover == nil {
		return Lightweight, nil
	}
	switch principal, err := provider.Principal(ctx); {
	case err != nil:
		return "", fmt.Errorf("ask for the principal: %w", err)
	case principal == did.Principal{}:
		return Lightweight, nil
	case principal.Commitment != c.Prover.Commitment():
		return "", errors.New("the Prover's commitment is not that of the provider's principal")
	}
	return Full, nil
}

func (s *Session) attest(ctx context.Context, challenge jsontext.Value, now time.Time) (jsontext.Value, error) {
	if s.agent.mode == Lightweight || challenge == nil {
		return nil, nil
	}
	answer, err := s.agent.config.Prover.Answer(ctx, challenge, Binding{Verifier: string(s.peer), Presenter: string(s.agent.DID()), Session: s.id}, now)
	return answer, withCode(err)
}

// assess gives the peer its trust level. It spends the peer's nullifiers, so it
// comes after every check that could still be a fault.
func (s *Session) assess(ctx context.Context, peer *Party, answer jsontext.Value, now time.Time) (issuers []string, err error) {
	if answer != nil {
		if s.agent.config.Verifier == nil || peer.Mode == Lightweight {
			return nil, envelope.ErrTermsMismatch.Errorf("an attestation needs a challenge, and a sender in the mode %s", Full)
		}
		binding := Binding{Verifier: string(s.agent.DID()), Presenter: string(s.peer), Session: s.id}
		if issuers, err = s.agent.config.Verifier.VerifyAnswer(ctx, answer, binding, now); err != nil {
			return nil, withCode(err)
		}
	}
	peer.Trust = min(HandshakeSigned+TrustLevel(len(issuers)), MultiIssuer)
	if peer.Trust < s.agent.config.MinTrust {
		return nil, rejection{envelope.ErrTrustTooLow.Errorf("%v is required, and the peer is %v", s.agent.config.MinTrust, peer.Trust)}
	}
	return issuers, nil
}

func withCode(err error) error {
	var named interface{ FaultName() string }
	if errors.As(err, &named) {
		if code, found := envelope.CodeNamed(named.FaultName()); found {
			return code.Errorf("%w", err)
		}
	}
	return err
}
