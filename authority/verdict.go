package authority

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/secrets"
)

// Verdict is a decision and its grounds. The zero Verdict denies.
type Verdict struct {
	Decision Decision
	Rule     *Rule  // the capability that decided, if one did; do not change it
	Argument string // the argument that the decision turned on, if one did

	reasons []string
}

// Reasons explains the decision in sentences that an agent can act on. They
// name rules and arguments, and quote little of a value and none of a secret.
func (v Verdict) Reasons() []string {
	if v.reasons == nil && v.Rule != nil {
		return []string{"Granted by " + v.Rule.String() + "."}
	}
	return v.reasons
}

// verdictf is a verdict that no capability made.
func verdictf(decision Decision, format string, args ...any) Verdict {
	return Verdict{Decision: decision, reasons: []string{fmt.Sprintf(format, args...)}}
}

func (v Verdict) about(argument string) Verdict {
	v.Argument = excerpt(argument)
	return v
}

// A miss is the part of a rule that an answer rests on.
type miss struct {
	argument string
	test     test
	note     string
	unnamed  bool
}

func (m miss) whyNotGranted() string {
	switch {
	case m.unnamed:
		return fmt.Sprintf("it does not provide for the argument %s; leave that out", quote(m.argument))
	case m.test == nil:
		return m.note
	case m.note == "":
		return fmt.Sprintf("%s must be %s", quote(m.argument), m.test)
	}
	return fmt.Sprintf("%s must be %s, but %s", quote(m.argument), m.test, m.note)
}

func (m miss) whyRestricted(found answer) string {
	switch {
	case m.argument == "":
		return ""
	case m.test == nil:
		return fmt.Sprintf(": %s is given", quote(m.argument))
	case found == yes:
		return fmt.Sprintf(": %s is %s", quote(m.argument), m.test)
	}
	return fmt.Sprintf(": %s may be %s, as %s", quote(m.argument), m.test, m.note)
}

// restricted is the verdict of a rule that denies, simulates or asks.
func (c *call) restricted(r *rule, decision Decision) Verdict {
	if r.onlyRestricts {
		return verdictf(Ask, "A person must approve this call: approvals.requiredFor lists %s:%s.", r.Capability.Resource, r.Capability.Actions[0])
	}
	found := r.may(c)
	if found == no {
		c.miss = miss{} // it matched with an optional argument absent
	}
	lead := [...]string{Deny: "Denied by", Simulate: "The tool does not run: the call is only simulated, by", Ask: "A person must approve this call, by"}[decision]
	v := verdictf(decision, "%s %s%s.", lead, &r.Rule, c.miss.whyRestricted(found)).about(c.miss.argument)
	v.Rule = &r.Rule
	return v
}

// ungranted is the verdict on a call that no capability surely matches.
func (c *call) ungranted(otherwise Decision) Verdict {
	v := verdictf(otherwise, "No capability grants this call of %s:%s.", excerpt(c.Resource), excerpt(c.Action))
	if otherwise == Ask {
		v = verdictf(otherwise, "No capability grants this call of %s:%s, so a person must approve it.", excerpt(c.Resource), excerpt(c.Action))
	}
	for _, r := range c.nearMisses() {
		if r.surely(c) {
			continue
		}
		if v.Argument == "" {
			v = v.about(c.miss.argument)
		}
		v.reasons = append(v.reasons, fmt.Sprintf("%s does not apply: %s.", &r.Rule, c.miss.whyNotGranted()))
		if otherwise == Ask {
			break // a person reads this in a prompt
		}
	}
	return v
}

const (
	longestExcerpt = 80
	mostListed     = 8
)

// excerpt is as much of other people's text as a message may repeat.
func excerpt(text string) string {
	const enoughToSpotASecret = 4096
	return safetext.Line(safetext.Shorten(secrets.Redact(safetext.Shorten(text, enoughToSpotASecret)), longestExcerpt))
}

func quote(text string) string { return `"` + excerpt(text) + `"` }

// listed joins the first few entries of a list in a contract.
func listed(entries []string, separator string) string {
	var shown []string
	for _, entry := range entries[:min(len(entries), mostListed)] {
		shown = append(shown, safetext.Line(safetext.Shorten(secrets.Redact(entry), 2*longestExcerpt)))
	}
	if len(entries) > mostListed {
		shown = append(shown, "…")
	}
	return strings.Join(shown, separator)
}

func quoteEach(entries []string) []string {
	var quoted []string
	for _, entry := range entries[:min(len(entries), mostListed+1)] {
		quoted = append(quoted, strconv.Quote(entry))
	}
	return quoted
}
