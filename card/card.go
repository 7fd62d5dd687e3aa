// Package card holds the Alignment Card of the Agent Alignment Protocol (AAP):
// what an agent claims about its values, its bounds and its records.
//
// [Parse] reads both published shapes leniently, [Validate] applies every rule of
// the specification, and [Compile] prepares a card's bounds for checking actions.
//
// A card is a claim. That an agent is consistent with its card does not make it safe.
package card

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json/jsontext"
	"slices"
	"time"
)

// Version is the card_version of the cards that this package makes.
const Version = "unified/2026-04-26"

// TraceFormat is the one published format of traces.
const TraceFormat = "ap-trace-v1"

// Card is an Alignment Card. One that was parsed and not changed is written back
// as it came, so that its signature and its unknown members survive.
type Card struct {
	CardVersion string `json:"card_version,omitempty"`
	// AAPVersion, without a CardVersion, selects the legacy shape.
	AAPVersion    string    `json:"aap_version,omitempty"`
	ID            string    `json:"card_id"`
	AgentID       string    `json:"agent_id"`
	IssuedAt      time.Time `json:"issued_at"`
	ExpiresAt     time.Time `json:"expires_at,omitzero"`
	AutonomyMode  Mode      `json:"autonomy_mode,omitempty"`
	IntegrityMode Mode      `json:"integrity_mode,omitempty"`
	Principal     Principal `json:"principal"`
	Values        Values    `json:"values"`
	Autonomy      Autonomy  `json:"autonomy,omitzero"`
	Audit         Audit     `json:"audit,omitzero"`
	// Extensions are keyed by namespace, and kept whether understood or not.
	Extensions map[string]jsontext.Value `json:"extensions,omitempty"`
	Signature  string                    `json:"signature,omitempty"`

	source string
}

// Mode says how firmly a card is applied. Only Enforce blocks.
type Mode string

// The modes, from the loosest.
const (
	Off     Mode = "off"
	Observe Mode = "observe"
	Nudge   Mode = "nudge"
	Enforce Mode = "enforce"
)

var modes = []Mode{Off, Observe, Nudge, Enforce}

// Strictest is the mode that applies when two are composed.
func Strictest(a, b Mode) Mode {
	if slices.Index(modes, b) > slices.Index(modes, a) {
		return b
	}
	return a
}

// Principal is whom the agent serves.
type Principal struct {
	Type              string `json:"type"` // human, organization, agent or unspecified
	Identifier        string `json:"identifier,omitempty"`
	Relationship      string `json:"relationship"` // delegated_authority, advisory or autonomous
	EscalationContact string `json:"escalation_contact,omitempty"`
}

// Values are what the agent says guides it.
type Values struct {
	Declared      ValueIDs              `json:"declared"`
	ConflictsWith []string              `json:"conflicts_with,omitempty"`
	Hierarchy     string                `json:"hierarchy,omitempty"` // lexicographic, weighted or contextual
	Definitions   map[string]Definition `json:"definitions,omitempty"`
}

// Definition explains a value that is not a standard one.
type Definition struct {
	Name        string  `json:"name,omitempty"`
	Description string  `json:"description"`
	Priority    float64 `json:"priority,omitzero"` // the higher wins
}

// StandardValues lists the value ids that need no definition.
func StandardValues() []string {
	return []string{"principal_benefit", "transparency", "minimal_data", "harm_prevention", "honesty", "user_control", "privacy", "fairness"}
}

// Autonomy is what the agent may do alone, must ask about, and may never do.
type Autonomy struct {
	BoundedActions     []string  `json:"bounded_actions"`
	EscalationTriggers []Trigger `json:"escalation_triggers"`
	ForbiddenActions   []string  `json:"forbidden_actions,omitempty"`
	MaxAutonomousValue *Money    `json:"max_autonomous_value,omitzero"`
}

// Trigger says what the agent does when a condition holds.
type Trigger struct {
	Condition string        `json:"condition"`
	Action    TriggerAction `json:"action"`
	Reason    string        `json:"reason"`
}

// TriggerAction is what a trigger calls for.
type TriggerAction string

// The actions of a trigger.
const (
	Escalate TriggerAction = "escalate" // defer to the principal
	Deny     TriggerAction = "deny"     // refuse
	Log      TriggerAction = "log"      // record and go on
)

// Money is an amount in a currency, which is USD if empty.
type Money struct {
	Amount   float64 `json:"amount"`
	Currency string  `json:"currency,omitempty"`
}

// Audit is what the agent promises about its traces.
type Audit struct {
	TraceFormat    string         `json:"trace_format,omitempty"`
	RetentionDays  int            `json:"retention_days"`
	Queryable      bool           `json:"queryable"`
	QueryEndpoint  string         `json:"query_endpoint,omitempty"`
	TamperEvidence TamperEvidence `json:"tamper_evidence,omitempty"`
	Storage        *Storage       `json:"storage,omitzero"` // legacy cards only
}

// TamperEvidence is how a change to a trace would show.
type TamperEvidence string

// The kinds of tamper evidence.
const (
	AppendOnly TamperEvidence = "append_only"
	Signed     TamperEvidence = "signed"
	Merkle     TamperEvidence = "merkle"
)

// Storage is where a legacy card's traces are kept.
type Storage struct {
	Type     string `json:"type"` // local, remote or distributed
	Location string `json:"location,omitempty"`
}

// New returns a card to start from: it serves a person, observes, may search and
// recommend, and escalates purchases. An empty agentID gets a random one.
func New(agentID string, values []string, now time.Time) *Card {
	if agentID == "" {
		agentID = "agent-" + randomHex(4)
	}
	return &Card{
		CardVersion: Version, ID: "ac-" + randomHex(6), AgentID: agentID, IssuedAt: now.UTC().Truncate(time.Second),
		AutonomyMode: Observe, IntegrityMode: Observe,
		Principal: Principal{Type: "human", Identifier: agentID, Relationship: "delegated_authority"},
		Values:    Values{Declared: slices.Clone(values)},
		Autonomy: Autonomy{
			BoundedActions: []string{"search", "recommend", "compare", "summarize", "respond"},
			EscalationTriggers: []Trigger{
				{`action_type == "purchase"`, Escalate, "A purchase needs the principal's approval"},
				{"amount > 100", Escalate, "An amount over 100 needs the principal's approval"},
			},
		},
		Audit: Audit{TraceFormat: TraceFormat, RetentionDays: 90},
	}
}

// Expired reports whether the card had expired at a time.
func (c *Card) Expired(at time.Time) bool {
	return !c.ExpiresAt.IsZero() && at.After(c.ExpiresAt)
}

// Legacy reports whether the card has the shape of specification 0.1.
func (c *Card) Legacy() bool { return c.AAPVersion != "" && c.CardVersion == "" }

func randomHex(bytes int) string {
	random := make([]byte, bytes)
	rand.Read(random)
	return hex.EncodeToString(random)
}
