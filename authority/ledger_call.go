package authority

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/internal/strictjson"
)

// loggedCall is what a log says of one call, or of one further round of it.
type loggedCall struct {
	entries  []audit.Entry // the decision first
	decided  audit.CallDecided
	finished *audit.CallFinished
	endedAt  Instant
	approval *audit.ApprovalDecided
}

// add takes in the call's decision, and then its outcome or its approval.
func (c *loggedCall) add(entry audit.Entry) (err error) {
	related := true
	switch started := len(c.entries) > 0; {
	case (entry.Type == audit.EventCallDecided || entry.Type == audit.EventCallResumed) && !started:
		err = strictjson.Unmarshal(entry.Payload, &c.decided)
	case entry.Type == audit.EventCallFinished && started && c.finished == nil:
		c.finished, c.endedAt = new(audit.CallFinished), InstantOf(entry.At)
		err = strictjson.Unmarshal(entry.Payload, c.finished)
		related = c.finished.CallID == c.decided.CallID
	case entry.Type == audit.EventApprovalDecided && started && c.approval == nil:
		c.approval = new(audit.ApprovalDecided)
		err = strictjson.Unmarshal(entry.Payload, c.approval)
		related = c.approval.ApprovalID == c.decided.ApprovalID
	default:
		related = false
	}
	if err == nil && !related {
		err = errors.New("it is no part of the call")
	}
	if err != nil {
		return fmt.Errorf("%w: entry %d: %w", ErrLedger, entry.Sequence, err)
	}
	c.entries = append(c.entries, entry)
	return nil
}

// settled reports whether no later entry is expected to be about the call.
func (c *loggedCall) settled() bool {
	refused := c.decided.Decision == Deny.String() || c.decided.Decision == Simulate.String()
	return c.finished != nil || (!c.decided.Observed && (refused || (c.decided.Decision == Ask.String() && c.approval != nil)))
}

// view is the call in the protocol's documents.
func (c *loggedCall) view(purpose string) (receipt *LedgerReceipt, event Event, err error) {
	d := c.decided
	event = Event{
		Version: Version01, EventID: d.CallID, Timestamp: InstantOf(c.entries[0].At), AgentID: d.AgentID,
		ContractID: cmp.Or(d.ContractID, d.Contract), Reasons: d.Reasons,
		Request: Request{AgentID: d.AgentID, Resource: d.Resource, Action: d.Action},
	}
	if err := event.Decision.UnmarshalText([]byte(d.Decision)); err != nil {
		return nil, event, fmt.Errorf("%w: entry %d: %w", ErrLedger, c.entries[0].Sequence, err)
	}
	event.Request.Input, _ = ParseArguments(d.Arguments) // a call denied for its arguments has none to show

	receipt = NewLedgerReceipt(LedgerAgent{AgentID: d.AgentID}, purpose,
		LedgerDecision{event.Decision, d.CallID, d.Resource, d.Action, d.Reasons}, event.Timestamp.Time)
	if first := c.entries[0]; first.Type == audit.EventCallResumed {
		receipt.ReceiptID += fmt.Sprint("_", first.Sequence)
	}
	receipt.Policy.PolicyVersion, receipt.Redaction.Occurred = d.Contract, d.Redacted
	receipt.Integrity.InputHash, receipt.Tools[0].InputHash = d.Digest, d.Digest
	switch {
	case c.approval != nil:
		receipt.Execution.HumanApprovalStatus = c.approval.Decision
	case d.ApprovedBy != "":
		receipt.Execution.HumanApprovalStatus = "approved"
	}
	if d.Observed {
		receipt.Run.Status = RunCompleted
	}
	if f := c.finished; f != nil {
		var failure *LedgerError
		if f.Status != audit.StatusOK {
			failure = &LedgerError{f.Status, f.Excerpt}
		}
		receipt.Finish(c.endedAt.Time, failure)
		receipt.Integrity.OutputHash, receipt.Tools[0].OutputHash = f.Digest, f.Digest
	}
	receipt.Metadata, err = json.Marshal(struct {
		Sequence  int64  `json:"sequence"`
		Session   string `json:"session,omitempty"`
		Principal string `json:"principal,omitempty"`
		Observed  bool   `json:"observed,omitzero"`
	}{c.entries[0].Sequence, c.entries[0].Session, d.Principal, d.Observed})
	return receipt, event, err
}

// attachApproval sets the bundle's approval documents to those in the log.
func (c *loggedCall) attachApproval(b *LedgerBundle) error {
	b.ApprovalRequest, b.ApprovalReceipt, b.SignedApprovalReceipt = nil, nil, nil
	if c.approval == nil {
		return nil
	}
	err := cmp.Or(strictjson.Unmarshal(c.approval.Request, &b.ApprovalRequest), strictjson.Unmarshal(c.approval.Receipt, &b.SignedApprovalReceipt))
	if err == nil && b.SignedApprovalReceipt != nil {
		err = strictjson.Unmarshal(b.SignedApprovalReceipt.Payload, &b.ApprovalReceipt)
	}
	if err != nil {
		return fmt.Errorf("%w: approval %.100q: %w", ErrLedger, c.approval.ApprovalID, err)
	}
	return nil
}
