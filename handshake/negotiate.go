package handshake

import (
	"context"
	"errors"
	"time"

	"github.com/ambit/ambit/envelope"
)

// negotiate takes the handshake one message on.
func (s *Session) negotiate(ctx context.Context, next *step, now time.Time) (Delivery, error) {
	err := s.dispatch(ctx, next, now)
	if rejected, ok := errors.AsType[rejection](err); ok {
		next.state, next.reason, next.terms = OfferRejected, rejected.error, Terms{}
		err = next.prepare(ctx, typeReject, rejectBody{*envelope.ErrorFor(rejected.error), s.signer.Record()}, now)
	}
	if err != nil {
		return Delivery{}, err
	}
	if err := s.commit(ctx, next, now); err != nil {
		return Delivery{}, err
	}
	return Delivery{Session: s, Envelope: next.received, Answer: next.sent}, nil
}

func (s *Session) dispatch(ctx context.Context, next *step, now time.Time) error {
	switch {
	case s.state == Init:
		return s.onOffer(ctx, next, now)
	case next.received.Type == typeReject:
		return onReject(next)
	case s.state == OfferSent:
		return s.onReply(ctx, next, now)
	case s.initiator:
		return s.onAccept(next)
	}
	return s.onConfirm(ctx, next, now)
}

func onReject(next *step) error {
	reason, err := envelope.ParseError(next.received.Body)
	if err != nil {
		return err
	}
	next.state, next.reason = OfferRejected, reason
	return nil
}

func (s *Session) checkAnswers(inReplyTo string) error {
	if inReplyTo != s.lastSent.String() {
		return envelope.ErrTermsMismatch.Errorf("inReplyTo is not the hash of the last message")
	}
	return nil
}

func (s *Session) checkGrant(granted grant) error {
	if granted.Trust == SelfDeclared {
		return envelope.ErrBody.Errorf("trustLevel must be %v or more", HandshakeSigned)
	}
	return s.checkAnswers(granted.InReplyTo)
}

func (a *Agent) sessionSeconds() int64 { return int64(a.config.SessionLifetime / time.Second) }

func expiry(offeredAt time.Time, seconds int64) time.Time {
	return offeredAt.Add(time.Duration(seconds) * time.Second).UTC()
}
