package attest

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ambit/ambit/internal/strictjson"
)

// challenge tells a prover what a verifier accepts. It names neither the verifier
// nor the time: a verifier that chose those could link a member's proofs.
type challenge struct {
	Circuit       string    `json:"circuit"`
	Key           Pin       `json:"verifyingKey"`
	WindowSeconds uint32    `json:"windowSeconds"`
	Roots         []Element `json:"trustedRoots"`
}

// Challenge returns the JSON that tells a Prover what this verifier accepts.
func (v *Verifier) Challenge() ([]byte, error) {
	roots := slices.SortedFunc(maps.Keys(*v.issuerOf.Load()), func(a, b Element) int {
		return strings.Compare(a.String(), b.String())
	})
	return json.Marshal(challenge{Circuit, v.key.pin, uint32(v.window / time.Second), roots})
}

// VerifyAnswer is Verify for the JSON that Prover.Answer returns.
func (v *Verifier) VerifyAnswer(ctx context.Context, answer []byte, binding Binding, now time.Time) ([]string, error) {
	list, err := strictjson.Parse(answer)
	if err != nil {
		return nil, malformed("%w", err)
	}
	var attestations []Attestation
	for item := range list.Items() {
		if len(attestations) == MaxAttestations {
			return nil, malformed("more than %d attestations", MaxAttestations)
		}
		attestation, err := ParseAttestation([]byte(item.Raw()))
		if err != nil {
			return nil, err
		}
		attestations = append(attestations, attestation)
	}
	return v.Verify(ctx, binding, now, attestations...)
}

// Prover answers verifiers' challenges for one member.
type Prover struct {
	key         *ProvingKey
	secret      *Secret
	memberships []Membership
}

// NewProver takes a secret's memberships, one for each root that it can show.
func NewProver(key *ProvingKey, secret *Secret, memberships ...Membership) (*Prover, error) {
	if key == nil || secret == nil || len(memberships) == 0 {
		return nil, errors.New("a prover needs a proving key, a secret and a membership")
	}
	for _, membership := range memberships {
		if membership.Commitment != secret.Commitment() || !membership.leadsToRoot() {
			return nil, fmt.Errorf("%w: the membership under %s is not this secret's", ErrNotMember, membership.Root)
		}
	}
	return &Prover{key, secret, slices.Clone(memberships)}, nil
}

// Commitment is the member's, as text.
func (p *Prover) Commitment() string { return p.secret.Commitment().String() }

// Answer returns a JSON list of attestations, one for each root that both sides
// have, or nil if they have none in common.
func (p *Prover) Answer(ctx context.Context, challengeJSON []byte, binding Binding, now time.Time) ([]byte, error) {
	var asked challenge
	if err := strictjson.UnmarshalClosed(challengeJSON, &asked); err != nil {
		return nil, malformed("challenge: %w", err)
	}
	if err := checkCircuit(asked.Circuit); err != nil {
		return nil, err
	}
	window, err := windowOrDefault(time.Duration(asked.WindowSeconds) * time.Second)
	if err != nil {
		return nil, malformed("challenge: %w", err)
	}
	var attestations []Attestation
	for _, membership := range p.memberships {
		if !slices.Contains(asked.Roots, membership.Root) || len(attestations) == MaxAttestations {
			continue
		}
		if asked.Key != p.key.verifying.pin {
			return nil, fmt.Errorf("%w: the verifier pins %s, and the proving key is for %s", ErrKeyMismatch, asked.Key, p.key.verifying.pin)
		}
		attestation, err := p.key.Prove(ctx, Claim{p.secret, membership, binding, window}, now)
		if err != nil {
			return nil, err
		}
		attestations = append(attestations, attestation)
	}
	if attestations == nil {
		return nil, nil
	}
	return json.Marshal(attestations)
}
