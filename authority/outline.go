package authority

import (
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/wildcard"
)

// An outline is a contract laid out for reasoning about all its calls at once.
type outline struct {
	*Contract
	*policy
	scopes     []scope
	byResource map[string][]scope // those whose resource is no pattern
	patterned  []scope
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
	o := &outline{Contract: c, policy: p, byResource: map[string][]scope{}}
	named := func(text string) nameOrPattern {
		return nameOrPattern{text, c.Version == Version1 && strings.Contains(text, "*")}
	}
	for _, r := range p.rules {
		for _, action := range r.Capability.Actions {
			s := scope{r, named(r.Capability.Resource), named(action)}
			if o.scopes = append(o.scopes, s); s.resource.isPattern {
				o.patterned = append(o.patterned, s)
			} else {
				o.byResource[s.resource.text] = append(o.byResource[s.resource.text], s)
			}
		}
	}
	return o, nil
}

// meeting returns the scopes that share some resource and action with s.
func (o *outline) meeting(s scope) (found []scope) {
	candidates := [][]scope{o.scopes}
	if !s.resource.isPattern {
		candidates = [][]scope{o.byResource[s.resource.text], o.patterned}
	}
	for _, scopes := range candidates {
		for _, other := range scopes {
			if s.resource.meets(other.resource) && s.action.meets(other.action) {
				found = append(found, other)
			}
		}
	}
	return found
}

// restrictions is an outline of only the rules that deny, simulate or ask.
func (o *outline) restrictions() *outline {
	keep := func(scopes []scope) []scope {
		return slices.DeleteFunc(slices.Clone(scopes), func(s scope) bool { return s.decision() == Allow })
	}
	kept := &outline{o.Contract, o.policy, keep(o.scopes), map[string][]scope{}, keep(o.patterned)}
	for resource, scopes := range o.byResource {
		kept.byResource[resource] = keep(scopes)
	}
	return kept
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
