package authority

import (
	"context"
	"errors"
	"fmt"
	"time"
	"uuid"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/store"
)

// ProofLifetime is how far a proof's time may be from the verifier's clock.
const ProofLifetime = time.Minute

const proofFormat = "ambit-possession/1"

// Proof shows that whoever makes one call holds the last key of a chain. A
// chain is no secret, so without a proof it grants a remote caller nothing.
type Proof struct {
	Format       string  `json:"format"`
	Chain        string  `json:"chain"`    // its digest
	Audience     string  `json:"audience"` // the verifier
	ActionDigest string  `json:"actionDigest"`
	IssuedAt     Instant `json:"issuedAt"`
	Nonce        string  `json:"nonce"`
}

// Prove has the chain's holder vouch for one request to one verifier.
func (c Chain) Prove(ctx context.Context, holder *did.Signer, audience string, request Request, now time.Time) (Signed[Proof], error) {
	proof := Proof{proofFormat, c.digest(len(c.Links)), audience, request.Digest(), InstantOf(now), uuid.NewV4().String()}
	return Sign(ctx, proof, holder, request.AgentID)
}

// CheckProof is Check for a caller who presents a grant. It denies unless the
// holder made the proof just now, for this request and this audience. Spend uses
// the proof up.
func (s *State) CheckProof(ctx context.Context, grant *Grant, request Request, signed Signed[Proof], audience string, now time.Time) (Ruling, error) {
	proof, err := grant.openProof(signed, request, audience, now)
	if err != nil {
		return Ruling{Verdict: verdictf(Deny, "The caller has not proved that it holds %s: %v.", linkName(len(grant.gates)-1, grant.ID()), err)}, nil
	}
	ruling, err := s.Check(ctx, grant, request, now)
	if err == nil && ruling.Decision >= Ask {
		// The nonce is kept well past its window, in case the clock is set back.
		spend := store.Spend{Key: s.key(proofSpace, sha256Hex([]byte(proof.Chain+proof.Nonce))), Expires: proof.IssuedAt.Add(24 * time.Hour)}
		ruling.costs = append(ruling.costs, cost{spend, deniedWith("The proof has been used; make one for each call.")})
	}
	return ruling, err
}

func (g *Grant) openProof(signed Signed[Proof], request Request, audience string, now time.Time) (Proof, error) {
	proof, _, err := signed.openWithAny(g.holderKeys[:min(1, len(g.holderKeys))], g.Holder()) // a proof is fresh, so it needs no grace
	switch {
	case err != nil:
	case proof.Format != proofFormat:
		err = fmt.Errorf("the proof has format %s, and this release reads %q", quote(proof.Format), proofFormat)
	case proof.Chain != g.digest || proof.Audience != audience || proof.ActionDigest != request.Digest():
		err = errors.New("the proof is for another chain, verifier or call")
	case now.Sub(proof.IssuedAt.Time).Abs() > ProofLifetime:
		err = fmt.Errorf("the proof dates from %s", proof.IssuedAt)
	}
	return proof, err
}
