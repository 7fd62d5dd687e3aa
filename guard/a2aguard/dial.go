package a2aguard

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2aclient"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/coherence"
	"github.com/ambit/ambit/did"
)

// Why Dial refuses a peer. A peer with no Alignment Card gives card.ErrNoAlignment.
var (
	ErrIncoherent    = errors.New("the agents' cards do not let them work together")
	ErrForeignOrigin = errors.New("outside the peer's origin")
)

// IncoherentError is ErrIncoherent with the comparison behind it.
type IncoherentError struct{ Result coherence.Result }

func (e *IncoherentError) Error() string {
	var reasons []string
	for _, conflict := range e.Result.Values.Conflicts {
		reasons = append(reasons, conflict.Description)
	}
	if reasons == nil && e.Result.Resolution != nil {
		reasons = []string{e.Result.Resolution.Reason}
	}
	why := cmp.Or(strings.Join(reasons, "; "), fmt.Sprintf("Their values score %.2f, and %.2f is needed", e.Result.Score, coherence.MinScore))
	return fmt.Sprintf("%v: %.500q", ErrIncoherent, why)
}

func (e *IncoherentError) Unwrap() error { return ErrIncoherent }

// Peer is the agent that gets the work.
type Peer struct {
	// URL is the peer's origin or, with a path, where its Agent Card is.
	URL string
	// AgentID is that of the peer's guard, and the only one for which proofs hold.
	// It is never taken from the peer, which could name a third agent and pass
	// the request on as the caller's.
	AgentID string
}

// Caller is the agent that hands work over. It needs Card, Chain and Signer.
type Caller struct {
	Card   *card.Card
	Chain  authority.Chain
	Signer *did.Signer // has the key of the chain's holder

	// TaskValues are the values that the work needs; by default, all that either card declares.
	TaskValues []string
	// HTTP is http.DefaultClient by default. It follows no redirect to another origin.
	HTTP *http.Client
	// Now is the clock; by default, time.Now.
	Now func() time.Time
}

// Dial fetches a peer's cards and, if the two Alignment Cards cohere, returns a
// client that sends the caller's chain and a fresh proof with each request. It
// sends nothing outside the peer's origin.
//
// When the peer's guard blocks a request, the client's error is a *guard.BlockedError
// as well as an *a2a.Error.
func Dial(ctx context.Context, peer Peer, caller Caller, options ...a2aclient.FactoryOption) (*a2aclient.Client, error) {
	p, err := newProver(peer, caller)
	if err != nil {
		return nil, err
	}
	site, err := newSite(peer.URL, cmp.Or(caller.HTTP, http.DefaultClient))
	if err != nil {
		return nil, err
	}
	agent, alignment, err := site.cards(ctx)
	if err != nil {
		return nil, err
	}
	p.peerCard = alignment
	if err := p.checkCoherence(); err != nil {
		return nil, err
	}
	p.resource = resourceOf(agent)
	transports := []a2aclient.FactoryOption{a2aclient.WithJSONRPCTransport(site.client), a2aclient.WithRESTTransport(site.client)}
	// The proof comes last, so that it covers what other interceptors did.
	return a2aclient.NewFromCard(ctx, agent, slices.Concat(transports, options, []a2aclient.FactoryOption{a2aclient.WithCallInterceptors(p)})...)
}

func newProver(peer Peer, caller Caller) (*prover, error) {
	switch {
	case peer.AgentID == "":
		return nil, errors.New("name the peer's AgentID, for which proofs are made")
	case caller.Card == nil:
		return nil, errors.New("the caller needs an Alignment Card")
	case caller.Signer == nil:
		return nil, did.ErrNoProvider
	}
	terms, err := caller.Chain.Terms()
	if err != nil {
		return nil, fmt.Errorf("the caller's chain: %w", err)
	}
	chain, err := caller.Chain.MarshalJSON()
	if err != nil {
		return nil, err
	}
	if caller.Now == nil {
		caller.Now = time.Now
	}
	return &prover{Caller: caller, audience: peer.AgentID, holder: terms[len(terms)-1].SubjectAgentID, encodedChain: base64.RawURLEncoding.EncodeToString(chain)}, nil
}
