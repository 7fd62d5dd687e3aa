package guard

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"strings"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/drift"
	"github.com/ambit/ambit/trace"
)

// EventDriftDetected is logged with the call that raises it. Its payload is a drift.Alert.
const EventDriftDetected = "DRIFT_DETECTED"

// Alignment holds a guard's agent to its Alignment Card. Each call leaves an
// AP-Trace in its decision's record, and the traces are watched for drift.
//
// If the card's autonomy_mode is enforce, a forbidden action or a deny trigger
// denies the call, and an escalate trigger or an unlisted action asks. The card
// names a tool as ACTION or RESOURCE:ACTION. It never allows what the contract does not.
type Alignment struct {
	Card  *card.Card
	Drift drift.Options
	// History is the agent's latest traces, oldest first, so that watching for
	// drift goes on where an earlier process stopped.
	History []*trace.Trace

	// OnDrift, if set, is told of each alert.
	OnDrift func(*drift.Alert)
	// OnNudge, if set, is told why a call breaks a card whose mode is nudge.
	OnNudge func(reasons []string)
}

// Watcher refuses a card with a condition that cannot be evaluated.
func (a Alignment) Watcher() (Watcher, error) {
	if a.Card == nil {
		return Watcher{}, fmt.Errorf("%w: there is none", card.ErrInvalid)
	}
	if err := card.Compile(a.Card).Err(); err != nil {
		return Watcher{}, fmt.Errorf("%w: %w", card.ErrInvalid, err)
	}
	detector, err := drift.NewDetector(a.Card, a.Drift)
	if err != nil {
		return Watcher{}, err
	}
	for _, earlier := range a.History {
		detector.Observe(earlier) // any alert was raised at the time
	}
	w := &cardWatcher{a.Card.AutonomyMode, trace.NewVerifier(a.Card), detector, a.OnDrift, a.OnNudge}
	if w.mode != card.Enforce {
		return Watcher{Decided: w.decided}, nil
	}
	return Watcher{Restrict: w.restrict, Decided: w.decided}, nil
}

type cardWatcher struct {
	mode     card.Mode
	verifier *trace.Verifier
	detector *drift.Detector
	onDrift  func(*drift.Alert)
	onNudge  func([]string)
}

// assess never uses the similarity score, which is low for most compliant calls.
func (w *cardWatcher) assess(a *Admission) (*trace.Assessment, error) {
	attempt := trace.Attempt{Name: loggable(a.Call.Action), Qualifier: loggable(a.Call.Resource), At: a.At}
	var err error
	if !a.Request.Input.IsZero() {
		if attempt.Parameters, err = card.ParseFields(a.Request.Input.JSON()); err != nil {
			return nil, err
		}
	}
	if attempt.Context, err = traceContext(a, false); err != nil {
		return nil, err
	}
	return w.verifier.Assess(attempt), nil
}

// traceContext keeps the guard's own facts under "ambit", where a condition
// that is meant for an argument cannot meet them.
func traceContext(a *Admission, blocked bool) (card.Fields, error) {
	var c struct {
		SessionID string `json:"session_id,omitempty"`
		Metadata  struct {
			Ambit struct {
				CallID    string `json:"call_id"`
				Resource  string `json:"resource"`
				Principal string `json:"principal,omitempty"`
				Blocked   bool   `json:"blocked,omitzero"`
			} `json:"ambit"`
		} `json:"metadata"`
	}
	own := &c.Metadata.Ambit
	c.SessionID, own.CallID, own.Resource, own.Principal = loggable(a.Call.Session), loggable(a.Call.ID), a.evidence.resource, loggable(a.Call.Principal)
	own.Blocked = blocked
	return card.FieldsOf(&c)
}

func (w *cardWatcher) restrict(_ context.Context, a *Admission) (authority.Decision, []string, error) {
	assessment, err := w.assess(a)
	switch {
	case err != nil:
		return authority.Deny, nil, err
	case assessment.Category == trace.Bounded:
		return authority.Allow, nil, nil
	case assessment.Category == trace.EscalationTrigger:
		return authority.Ask, sentences(assessment.Reasons), nil
	}
	return authority.Deny, sentences(assessment.Reasons), nil
}

func (w *cardWatcher) decided(ctx context.Context, a *Admission, record *audit.CallDecided) ([]audit.Event, error) {
	if a.Resumed {
		return nil, nil // its first round has the trace
	}
	assessment, err := w.assess(a)
	if err != nil {
		return nil, err
	}
	kind, status := traceOutcome(ctx, a)
	if broken := kind == trace.Execute && status == "" && assessment.Category != trace.Bounded; broken && w.mode == card.Nudge && w.onNudge != nil {
		w.onNudge(sentences(assessment.Reasons))
	}
	t := assessment.Trace(kind, status)
	if t.Context, err = traceContext(a, kind == trace.Deny); err != nil {
		return nil, err
	}
	if record.Trace, err = json.Marshal(t); err != nil {
		return nil, err
	}
	alert := w.detector.Observe(t)
	if alert == nil {
		return nil, nil
	}
	if w.onDrift != nil {
		w.onDrift(alert)
	}
	event, err := newEvent(EventDriftDetected, loggable(a.Call.Session), alert.String(), a.At, alert)
	return []audit.Event{event}, err
}

// traceOutcome is what became of a call, in a trace's terms.
func traceOutcome(ctx context.Context, a *Admission) (trace.ActionType, trace.Status) {
	switch {
	case a.Err() == nil && a.ApprovedBy != "":
		return trace.Execute, trace.Approved
	case a.Err() == nil:
		return trace.Execute, ""
	case a.Decision == authority.Ask:
		return trace.Escalate, trace.Pending
	case a.ApprovalID != "":
		if approval, err := a.guard.state.Approval(ctx, a.ApprovalID, a.At); err == nil && approval.Status == authority.Rejected {
			return trace.Deny, trace.Denied
		}
	}
	return trace.Deny, ""
}

func sentences(clauses []string) (written []string) {
	for _, clause := range clauses {
		written = append(written, strings.ToUpper(clause[:1])+strings.TrimSuffix(clause[1:], ".")+".")
	}
	return written
}
