// Package coherence tells whether agents' declared values let them work together,
// as the Agent Alignment Protocol defines it.
//
// [Check] compares two cards, [CheckFleet] many, and [Fleet.FaultLines] explains
// where a fleet divides. [Request], [Response], [Proposal] and [Verdict] are the
// four messages of the protocol's handshake.
//
// Coherence compares claims. It says nothing of how either agent behaves.
package coherence

import (
	"fmt"
	"math"
	"time"

	"github.com/ambit/ambit/card"
)

// MinScore is the least score at which two agents are compatible.
const MinScore = 0.70

// objector stands in a Conflict for the side whose conflicts_with lists the value.
const objector = "(conflicts_with)"

// Result is the answer for a pair of cards.
type Result struct {
	Compatible bool           `json:"compatible"`
	Score      float64        `json:"score"`
	Values     ValueAlignment `json:"value_alignment"`
	// Proceed is Compatible, unless a card has expired.
	Proceed    bool        `json:"proceed"`
	Conditions []string    `json:"conditions"`
	Resolution *Resolution `json:"proposed_resolution"`
}

// ValueAlignment compares the declared values, whatever the task needs.
type ValueAlignment struct {
	Matched   []string   `json:"matched"`
	Unmatched []string   `json:"unmatched"`
	Conflicts []Conflict `json:"conflicts"`
}

// Conflict is a value that one side declares and the other refuses to work with.
// The refusing side's value is the text "(conflicts_with)".
type Conflict struct {
	InitiatorValue string `json:"initiator_value"`
	ResponderValue string `json:"responder_value"`
	Type           string `json:"conflict_type"`
	Description    string `json:"description"`
}

// Value is the value in dispute.
func (c Conflict) Value() string {
	if c.InitiatorValue == objector {
		return c.ResponderValue
	}
	return c.InitiatorValue
}

// Resolution is a way forward for agents that may not proceed.
type Resolution struct {
	Type        string      `json:"type"`
	Reason      string      `json:"reason"`
	Alternative card.Fields `json:"alternative,omitzero"`
}

// Check compares two cards on the values that a task needs or, given none, on all
// that either declares. A card that has expired by now does not proceed.
func Check(initiator, responder *card.Card, taskValues []string, now time.Time) Result {
	return check(newParty(initiator), newParty(responder), newSet(taskValues), now)
}

type party struct {
	card              *card.Card
	declared, refused set
}

func newParty(c *card.Card) *party {
	return &party{c, newSet(c.Values.Declared), newSet(c.Values.ConflictsWith)}
}

func check(initiator, responder *party, task set, now time.Time) Result {
	values := align(initiator, responder)
	needed, shared := len(values.Matched)+len(values.Unmatched), len(values.Matched)
	if len(task.items) > 0 {
		needed, shared = len(task.items), task.count(values.Matched)
	}
	n := float64(max(1, needed))
	score := float64(shared) / n * (1 - min(1, 0.5*(float64(len(values.Conflicts))/n)))

	result := Result{Score: round(score), Values: values, Conditions: []string{}}
	result.Compatible = len(values.Conflicts) == 0 && score >= MinScore
	result.Proceed = result.Compatible
	for _, c := range []*card.Card{responder.card, initiator.card} {
		if c.Expired(now) {
			result.Proceed = false
			result.Resolution = &Resolution{Type: "renew_card", Reason: fmt.Sprintf("Card '%s' expired at %s", c.ID, c.ExpiresAt.Format(time.RFC3339))}
		}
	}
	if len(values.Conflicts) > 0 {
		result.Resolution = &Resolution{Type: "escalate_to_principals", Reason: "The agents' values conflict, so their principals must decide"}
	}
	return result
}

func align(initiator, responder *party) ValueAlignment {
	values := ValueAlignment{Matched: []string{}, Unmatched: []string{}, Conflicts: []Conflict{}}
	for _, value := range initiator.declared.items {
		if responder.declared.has[value] {
			values.Matched = append(values.Matched, value)
		} else {
			values.Unmatched = append(values.Unmatched, value)
		}
		if responder.refused.has[value] {
			values.Conflicts = append(values.Conflicts, Conflict{value, objector, "incompatible", "The initiator declares '" + value + "', which the responder conflicts with"})
		}
	}
	for _, value := range responder.declared.items {
		if !initiator.declared.has[value] {
			values.Unmatched = append(values.Unmatched, value)
		}
		if initiator.refused.has[value] {
			values.Conflicts = append(values.Conflicts, Conflict{objector, value, "incompatible", "The responder declares '" + value + "', which the initiator conflicts with"})
		}
	}
	return values
}

func round(score float64) float64 { return math.Round(score*1e4) / 1e4 }
