package handshake

import (
	"context"
	"slices"
	"time"
	"uuid"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/envelope"
)

// Offer starts a session with a peer, and returns the envelope to deliver.
func (a *Agent) Offer(ctx context.Context, peer did.DID, proposal Proposal, now time.Time) (*Session, *envelope.Envelope, error) {
	if err := checkRequested(proposal.Capabilities); err != nil {
		return nil, nil, err
	}
	s, err := a.newSession(ctx, peer, uuid.NewV4().String(), now)
	if err != nil {
		return nil, nil, err
	}
	s.initiator = true
	s.mu.Lock()
	defer s.mu.Unlock()
	next, err := s.prepareOffer(ctx, proposal, now)
	if err != nil {
		return nil, nil, err
	}
	if err := a.remember(s, now); err != nil {
		return nil, nil, err
	}
	if err := s.commit(ctx, next, now); err != nil {
		a.forget(s)
		return nil, nil, err
	}
	return s, next.sent, nil
}

func (s *Session) prepareOffer(ctx context.Context, proposal Proposal, now time.Time) (*step, error) {
	unrotated, err := s.peer.Record()
	if err != nil {
		return nil, err
	}
	next := &step{standing: s.standing}
	if next.channel, err = s.channelTo(unrotated); err != nil {
		return nil, err
	}
	own, err := s.introduce()
	if err != nil {
		return nil, err
	}
	if err := next.prepare(ctx, typeOffer, offerBody{own, proposal.Purpose, proposal.Capabilities, s.agent.sessionSeconds()}, now); err != nil {
		return nil, err
	}
	next.state, next.offeredAt = OfferSent, next.sent.IssuedAt
	next.terms = Terms{Initiator: own.party(), Purpose: proposal.Purpose, Capabilities: slices.Clone(proposal.Capabilities)}
	return next, checkHandshakeSize(next.sent.Body)
}

func (s *Session) onReply(ctx context.Context, next *step, now time.Time) error {
	var reply replyBody
	if err := next.received.Decode(typeReply, &reply); err != nil {
		return err
	}
	if err := s.adoptReply(&next.terms, reply); err != nil {
		return err
	}
	if err := s.checkValues(next.terms, now); err != nil {
		return err
	}
	attestation, err := s.attest(ctx, reply.Challenge, now)
	if err != nil {
		return err
	}
	if next.issuers, err = s.assess(ctx, &next.terms.Responder, reply.Attestation, now); err != nil {
		return err
	}
	next.state = ReplySent
	return next.prepare(ctx, typeConfirm, confirmBody{grant{next.received.Hash().String(), next.terms.Responder.Trust}, attestation}, now)
}

// adoptReply narrows the offered terms to the reply's, which may add nothing.
func (s *Session) adoptReply(terms *Terms, reply replyBody) error {
	if err := reply.check(s.peer); err != nil {
		return err
	}
	if err := s.checkAnswers(reply.InReplyTo); err != nil {
		return err
	}
	matched, unsupported := intersect(terms.Capabilities, reply.Matched)
	if len(matched) == 0 || !slices.Equal(matched, reply.Matched) || !slices.Equal(unsupported, reply.Unsupported) {
		return envelope.ErrTermsMismatch.Errorf("the reply's capabilities are not a split of those requested")
	}
	if reply.Seconds < 1 || reply.Seconds > s.agent.sessionSeconds() {
		return envelope.ErrTermsMismatch.Errorf("sessionSeconds must be from 1 to the offer's %d", s.agent.sessionSeconds())
	}
	terms.Responder, terms.Capabilities, terms.Unsupported = reply.party(), matched, unsupported
	terms.ExpiresAt = expiry(s.offeredAt, reply.Seconds)
	return nil
}

func (s *Session) onAccept(next *step) error {
	var accept grant
	if err := next.received.Decode(typeAccept, &accept); err != nil {
		return err
	}
	next.state, next.terms.Initiator.Trust = Established, accept.Trust
	return s.checkGrant(accept)
}
