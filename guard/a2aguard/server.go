// Package a2aguard puts Ambit between agents that speak A2A, on a2a-go.
//
// A [Server] publishes an agent's Alignment Card and judges each incoming request
// under the caller's delegation chain and its own contract. [Dial] checks that a
// peer's card coheres with the caller's, and returns a client that proves its chain.
//
// The Agent Card lists the extension [ExtensionURI], whose parameter "resource" is
// the agent's name in contracts. Each request has two service parameters (HTTP
// headers), in unpadded base64url so that no JSON encoder on the way changes them:
//
//	Ambit-Chain  the JSON of an authority.Chain
//	Ambit-Proof  the JSON of a signed authority.Proof for this request
//
// docs/a2a.md lists the action and the arguments of each method.
package a2aguard

import (
	"context"
	"errors"
	"slices"

	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"github.com/ambit/ambit/guard"
)

// ExtensionURI marks an agent that wants a chain and a proof with each request.
const ExtensionURI = "urn:ambit:delegation:1"

// Server guards one A2A agent. It is safe for concurrent use.
type Server struct {
	guard    *guard.Guard
	resource string
}

// Open is guard.Open for the agent that contracts name as resource.
// config.Issuers are the issuers whose chains it accepts.
func Open(ctx context.Context, dir, resource string, config guard.Config) (*Server, error) {
	return newServer(resource, config, func(config guard.Config) (*guard.Guard, error) { return guard.Open(ctx, dir, config) })
}

// New is Open with no home, for a host that supplies Keys, Store and Log.
func New(ctx context.Context, resource string, config guard.Config) (*Server, error) {
	return newServer(resource, config, func(config guard.Config) (*guard.Guard, error) { return guard.New(ctx, config) })
}

func newServer(resource string, config guard.Config, open func(guard.Config) (*guard.Guard, error)) (*Server, error) {
	switch {
	case resource == "":
		return nil, errors.New("name the resource that stands for this agent in contracts")
	case config.Observe:
		return nil, errors.New("an A2A server cannot just observe: a caller with no proof could use another's tasks")
	}
	config.Watchers = slices.Concat([]guard.Watcher{{Restrict: restrict}}, config.Watchers)
	g, err := open(config)
	if err != nil {
		return nil, err
	}
	return &Server{g, resource}, nil
}

// Handler returns next with the guard in front of every method. Give the result,
// and never next, to a2a-go's transports. The executor finds the chain's holder
// in its context's User.Name.
func (s *Server) Handler(next a2asrv.RequestHandler) a2asrv.RequestHandler {
	return &handler{s, next}
}

// Guard decides the agent's requests, and may wrap its tools too. Callers address
// their proofs to its AgentID.
func (s *Server) Guard() *guard.Guard { return s.guard }

// Close closes the guard. Requests after it are denied.
func (s *Server) Close() error { return s.guard.Close() }
