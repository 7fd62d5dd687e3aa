package authority

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
)

// LedgerBundle is a receipt with the documents behind it.
type LedgerBundle struct {
	Version               string                   `json:"version"`
	Receipt               jsontext.Value           `json:"receipt"` // see ParseLedgerReceipt
	AuthorityEvent        *Signed[Event]           `json:"authorityEvent,omitempty"`
	ApprovalRequest       *ApprovalRequest         `json:"approvalRequest,omitempty"`
	ApprovalReceipt       *ApprovalReceipt         `json:"approvalReceipt,omitempty"`
	SignedApprovalReceipt *Signed[ApprovalReceipt] `json:"signedApprovalReceipt,omitempty"`
	// Evidence ties the receipt to an audit log. It is Ambit's addition.
	Evidence *LedgerEvidence `json:"evidence,omitempty"`
}

// NewLedgerBundle seals receipt, and bundles it with its event, which gate signs under
// its DID. Whatever the receipt lists as removed, "request.input" or a path below
// it, is first taken out of the event.
func NewLedgerBundle(ctx context.Context, receipt *LedgerReceipt, event Event, gate *did.Signer) (*LedgerBundle, error) {
	if gate == nil {
		return nil, did.ErrNoProvider
	}
	if err := bindEvent(receipt, &event); err != nil {
		return nil, err
	}
	signed, err := Sign(ctx, event, gate, string(gate.DID()))
	if err != nil {
		return nil, err
	}
	document, err := json.Marshal(receipt)
	if err != nil {
		return nil, err
	}
	return &LedgerBundle{Version: Version01, Receipt: document, AuthorityEvent: &signed}, nil
}

// bindEvent redacts event as receipt says, and seals receipt over its hash.
func bindEvent(receipt *LedgerReceipt, event *Event) error {
	for _, field := range receipt.Redaction.FieldsRemoved {
		receipt.Redaction.Occurred = true
		if err := removeInput(&event.Request, field); err != nil {
			return fmt.Errorf("%w: cannot remove %.100q: %w", ErrLedger, field, err)
		}
	}
	canonical, err := strictjson.MarshalCanonical(event)
	if errors.Is(err, strictjson.ErrInexactNumber) {
		// The protocol cannot sign such a number without changing it.
		event.Request.Input = Arguments{}
		canonical, err = strictjson.MarshalCanonical(event)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrLedger, err)
	}
	receipt.Integrity.AuthorityEventHash = sha256Hex(canonical)
	return receipt.Seal()
}

func removeInput(request *Request, field string) error {
	if field == "request.input" {
		request.Input = Arguments{}
		return nil
	}
	path, below := strings.CutPrefix(field, "request.input.")
	if !below {
		return errors.New("it is not below request.input")
	}
	input, err := replaceMember(request.Input.JSON(), strings.Split(path, "."), nil)
	if err == nil {
		request.Input, err = ParseArguments(input)
	}
	return err
}

// ParseLedgerBundle reads a bundle, and checks that its hashes hold and that its parts
// are about one call. Anyone can make such a bundle: Verify shows who did, and so,
// for a bundle with no Evidence, does opening its AuthorityEvent.
func ParseLedgerBundle(data []byte) (*LedgerBundle, error) {
	var b LedgerBundle
	if err := strictjson.UnmarshalClosed(data, &b); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrLedger, err)
	}
	if _, err := b.check(); err != nil {
		return nil, err
	}
	return &b, nil
}

func (b *LedgerBundle) check() (*LedgerReceipt, error) {
	if b.Version != Version01 {
		return nil, fmt.Errorf("%w: the bundle's version is %.40q, and this release reads %q", ErrLedger, b.Version, Version01)
	}
	receipt, err := ParseLedgerReceipt(b.Receipt)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(b.checkEvent(receipt), b.checkApproval()); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrLedger, err)
	}
	return receipt, nil
}

func (b *LedgerBundle) checkEvent(receipt *LedgerReceipt) error {
	if b.AuthorityEvent == nil {
		if receipt.Integrity.AuthorityEventHash != "" {
			return errors.New("the authorityEvent that it names is missing")
		}
		return nil
	}
	canonical, err := strictjson.Canonical(b.AuthorityEvent.Payload)
	if err != nil || !hasDigest(canonical, receipt.Integrity.AuthorityEventHash, Event{}.optionalMembers()...) {
		return errors.New("its authority_event_hash is not the hash of its authorityEvent")
	}
	var event Event
	if err := strictjson.Unmarshal(canonical, &event); err != nil {
		return err
	}
	if event.AgentID != receipt.Agent.AgentID || !slices.ContainsFunc(receipt.Policy.Decisions, func(d LedgerDecision) bool {
		return d.EventID == event.EventID && d.Decision == event.Decision && d.Resource == event.Request.Resource && d.Action == event.Request.Action
	}) {
		return errors.New("it does not report the decision of its authorityEvent")
	}
	// The approval is of this event, or of the ask that this allow redeems.
	if b.ApprovalRequest != nil && event.Decision == Ask && b.ApprovalRequest.EventID != event.EventID {
		return errors.New("its approvalRequest is about another event")
	}
	return nil
}

func (b *LedgerBundle) checkApproval() error {
	asked, answer := b.ApprovalRequest, b.ApprovalReceipt
	if asked != nil && answer != nil &&
		(asked.ApprovalID != answer.ApprovalID || asked.EventID != answer.EventID || asked.ActionDigest != answer.ActionDigest) {
		return errors.New("its approvalReceipt does not answer its approvalRequest")
	}
	if answer != nil && b.SignedApprovalReceipt != nil && !sameDocument(answer, b.SignedApprovalReceipt.Payload) {
		return errors.New("its approvalReceipt is not the one that was signed")
	}
	return nil
}

func sameDocument[A, B any](a A, b B) bool {
	first, errFirst := strictjson.MarshalCanonical(a)
	second, errSecond := strictjson.MarshalCanonical(b)
	return errFirst == nil && errSecond == nil && string(first) == string(second)
}
