package authority

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Score is the Authority Score: how little a contract hands over, from 0 to 100.
// It reads names and bounds, so it is a prompt for review and proves nothing.
type Score struct {
	Version  string    `json:"version"`
	Points   int       `json:"score"`
	Grade    string    `json:"grade"`    // A from 90, B from 80, C from 70, D from 60, else F
	Findings []Finding `json:"findings"` // worst first
}

// Finding is one thing that moves the score.
type Finding struct {
	ID        string `json:"id"`
	Severity  string `json:"severity"` // critical, high, medium, low or positive
	Points    int    `json:"points"`
	Title     string `json:"title"`
	Rationale string `json:"rationale"` // what was found and, if it costs points, how to mend it
}

// Score rates the contract at a given time. Without a passport, the agent's
// identity counts as one that never expires.
func (c *Contract) Score(passport *Passport, now time.Time) (Score, error) {
	o, err := outlineOf(c)
	if err != nil {
		return Score{}, err
	}
	s := Score{Version: Version01, Points: 100, Findings: slices.Concat(o.powerFindings(), o.boundFindings(), c.timeFindings(passport, now))}
	for _, f := range s.Findings {
		s.Points += f.Points
	}
	slices.SortFunc(s.Findings, func(a, b Finding) int { return cmp.Or(a.Points-b.Points, strings.Compare(a.ID, b.ID)) })
	s.Points = min(max(s.Points, 0), 100)
	s.Grade = string("FFFFFFDCBAA"[s.Points/10])
	return s, nil
}

// scored returns the rules that count. Version 0.1's formula ignores decisions.
func (o *outline) scored() []scope {
	return slices.DeleteFunc(slices.Clone(o.scopes), func(s scope) bool {
		return s.onlyRestricts || o.Version == Version1 && s.decision() <= Simulate
	})
}

// cite names the rules that have a trait, if any does.
func cite(scopes []scope, has func(scope) bool) string {
	var names []string
	for _, s := range scopes {
		if len(names) <= mostListed && has(s) && !slices.Contains(names, s.call()) {
			names = append(names, s.call())
		}
	}
	return listed(names, ", ")
}

func (o *outline) powerFindings() (findings []Finding) {
	scopes, t := o.scored(), traits{o}
	find := func(has func(scope) bool, f Finding) {
		if rules := cite(scopes, has); rules != "" {
			f.Rationale = rules + ": " + f.Rationale
			findings = append(findings, f)
		}
	}
	find(t.executesFreely, Finding{"execution-capability", "critical", -30, "Runs programs", `the agent can run programs. Remove this, or list the commands with "command" in version ambit/1.`})
	find(t.executesListed, Finding{"listed-commands", "medium", -10, "Runs listed commands", "a build or test command runs whatever the agent has written. Run it in Box."})
	find(t.spendsFreely, Finding{"financial-authority", "critical", -25, "Moves money without a bound", `no amount is capped. Constrain it; version ambit/1 has "max" and "limits".`})
	find(t.readsSecrets, Finding{"secret-access", "critical", -20, "Reaches secrets", "the agent can see credentials. Give them to the tool instead, and remove this."})
	find(t.roamsFreely, Finding{"unrestricted-network", "high", -20, "Reaches any host", `no destination is named. List the hosts; version ambit/1 has "url".`})
	find(t.actsUnapproved, Finding{"unapproved-sensitive-actions", "high", -15, "Acts without approval", "no person sees these first. " + t.howToAsk()})
	find(t.delegates, Finding{"delegation-capability", "high", -15, "Starts other agents", "the agent can pass authority on. Remove this, or delegate a narrower contract yourself."})
	find(t.anyResource, Finding{"wildcard-resource", "critical", -25, "Grants resources by pattern", "resources that are added later are granted too. Name each one."})
	find(t.anyAction, Finding{"wildcard-actions", "high", -15, "Grants every action", "tools that are added later are granted too. Name each action."})
	if slices.ContainsFunc(scopes, t.isSensitive) && !slices.ContainsFunc(scopes, t.actsUnapproved) {
		findings = append(findings, Finding{"approval-boundary", "positive", 10, "A person approves", "Every sensitive action waits for approval."})
	}
	if all(scopes, t.isConstrained) {
		findings = append(findings, Finding{"constrained-capabilities", "positive", 8, "Arguments are constrained", "Every capability puts bounds on its arguments."})
	}
	return findings
}

func (o *outline) boundFindings() (findings []Finding) {
	const mostCapabilities, mostActions = 8, 20
	scopes := o.scored()
	actions := len(scopes)
	if capabilities := len(slices.CompactFunc(scopes, func(a, b scope) bool { return a.rule == b.rule })); capabilities > mostCapabilities || actions > mostActions {
		findings = append(findings, Finding{"broad-capability-set", "medium", -10, "Grants many things", "There are over 8 capabilities, or over 20 actions. Write one contract for each task."})
	}
	if slices.ContainsFunc(o.limits, func(l limitRule) bool { return len(o.grantsOf(l.calls)) > 0 }) {
		findings = append(findings, Finding{"limited-use", "positive", 5, "Use is limited", "A limit caps calls or amounts over time."})
	}
	return findings
}

func (c *Contract) timeFindings(passport *Passport, now time.Time) []Finding {
	const day = 24 * time.Hour
	findings := []Finding{{"non-expiring-passport", "low", -3, "The identity never expires", "The agent has no passport that expires. Issue one with expiresAt."}}
	if passport != nil && !passport.ExpiresAt.IsZero() {
		findings = []Finding{{"expiring-passport", "positive", 5, "The identity expires", "The agent's passport has an end."}}
	}
	switch left := c.ExpiresAt.Sub(now); {
	case c.ExpiresAt.IsZero() || left > 30*day:
		findings = append(findings, Finding{"long-lived-contract", "medium", -10, "Lasts long", "The contract holds for over 30 days. Set an earlier expiresAt, and renew it."})
	case left > 0 && left <= day:
		findings = append(findings, Finding{"short-lived-contract", "positive", 8, "Ends soon", "The contract ends within 24 hours."})
	}
	return findings
}
