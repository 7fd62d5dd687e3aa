package authority

import (
	"iter"
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/wildcard"
)

// An outline is a contract laid out for reasoning about all its calls at once.
type outline struct {
	*Contract
	*policy
	scopes   []scope
	groups   wildcard.Stems[wildcard.Stems[scopeGroup]] // by resource, then by action
	limiting *outline                                   // see restrictions
}

// A scopeGroup holds the scopes whose resources, and whose actions, start alike.
type scopeGroup struct {
	scopes []scope
	last   int // where the latest search succeeded
}

// A scope is one action of a rule.
type scope struct {
	*rule
	resource, action nameOrPattern
}

type nameOrPattern struct {
	text      string
	isPattern bool
}

func (n nameOrPattern) covers(other nameOrPattern) bool {
	if n.isPattern {
		return wildcard.Match(n.text, other.text)
	}
	return n == other
}

func (n nameOrPattern) meets(other nameOrPattern) bool {
	if n.isPattern && other.isPattern {
		return wildcard.Overlap(n.text, other.text)
	}
	return n.covers(other) || other.covers(n)
}

// narrowest returns whichever the other covers, or else n.
func (n nameOrPattern) narrowest(other nameOrPattern) nameOrPattern {
	if n.covers(other) {
		return other
	}
	return n
}

func (s scope) covers(other scope) bool {
	return s.resource.covers(other.resource) && s.action.covers(other.action)
}

func (s scope) meets(other scope) bool {
	return s.resource.meets(other.resource) && s.action.meets(other.action)
}

func (s scope) decision() Decision { return s.Capability.Decision }

func (s scope) grants() bool { return s.decision() != Deny && !s.onlyRestricts }

func (s scope) call() string { return s.resource.text + ":" + s.action.text }

func (s scope) String() string {
	if s.onlyRestricts {
		return "approvals.requiredFor " + s.call()
	}
	return s.Rule.String()
}

func outlineOf(c *Contract) (*outline, error) {
	if c == nil {
		return nil, ErrInvalidContract
	}
	p, err := compileDetached(c)
	if err != nil {
		return nil, err
	}
	o := &outline{Contract: c, policy: p}
	named := func(text string) nameOrPattern {
		return nameOrPattern{text, c.Version == Version1 && strings.Contains(text, "*")}
	}
	for _, r := range p.rules {
		for _, action := range r.Capability.Actions {
			o.add(scope{r, named(r.Capability.Resource), named(action)})
		}
	}
	return o, nil
}

func (o *outline) add(s scope) {
	group := o.groups.At(s.resource.text, s.resource.isPattern).At(s.action.text, s.action.isPattern)
	o.scopes, group.scopes = append(o.scopes, s), append(group.scopes, s)
}

// near yields groups that hold every scope that meets s.
func (o *outline) near(s scope) iter.Seq[*scopeGroup] {
	return func(yield func(*scopeGroup) bool) {
		for actions := range o.groups.Near(s.resource.text, s.resource.isPattern) {
			for group := range actions.Near(s.action.text, s.action.isPattern) {
				if !yield(group) {
					return
				}
			}
		}
	}
}

// meeting returns the scopes that share some resource and action with s, in the contract's order.
func (o *outline) meeting(s scope) (found []scope) {
	for group := range o.near(s) {
		for _, other := range group.scopes {
			if s.meets(other) {
				found = append(found, other)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b scope) int { return a.Index - b.Index })
	return found
}

// anyMeeting reports whether something holds for a scope that meets s. It goes on
// from its last find, so two contracts in the same order are compared in one pass.
func (o *outline) anyMeeting(s scope, holds func(scope) bool) bool {
	for group := range o.near(s) {
		for step := range group.scopes {
			i := (group.last + step) % len(group.scopes)
			if other := group.scopes[i]; s.meets(other) && holds(other) {
				group.last = i
				return true
			}
		}
	}
	return false
}

// crowd is how many scopes meeting has to look at.
func (o *outline) crowd(s scope) (n int) {
	for group := range o.near(s) {
		n += len(group.scopes)
	}
	return n
}

func (o *outline) without(drop func(scope) bool) *outline {
	kept := &outline{Contract: o.Contract, policy: o.policy}
	for _, s := range o.scopes {
		if !drop(s) {
			kept.add(s)
		}
	}
	return kept
}

// restrictions is an outline of only the rules that deny, simulate or ask.
func (o *outline) restrictions() *outline {
	if o.limiting == nil {
		o.limiting = o.without(func(s scope) bool { return s.decision() == Allow })
	}
	return o.limiting
}

// ceiling is the laxest answer that s can give, once the rules without conditions have had their say.
func (o *outline) ceiling(s scope) Decision {
	laxest := s.decision()
	for _, other := range o.meeting(s) {
		if len(other.conditions) == 0 && other.covers(s) {
			laxest = min(laxest, other.decision())
		}
	}
	return laxest
}
