// Package ambit lets people hand real tools to AI agents. It decides each tool
// call against a contract, gets a person's approval where the contract asks for
// it, records signed evidence before the tool runs, and checks afterwards that
// the agent behaved as it declared.
//
// This package only gathers the main names of the others. It links all of them,
// the zero-knowledge prover included; a program that just guards its tools can
// import packages guard and authority instead.
package ambit

import (
	"context"
	"io"

	"github.com/ambit/ambit/attest"
	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/coherence"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/drift"
	"github.com/ambit/ambit/envelope"
	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/handshake"
	"github.com/ambit/ambit/store"
	"github.com/ambit/ambit/trace"
)

type (
	// Guard decides and records the calls of one agent.
	Guard = guard.Guard
	// Config sets up a Guard.
	Config = guard.Config
	// Call is one use of a tool that the agent asks for.
	Call = guard.Call
	// BlockedError says why a tool did not run.
	BlockedError = guard.BlockedError

	// Contract lists what an agent may do.
	Contract = authority.Contract
	// Decision is allow, ask, simulate or deny.
	Decision = authority.Decision
	// Approval is a call that waits for a person.
	Approval = authority.Approval
	// Answer is that person's decision.
	Answer = authority.Answer
	// Chain is a signed contract and its links of delegation.
	Chain = authority.Chain

	// DID identifies an agent, an operator or a log.
	DID = did.DID
	// DIDProvider is how a host supplies keys.
	DIDProvider = did.DIDProvider
	// DataStore is how a host supplies state.
	DataStore = store.DataStore
	// Log is the signed, hash-chained log.
	Log = audit.Log

	// Card is what an agent declares of itself.
	Card = card.Card
	// Trace is an AP-Trace: one thing that an agent did.
	Trace = trace.Trace
	// Coherence says whether two cards can work together.
	Coherence = coherence.Result
	// DriftDetector watches traces as they come.
	DriftDetector = drift.Detector

	// Agent is one side of AIP handshakes.
	Agent = handshake.Agent
	// Envelope is a signed message between agents.
	Envelope = envelope.Envelope
	// Attestation proves that a trusted principal stands behind an agent.
	Attestation = attest.Attestation

	// Evaluator scores a run on five dimensions.
	Evaluator = evaluate.Evaluator
	// FrictionReport tells a tool's maintainer what went wrong.
	FrictionReport = feedback.Report
)

// The four decisions, strictest first.
const (
	Deny     = authority.Deny
	Simulate = authority.Simulate
	Ask      = authority.Ask
	Allow    = authority.Allow
)

// Why a tool does not run.
var (
	ErrDenied         = guard.ErrDenied
	ErrApprovalNeeded = guard.ErrApprovalNeeded
	ErrSimulated      = guard.ErrSimulated
)

// LoadContract reads and validates a contract file.
func LoadContract(path string) (*Contract, error) { return authority.LoadContract(path) }

// ParseContract reads and validates a contract, which messages call name.
func ParseContract(name string, data []byte) (*Contract, error) {
	return authority.ParseContract(name, data)
}

// Open returns a guard that keeps its keys, state and log in the folder home.
func Open(ctx context.Context, home string, config Config) (*Guard, error) {
	return guard.Open(ctx, home, config)
}

// VerifyLog checks every entry and signature of a log, and holds it against any checkpoints.
func VerifyLog(ctx context.Context, log io.Reader, trusted DID, checkpoints ...[]byte) (audit.Report, error) {
	return audit.Verify(ctx, log, trusted, checkpoints...)
}

// LoadCard reads an alignment card.
func LoadCard(path string) (*Card, error) { return card.Load(path) }

// NewAgent returns one side of AIP handshakes.
func NewAgent(ctx context.Context, config handshake.Config) (*Agent, error) {
	return handshake.NewAgent(ctx, config)
}

// NewEvaluator returns an evaluator of runs.
func NewEvaluator(options evaluate.Options) (*Evaluator, error) { return evaluate.New(options) }
