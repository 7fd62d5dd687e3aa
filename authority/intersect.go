package authority

import (
	"cmp"
	"encoding/json/jsontext"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/strictjson"
)

// Intersect returns a contract that never gives a laxer answer than a or b,
// under a's names. What both grant but no one capability can express is left out.
func Intersect(a, b *Contract) (*Contract, error) {
	first, err := outlineOf(a)
	if err != nil {
		return nil, err
	}
	second, err := outlineOf(b)
	if err != nil {
		return nil, err
	}
	both := sharedTerms(a, b)
	for _, s := range first.scopes {
		for _, other := range second.meeting(s) {
			if s.grants() && other.grants() {
				both.Capabilities = append(both.Capabilities, sharedGrant(s, other))
			}
		}
	}
	both.Capabilities = slices.Concat(both.Capabilities, first.askedOf(second), second.askedOf(first), denials(a), denials(b))
	if err := both.narrowTo(first, second); err != nil {
		return nil, err
	}
	if err := cmp.Or(CanDelegate(a, both), CanDelegate(b, both)); err != nil {
		return nil, err
	}
	return both, nil
}

func sharedTerms(a, b *Contract) *Contract {
	both := &Contract{
		Version: max(a.Version, b.Version), ContractID: a.ContractID, SubjectAgentID: a.SubjectAgentID, Issuer: a.Issuer, Purpose: a.Purpose,
		CreatedAt: a.CreatedAt, ExpiresAt: a.ExpiresAt, Otherwise: min(a.Otherwise, b.Otherwise), Path: cmp.Or(a.Path, b.Path),
		Protect: union(a.Protect, b.Protect), Flows: union(a.Flows, b.Flows), RequiredFor: union(a.RequiredFor, b.RequiredFor),
	}
	if b.CreatedAt.After(a.CreatedAt) {
		both.CreatedAt = b.CreatedAt
	}
	if a.ExpiresAt.IsZero() || !b.ExpiresAt.IsZero() && b.ExpiresAt.Before(a.ExpiresAt) {
		both.ExpiresAt = b.ExpiresAt
	}
	if a.Protect != nil && b.Protect != nil {
		both.Protect = slices.DeleteFunc(both.Protect, func(entry string) bool {
			return strings.HasPrefix(entry, "!") && (!slices.Contains(a.Protect, entry) || !slices.Contains(b.Protect, entry))
		})
	}
	limits := union(a.Limits, b.Limits)
	for _, l := range limits {
		if !slices.ContainsFunc(limits, l.isLooserThan) {
			both.Limits = append(both.Limits, l)
		}
	}
	return both
}

func (l Limit) isLooserThan(other Limit) bool {
	own, _ := compileLimit(l) // validated with its contract, like other
	outer, _ := compileLimit(other)
	return l.For == other.For && l.Sum == other.Sum && l.By == other.By && l.Per == other.Per && own.cap.GreaterThan(outer.cap)
}

func union[T comparable](a, b []T) []T {
	return slices.Concat(a, slices.DeleteFunc(slices.Clone(b), func(item T) bool { return slices.Contains(a, item) }))
}

func denials(c *Contract) []Capability {
	return slices.DeleteFunc(slices.Clone(c.Capabilities), func(c Capability) bool { return c.Decision != Deny })
}

// askedOf returns o's grants as far as other's "otherwise" lets them through.
func (o *outline) askedOf(other *outline) (asked []Capability) {
	for _, s := range o.scopes {
		if s.grants() && other.Otherwise == Ask && (o.Otherwise == Deny || s.decision() == Simulate) && !other.grantsAllOf(s) {
			c := s.Capability
			c.Actions, c.Decision = []string{s.action.text}, min(c.Decision, Ask)
			asked = append(asked, c)
		}
	}
	return asked
}

func sharedGrant(a, b scope) Capability {
	c := a.Capability
	if _, wider := a.widerAt(b.rule); wider {
		if _, wider := b.widerAt(a.rule); wider {
			c.Where, c.Constraints = sharedWhere(c.Where, b.Capability.Where), sharedConstraints(c.Constraints, b.Capability.Constraints)
		} else {
			c = b.Capability
		}
	}
	return Capability{
		Resource: a.resource.narrowest(b.resource).text, Actions: []string{a.action.narrowest(b.action).text},
		Decision: min(a.decision(), b.decision()), Where: c.Where, Constraints: c.Constraints,
	}
}

func sharedWhere(a, b map[string]Condition) map[string]Condition {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	both := map[string]Condition{}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b))) {
		x, inA := conditionFor(a, name)
		y, inB := conditionFor(b, name)
		if inA && inB {
			both[name] = sharedCondition(x, y)
		}
	}
	return both
}

func conditionFor(where map[string]Condition, name string) (Condition, bool) {
	if c, named := where[name]; named {
		return c, true
	}
	c, named := where[rest]
	return c, named
}

// sharedCondition takes the tighter of each keyword.
func sharedCondition(a, b Condition) Condition {
	isAnything := func(c Condition) bool { return reflect.ValueOf(c).IsZero() }
	c := Condition{
		OneOf: sharedEntries(a.OneOf, b.OneOf, func(v []jsontext.Value) Condition { return Condition{OneOf: v} }),
		Under: sharedEntries(a.Under, b.Under, func(v []string) Condition { return Condition{Under: v} }),
		Glob:  sharedEntries(a.Glob, b.Glob, func(v []string) Condition { return Condition{Glob: v} }),
		URL:   sharedEntries(a.URL, b.URL, func(v []string) Condition { return Condition{URL: v} }),
		Email: sharedEntries(a.Email, b.Email, func(v []string) Condition { return Condition{Email: v} }),

		Command: sharedEntries(a.Command, b.Command, func(v []string) Condition { return Condition{Command: v} }),
		Min:     tighter(a.Min, b.Min, 1), Above: tighter(a.Above, b.Above, 1),
		Max: tighter(a.Max, b.Max, -1), Below: tighter(a.Below, b.Below, -1),
		Equals: a.Equals, Regex: cmp.Or(a.Regex, b.Regex), MaxLength: cmp.Or(a.MaxLength, b.MaxLength),
		Optional: (a.Optional || isAnything(a)) && (b.Optional || isAnything(b)) && (a.Optional || b.Optional),
	}
	if c.Equals == nil {
		c.Equals = b.Equals
	}
	if b.MaxLength != nil && *b.MaxLength < *c.MaxLength {
		c.MaxLength = b.MaxLength
	}
	return c
}

func tighter(a, b Number, side int) Number {
	x, _ := newRangeTest(Condition{Min: a}) // validated with its contract, like b
	y, _ := newRangeTest(Condition{Min: b})
	if x.lower.includes(y.lower, side) {
		return b
	}
	return a
}

// sharedEntries keeps the entries of each list that the other covers. If there
// are none it returns a, and the capability fails its check against b.
func sharedEntries[T any](a, b []T, conditionOf func([]T) Condition) (shared []T) {
	if a == nil || b == nil {
		return slices.Concat(a, b)
	}
	covered := func(entry T, by []T) bool {
		inner, err := compileCondition("a", conditionOf([]T{entry}), detachedDisk(&Contract{}))
		outer, outerErr := compileCondition("a", conditionOf(by), detachedDisk(&Contract{}))
		return err == nil && outerErr == nil && outer.includes(&inner)
	}
	for _, entry := range slices.Concat(a, b) {
		if covered(entry, a) && covered(entry, b) && !covered(entry, shared) {
			shared = append(shared, entry)
		}
	}
	if shared == nil {
		return a
	}
	return shared
}

func sharedConstraints(a, b jsontext.Value) jsontext.Value {
	if a == nil || b == nil {
		return slices.Concat(a, b)
	}
	members := map[string]jsontext.Value{}
	for _, constraints := range []jsontext.Value{a, b} {
		object, _ := strictjson.Parse(constraints) // validated with its contract
		for name, v := range object.Members() {
			earlier, err := strictjson.Parse(members[name])
			values, isList := listedValues(newConstraint(v))
			if members[name] = jsontext.Value(v.Raw()); err != nil || !isList {
				continue
			}
			var kept []string
			for _, item := range values {
				if newConstraint(earlier).surely(detachedCall(), item) {
					kept = append(kept, item.Raw())
				}
			}
			members[name] = jsontext.Value("[" + strings.Join(kept, ",") + "]")
		}
	}
	data, _ := compactJSON(members)
	return data
}

// narrowTo lowers each grant's decision until every parent accepts it, drops
// those that none of the decisions saves, and joins what differs only in action.
func (c *Contract) narrowTo(parents ...*outline) error {
	o, err := outlineOf(c)
	if err != nil {
		return err
	}
	own := o.without(scope.grants) // the rules that stay as they are, so that none rests on one that is dropped
	c.Capabilities = []Capability{}
	for _, s := range o.scopes {
		capability := s.Capability
		capability.Actions, capability.line = []string{s.action.text}, 0
		for s.grants() && capability.Decision > Deny && !all(parents, func(p *outline) bool {
			return own.staysWithin(p, s, min(capability.Decision, own.ceiling(s))) == nil
		}) {
			capability.Decision--
		}
		if !s.onlyRestricts && (capability.Decision != Deny || !s.grants()) && !s.admitsNothing() {
			c.addAction(capability)
		}
	}
	return nil
}

func (s scope) admitsNothing() bool {
	_, empty := s.emptyCondition()
	return empty && s.grants()
}

func (c *Contract) addAction(added Capability) {
	for i, known := range c.Capabilities {
		if known.Resource == added.Resource && known.Decision == added.Decision &&
			reflect.DeepEqual(known.Where, added.Where) && slices.Equal(known.Constraints, added.Constraints) {
			c.Capabilities[i].Actions = union(known.Actions, added.Actions)
			return
		}
	}
	c.Capabilities = append(c.Capabilities, added)
}
