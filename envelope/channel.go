package envelope

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/store"
)

const (
	sentSpace     = "envelope.sent"     // the hash of the last envelope sent in a session
	receivedSpace = "envelope.received" // the same for those received
	seenSpace     = "envelope.seen"     // each hash received, until its envelope expires
)

// Store is where channels keep their chains.
type Store = store.DataStore

// ChannelConfig names one session between two identities. Only Resolver is optional.
type ChannelConfig struct {
	Signer    *did.Signer
	Peer      did.Record
	SessionID string
	Expires   time.Time
	Store     Store
	// Resolver is asked, at each envelope, for rotations and revocations later than Peer.
	Resolver did.Resolver
}

// Channel sends and receives a session's envelopes in order. Its state is all
// in the store: after a restart, or in another process, a Channel with the same
// configuration carries on the same chains.
type Channel struct {
	config         ChannelConfig
	sent, received store.Key
	peer           atomic.Pointer[did.Verifier]
	sending        sync.Mutex
}

// NewChannel checks a configuration.
func NewChannel(config ChannelConfig) (*Channel, error) {
	switch {
	case config.Signer == nil:
		return nil, did.ErrNoProvider
	case config.Store == nil || config.Expires.IsZero() || !isID(config.SessionID):
		return nil, errors.New("a channel needs a store, an expiry and a well-formed session id")
	case config.Peer.DID == config.Signer.DID():
		return nil, ErrWrongSender.Errorf("an identity cannot be its own peer")
	}
	peer, err := did.NewVerifier(config.Peer)
	if err != nil {
		return nil, ErrIdentity.Errorf("%w", err)
	}
	name := string(config.Signer.DID()) + " " + string(config.Peer.DID) + " " + config.SessionID
	c := &Channel{config: config, sent: store.Key{Space: sentSpace, Name: name}, received: store.Key{Space: receivedSpace, Name: name}}
	c.peer.Store(peer)
	return c, nil
}

// Send seals the next envelope and records it. The peer accepts no later one
// until it has this one, so if it is lost, deliver the same bytes again.
func (c *Channel) Send(ctx context.Context, message Message, now time.Time) (*Envelope, error) {
	c.sending.Lock()
	defer c.sending.Unlock()
	for {
		e, err := c.Prepare(ctx, message, now)
		if err != nil {
			return nil, err
		}
		switch err := c.Commit(ctx, now, e); {
		case err == nil:
			return e, nil
		case !errors.Is(err, ErrFork): // a fork means that another process sent first
			return nil, err
		}
	}
}

// Receive opens the peer's next envelope and records it, durably if the store is
// durable. After an error the chain is as it was.
func (c *Channel) Receive(ctx context.Context, data []byte, now time.Time) (*Envelope, error) {
	claimed, err := Parse(data)
	if err != nil {
		return nil, err
	}
	e, err := c.Inspect(ctx, claimed, now)
	if err != nil {
		return nil, err
	}
	if err := c.Commit(ctx, now, e); err != nil {
		return nil, err
	}
	return e, nil
}

// Prepare is the first half of Send, and records nothing.
func (c *Channel) Prepare(ctx context.Context, message Message, now time.Time) (*Envelope, error) {
	if !now.Before(c.config.Expires) {
		return nil, ErrSessionExpired
	}
	records, err := c.config.Store.Get(ctx, now, c.sent)
	if err != nil {
		return nil, fmt.Errorf("read the chain: %w", err)
	}
	last, _ := find(records, c.sent)
	return Seal(ctx, c.config.Signer, Address{c.config.Peer.DID, c.config.SessionID, last}, message, now)
}

// Inspect is the first half of Receive, and records nothing. It lets a caller
// refuse an envelope for its body, and leave the chain as it was.
func (c *Channel) Inspect(ctx context.Context, claimed *Unverified, now time.Time) (*Envelope, error) {
	peer, err := c.resolvePeer(ctx)
	if err != nil {
		return nil, err
	}
	e, err := claimed.Open(peer, c.config.Signer.DID(), now)
	switch {
	case err != nil:
		return nil, err
	case e.SessionID != c.config.SessionID:
		return nil, ErrUnknownSession.Errorf("the envelope is for the session %s", e.SessionID)
	case !now.Before(c.config.Expires):
		return nil, ErrSessionExpired
	}
	if err := c.checkOrder(ctx, e, now); err != nil {
		return nil, err
	}
	return e, nil
}

func (c *Channel) checkOrder(ctx context.Context, e *Envelope, now time.Time) error {
	this, previous := seenKey(e.hash), seenKey(e.Previous)
	records, err := c.config.Store.Get(ctx, now, c.received, this, previous)
	if err != nil {
		return fmt.Errorf("read the chain: %w", err)
	}
	last, _ := find(records, c.received)
	_, replayed := find(records, this)
	_, previousSeen := find(records, previous)
	switch {
	case replayed:
		return ErrReplay
	case e.Previous == last:
		return nil
	case previousSeen || e.Previous == Hash{}:
		return ErrFork
	}
	return ErrGap.Errorf("the envelope %s has not arrived", e.Previous)
}

// Commit records envelopes from this channel's Inspect and Prepare, at most one
// of each: both or neither. It fails if a chain has moved since.
func (c *Channel) Commit(ctx context.Context, now time.Time, envelopes ...*Envelope) error {
	var ops []store.Op
	for _, e := range envelopes {
		chain := c.sent
		if e.From != c.config.Signer.DID() {
			chain = c.received
			ops = append(ops, store.Spend{Key: seenKey(e.hash), Expires: e.ExpiresAt.Add(MaxSkew)})
		}
		advance := store.Swap{Key: chain, Value: e.hash[:], Expires: c.config.Expires.Add(MaxSkew)}
		if e.Previous != (Hash{}) {
			advance.Old = e.Previous[:]
		}
		ops = append(ops, advance)
	}
	switch err := c.config.Store.Commit(ctx, now, ops...); {
	case errors.Is(err, store.ErrSpent):
		return ErrReplay
	case errors.Is(err, store.ErrConflict):
		return ErrFork
	case err != nil:
		return fmt.Errorf("record the envelope: %w", err)
	}
	return nil
}

func (c *Channel) resolvePeer(ctx context.Context) (*did.Verifier, error) {
	known := c.peer.Load()
	if c.config.Resolver == nil {
		return known, nil
	}
	resolved, err := c.config.Resolver.Resolve(ctx, c.config.Peer.DID)
	if err != nil {
		return nil, fmt.Errorf("resolve %s: %w", c.config.Peer.DID, err)
	}
	if known.Record().Extends(resolved) {
		return known, nil
	}
	if _, err := known.Record().Later(resolved); err != nil {
		return nil, ErrIdentity.Errorf("%w", err)
	}
	later, err := did.NewVerifier(resolved)
	if err != nil {
		return nil, ErrIdentity.Errorf("%w", err)
	}
	c.peer.CompareAndSwap(known, later)
	return later, nil
}

func seenKey(hash Hash) store.Key { return store.Key{Space: seenSpace, Name: hash.String()} }

func find(records []store.Record, key store.Key) (value Hash, found bool) {
	for _, record := range records {
		if record.Key == key {
			copy(value[:], record.Value)
			return value, true
		}
	}
	return value, false
}
