package handshake

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ambit/ambit/envelope"
)

func (a *Agent) respond(ctx context.Context, offer *envelope.Unverified, now time.Time) (Delivery, error) {
	s, err := a.newSession(ctx, offer.From, offer.SessionID, now)
	if err != nil {
		return Delivery{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	next, err := s.inspect(ctx, offer, now)
	if err != nil {
		return Delivery{}, err
	}
	if offer.ExpiresAt.Before(s.deadline()) {
		s.until.Store(new(offer.ExpiresAt))
	}
	if err := a.remember(s, now); err != nil {
		return Delivery{}, err
	}
	delivery, err := s.negotiate(ctx, next, now)
	if err != nil {
		s.state, s.reason = Closed, err // for an envelope that is waiting on the lock
		a.forget(s)
	}
	return delivery, err
}

func (s *Session) onOffer(ctx context.Context, next *step, now time.Time) error {
	offer, err := readOffer(next.received)
	if err != nil {
		return err
	}
	reply := replyBody{InReplyTo: next.received.Hash().String(), Seconds: min(offer.Seconds, s.agent.sessionSeconds())}
	reply.Matched, reply.Unsupported = intersect(offer.Requested, s.agent.config.Capabilities)
	if reply.introduction, err = s.introduce(); err != nil {
		return err
	}
	next.state, next.terms = ReplySent, Terms{
		Initiator: offer.party(), Responder: reply.party(), Purpose: offer.Purpose,
		Capabilities: reply.Matched, Unsupported: reply.Unsupported, ExpiresAt: expiry(next.received.IssuedAt, reply.Seconds),
	}
	if !now.Before(next.terms.ExpiresAt) {
		return envelope.ErrOfferExpired.Errorf("the session would already be over")
	}
	if err := s.consider(ctx, offer, next.terms, now); err != nil {
		return err
	}
	if reply.Attestation, err = s.attest(ctx, offer.Challenge, now); err != nil {
		return err
	}
	return next.prepare(ctx, typeReply, reply, now)
}

func readOffer(received *envelope.Envelope) (offer offerBody, err error) {
	if err := received.Decode(typeOffer, &offer); err != nil {
		return offer, err
	}
	if err := offer.check(received.From); err != nil {
		return offer, err
	}
	if offer.Seconds < 1 {
		return offer, envelope.ErrBody.Errorf("sessionSeconds must be positive")
	}
	return offer, checkRequested(offer.Requested)
}

// consider rejects an offer that cannot succeed, before a proof is made for it.
func (s *Session) consider(ctx context.Context, offer offerBody, terms Terms, now time.Time) error {
	config := &s.agent.config
	if len(terms.Capabilities) == 0 {
		return rejection{envelope.ErrCapabilityMismatch.Errorf("none of the requested capabilities is supported")}
	}
	if offer.Mode == Lightweight && config.MinTrust > HandshakeSigned {
		return rejection{envelope.ErrTrustTooLow.Errorf("%v is required, which a %s cannot reach", config.MinTrust, Lightweight)}
	}
	if err := s.checkValues(terms, now); err != nil || config.Accept == nil {
		return err
	}
	err := config.Accept(ctx, s.peer, Proposal{offer.Purpose, slices.Clone(offer.Requested)})
	if err == nil {
		return nil
	}
	if envelope.ErrorFor(err).Code == envelope.ErrInternal {
		err = errors.Join(envelope.ErrCapabilityMismatch.Errorf("the offer is declined"), err)
	}
	return rejection{err}
}

func (s *Session) onConfirm(ctx context.Context, next *step, now time.Time) (err error) {
	var confirm confirmBody
	if err := next.received.Decode(typeConfirm, &confirm); err != nil {
		return err
	}
	if err := s.checkGrant(confirm.grant); err != nil {
		return err
	}
	if next.issuers, err = s.assess(ctx, &next.terms.Initiator, confirm.Attestation, now); err != nil {
		return err
	}
	next.state, next.terms.Responder.Trust = Established, confirm.Trust
	return next.prepare(ctx, typeAccept, grant{next.received.Hash().String(), next.terms.Initiator.Trust}, now)
}
