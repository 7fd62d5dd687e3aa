package handshake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/envelope"
	"github.com/ambit/ambit/internal/strictjson"
)

// Defaults and limits.
const (
	DefaultSessionLifetime = 24 * time.Hour
	DefaultMaxSessions     = 10_000
	MaxCapabilities        = 1024    // in one offer
	MaxOpenTasks           = 1024    // in one session
	MaxHandshakeSize       = 1 << 18 // bytes in the body of one handshake message
)

// Config describes an agent. Provider, AgentType and Store are required.
type Config struct {
	Provider  did.DIDProvider
	AgentType string
	Store     envelope.Store // if it is durable, replays are refused after a restart too

	// Capabilities are what the agent does for others. With none it only initiates.
	Capabilities []string
	// MinTrust is the least level of a peer. Every established peer is HandshakeSigned.
	MinTrust TrustLevel
	// Accept can refuse an offer whose signature has verified. The initiator is
	// told an error that has a code, and otherwise envelope.ErrCapabilityMismatch.
	Accept func(ctx context.Context, peer did.DID, proposal Proposal) error

	Prover   Prover   // attests to the provider's principal
	Verifier Verifier // checks peers' attestations

	// Card is shown to peers, each of which must then show one that coheres with it.
	Card *card.Card
	// Resolver knows of rotations and revocations that a peer leaves out.
	Resolver did.Resolver
	// Log gets each step before it takes effect. If it fails, so does the step.
	Log Log

	SessionLifetime time.Duration // zero for DefaultSessionLifetime
	MaxSessions     int           // zero for DefaultMaxSessions
}

// Log is where steps are recorded, such as an *audit.Log.
type Log interface {
	Append(ctx context.Context, events ...audit.Event) error
}

// Agent is one identity and its open sessions, which it keeps in memory.
type Agent struct {
	config Config
	signer *did.Signer
	mode   Mode

	mu        sync.Mutex
	sessions  map[sessionKey]*Session
	lastSweep time.Time
}

type sessionKey struct {
	peer did.DID
	id   string
}

// NewAgent checks a configuration, and asks its provider for the identity.
func NewAgent(ctx context.Context, config Config) (*Agent, error) {
	signer, err := did.NewSigner(ctx, config.Provider, config.AgentType)
	if err != nil {
		return nil, err
	}
	config.Capabilities = slices.Clone(config.Capabilities)
	config.SessionLifetime = cmp.Or(config.SessionLifetime, DefaultSessionLifetime)
	config.MaxSessions = cmp.Or(config.MaxSessions, DefaultMaxSessions)
	if err := config.check(signer.DID()); err != nil {
		return nil, err
	}
	mode, err := config.mode(ctx)
	if err != nil {
		return nil, err
	}
	return &Agent{config: config, signer: signer, mode: mode, sessions: map[sessionKey]*Session{}}, nil
}

func (c *Config) check(self did.DID) error {
	switch {
	case c.Store == nil:
		return errors.New("an agent needs a Store, in which it remembers envelopes")
	case c.MinTrust < SelfDeclared || c.MinTrust > MultiIssuer:
		return fmt.Errorf("MinTrust is %v, which is no level", c.MinTrust)
	case c.MinTrust > HandshakeSigned && c.Verifier == nil:
		return fmt.Errorf("no peer can reach %v without a Verifier", c.MinTrust)
	case c.SessionLifetime < time.Second || c.MaxSessions < 0:
		return errors.New("SessionLifetime must be a second or more, and MaxSessions positive")
	}
	for _, capability := range c.Capabilities {
		if err := envelope.CheckCapability(capability); err != nil {
			return err
		}
	}
	if c.Card == nil {
		return nil
	}
	if _, err := strictjson.MarshalCanonical(c.Card); err != nil {
		return fmt.Errorf("the card cannot be signed: %w", err)
	}
	return checkCardOwner(c.Card, self)
}

// DID is the agent's identifier, which initiators must know.
func (a *Agent) DID() did.DID { return a.signer.DID() }

// Delivery is what came of one received envelope.
type Delivery struct {
	Session  *Session
	Envelope *envelope.Envelope
	Answer   *envelope.Envelope // if not nil, deliver it to the peer

	// In an established session, at most one of these is set.
	Task   *envelope.Task // its id is Envelope.Hash().String()
	Result *envelope.Result
	Fault  *envelope.Error
}

// Receive handles one envelope from anyone. After an error no session has
// changed, and envelope.ErrorFor says what to tell the sender. A rejection is no
// error here: Session.Err has its reason.
func (a *Agent) Receive(ctx context.Context, data []byte, now time.Time) (Delivery, error) {
	claimed, err := envelope.Parse(data)
	if err != nil {
		return Delivery{}, err
	}
	if claimed.To != a.DID() {
		return Delivery{}, envelope.ErrWrongRecipient.Errorf("the envelope is for %s", claimed.To)
	}
	a.mu.Lock()
	session := a.sessions[sessionKey{claimed.From, claimed.SessionID}]
	a.mu.Unlock()
	switch {
	case session != nil:
		return session.receive(ctx, claimed, now)
	case claimed.Type == typeOffer:
		return a.respond(ctx, claimed, now)
	}
	return Delivery{}, envelope.ErrUnknownSession.Errorf("no session %s is open with %s", claimed.SessionID, claimed.From)
}

// Route lists the established sessions whose peer performs a capability and has
// at least a trust level: the most trusted first, then the longest to last.
func (a *Agent) Route(capability string, minTrust TrustLevel, now time.Time) []*Session {
	a.mu.Lock()
	sessions := slices.Collect(maps.Values(a.sessions))
	a.mu.Unlock()
	sessions = slices.DeleteFunc(sessions, func(s *Session) bool {
		return !s.initiator || s.State(now) != Established || s.PeerTrust() < minTrust || !slices.Contains(s.Terms().Capabilities, capability)
	})
	slices.SortFunc(sessions, func(x, y *Session) int {
		return cmp.Or(cmp.Compare(y.PeerTrust(), x.PeerTrust()), y.deadline().Compare(x.deadline()), cmp.Compare(x.id, y.id))
	})
	return sessions
}

func (a *Agent) remember(s *Session, now time.Time) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now.Sub(a.lastSweep).Abs() >= time.Second {
		maps.DeleteFunc(a.sessions, func(_ sessionKey, old *Session) bool { return !now.Before(old.deadline()) })
		a.lastSweep = now
	}
	key := sessionKey{s.peer, s.id}
	if a.sessions[key] != nil {
		return envelope.ErrReplay
	}
	if len(a.sessions) >= a.config.MaxSessions {
		return envelope.ErrBusy.Errorf("the limit of %d sessions is reached", a.config.MaxSessions)
	}
	a.sessions[key] = s
	return nil
}

func (a *Agent) forget(s *Session) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if key := (sessionKey{s.peer, s.id}); a.sessions[key] == s {
		delete(a.sessions, key)
	}
}
