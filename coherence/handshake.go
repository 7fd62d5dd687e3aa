package coherence

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/aapsig"
)

const signatureAlgorithm = "Ed25519"

// NewRequest starts a handshake, with a fresh request id. The task may be nil.
func NewRequest(mine *card.Card, task *Task, now time.Time) *Request {
	return &Request{Header{TypeRequest, "req-" + strings.ToLower(rand.Text()), now}, Requester{mine.AgentID, mine.ID}, task}
}

// Respond answers with the responder's card, signed.
func (r *Request) Respond(ctx context.Context, mine *card.Card, signer *did.Signer, now time.Time) (*Response, error) {
	signed, err := mine.Sign(ctx, signer)
	if err != nil {
		return nil, err
	}
	return &Response{Header{TypeResponse, r.RequestID, now}, mine, &Signature{signatureAlgorithm, signed.Signature, string(signer.DID())}}, nil
}

// Verify checks that the response answers a request, with a card that a trusted key signed.
func (r *Response) Verify(request *Request, trusted did.PublicKey) error {
	switch {
	case r.RequestID != request.RequestID || r.Card == nil:
		return fmt.Errorf("%w: it is no answer to request %q", ErrMessage, request.RequestID)
	case r.Signature == nil:
		return r.Card.Verify(trusted)
	case r.Signature.Algorithm != signatureAlgorithm:
		return fmt.Errorf("%w: its algorithm is not %s", did.ErrSignature, signatureAlgorithm)
	}
	return aapsig.Verify(r.Card, r.Signature.Value, trusted)
}

// Propose asks the responder to check a collaboration. Unless the collaboration
// names values, it gets those that both cards declare.
func (r *Response) Propose(mine *card.Card, work Collaboration, now time.Time) *Proposal {
	if work.ValuesIntersection == nil {
		work.ValuesIntersection = align(newParty(mine), newParty(r.Card)).Matched
	}
	return &Proposal{Header{TypeProposal, r.RequestID, now}, mine.ID, r.Card.ID, work}
}

// Judge answers a proposal. No message carries the initiator's card, so the
// responder fetches it. The task's values are the responder's to give: those in
// the proposal are the initiator's choice, and would always score 1. A proposal
// that gives either side a forbidden action does not proceed.
func (p *Proposal) Judge(initiator, responder *card.Card, taskValues []string, now time.Time) (*Verdict, error) {
	if p.InitiatorCardID != initiator.ID || p.ResponderCardID != responder.ID {
		return nil, fmt.Errorf("%w: it is about cards %q and %q", ErrMessage, p.InitiatorCardID, p.ResponderCardID)
	}
	result := Check(initiator, responder, taskValues, now)
	if scope := p.Collaboration.AutonomyScope; scope != nil && result.Proceed &&
		(slices.ContainsFunc(scope.InitiatorActions, card.Compile(initiator).Forbidden) || slices.ContainsFunc(scope.ResponderActions, card.Compile(responder).Forbidden)) {
		result.Proceed, result.Resolution = false, &Resolution{Type: "modified_scope", Reason: "The autonomy scope has an action that its agent's card forbids"}
	}
	return &Verdict{
		Header{TypeVerdict, p.RequestID, now}, Coherence{result.Compatible, result.Score, result.Values},
		result.Proceed, result.Conditions, result.Resolution,
	}, nil
}
