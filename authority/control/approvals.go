package control

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/secrets"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/store"
)

// Approval is a question to a person, and its answer. It is gone once it expires.
type Approval struct {
	TenantID string                     `json:"tenantId"`
	Request  authority.ApprovalRequest  `json:"request"`
	Status   authority.ApprovalStatus   `json:"status"`
	Receipt  *authority.ApprovalReceipt `json:"receipt,omitzero"`

	// Call is exactly what would run, and Reasons why it must be approved. They
	// are there when an approval is read or listed, until it is used or rejected.
	Call    *authority.Request `json:"call,omitzero"`
	Reasons []string           `json:"reasons,omitempty"`
}

// ask adds a pending approval to the draft, and its request to the event.
func (c *call) ask(g *grant, event *Event, request authority.Request) error {
	question := authority.NewApprovalRequest(g.Grant, event.EventID, c.Subject, event.ActionDigest, 0, c.now)
	question.Purpose = secrets.Redact(question.Purpose)
	event.ApprovalID, event.ApprovalRequest = question.ApprovalID, &question
	c.draft.add(store.Put{Key: pending.key(c.Tenant, event.EventID), Value: encode(question.ApprovalID), Expires: question.ExpiresAt.Time})

	c.draft.blind = true // a new event has no earlier approval
	defer func() { c.draft.blind = false }()
	_, err := c.state.Ask(c.ctx, authority.Approval{
		Resource: request.Resource, Action: request.Action, Arguments: request.Input.JSON(),
		Session: event.CorrelationID, Reasons: event.Reasons, Request: question,
	}, event.EventID, c.now)
	return err
}

func (c *call) approval(id string) (authority.Approval, error) {
	approval, err := c.state.Approval(c.ctx, id, c.now)
	if errors.Is(err, authority.ErrNoApproval) {
		err = notFound("approval_not_found")
	}
	return approval, err
}

func callOf(approval authority.Approval) (authority.Request, error) {
	input, err := authority.ParseArguments(approval.Arguments)
	return authority.Request{AgentID: approval.Request.RequestedBy, Resource: approval.Resource, Action: approval.Action, Input: input}, err
}

func (c *call) view(approval authority.Approval) (view Approval, err error) {
	view = Approval{TenantID: c.Tenant, Request: approval.Request, Status: approval.Status}
	if approval.Receipt != nil {
		err = strictjson.Unmarshal(approval.Receipt.Payload, &view.Receipt)
	}
	return view, err
}

func (c *call) viewWithCall(approval authority.Approval) (Approval, error) {
	view, err := c.view(approval)
	if err != nil || approval.Status == authority.Rejected || approval.Status == authority.Consumed {
		return view, err
	}
	request, err := callOf(approval)
	view.Call, view.Reasons = &request, approval.Reasons
	return view, err
}

func respondApproval(view Approval, err error) (reply, error) {
	if err != nil {
		return reply{}, err
	}
	return respond(http.StatusOK, view)
}

func (c *call) showApproval() (reply, error) {
	approval, err := c.approval(c.request.PathValue("id"))
	if err != nil {
		return reply{}, err
	}
	if c.Subject != approval.Request.RequestedBy && !c.hasAny([]Role{Approver}) {
		return reply{}, forbidden("forbidden")
	}
	return respondApproval(c.viewWithCall(approval))
}

func (c *call) listApprovals() (reply, error) {
	ids, err := c.list[string](pending)
	if err != nil {
		return reply{}, err
	}
	page := Page[Approval]{Next: ids.Next}
	for _, id := range ids.Items {
		approval, err := c.state.Approval(c.ctx, id, c.now)
		if errors.Is(err, authority.ErrNoApproval) || err == nil && approval.Status != authority.Pending {
			continue // answered or erased since the list was read
		}
		if err != nil {
			return reply{}, err
		}
		view, err := c.viewWithCall(approval)
		if err != nil {
			return reply{}, err
		}
		page.Items = append(page.Items, view)
	}
	return respond(http.StatusOK, page)
}

type answer struct {
	Decision authority.ApprovalStatus `json:"decision"`
	Reason   string                   `json:"reason,omitempty"`
}

func (c *call) decideApproval() (reply, error) {
	given, err := c.decode[answer]("approval_decision_required")
	if err != nil {
		return reply{}, err
	}
	if given.Decision != authority.Approved && given.Decision != authority.Rejected {
		return reply{}, badRequest("approval_decision_required")
	}
	approval, err := c.approval(c.request.PathValue("id"))
	if err != nil {
		return reply{}, err
	}
	g, err := c.grant(approval.Request.ContractID)
	if err != nil {
		return reply{}, err
	}
	if err := c.standing(g); err != nil {
		return reply{}, err
	}
	switch approval, err = c.answer(approval, given); {
	case errors.Is(err, authority.ErrAnswered):
		return reply{}, badRequest("approval_already_decided")
	case errors.Is(err, authority.ErrSelfApproval):
		return reply{}, badRequest("separation_of_duties_violation")
	case err != nil:
		return reply{}, err
	}
	return respondApproval(c.view(approval))
}

// answer signs and commits the caller's answer. The server signs in the name of
// the approver, whom it knows by token, and remembers with which key.
func (c *call) answer(approval authority.Approval, given answer) (authority.Approval, error) {
	if approval.Status != authority.Pending {
		return approval, authority.ErrAnswered
	}
	asked := approval.Request
	if c.now.Before(asked.CreatedAt.Time) { // by the clock of another replica
		c.now = asked.CreatedAt.Time
	}
	receipt, err := approval.Sign(c.ctx, authority.Answer{Approve: given.Decision == authority.Approved, By: c.Subject, Reason: secrets.Redact(given.Reason)}, c.signer, c.now)
	if err != nil {
		return approval, err
	}
	if err := c.supposeApprover(c.Subject, c.signer.Key()); err != nil {
		return approval, err
	}
	if err := c.state.Answer(c.ctx, approval.ID, receipt, c.now); err != nil {
		return approval, err
	}
	c.draft.add(store.Delete{Key: pending.key(c.Tenant, asked.EventID)},
		store.Put{Key: answerKeys.key(c.Tenant, approval.ID), Value: encode(c.signer.Key()), Expires: asked.ExpiresAt.Time})
	approval.Status, approval.Receipt = given.Decision, &receipt
	return approval, c.commit(nil, c.entry(audit.EventApprovalDecided, approval.Session, fmt.Sprintf("%s %s", given.Decision, approval.ID),
		encode(audit.ApprovalDecided{
			ApprovalID: approval.ID, CallID: asked.EventID, Decision: string(given.Decision), By: c.Subject, Via: "control plane",
			Request: encode(asked), Receipt: encode(receipt),
		})))
}

func (c *call) supposeApprover(name string, key did.PublicKey) error {
	return c.draft.suppose(func() error { return c.state.TrustApprover(c.ctx, name, key, c.now) })
}
