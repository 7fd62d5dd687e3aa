// Package guard is the one path that every tool call takes:
//
//	gate → approval → log → tool → log
//
// Open a Guard on a home and a contract, then Wrap a Go function, or put an
// adapter such as mcpguard in front of a server. An adapter calls Admit, runs
// the tool only if the Admission's Err is nil, and calls Finish.
//
// No tool runs until its decision is on disk. If the log or the store fails, the
// call is denied. The log holds no secrets: arguments are redacted, results are
// a short redacted excerpt, and a digest of anything redacted is keyed.
package guard

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/home"
	"github.com/ambit/ambit/store"
)

// The agent types for which a guard asks its DIDProvider. Their keys must differ.
const (
	LogKey      = home.Guard    // signs the log
	OperatorKey = home.Operator // signs approvals and contracts
	AgentKey    = home.Agent    // stands for the agent
)

// Log is where evidence goes. Append returns nil only once the events are
// durable. An *audit.Log is one.
type Log interface {
	Append(ctx context.Context, events ...audit.Event) error
}

// Config sets up a guard. It needs Contract or Chain.
type Config struct {
	// Contract is the operator's own word, and needs no signature.
	Contract *authority.Contract
	// Chain is the JSON of a signed contract, with any links of delegation. Its
	// issuer must be trusted, and the agent's key must be its holder's.
	Chain jsontext.Value
	// Issuers are trusted besides the operator and the issuers in the store.
	Issuers map[string]did.PublicKey
	// Gate says where the tools' files are, and what else to protect.
	Gate authority.GateOptions

	// Keys, Store and Log replace those of the home. New needs all three.
	Keys  did.DIDProvider
	Store store.DataStore
	Log   Log

	// Prompt asks a person about a call that Run or Wrap holds for approval.
	// Without it, that call fails with ErrApprovalNeeded until it is approved.
	Prompt func(context.Context, authority.Approval) (authority.Answer, error)
	// ApprovalLifetime is five minutes by default.
	ApprovalLifetime time.Duration

	// Observe logs what the contract says of each call, and lets the call run
	// anyway. Revocation, the stop switch and the guard's own files still hold.
	Observe bool

	Watchers []Watcher
	// Now is the clock; by default, time.Now.
	Now func() time.Time
}

// Guard decides and records the calls of one agent. It is safe for concurrent
// use, and several processes may each open one on the same home.
type Guard struct {
	*base
	config   Config
	grant    *authority.Grant
	ownFiles *authority.Gate // in observe mode, what still blocks
	agentID  string
	agent    did.Record
	watchers []Watcher

	contracts contractRecords
	trust     trustCache
	digestKey cached[[]byte]
	sweep     sweeper
	flowsSeen atomic.Bool
	closed    atomic.Bool
}

// Open returns a guard that keeps its keys, state and log in the folder dir,
// which it creates if need be. The home and the host's hook and MCP settings are
// protected from the agent.
func Open(ctx context.Context, dir string, config Config) (*Guard, error) {
	b, err := openBase(ctx, dir, config)
	if err != nil {
		return nil, err
	}
	config.Gate.Protect = slices.Concat(config.Gate.Protect, b.home.Protected())
	g, err := start(ctx, b, config)
	if err != nil {
		return nil, errors.Join(err, b.close())
	}
	return g, nil
}

// New returns a guard with no home, for a host that supplies Keys, Store and Log.
func New(ctx context.Context, config Config) (*Guard, error) {
	switch {
	case config.Keys == nil:
		return nil, did.ErrNoProvider
	case config.Store == nil || config.Log == nil:
		return nil, errors.New("a guard with no home needs a Store and a Log")
	}
	return start(ctx, newBase(config), config)
}

func start(ctx context.Context, b *base, config Config) (*Guard, error) {
	agent, err := did.NewSigner(ctx, b.keys, AgentKey)
	if err != nil {
		return nil, err
	}
	g := &Guard{base: b, config: config, agent: agent.Record()}
	if g.grant, err = g.ownGrant(ctx, agent); err != nil {
		return nil, err
	}
	g.agentID = cmp.Or(g.grant.Holder(), string(agent.DID()))
	g.watchers = append([]Watcher{g.flowWatcher()}, config.Watchers...)
	if _, err := g.remembering(ctx); err != nil {
		return nil, err
	}
	if err := g.announceFlows(ctx, g.grant); err != nil {
		return nil, err
	}
	if config.Observe {
		everything := authority.Capability{Resource: "*", Actions: []string{"*"}, Decision: authority.Allow}
		open := &authority.Contract{Version: authority.Version1, Capabilities: []authority.Capability{everything}, Path: g.grant.Gates()[0].Contract().Path}
		if g.ownFiles, err = authority.NewGate(open, config.Gate); err != nil {
			return nil, err
		}
	}
	_, err = g.recordContract(ctx, g.grant)
	return g, err
}

// AgentID is the agent whose calls the guard decides.
func (g *Guard) AgentID() string { return g.agentID }

// Grant is the contract or chain that the guard enforces.
func (g *Guard) Grant() *authority.Grant { return g.grant }

// Store is the guard's state, in which an adapter may keep records of its own.
func (g *Guard) Store() store.DataStore { return g.store }

// Observing reports whether the guard only observes.
func (g *Guard) Observing() bool { return g.config.Observe }

// Now reads the guard's clock.
func (g *Guard) Now() time.Time { return g.now() }

// Operator answers this guard's approvals, and revokes. Keep it from the agent.
func (g *Guard) Operator() *Operator { return &Operator{g.base} }

// Close releases what Open opened. Calls after it are denied.
func (g *Guard) Close() error {
	if g.closed.Swap(true) {
		return nil
	}
	g.sweep.stop()
	return g.close()
}
