package guard

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ambit/ambit/authority"
)

// Call is one use of a tool that the agent asks for.
type Call struct {
	Resource, Action string
	Arguments        jsontext.Value // a JSON object, or empty

	// Session and Principal (the end user) are logged, and an approval holds only for them.
	Session, Principal string
	// Dir is the tool's working folder, if it is known.
	Dir string
	// Caution is the adapter's own reason to ask a person about a call that the
	// contract allows.
	Caution string
	// Credentials come with a call from another agent.
	Credentials *Credentials

	// ID names the call in the log; by default, a new id.
	ID string
	// HostPrompts says that the host asks the person itself, and then runs the
	// tool without coming back. An ask makes no approval, and pays its limits at once.
	HostPrompts bool
}

// Credentials are the authority that a remote agent presents. Its call must pass
// both its chain and the guard's own contract.
type Credentials struct {
	Chain jsontext.Value                    `json:"chain"`
	Proof authority.Signed[authority.Proof] `json:"proof"` // for the audience Guard.AgentID
}

// Admission is the guard's answer to a call.
type Admission struct {
	Call    Call
	Request authority.Request // what the gate was asked
	At      time.Time

	Decision   authority.Decision
	Reasons    []string
	Rule       *authority.Rule
	ApprovalID string // the approval that the call waits for, or used
	ApprovedBy string
	// Resumed marks a later round of a call that was admitted before.
	Resumed bool
	// Observed says that the tool runs only because the guard just observes.
	Observed bool

	guard    *Guard
	grant    *authority.Grant // the caller's, if it presented one
	evidence evidence
}

// Why a tool does not run. A *BlockedError is one of these.
var (
	ErrDenied         = errors.New("denied")
	ErrApprovalNeeded = errors.New("waiting for approval")
	ErrSimulated      = errors.New("simulated")
)

// BlockedError says why a tool did not run, in words meant for the agent.
type BlockedError struct {
	Decision   authority.Decision
	Reasons    []string
	ApprovalID string
}

func (e *BlockedError) Error() string {
	reasons := strings.Join(e.Reasons, " ")
	switch {
	case e.Decision == authority.Simulate:
		return "Ambit simulated this call: nothing was run. " + reasons
	case e.Decision == authority.Ask && e.ApprovalID != "":
		return fmt.Sprintf("Ambit holds this call for approval: nothing was run. %s Ask the user to run `ambit approvals approve %s` and then repeat the call with exactly the same arguments.", reasons, e.ApprovalID)
	case e.Decision == authority.Ask:
		return "Ambit holds this call for approval. " + reasons
	}
	return "Ambit denied this call. " + reasons
}

func (e *BlockedError) Unwrap() error {
	switch e.Decision {
	case authority.Ask:
		return ErrApprovalNeeded
	case authority.Simulate:
		return ErrSimulated
	default:
		return ErrDenied
	}
}

// Err is nil only if the tool may run, and otherwise a *BlockedError.
func (a *Admission) Err() error {
	switch {
	case a == nil:
		return &BlockedError{}
	case a.Decision == authority.Allow || a.Observed:
		return nil
	}
	return &BlockedError{a.Decision, a.Reasons, a.ApprovalID}
}

func (a *Admission) adopt(ruling authority.Ruling) {
	a.Decision, a.Reasons, a.Rule = ruling.Decision, ruling.Reasons(), ruling.Rule
}

func (a *Admission) deny(reason string) {
	a.Decision, a.Reasons, a.Rule, a.Observed = authority.Deny, []string{reason}, nil, false
}
