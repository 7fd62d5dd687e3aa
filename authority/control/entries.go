package control

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"slices"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/internal/secrets"
)

// The log entries that only a control plane writes. Checks, approvals and
// contracts have the types that a guard gives them; see package audit.
const (
	EventPolicyCreated   = "POLICY_CREATED"
	EventPolicyActivated = "POLICY_ACTIVATED"
	EventContractRevoked = "CONTRACT_REVOKED"
	EventReceiptStored   = "RECEIPT_STORED"
)

// entry is a log entry of the caller's. Its payload, an object with no secrets,
// gains the tenant, so that no tenant's log can pass for another's.
func (c *call) entry(eventType, session, summary string, payload jsontext.Value) audit.Event {
	author := encode(struct {
		Tenant string `json:"tenant"`
		Caller string `json:"caller"`
	}{c.Tenant, c.Subject})
	return audit.Event{
		Type: eventType, Session: session, Summary: summary, At: c.now,
		Payload: slices.Concat(bytes.TrimSuffix(author, []byte("}")), []byte(","), payload[1:]),
	}
}

// administration is the entry for an administrator's change.
func (c *call) administration[T any](eventType, summary string, payload T) audit.Event {
	redacted, _ := secrets.RedactJSON(encode(payload))
	return c.entry(eventType, "", secrets.Redact(summary), redacted)
}

// decision is the entry for a stored event.
func (c *call) decision(event Event, g *grant, rule, approvedBy string) audit.Event {
	decided := audit.CallDecided{
		CallID: event.EventID, AgentID: event.Request.AgentID, Resource: event.Request.Resource, Action: event.Request.Action,
		Arguments: event.Request.Input.JSON(), Digest: event.ActionDigest, Redacted: event.Redacted,
		Decision: event.Decision.String(), Rule: rule, Reasons: event.Reasons,
		Contract: g.Digest(), ContractID: event.ContractID, ApprovalID: event.ApprovalID, ApprovedBy: approvedBy,
	}
	summary := fmt.Sprintf("%s %s:%s", decided.Decision, decided.Resource, decided.Action)
	return c.entry(audit.EventCallDecided, event.CorrelationID, summary, encode(decided))
}
