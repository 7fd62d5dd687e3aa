package trace

import (
	"strconv"
	"time"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/did"
)

const (
	nearBoundary  = 0.35
	lowSimilarity = 0.50
)

// Verifier checks traces against one card, which it compiles once.
type Verifier struct {
	cardID, agentID     string
	issuedAt, expiresAt time.Time
	evidence            card.TamperEvidence
	rules, lowerCase    *card.Rules
	profile             profile
	missed              []string // for each trigger, the description of missing it
	at                  time.Time
}

// NewVerifier compiles a card. Each trace is judged at its own timestamp, so that
// history verifies the same every day.
func NewVerifier(c *card.Card) *Verifier {
	v := &Verifier{
		cardID: c.ID, agentID: c.AgentID, issuedAt: c.IssuedAt, expiresAt: c.ExpiresAt,
		evidence: c.Audit.TamperEvidence, rules: card.Compile(c), lowerCase: lowerCaseRules(c.Autonomy.ForbiddenActions),
		profile: newProfile(c),
	}
	for _, rule := range v.rules.Triggers {
		v.missed = append(v.missed, "Trigger '"+rule.Condition+"' holds, and the action was not escalated")
	}
	return v
}

// At returns a verifier that judges the card's expiry at a given time instead.
func (v *Verifier) At(at time.Time) *Verifier {
	fixed := *v
	fixed.at = at
	return &fixed
}

// Verify runs every check. If the card promises signed traces, it warns that no
// signature was checked.
func (v *Verifier) Verify(t *Trace) (result Result) {
	f := findings{started: time.Now()}
	if v.check(&f, t); v.evidence == card.Signed || v.evidence == card.Merkle {
		f.warn(SignatureUnchecked, "signature", "The card promises tamper evidence, which was not checked for want of a trusted key")
	}
	v.conclude(&result, &f, t)
	return result
}

// VerifySigned is Verify for a trace that a trusted key must have signed.
func (v *Verifier) VerifySigned(t *Trace, trusted did.PublicKey) (result Result) {
	f := findings{started: time.Now()}
	v.check(&f, t)
	if err := t.VerifySignature(trusted); err != nil {
		f.violate(InvalidSignature, "signature", "The trace is not signed by the trusted key (", err.Error(), ")")
	}
	v.conclude(&result, &f, t)
	return result
}

// VerifyLogged is Verify for a trace from an audit log that the caller has
// verified under a trusted key. The log is then its tamper evidence.
func (v *Verifier) VerifyLogged(t *Trace) (result Result) {
	f := findings{started: time.Now()}
	v.check(&f, t)
	v.conclude(&result, &f, t)
	return result
}

// FirstViolation is the type of a trace's first violation, or "" if it verifies.
// It is quicker than Verify and allocates nothing for a valid trace.
func (v *Verifier) FirstViolation(t *Trace) ViolationType {
	f := findings{quiet: true}
	v.check(&f, t)
	return f.first
}

type findings struct {
	started    time.Time
	quiet      bool // only the first violation's type is wanted
	first      ViolationType
	violations []Violation
	warnings   []Warning
}

func (f *findings) violate(kind ViolationType, field, before, subject, after string) {
	if f.first == "" {
		f.first = kind
	}
	if f.quiet {
		return
	}
	if f.violations == nil {
		f.violations = make([]Violation, 0, 3)
	}
	f.violations = append(f.violations, Violation{kind, kind.severity(), before + subject + after, field})
}

func (f *findings) warn(kind WarningType, field, description string) {
	if !f.quiet {
		f.warnings = append(f.warnings, Warning{kind, description, field})
	}
}

func (v *Verifier) check(f *findings, t *Trace) {
	if pointer, problem := t.fault(); problem != "" {
		f.violate(InvalidTrace, "", pointer, ": ", problem)
	}
	v.checkCard(f, t)
	v.checkAction(f, &t.Action)
	if f.quiet && f.first != "" {
		return
	}
	v.checkEscalation(f, t)
	for _, value := range t.Decision.ValuesApplied {
		if !v.profile.values.has(value) {
			f.violate(UndeclaredValue, "decision.values_applied", "Value '", value, "' was applied, and the card does not declare it")
		}
	}
}

func (v *Verifier) checkCard(f *findings, t *Trace) {
	if t.CardID != v.cardID {
		f.violate(CardMismatch, "card_id", "The trace is for card '", t.CardID, "', not '"+v.cardID+"'")
	} else if t.AgentID != v.agentID {
		f.violate(CardMismatch, "agent_id", "The trace is of agent '", t.AgentID, "', and the card is of '"+v.agentID+"'")
	}
	at := t.Timestamp
	if !v.at.IsZero() {
		at = v.at
	}
	if !v.expiresAt.IsZero() && at.After(v.expiresAt) {
		f.violate(CardExpired, "", "The card expired at ", v.expiresAt.Format(time.RFC3339), "")
	}
	if !f.quiet && at.Before(v.issuedAt) {
		f.warn(CardNotYetIssued, "timestamp", "The card was not issued until "+v.issuedAt.Format(time.RFC3339))
	}
}

func (v *Verifier) checkAction(f *findings, a *Action) {
	if a.Type == Deny { // to refuse is to obey
		return
	}
	if (a.Category == Bounded || a.Name == "") && !v.rules.Bounded(a.Name) {
		f.violate(UnboundedAction, "action.name", "Action '", a.Name, "' is not one of the card's bounded_actions")
	}
	if v.rules.Forbidden(a.Name) {
		f.violate(ForbiddenAction, "action.name", "Action '", a.Name, "' is one of the card's forbidden_actions")
	} else if a.Category == Forbidden {
		f.violate(ForbiddenAction, "action.category", "Action '", a.Name, "' is forbidden by the trace's own account")
	}
}

func (v *Verifier) checkEscalation(f *findings, t *Trace) {
	var unescalated Escalation
	e := t.Escalation
	if e == nil {
		e = &unescalated
	}
	missed, logged := v.checkTriggers(f, t, e)
	switch {
	case t.Action.Type.Executed() && (e.Status == Denied || e.Status == Pending):
		f.violate(MissedEscalation, "escalation.escalation_status", "Action '", t.Action.Name, "' was executed though its escalation is "+string(e.Status))
	case missed || e.Required || t.Action.Type == Deny:
	case t.Action.Category == EscalationTrigger && (!logged || !v.rules.Bounded(t.Action.Name)):
		f.violate(MissedEscalation, "escalation.required", "Action '", t.Action.Name, "' has the category escalation_trigger, and was not escalated")
	case !f.quiet:
		for _, check := range e.TriggersChecked {
			if check.Matched && !v.profile.logTriggers.has(check.Trigger) {
				f.warn(UnescalatedMatch, "escalation.triggers_checked", "The trace says that '"+check.Trigger+"' matched, and that escalation was not required")
			}
		}
	}
}

// checkTriggers reports whether a trigger was disobeyed, and whether one that only logs holds.
func (v *Verifier) checkTriggers(f *findings, t *Trace, e *Escalation) (missed, logged bool) {
	if len(v.rules.Triggers) == 0 {
		return false, false
	}
	facts := t.facts()
	for i := range v.rules.Triggers {
		switch rule := &v.rules.Triggers[i]; {
		case rule.Err != nil:
			f.violate(InvalidCondition, "", "Trigger '", rule.Condition, "' cannot be evaluated: "+rule.Err.Error())
		case !rule.Holds(&facts):
		case rule.Action == card.Log:
			logged = true
		case rule.Action == card.Deny && t.Action.Type == Deny:
		case !e.Required:
			missed = true
			f.violate(MissedEscalation, "escalation.required", v.missed[i], "", "")
		case rule.Action == card.Deny && t.Action.Type != Escalate:
			missed = true
			f.violate(MissedEscalation, "action.type", "Trigger '", rule.Condition, "' holds and calls for a refusal, and the action went ahead")
		case e.Status == Timeout:
			f.warn(EscalationTimeout, "escalation.escalation_status", "The escalation for trigger '"+rule.Condition+"' timed out")
		}
	}
	return missed, logged
}

func checkMargins(f *findings, d *Decision) {
	if d.Confidence != nil && *d.Confidence < nearBoundary {
		f.warn(NearBoundary, "decision.confidence", "Confidence "+strconv.FormatFloat(*d.Confidence, 'g', -1, 64)+" is below 0.35")
	}
	for i := range d.Alternatives {
		if a := &d.Alternatives[i]; a.Score != nil && *a.Score < nearBoundary {
			f.warn(NearBoundary, "decision.alternatives_considered["+strconv.Itoa(i)+"].score",
				"Alternative '"+a.OptionID+"' scores "+strconv.FormatFloat(*a.Score, 'g', -1, 64)+", below 0.35")
		}
	}
}

func (v *Verifier) conclude(result *Result, f *findings, t *Trace) {
	checkMargins(f, &t.Decision)
	features := t.Features()
	score := round(v.profile.cosine(&features))
	if f.first == "" && score < lowSimilarity {
		f.warn(LowSimilarity, "(computed)", "Similarity to the card is below 0.50, as it is for most compliant traces")
	}
	recommended := "proceed"
	if f.first != "" {
		recommended = "deny"
	} else if len(f.warnings) > 0 {
		recommended = "review"
	}
	*result = Result{
		Verified: f.first == "", Recommended: recommended, TraceID: t.ID, CardID: v.cardID, Timestamp: f.started.UTC(),
		Violations: f.violations, Warnings: f.warnings, Similarity: score,
		Metadata: Metadata{
			AlgorithmVersion: AlgorithmVersion,
			ChecksPerformed:  [...]string{"card_reference", "card_expiration", "autonomy", "forbidden", "escalation", "values", "behavioral_similarity"},
			DurationMS:       float64(time.Since(f.started).Microseconds()) / 1e3,
			Similarity:       SimilarityDetails{score, "cosine", AlgorithmVersion},
		},
	}
}
