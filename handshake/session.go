package handshake

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/envelope"
)

// Session is one side's view of a handshake, and of the work that follows it.
type Session struct {
	agent     *Agent
	signer    *did.Signer
	peer      did.DID
	id        string
	initiator bool
	until     atomic.Pointer[time.Time] // of the handshake, then of the session; read without mu

	mu sync.Mutex
	standing
	lastSent envelope.Hash
	tasks    map[string]envelope.Workflow // those that are open
}

// standing is what a step replaces. A step works on a copy, which takes effect
// only when its envelopes are logged and recorded.
type standing struct {
	state     State
	reason    error // why it ended
	channel   *envelope.Channel
	offeredAt time.Time
	terms     Terms
	issuers   []string
}

// step is a change that has yet to take effect.
type step struct {
	standing
	received *envelope.Envelope
	sent     *envelope.Envelope

	taskID   string
	workflow envelope.Workflow
}

// rejection is a reason to end a handshake, as opposed to a fault.
type rejection struct{ error }

func (a *Agent) newSession(ctx context.Context, peer did.DID, id string, now time.Time) (*Session, error) {
	signer, err := a.signer.Refreshed(ctx)
	if err != nil {
		return nil, err
	}
	s := &Session{agent: a, signer: signer, peer: peer, id: id, tasks: map[string]envelope.Workflow{}}
	s.state, s.offeredAt = Init, now
	s.until.Store(new(now.Add(envelope.DefaultLifetime)))
	return s, nil
}

// channelTo outlasts whatever terms are agreed.
func (s *Session) channelTo(peer did.Record) (*envelope.Channel, error) {
	config := &s.agent.config
	return envelope.NewChannel(envelope.ChannelConfig{
		Signer: s.signer, Peer: peer, SessionID: s.id, Store: config.Store, Resolver: config.Resolver,
		Expires: s.offeredAt.Add(config.SessionLifetime + envelope.MaxSkew),
	})
}

// ID is the session's id.
func (s *Session) ID() string { return s.id }

// Peer is the other side.
func (s *Session) Peer() did.DID { return s.peer }

// State is where the session stands. One whose time is up is Closed.
func (s *Session) State(now time.Time) State {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reason == nil && s.ended(now) != nil {
		return Closed
	}
	return s.state
}

// Err says why the session has ended, or is nil if it has not.
func (s *Session) Err(now time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ended(now)
}

// Terms are what was agreed, or zero if the session was never established.
func (s *Session) Terms() Terms {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.agreed() {
		return Terms{}
	}
	terms := s.terms
	terms.Capabilities, terms.Unsupported = slices.Clone(terms.Capabilities), slices.Clone(terms.Unsupported)
	return terms
}

// PeerTrust is the level that this side has verified for the other.
func (s *Session) PeerTrust() TrustLevel {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !s.agreed():
		return SelfDeclared
	case s.initiator:
		return s.terms.Responder.Trust
	}
	return s.terms.Initiator.Trust
}

// PeerIssuers names the trusted issuers that vouched for the peer.
func (s *Session) PeerIssuers() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.agreed() {
		return nil
	}
	return slices.Clone(s.issuers)
}

// agreed holds from the step that establishes the session, which grants the last trust level.
func (s *standing) agreed() bool { return s.terms.Initiator.Trust > SelfDeclared }

func (s *Session) deadline() time.Time { return *s.until.Load() }

func (s *Session) ended(now time.Time) error {
	switch {
	case s.reason != nil:
		return s.reason
	case now.Before(s.deadline()):
		return nil
	case s.state == Established:
		return envelope.ErrSessionExpired
	}
	return envelope.ErrOfferExpired
}

func (s *Session) checkOpen(now time.Time) error {
	if s.reason != nil && !errors.Is(s.reason, envelope.ErrSessionClosed) {
		return envelope.ErrSessionClosed.Errorf("%w", s.reason)
	}
	return s.ended(now)
}

func (s *Session) receive(ctx context.Context, claimed *envelope.Unverified, now time.Time) (Delivery, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkOpen(now); err != nil {
		return Delivery{}, err
	}
	next, err := s.inspect(ctx, claimed, now)
	if err != nil {
		return Delivery{}, err
	}
	if s.state != Established {
		return s.negotiate(ctx, next, now)
	}
	delivery := Delivery{Session: s, Envelope: next.received}
	if err := s.work(next, next.received, &delivery); err != nil {
		return Delivery{}, err
	}
	if err := s.commit(ctx, next, now); err != nil {
		return Delivery{}, err
	}
	return delivery, nil
}

// inspect starts a step with the peer's next envelope.
func (s *Session) inspect(ctx context.Context, claimed *envelope.Unverified, now time.Time) (next *step, err error) {
	next = &step{standing: s.standing}
	if s.state != Established {
		if err := checkHandshakeSize(claimed.Body); err != nil {
			return nil, err
		}
	}
	if s.state == Init || s.state == OfferSent && (claimed.Type == typeReply || claimed.Type == typeReject) {
		record, err := claimedRecord(claimed)
		if err != nil {
			return nil, err
		}
		if next.channel, err = s.channelTo(record); err != nil {
			return nil, err
		}
	}
	next.received, err = next.channel.Inspect(ctx, claimed, now)
	if claimed.Type == typeOffer && errors.Is(err, envelope.ErrExpired) {
		err = envelope.ErrOfferExpired.Errorf("%w", err)
	}
	return next, err
}

func (next *step) prepare(ctx context.Context, messageType envelope.Type, body any, now time.Time) error {
	message, err := envelope.NewMessage(messageType, body)
	if err != nil {
		return err
	}
	next.sent, err = next.channel.Prepare(ctx, message, now)
	return err
}

// commit makes a step take effect, once the log and the chains have it.
func (s *Session) commit(ctx context.Context, next *step, now time.Time) error {
	if err := s.log(ctx, next, now); err != nil {
		return err
	}
	if err := next.channel.Commit(ctx, now, next.envelopes()...); err != nil {
		return err
	}
	s.standing = next.standing
	if next.sent != nil {
		s.lastSent = next.sent.Hash()
	}
	if next.workflow.Status().Final() {
		delete(s.tasks, next.taskID)
	} else if next.taskID != "" {
		s.tasks[next.taskID] = next.workflow
	}
	if s.reason != nil {
		s.agent.forget(s)
	} else if s.state == Established {
		s.until.Store(new(s.terms.ExpiresAt))
	}
	return nil
}

func (next *step) envelopes() []*envelope.Envelope {
	return slices.DeleteFunc([]*envelope.Envelope{next.received, next.sent}, func(e *envelope.Envelope) bool { return e == nil })
}

// Abandon ends the session on this side alone, as when its transport has failed.
func (s *Session) Abandon(reason error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reason == nil {
		s.state, s.reason = Closed, cmp.Or(reason, error(envelope.ErrSessionClosed))
	}
	s.agent.forget(s)
}
