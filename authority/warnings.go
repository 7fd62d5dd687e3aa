package authority

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ambit/ambit/internal/wildcard"
)

// Warning is something that a valid contract says and its author is unlikely to mean.
type Warning struct {
	Line    int    `json:"line,omitzero"` // of the capability, if it is about one in a file
	Message string `json:"message"`
}

// mostComparisons bounds the search for overridden rules in a huge contract.
const mostComparisons = 5_000_000

// Warnings validates the contract, and lists the rules that can never fire and
// the grants that a stricter rule always overrides.
func (c *Contract) Warnings(now time.Time) ([]Warning, error) {
	o, err := outlineOf(c)
	if err != nil {
		return nil, err
	}
	warnings := o.termWarnings(now)
	restrictions, comparisons := o.restrictions(), 0
	for _, s := range o.scopes {
		if comparisons += restrictions.crowd(s); s.decision() != Allow {
			comparisons += o.crowd(s)
		}
		if comparisons > mostComparisons {
			return append(warnings, Warning{s.Line, "too many rules overlap to compare them all; from here on they were only validated"}), nil
		}
		for _, message := range []string{s.flaw(c.Version), restrictions.overriding(s), o.idleness(s)} {
			if w := (Warning{s.Line, message}); message != "" && !slices.Contains(warnings[max(len(warnings)-3, 0):], w) {
				warnings = append(warnings, w)
			}
		}
	}
	return warnings, nil
}

func (o *outline) termWarnings(now time.Time) []Warning {
	warnings := []Warning{}
	warn := func(format string, args ...any) {
		warnings = append(warnings, Warning{Message: fmt.Sprintf(format, args...)})
	}
	switch {
	case !o.ExpiresAt.IsZero() && o.ExpiresAt.Before(o.CreatedAt):
		warn("the contract expires before it starts, so it denies every call")
	case !o.ExpiresAt.IsZero() && o.ExpiresAt.Before(now):
		warn("the contract expired at %s, so it denies every call", instantText(o.ExpiresAt))
	case o.Otherwise == Deny && !slices.ContainsFunc(o.scopes, scope.grants):
		warn("the contract grants nothing, so it denies every call")
	}
	for _, l := range o.limits {
		grants := o.grantsOf(l.calls)
		if o.Otherwise == Deny && len(grants) == 0 {
			warn("the limit of %s can never fire: nothing grants %s", l.Limit, l.For)
		}
		for _, k := range []*condition{&l.sum, &l.by} {
			if k.name != "" && len(grants) > 0 && all(grants, func(s scope) bool { return s.forbids(k) }) {
				warn("the limit of %s denies every call: no grant provides for the argument %q", l.Limit, k.name)
			}
		}
	}
	for _, f := range o.flows {
		if o.Otherwise == Deny && (len(o.grantsOf(f.from)) == 0 || len(o.grantsOf(f.to)) == 0) {
			warn("the flow from %s to %s can never fire: nothing grants one of its ends", f.From, f.To)
		}
	}
	return warnings
}

func (o *outline) grantsOf(pattern callPattern) (grants []scope) {
	for _, reading := range pattern {
		resource := nameOrPattern{reading.resource, strings.Contains(reading.resource, "*")}
		for _, s := range o.meeting(scope{nil, resource, nameOrPattern{reading.action, true}}) {
			if s.grants() {
				grants = append(grants, s)
			}
		}
	}
	return grants
}

// emptyCondition names an argument that no value satisfies.
func (s scope) emptyCondition() (argument string, found bool) {
	for _, k := range s.conditions {
		if slices.ContainsFunc(k.tests, func(t test) bool { return s.holdsForNothing(t, k.tests) }) && !k.optional {
			return k.name, true
		}
	}
	return "", false
}

func (s scope) holdsForNothing(t test, together []test) bool {
	if values, ok := listedValues(t); ok {
		return all(values, func(v value) bool { return !all(together, func(t test) bool { return t.surely(detachedCall(), v) }) })
	}
	switch t := t.(type) {
	case *rangeTest:
		return isEmptyRange(t.lower, t.upper) || s.decision() == Allow && isEmptyRange(t.floor(), t.upper)
	case *shapeTest:
		return slices.ContainsFunc(t.members, func(m *scalarSet) bool { return len(m.values) == 0 })
	}
	return false
}

// flaw describes what is wrong with a rule by itself.
func (s scope) flaw(version string) string {
	if argument, empty := s.emptyCondition(); empty {
		return fmt.Sprintf("%s can never fire as meant: no value of %q meets its condition", s, argument)
	}
	if s.needsInput && len(s.conditions) == 0 {
		return fmt.Sprintf(`%s has empty "constraints", which constrain nothing`, s)
	}
	if version == Version01 && strings.Contains(s.call(), "*") {
		return fmt.Sprintf("%s: in version %q a * stands for itself; patterns need %q", s, Version01, Version1)
	}
	for _, k := range s.conditions {
		if shape, ok := onlyTest(k).(*shapeTest); ok && slices.ContainsFunc(shape.names, func(n string) bool { return n == "max" || n == "min" }) {
			return fmt.Sprintf(`%s wants %q to be literally %s; for a bound, use "where" in version %q`, s, k.name, spaced(shape.raw), Version1)
		}
	}
	return ""
}

// overriding describes the stricter rule, if any, that decides every call that s grants.
func (o *outline) overriding(s scope) string {
	if !s.grants() {
		return ""
	}
	for _, r := range o.meeting(s) {
		// Listing a granted action in requiredFor is how version 0.1 asks.
		if r.decision() >= s.decision() || !r.covers(s) || r.onlyRestricts && o.Version == Version01 {
			continue
		}
		if all(r.conditions, func(k condition) bool { return s.alwaysTrips(&k) }) {
			return fmt.Sprintf("%s never answers %s to %s: %s always overrides it with %s, as the strictest answer wins", s, s.decision(), s.call(), r, r.decision())
		}
	}
	return ""
}

// alwaysTrips reports whether k may hold for every call that s grants.
func (s scope) alwaysTrips(k *condition) bool {
	if !k.optional && s.forbids(k) {
		return true // it is absent, so k cannot tell
	}
	return !k.isRest() && slices.ContainsFunc(s.conditionsOn(k.name), func(own *condition) bool { return !own.optional && k.includes(own) })
}

// idleness describes a restriction that has nothing to restrict, or reads a name that is likely misspelt.
func (o *outline) idleness(s scope) string {
	if s.decision() == Allow {
		return ""
	}
	var known []string
	granted := s.grants() || o.Otherwise == Ask
	for _, other := range o.meeting(s) {
		if other.grants() && other.rule != s.rule {
			if granted = true; len(s.conditions) > 0 && len(known) < 100 {
				known = append(known, other.argumentNames()...)
			}
		}
	}
	for _, k := range s.conditions {
		if near := nearest(k.name, known); near != "" && !slices.Contains(known, k.name) && !wildcard.Match(near+".*", k.name) {
			return fmt.Sprintf("%s reads the argument %q, which no grant names; did you mean %q?", s, k.name, near)
		}
	}
	if !granted {
		return fmt.Sprintf("%s can never fire: nothing grants %s, so it is denied anyway", s, s.call())
	}
	return ""
}
