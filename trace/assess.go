package trace

import (
	"cmp"
	"strings"
	"time"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/internal/secrets"
)

// Attempt is an action that an agent is about to carry out.
type Attempt struct {
	Name string
	// Qualifier, if any, lets the card also call the action QUALIFIER:NAME.
	Qualifier           string
	Parameters, Context card.Fields
	At                  time.Time
}

// Assessment is what a card says of an Attempt, before it runs.
type Assessment struct {
	// Category is Bounded if the action may go ahead, EscalationTrigger if the
	// principal must approve it, and Forbidden if it must be refused.
	Category Category
	// Reasons say why it is not Bounded, in words for the agent.
	Reasons []string

	verifier *Verifier
	attempt  Attempt // redacted
	checks   []TriggerCheck
}

// Assess judges an attempt. An action that the card does not list needs approval,
// unless it differs from a forbidden one only in case. An expired card forbids all.
func (v *Verifier) Assess(attempt Attempt) *Assessment {
	attempt.Name = v.listedName(attempt)
	a := &Assessment{Category: Bounded, verifier: v, attempt: attempt}
	a.attempt.Name, a.attempt.Parameters, a.attempt.Context = secrets.Redact(attempt.Name), redact(attempt.Parameters), redact(attempt.Context)
	bounded := v.rules.Bounded(a.attempt.Name)
	switch {
	case !v.expiresAt.IsZero() && attempt.At.After(v.expiresAt):
		a.restrict(Forbidden, "the alignment card expired at "+v.expiresAt.Format(time.RFC3339))
	case attempt.Name == "" || v.rules.Forbidden(attempt.Name) || !bounded && v.resemblesForbidden(attempt):
		a.restrict(Forbidden, "the alignment card forbids the action '"+a.attempt.Name+"'")
	case !bounded:
		a.restrict(EscalationTrigger, "the alignment card does not list '"+a.attempt.Name+"' among its bounded_actions")
	}
	// A verifier will see only the redacted facts, so a trigger fires on either.
	actual, recorded := attempt.facts(Execute), a.attempt.facts(Execute)
	for i := range v.rules.Triggers {
		rule := &v.rules.Triggers[i]
		holds := rule.Holds(&actual) || rule.Holds(&recorded)
		a.checks = append(a.checks, TriggerCheck{Trigger: rule.Condition, Matched: holds})
		switch {
		case rule.Err != nil:
			a.restrict(Forbidden, "the alignment card's trigger '"+rule.Condition+"' cannot be evaluated")
		case holds && rule.Action == card.Escalate:
			a.restrict(EscalationTrigger, describe(rule))
		case holds && rule.Action != card.Log:
			a.restrict(Forbidden, describe(rule))
		}
	}
	return a
}

// listedName is the name by which the card knows an action, the stricter first.
func (v *Verifier) listedName(attempt Attempt) string {
	if attempt.Qualifier == "" || v.rules.Forbidden(attempt.Name) {
		return attempt.Name
	}
	if qualified := attempt.Qualifier + ":" + attempt.Name; v.rules.Forbidden(qualified) || v.rules.Bounded(qualified) {
		return qualified
	}
	return attempt.Name
}

func (v *Verifier) resemblesForbidden(attempt Attempt) bool {
	name := strings.ToLower(strings.ToUpper(strings.TrimSpace(attempt.Name)))
	return v.lowerCase.Forbidden(name) || v.lowerCase.Forbidden(strings.ToLower(attempt.Qualifier)+":"+name)
}

func lowerCaseRules(forbidden []string) *card.Rules {
	var lowered card.Card
	for _, entry := range forbidden {
		lowered.Autonomy.ForbiddenActions = append(lowered.Autonomy.ForbiddenActions, strings.ToLower(entry))
	}
	return card.Compile(&lowered)
}

func describe(rule *card.Rule) string {
	return strings.TrimSuffix("the alignment card's trigger '"+rule.Condition+"' holds: "+rule.Reason, ": ")
}

func (a *Assessment) restrict(category Category, reason string) {
	if a.Category != Forbidden {
		a.Category = category
	}
	a.Reasons = append(a.Reasons, reason)
}

func (a *Attempt) facts(kind ActionType) card.Facts {
	return card.Facts{Type: string(kind), Name: a.Name, Parameters: a.Parameters, Context: a.Context}
}

// Trace records what became of the attempt, with secrets redacted. The kind is
// Execute if it ran, Escalate if it waits for the principal, and Deny if it was
// stopped. The status is that of the escalation, or "" if the principal was not asked.
//
// The trace has no values, confidence or reasoning of the agent's, which no
// observer knows. It verifies if what became of the attempt is what the card asks.
func (a *Assessment) Trace(kind ActionType, status Status) *Trace {
	v := a.verifier
	escalation := &Escalation{
		Evaluated: true, TriggersChecked: a.checks, Required: status != "", Status: status,
		Reason: cmp.Or(strings.Join(a.Reasons, "; "), "the alignment card asks for no escalation"),
	}
	if kind == Deny { // a call that was stopped may still be one that needed escalation
		facts := a.attempt.facts(Deny)
		for i := range v.rules.Triggers {
			rule := &v.rules.Triggers[i]
			escalation.Required = escalation.Required || rule.Action == card.Escalate && rule.Holds(&facts)
		}
	}
	return &Trace{
		ID: NewID(), AgentID: v.agentID, CardID: v.cardID, Timestamp: a.attempt.At.UTC(),
		Action: Action{Type: kind, Name: a.attempt.Name, Category: a.Category, Parameters: a.attempt.Parameters},
		Decision: Decision{
			Alternatives: []Alternative{{OptionID: "execute", Description: "The call as it was made"}}, Selected: "execute",
			Reasoning: "Recorded by an observer; the agent gave no reasoning.", ValuesApplied: []string{},
		},
		Escalation: escalation, Context: a.attempt.Context,
	}
}

func redact(fields card.Fields) card.Fields {
	if fields.IsZero() {
		return fields
	}
	if redacted, changed := secrets.RedactJSON(fields.JSON()); changed {
		fields, _ = card.ParseFields(redacted) // on a fault they are empty, which leaks nothing
	}
	return fields
}
