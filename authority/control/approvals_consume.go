package control

import (
	"errors"
	"strings"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/store"
)

type consumption struct {
	ActionDigest string `json:"actionDigest"`
}

func (c *call) consumeApproval() (reply, error) {
	given, err := c.decode[consumption]("action_digest_required")
	if err != nil {
		return reply{}, err
	}
	if given.ActionDigest == "" {
		return reply{}, badRequest("action_digest_required")
	}
	approval, err := c.approval(c.request.PathValue("id"))
	switch {
	case err != nil:
		return reply{}, err
	case c.Subject != approval.Request.RequestedBy:
		return reply{}, forbidden("forbidden")
	case approval.Status != authority.Approved:
		return reply{}, badRequest("approval_not_approved")
	case !c.isDigest(given.ActionDigest, approval.Request.ActionDigest):
		return reply{}, badRequest("approval_action_mismatch")
	}
	g, err := c.grant(approval.Request.ContractID)
	if err != nil {
		return reply{}, err
	}
	ruling, err := c.redeem(g, approval)
	if err != nil {
		return reply{}, err
	}
	if err := c.spend(g, approval, ruling); err != nil {
		return reply{}, err
	}
	approval.Status = authority.Consumed
	return respondApproval(c.view(approval))
}

// redeem decides the approved call afresh.
func (c *call) redeem(g *grant, approval authority.Approval) (ruling authority.Ruling, err error) {
	request, err := callOf(approval)
	if err != nil {
		return ruling, err
	}
	key, err := c.loadExisting[did.PublicKey](answerKeys.key(c.Tenant, approval.ID), notFound("approval_not_found"))
	if err != nil {
		return ruling, err
	}
	if err := c.supposeApprover(approval.Receipt.Signer, key.value); err != nil {
		return ruling, err
	}
	if ruling, err = c.rule(g, request); err != nil {
		return ruling, err
	}
	return c.state.Redeem(c.ctx, ruling, approval.ID, g.Grant, c.Subject, approval.Request.ActionDigest, c.now)
}

// spend uses up the approval and charges its limits, or finds that it cannot.
// Either way that is a decision of its own, with a new event.
func (c *call) spend(g *grant, approval authority.Approval, ruling authority.Ruling) error {
	event, err := c.event(approval.Request.EventID)
	if err != nil {
		return err
	}
	event.EventID, event.CreatedAt, event.ApprovalRequest = newEventID(), authority.InstantOf(c.now), nil
	commit := func(ops []store.Op) error {
		event.Decision, event.Reasons = ruling.Decision, ruling.Reasons()
		return c.commitEvent(ops, event, g, ruling, approval.Receipt.Signer)
	}
	refusal := badRequest("approval_not_approved")
	if ruling.Decision == authority.Allow {
		err := commit(ruling.Ops())
		if !errors.Is(err, store.ErrOverLimit) {
			return err
		}
		over, _ := errors.AsType[*store.Refusal](err)
		ruling, refusal = ruling.Refused(over), badRequest("limit_exceeded")
	}
	if err := commit(nil); err != nil {
		return err
	}
	return refusal.because(errors.New(strings.Join(ruling.Reasons(), " ")))
}
