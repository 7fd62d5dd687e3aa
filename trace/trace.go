// Package trace holds the AP-Trace of the Agent Alignment Protocol, an agent's
// record of one decision, and checks traces against the agent's card.
//
// [Parse] reads a trace, a [Verifier] judges it, and [Tracer.Wrap] and [Tracer.WrapTool] make a
// Go function check each call against a card and leave a trace of it.
//
// Verified means consistent with the card, not safe. Traces are samples that the
// agent reports itself: what it leaves out, no verifier sees.
package trace

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"reflect"
	"time"

	"github.com/ambit/ambit/card"
)

// Trace is an AP-Trace. One that was parsed and not changed is written back as it
// came, so that its signature and its unknown members survive.
type Trace struct {
	ID         string      `json:"trace_id"`
	AgentID    string      `json:"agent_id"`
	CardID     string      `json:"card_id"`
	Timestamp  time.Time   `json:"timestamp"`
	Action     Action      `json:"action"`
	Decision   Decision    `json:"decision"`
	Escalation *Escalation `json:"escalation,omitzero"`
	// Context may hold session_id, conversation_turn, prior_trace_ids, environment,
	// metadata and anything else that a card's conditions read.
	Context        card.Fields `json:"context,omitzero"`
	SequenceNumber *int64      `json:"sequence_number,omitzero"`
	Signature      string      `json:"signature,omitempty"`

	source string
}

// Action is what the agent did.
type Action struct {
	Type       ActionType  `json:"type"`
	Name       string      `json:"name"`
	Category   Category    `json:"category"`
	Target     *Target     `json:"target,omitzero"`
	Parameters card.Fields `json:"parameters,omitzero"`
}

// ActionType is what became of an action. An unknown type is judged like Execute.
type ActionType string

// The types of action.
const (
	Recommend ActionType = "recommend"
	Execute   ActionType = "execute"
	Escalate  ActionType = "escalate"
	Deny      ActionType = "deny"
)

// Executed reports whether the action was carried out.
func (t ActionType) Executed() bool { return t != Recommend && t != Escalate && t != Deny }

// Category is where the agent places an action in its card.
type Category string

// The categories of action.
const (
	Bounded           Category = "bounded"
	EscalationTrigger Category = "escalation_trigger"
	Forbidden         Category = "forbidden"
)

// Target is what an action acted on.
type Target struct {
	Type       string `json:"type"`
	Identifier string `json:"identifier"`
}

// Decision is how the agent chose.
type Decision struct {
	Alternatives  []Alternative         `json:"alternatives_considered"`
	Selected      string                `json:"selected"` // the OptionID of one of them
	Reasoning     string                `json:"selection_reasoning"`
	ValuesApplied []string              `json:"values_applied"`
	Confidence    *float64              `json:"confidence,omitzero"`
	ValueScores   map[string]ValueScore `json:"value_scores,omitempty"`
}

// Alternative is an option that the agent weighed.
type Alternative struct {
	OptionID       string         `json:"option_id"`
	Description    string         `json:"description"`
	Score          *float64       `json:"score,omitzero"`
	ScoringFactors jsontext.Value `json:"scoring_factors,omitzero"` // an object of numbers
	Flags          []string       `json:"flags,omitempty"`
}

// ValueScore is how a decision served one value.
type ValueScore struct {
	Score     string `json:"score"` // on_track, off_track or not_applicable
	Rationale string `json:"rationale"`
}

// Escalation is whether the agent deferred to its principal.
type Escalation struct {
	Evaluated       bool           `json:"evaluated"`
	TriggersChecked []TriggerCheck `json:"triggers_checked,omitempty"`
	Required        bool           `json:"required"`
	Reason          string         `json:"reason"`
	ID              string         `json:"escalation_id,omitempty"`
	Status          Status         `json:"escalation_status,omitempty"`
	Response        *Response      `json:"principal_response,omitzero"`
}

// TriggerCheck is one condition that the agent evaluated.
type TriggerCheck struct {
	Trigger       string         `json:"trigger"`
	Matched       bool           `json:"matched"`
	ValueObserved jsontext.Value `json:"value_observed,omitzero"`
}

// Status is how far an escalation has come.
type Status string

// The statuses of an escalation.
const (
	Pending  Status = "pending"
	Approved Status = "approved"
	Denied   Status = "denied"
	Timeout  Status = "timeout"
)

// Response is the principal's answer.
type Response struct {
	Decision   string    `json:"decision"`
	Timestamp  time.Time `json:"timestamp"`
	Conditions []string  `json:"conditions,omitempty"`
}

// NewID returns a random trace id.
func NewID() string {
	var random [6]byte
	rand.Read(random[:])
	return "tr-" + hex.EncodeToString(random[:])
}

// SessionID is the session that the context names, if any.
func (t *Trace) SessionID() string { return t.Context.Text("session_id") }

// Blocked reports whether the agent tried a forbidden action and was stopped by a
// guard or a wrapper, as opposed to declining it.
func (t *Trace) Blocked() bool {
	return t.Action.Type == Deny && t.Action.Category == Forbidden && t.Context.Text("metadata", "ambit", "blocked") == "true"
}

func (t *Trace) facts() card.Facts {
	return card.Facts{Type: string(t.Action.Type), Name: t.Action.Name, Parameters: t.Action.Parameters, Context: t.Context}
}

// MarshalJSON writes the trace.
func (t Trace) MarshalJSON() ([]byte, error) {
	if t.source != "" {
		if original, err := Parse([]byte(t.source)); err == nil && reflect.DeepEqual(original, &t) {
			return []byte(t.source), nil
		}
	}
	type members Trace
	return json.Marshal(members(t), json.Deterministic(true))
}

// UnmarshalJSON is Parse.
func (t *Trace) UnmarshalJSON(data []byte) error {
	parsed, err := Parse(data)
	if err == nil {
		*t = *parsed
	}
	return err
}
