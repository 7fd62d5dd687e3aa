package guard

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/did"
)

var errNoGrant = errors.New("a guard needs either a Contract or a Chain")

// ownGrant compiles the configured contract, or verifies the configured chain.
func (g *Guard) ownGrant(ctx context.Context, agent *did.Signer) (*authority.Grant, error) {
	if (g.config.Contract == nil) == (g.config.Chain == nil) {
		return nil, errNoGrant
	}
	if g.config.Contract != nil {
		return authority.NewGrant(g.config.Contract, g.config.Gate)
	}
	verifier, err := g.verifier(ctx)
	if err != nil {
		return nil, err
	}
	grant, err := verifier.Verify(g.config.Chain)
	if err != nil {
		return nil, err
	}
	key, known := grant.HolderKey()
	if !known && len(grant.Gates()) == 1 {
		return grant, nil // the issuer named an agent that has no key to hold
	}
	challenge := []byte("ambit-holder/1\n" + rand.Text())
	signature, err := agent.Sign(ctx, challenge)
	if err != nil {
		return nil, err
	}
	if !known || key.Verify(challenge, signature) != nil {
		return nil, fmt.Errorf("%w: it is held by %.100q, and this agent, %s, does not have that key", authority.ErrInvalidChain, grant.Holder(), agent.DID())
	}
	return grant, nil
}

// trustCache keeps a verifier, and what it has verified, for a short while.
// Revocations are not cached: they are read for every call.
type trustCache struct {
	mu       sync.Mutex
	verifier *authority.Verifier
	loadedAt time.Time
}

const trustLifetime = 10 * time.Second

func (g *Guard) verifier(ctx context.Context) (*authority.Verifier, error) {
	g.trust.mu.Lock()
	defer g.trust.mu.Unlock()
	if g.trust.verifier != nil && g.now().Sub(g.trust.loadedAt).Abs() < trustLifetime {
		return g.trust.verifier, nil
	}
	trust, err := g.state.Trust(ctx, g.now())
	if err != nil {
		return nil, err
	}
	operator, err := g.keys.Record(ctx, OperatorKey)
	if err != nil {
		return nil, err
	}
	g.trust.verifier, g.trust.loadedAt = newVerifier(trust, g.config, operator, g.agent), g.now()
	return g.trust.verifier, nil
}

// newVerifier adds the configured issuers and the home's own identities, which
// may be zero, to what the store trusts.
func newVerifier(trust authority.Trust, config Config, operator, agent did.Record) *authority.Verifier {
	maps.Copy(trust.Issuers, config.Issuers)
	if operator.DID != "" {
		trust.Issuers[string(operator.DID)] = operator.Key
	}
	trust.Identities[string(operator.DID)], trust.Identities[string(agent.DID)] = operator, agent
	return authority.NewVerifier(trust, config.Gate)
}

// ruleOnCredentials makes the call the presenting agent's, if its chain holds.
func (g *Guard) ruleOnCredentials(ctx context.Context, a *Admission) (authority.Ruling, error) {
	verifier, err := g.verifier(ctx)
	if err != nil {
		return authority.Ruling{}, err
	}
	grant, err := verifier.Verify(a.Call.Credentials.Chain)
	if err != nil {
		return authority.Denial(fmt.Sprintf("The caller's chain does not hold: %v.", err)), nil
	}
	a.grant, a.Request.AgentID = grant, grant.Holder()
	if err := errors.Join(g.describe(ctx, a), g.announceFlows(ctx, grant)); err != nil {
		return authority.Ruling{}, err
	}
	return g.state.CheckProof(ctx, grant, a.Request, a.Call.Credentials.Proof, g.agentID, a.At)
}
