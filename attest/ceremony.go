package attest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"unicode/utf8"

	groth16 "github.com/consensys/gnark/backend/groth16/bn254"
	"github.com/consensys/gnark/backend/groth16/bn254/mpcsetup"
	bn254cs "github.com/consensys/gnark/constraint/bn254"
)

// ErrOutOfTurn refuses a step that the ceremony does not allow at this point.
var ErrOutOfTurn = errors.New("out of turn")

const longestLabel = 1024

// Ceremony makes keys among several parties. Nobody can forge proofs under them
// if, in each of its two phases, one contributor forgot its randomness.
//
// Parties take turns to Contribute; then one of them Seals the phase with a
// public beacon. After the second seal there is a Key. A Ceremony only ever holds
// steps that verify.
type Ceremony struct {
	system *bn254cs.R1CS

	mu    sync.Mutex
	steps []step

	powers *mpcsetup.Phase1 // phase 1: powers of tau

	commons     mpcsetup.SrsCommons // phase 2: the circuit's own part
	evaluations mpcsetup.Phase2Evaluations
	circuitPart *mpcsetup.Phase2 // nil until it is needed, being slow to derive

	key *ProvingKey
}

// Step is a contribution to a phase, or the seal that ends it.
type Step struct {
	Phase       int    `json:"phase"`
	Contributor string `json:"contributor,omitempty"` // as given, and not authenticated
	Beacon      string `json:"beacon,omitempty"`
	// Receipt is a hash of the transcript up to here. A contributor who finds its
	// receipt in the final transcript knows that its contribution counted.
	Receipt string `json:"receipt"`
}

// NewCeremony starts a ceremony with no contributions.
func NewCeremony() *Ceremony { return newCeremony(constraints()) }

func newCeremony(system *bn254cs.R1CS) *Ceremony {
	return &Ceremony{system: system, powers: mpcsetup.NewPhase1(uint64(domainSize(system)))}
}

// Steps lists what has happened so far.
func (c *Ceremony) Steps() []Step {
	c.mu.Lock()
	defer c.mu.Unlock()
	steps := make([]Step, len(c.steps))
	for i, taken := range c.steps {
		steps[i] = taken.Step
	}
	return steps
}

// Contribute mixes fresh randomness, which is never stored, into the open phase.
func (c *Ceremony) Contribute(ctx context.Context, contributor string) (Step, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	next := Step{Phase: c.phase(), Contributor: contributor}
	if err := errors.Join(ctx.Err(), c.checkTurn(next)); err != nil {
		return Step{}, err
	}
	open := c.openPhase()
	open.Contribute()
	var contribution bytes.Buffer
	_, _ = open.WriteTo(&contribution) // a buffer takes everything
	return c.record(step{next, contribution.Bytes()}), nil
}

// Seal ends the open phase. The beacon is a public value that nobody could know
// before the last contribution, such as a randomness beacon's agreed round.
func (c *Ceremony) Seal(ctx context.Context, beacon string) (Step, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	next := Step{Phase: c.phase(), Beacon: beacon}
	if err := errors.Join(ctx.Err(), c.checkTurn(next)); err != nil {
		return Step{}, err
	}
	c.seal(beacon)
	return c.record(step{Step: next}), nil
}

// Key is the outcome of a finished ceremony. All who read its transcript get the same one.
func (c *Ceremony) Key() (*ProvingKey, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.key == nil {
		return nil, fmt.Errorf("%w: there are no keys until both phases are sealed, and phase %d is open", ErrOutOfTurn, c.phase())
	}
	return c.key, nil
}

func (c *Ceremony) phase() int {
	if slices.ContainsFunc(c.steps, func(s step) bool { return s.Beacon != "" }) {
		return 2
	}
	return 1
}

func (c *Ceremony) checkTurn(next Step) error {
	label := next.Contributor + next.Beacon
	switch {
	case (next.Contributor == "") == (next.Beacon == "") || len(label) > longestLabel || !utf8.ValidString(label):
		return fmt.Errorf("a step needs either a contributor's name or a beacon, of 1 to %d bytes of UTF-8", longestLabel)
	case c.key != nil:
		return fmt.Errorf("%w: the ceremony is finished", ErrOutOfTurn)
	case next.Phase != c.phase():
		return fmt.Errorf("%w: the step is for phase %d, and phase %d is open", ErrOutOfTurn, next.Phase, c.phase())
	case next.Beacon != "" && (len(c.steps) == 0 || c.steps[len(c.steps)-1].Beacon != ""):
		return fmt.Errorf("%w: phase %d has no contribution yet", ErrOutOfTurn, next.Phase)
	}
	return nil
}

func (c *Ceremony) openPhase() contribution {
	if c.phase() == 1 {
		return c.powers
	}
	if c.circuitPart == nil {
		c.circuitPart = new(mpcsetup.Phase2)
		c.evaluations = c.circuitPart.Initialize(c.system, &c.commons)
	}
	return c.circuitPart
}

func (c *Ceremony) seal(beacon string) {
	if c.phase() == 1 {
		c.commons = c.powers.Seal([]byte(beacon))
		return
	}
	proving, verifying := c.circuitPart.Seal(&c.commons, &c.evaluations, []byte(beacon))
	c.key = newProvingKey(proving.(*groth16.ProvingKey), verifying.(*groth16.VerifyingKey))
}
