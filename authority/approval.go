package authority

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"time"
	"uuid"

	"github.com/ambit/ambit/did"
)

// DefaultApprovalLifetime is how long an approval lasts from when it is asked for.
const DefaultApprovalLifetime = 5 * time.Minute

// Why an approval cannot be answered or used.
var (
	ErrNoApproval   = errors.New("no such approval; it may have expired")
	ErrAnswered     = errors.New("the approval is already answered")
	ErrSelfApproval = errors.New("an agent cannot answer its own request")
	ErrNotApproved  = errors.New("the approval does not cover this call")
)

// ApprovalStatus is where an approval stands.
type ApprovalStatus string

// An approval goes from Pending to Rejected, or to Approved and then Consumed.
const (
	Pending  ApprovalStatus = "pending"
	Approved ApprovalStatus = "approved"
	Rejected ApprovalStatus = "rejected"
	Consumed ApprovalStatus = "consumed"
)

// ApprovalRequest is the protocol's question to a person.
type ApprovalRequest struct {
	Version      string  `json:"version"`
	ApprovalID   string  `json:"approvalId"`
	ContractID   string  `json:"contractId"`
	EventID      string  `json:"eventId"`
	RequestedBy  string  `json:"requestedBy"`
	CreatedAt    Instant `json:"createdAt"`
	ExpiresAt    Instant `json:"expiresAt"`
	Nonce        string  `json:"nonce"`
	ActionDigest string  `json:"actionDigest"`
	Purpose      string  `json:"purpose"`
}

// ApprovalReceipt is the protocol's answer. It counts only inside a Signed.
type ApprovalReceipt struct {
	Version      string         `json:"version"`
	ApprovalID   string         `json:"approvalId"`
	EventID      string         `json:"eventId"`
	ContractID   string         `json:"contractId"`
	AgentID      string         `json:"agentId"`
	ApprovedBy   string         `json:"approvedBy"`
	ApprovedAt   Instant        `json:"approvedAt"`
	Decision     ApprovalStatus `json:"decision"` // Approved or Rejected
	Reason       string         `json:"reason,omitempty"`
	ActionDigest string         `json:"actionDigest"`
}

func (ApprovalReceipt) optionalMembers() []string { return []string{"reason"} }

// NewApprovalRequest asks about the call of an event. It lasts for lifetime, or
// the default if that is zero, and never past the grant.
func NewApprovalRequest(grant *Grant, eventID, agentID, actionDigest string, lifetime time.Duration, now time.Time) ApprovalRequest {
	expiry := grant.earliestExpiry(now.Add(cmp.Or(lifetime, DefaultApprovalLifetime)))
	return ApprovalRequest{
		Version: Version01, ApprovalID: NewID("approval"), ContractID: grant.ID(), EventID: eventID,
		RequestedBy: agentID, CreatedAt: InstantOf(now), ExpiresAt: InstantOf(expiry), Nonce: uuid.NewV4().String(),
		ActionDigest: actionDigest, Purpose: grant.gates[0].contract.Purpose,
	}
}

// Approval is a request for a person's consent to one call, and its answer.
type Approval struct {
	ID     string         `json:"id"`
	Status ApprovalStatus `json:"status"`

	Resource  string         `json:"resource"`
	Action    string         `json:"action"`
	Arguments jsontext.Value `json:"arguments,omitzero"` // erased once it is used, rejected or expired
	Dir       string         `json:"dir,omitempty"`
	Session   string         `json:"session,omitempty"`
	Principal string         `json:"principal,omitempty"`
	Reasons   []string       `json:"reasons"`

	Request  ApprovalRequest          `json:"request"`
	Receipt  *Signed[ApprovalReceipt] `json:"receipt,omitzero"`
	AgentKey did.PublicKey            `json:"agentKey,omitzero"` // which may not answer

	stored []byte
}

// Answer is a person's decision on an approval.
type Answer struct {
	Approve bool
	By      string // the approver's name; by default, the signer's DID
	Reason  string
}

// Sign returns the receipt for an answer. It changes no state: see State.Answer.
func (a Approval) Sign(ctx context.Context, answer Answer, signer *did.Signer, now time.Time) (Signed[ApprovalReceipt], error) {
	if signer == nil {
		return Signed[ApprovalReceipt]{}, did.ErrNoProvider
	}
	receipt := a.Request.receipt(cmp.Or(answer.By, string(signer.DID())), InstantOf(now))
	if receipt.Reason = answer.Reason; !answer.Approve {
		receipt.Decision = Rejected
	}
	if err := a.admits(receipt, signer.Key()); err != nil {
		return Signed[ApprovalReceipt]{}, err
	}
	return Sign(ctx, receipt, signer, receipt.ApprovedBy)
}

func (r ApprovalRequest) receipt(by string, at Instant) ApprovalReceipt {
	return ApprovalReceipt{
		Version: Version01, ApprovalID: r.ApprovalID, EventID: r.EventID, ContractID: r.ContractID, AgentID: r.RequestedBy,
		ApprovedBy: by, ApprovedAt: at, Decision: Approved, ActionDigest: r.ActionDigest,
	}
}

func (r ApprovalRequest) covers(t time.Time) bool {
	return !t.Before(r.CreatedAt.Time) && !t.After(r.ExpiresAt.Time)
}

// admits checks that a receipt signed with key answers this very request.
func (a Approval) admits(receipt ApprovalReceipt, key did.PublicKey) error {
	want := a.Request.receipt(receipt.ApprovedBy, receipt.ApprovedAt)
	want.Decision, want.Reason = receipt.Decision, receipt.Reason
	firstKey, _ := did.DID(a.Request.RequestedBy).FirstKey()
	switch {
	case receipt != want || receipt.Decision != Approved && receipt.Decision != Rejected:
		return fmt.Errorf("%w: the receipt answers another request", ErrNotApproved)
	case receipt.ApprovedBy == a.Request.RequestedBy || key == a.AgentKey || key == firstKey:
		return ErrSelfApproval
	case !a.Request.covers(receipt.ApprovedAt.Time):
		return fmt.Errorf("%w: it could be answered only from %s to %s", ErrNotApproved, a.Request.CreatedAt, a.Request.ExpiresAt)
	}
	return nil
}
