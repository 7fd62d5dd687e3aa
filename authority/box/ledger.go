package box

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"slices"
	"strings"
	"time"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/secrets"
)

// Summary counts a box's actions by how they ended.
type Summary struct {
	BoxID            string            `json:"boxId"`
	AgentID          string            `json:"agentId"`
	ContractID       string            `json:"contractId"`
	Actions          int               `json:"actions"`
	Blocked          int               `json:"blocked"`
	ApprovalRequired int               `json:"approvalRequired"`
	Failed           int               `json:"failed"`
	Completed        int               `json:"completed"`
	StartedAt        authority.Instant `json:"startedAt"`
	EndedAt          authority.Instant `json:"endedAt"`
}

// Summary counts the actions that have ended so far.
func (b *Box) Summary() Summary {
	b.mu.Lock()
	defer b.mu.Unlock()
	summary := b.summary
	summary.EndedAt = authority.InstantOf(b.guard.Now())
	return summary
}

// Ledger returns one bundle, for box:run, that covers every action so far. Its status is
// the first of failed, blocked and approval_required that some action had, or completed.
func (b *Box) Ledger(ctx context.Context) (*authority.LedgerBundle, error) {
	b.mu.Lock()
	s := b.summary
	run := authority.LedgerDecision{
		Decision: authority.Allow, EventID: authority.NewID("event"), Resource: "box", Action: "run",
		Reasons: []string{"Each action was decided on its own."},
	}
	receipt := b.newReceipt(run, s.StartedAt.Time)
	receipt.Tools, receipt.Errors = slices.Clone(b.tools), slices.Clone(b.failures)
	receipt.Policy.Decisions = append(receipt.Policy.Decisions, b.policy.Decisions...)
	receipt.Policy.Violations = slices.Clone(b.policy.Violations)
	if s.ApprovalRequired > 0 {
		receipt.Execution.HumanApprovalStatus = "pending"
	} else if b.approved {
		receipt.Execution.HumanApprovalStatus = "approved"
	}
	b.mu.Unlock()

	receipt.Run.EndTime, receipt.Execution.StepCount = authority.InstantOf(b.guard.Now()).String(), s.Actions
	switch {
	case s.Failed > 0:
		receipt.Run.Status = authority.RunFailed
	case s.Blocked > 0:
		receipt.Run.Status = authority.RunBlocked
	case s.ApprovalRequired > 0:
		receipt.Run.Status = authority.RunApprovalRequired
	}
	return b.seal(ctx, receipt, s.StartedAt.Time)
}

func (b *Box) newReceipt(decided authority.LedgerDecision, at time.Time) *authority.LedgerReceipt {
	grant := b.guard.Grant()
	agent := authority.LedgerAgent{AgentID: b.guard.AgentID(), Name: b.config.AgentName, Framework: b.config.Framework}
	receipt := authority.NewLedgerReceipt(agent, grant.Gates()[len(grant.Gates())-1].Contract().Purpose, decided, at)
	receipt.Policy.PolicyVersion = grant.Digest()
	return receipt
}

func (b *Box) receipt(action Action, a *guard.Admission) *authority.LedgerReceipt {
	decided := authority.LedgerDecision{Decision: a.Decision, EventID: a.Call.ID, Resource: publishable(action.Resource), Action: publishable(action.Action)}
	for _, reason := range a.Reasons {
		decided.Reasons = append(decided.Reasons, publishable(reason))
	}
	receipt := b.newReceipt(decided, a.At)
	receipt.Tools[0].Name = publishable(string(action.Kind)) + ":" + decided.Resource + ":" + decided.Action
	if len(action.Input) > 0 {
		receipt.Redaction.FieldsRemoved = []string{"request.input"}
	}
	if a.ApprovedBy != "" && a.Decision == authority.Allow {
		receipt.Execution.HumanApprovalStatus = "approved"
	}
	if a.Observed {
		receipt.Run.Status = authority.RunCompleted
	}
	return receipt
}

func publishable(text string) string { return strings.ToValidUTF8(secrets.Redact(text), "\ufffd") }

func failureOf(err error) *authority.LedgerError {
	if err == nil {
		return nil
	}
	return &authority.LedgerError{Code: guard.Outcome{Err: err}.Status(), Message: publishable(err.Error())}
}

func (b *Box) seal(ctx context.Context, receipt *authority.LedgerReceipt, at time.Time) (_ *authority.LedgerBundle, err error) {
	receipt.Metadata, err = json.Marshal(struct {
		BoxID      string `json:"box_id"`
		Unconfined bool   `json:"unconfined,omitzero"`
	}{b.summary.BoxID, b.config.Unconfined})
	if err != nil {
		return nil, err
	}
	d, agent, grant := receipt.Policy.Decisions[0], b.guard.AgentID(), b.guard.Grant()
	return b.guard.Bundle(ctx, receipt, authority.Event{
		Version: authority.Version01, EventID: d.EventID, Timestamp: authority.InstantOf(at), AgentID: agent, ContractID: cmp.Or(grant.ID(), grant.Digest()),
		Request: authority.Request{AgentID: agent, Resource: d.Resource, Action: d.Action}, Decision: d.Decision, Reasons: d.Reasons,
	})
}

func (b *Box) count(receipt *authority.LedgerReceipt) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.summary.Actions++
	switch receipt.Run.Status {
	case authority.RunCompleted:
		b.summary.Completed++
	case authority.RunFailed:
		b.summary.Failed++
	case authority.RunApprovalRequired:
		b.summary.ApprovalRequired++
	default:
		b.summary.Blocked++
	}
	b.approved = b.approved || receipt.Execution.HumanApprovalStatus == "approved"
	b.policy.Decisions = append(b.policy.Decisions, receipt.Policy.Decisions...)
	b.policy.Violations = append(b.policy.Violations, receipt.Policy.Violations...)
	b.failures = append(b.failures, receipt.Errors...)

	used := receipt.Tools[0]
	if i := slices.IndexFunc(b.tools, func(t authority.LedgerTool) bool { return t.Name == used.Name && t.ResultStatus == used.ResultStatus }); i >= 0 {
		b.tools[i].InvocationCount++
	} else {
		b.tools = append(b.tools, used)
	}
}
