package audit

import "encoding/json/jsontext"

// The event types that a guard writes. Each has the payload of the same name.
const (
	EventContractLoaded  = "CONTRACT_LOADED"
	EventCallDecided     = "CALL_DECIDED"
	EventCallFinished    = "CALL_FINISHED"
	EventApprovalDecided = "APPROVAL_DECIDED"

	// EventCallResumed is a later round of a call, with a CallDecided payload.
	EventCallResumed = "CALL_RESUMED"
	// EventAuthorityChanged is a revocation, or another act of the operator.
	EventAuthorityChanged = "AUTHORITY_CHANGED"
)

// ContractLoaded holds a contract's text, once, ahead of its first decision.
type ContractLoaded struct {
	Digest   string         `json:"digest"`
	Contract jsontext.Value `json:"contract"`
}

// CallDecided is the decision on one tool call. It is on disk before the tool runs.
// Its members are in the log's order, which spares sorting them.
type CallDecided struct {
	Action     string         `json:"action"`
	AgentID    string         `json:"agentId,omitempty"`
	ApprovalID string         `json:"approvalId,omitempty"`
	ApprovedBy string         `json:"approvedBy,omitempty"`
	Arguments  jsontext.Value `json:"arguments,omitzero"` // redacted, with number text intact
	CallID     string         `json:"callId"`
	Contract   string         `json:"contract"` // the digest in a ContractLoaded
	ContractID string         `json:"contractId,omitempty"`
	Decision   string         `json:"decision"`          // allow, ask, simulate or deny; an approved call is an allow
	Digest     string         `json:"digest"`            // of the whole request; keyed, and starts "hmac:", if Redacted
	Observed   bool           `json:"observed,omitzero"` // it ran in observe mode, whatever its decision
	Principal  string         `json:"principal,omitempty"`
	Reasons    []string       `json:"reasons"`
	Redacted   bool           `json:"redacted,omitzero"`
	Resource   string         `json:"resource"`
	Rule       string         `json:"rule,omitempty"`
	Trace      jsontext.Value `json:"trace,omitzero"` // an AP-Trace, if the guard has a card
}

// How a call that ran came to an end.
const (
	StatusOK        = "ok"
	StatusError     = "error"
	StatusTimeout   = "timeout"
	StatusCancelled = "cancelled"
)

// CallFinished is the outcome of a call that ran.
type CallFinished struct {
	ApprovedVia  string `json:"approvedVia,omitempty"` // the host at whose own prompt a person said yes, if one did
	Bytes        int    `json:"bytes"`
	CallID       string `json:"callId"`
	Digest       string `json:"digest"`            // of the whole result; keyed, and starts "hmac:"
	Excerpt      string `json:"excerpt,omitempty"` // the redacted start of the result or error
	Microseconds int64  `json:"microseconds"`
	Status       string `json:"status"`
}

// ApprovalDecided is a person's answer to an ask.
type ApprovalDecided struct {
	ApprovalID string         `json:"approvalId"`
	CallID     string         `json:"callId"`   // the call that asked
	Decision   string         `json:"decision"` // approved or rejected
	By         string         `json:"by"`
	Via        string         `json:"via,omitempty"` // where the person answered
	Request    jsontext.Value `json:"request"`       // the approval request
	Receipt    jsontext.Value `json:"receipt"`       // the signed approval receipt
}

// AuthorityChanged is an act of the operator that changes what agents may do.
type AuthorityChanged struct {
	Change  string `json:"change"` // revoke, stop, resume, trust, enrol or learn
	Subject string `json:"subject,omitempty"`
	Reason  string `json:"reason,omitempty"`
}
