package authority

import (
	"slices"
)

// A bucket holds the rules for one resource and action, or pattern of them.
type bucket struct {
	byDecision                   [Allow + 1]*ruleSet
	names                        nameTree
	shellNames                   []string // of the arguments that a rule reads as shell lines
	grants, restricts, deniesAll bool
}

func (b *bucket) add(r *rule) {
	decision := r.Capability.Decision
	if b.byDecision[decision] == nil {
		b.byDecision[decision] = &ruleSet{}
	}
	b.byDecision[decision].all = append(b.byDecision[decision].all, r)
	b.grants = b.grants || decision != Deny && !r.onlyRestricts
	b.restricts = b.restricts || decision != Allow
	b.deniesAll = b.deniesAll || decision == Deny && len(r.conditions) == 0
	for _, k := range r.conditions {
		if k.isRest() {
			continue
		}
		node := b.names.add(k.path)
		if name := k.path[len(k.path)-1]; k.readsShell && !slices.Contains(b.shellNames, name) {
			b.shellNames = append(b.shellNames, name)
		}
		if shape, ok := onlyTest(k).(*shapeTest); ok {
			for _, name := range shape.names {
				node.grow(name)
			}
		}
	}
}

func onlyTest(k condition) test {
	if len(k.tests) != 1 {
		return nil
	}
	return k.tests[0]
}

func (b *bucket) seal() {
	for _, set := range b.byDecision {
		if set != nil {
			set.seal()
		}
	}
}

// A keyed test can be looked up: it holds, even widely, only for a value that
// has one of its keys among its probes.
type keyed interface {
	// keys returns the test's keys, and the space that they are in.
	keys() (keySpace, []string)
	// probe appends the value's keys in that space to c.probes. It reports
	// false if a test there might not be able to tell.
	probe(c *call, v value, lengths []int) bool
}

// A keySpace is shared by the tests whose probe does the same.
type keySpace struct {
	keyword string
	kinds   kindSet
}

// A ruleSet holds rules in the contract's order. When they are many, each is
// filed under the keys of its most telling test.
type ruleSet struct {
	all     []*rule
	unfiled []*rule
	shelves []*shelf
}

// A shelf holds the rules that are filed by one argument, in one key space.
type shelf struct {
	argument *condition
	prober   keyed
	all      []*rule
	byKey    map[string][]*rule
	lengths  []int // of the keys
}

type shelfName struct {
	argument string
	literal  bool
	space    keySpace
}

type filing struct {
	shelfName
	condition *condition
	test      keyed
	keys      []string
}

const fewRules = 4

func (s *ruleSet) seal() {
	if len(s.all) <= fewRules {
		s.unfiled = s.all
		return
	}
	type place struct {
		shelfName
		key string
	}
	options, uses := make([][]filing, len(s.all)), map[place]int{}
	for i, r := range s.all {
		options[i] = r.filings()
		for _, f := range options[i] {
			for _, key := range f.keys {
				uses[place{f.shelfName, key}]++
			}
		}
	}
	crowding := func(f filing) (most int) {
		for _, key := range f.keys {
			most = max(most, uses[place{f.shelfName, key}])
		}
		return most
	}
	shelves := map[shelfName]*shelf{}
	for i, r := range s.all {
		if len(options[i]) == 0 {
			s.unfiled = append(s.unfiled, r)
			continue
		}
		f := slices.MinFunc(options[i], func(a, b filing) int { return crowding(a) - crowding(b) })
		if shelves[f.shelfName] == nil {
			shelves[f.shelfName] = &shelf{argument: f.condition, prober: f.test, byKey: map[string][]*rule{}}
			s.shelves = append(s.shelves, shelves[f.shelfName])
		}
		shelves[f.shelfName].file(r, f.keys)
	}
}

func (r *rule) filings() []filing {
	var options []filing
	for i := range r.conditions {
		k := &r.conditions[i]
		for _, t := range k.tests {
			if t, ok := t.(keyed); ok && !k.isRest() && !k.hasLists && (!k.optional || r.Capability.Decision == Deny) {
				if space, keys := t.keys(); len(keys) > 0 {
					options = append(options, filing{shelfName{k.name, k.literal, space}, k, t, keys})
				}
			}
		}
	}
	return options
}

func (s *shelf) file(r *rule, keys []string) {
	s.all = append(s.all, r)
	for _, key := range keys {
		s.byKey[key] = append(s.byKey[key], r)
		if !slices.Contains(s.lengths, len(key)) {
			s.lengths = append(s.lengths, len(key))
		}
	}
}

// A standard is how well a rule must match.
type standard uint8

const (
	surely    standard = iota // yes for every element
	certainly                 // yes for some element of each condition
	possibly                  // yes or can't tell for some element of each
)

func (s standard) metBy(r *rule, c *call) bool {
	switch s {
	case surely:
		return r.surely(c)
	case certainly:
		return r.may(c) == yes
	}
	return r.may(c) != no
}

// first returns the earliest rule with a decision that meets a standard.
func (c *call) first(decision Decision, s standard) (found *rule) {
	for _, b := range c.buckets {
		if set := b.byDecision[decision]; set != nil {
			found = c.earliest(set.unfiled, s, found)
			for _, shelf := range set.shelves {
				shelf.eachCandidate(c, s, func(rules []*rule) { found = c.earliest(rules, s, found) })
			}
		}
	}
	return found
}

func (c *call) earliest(rules []*rule, s standard, found *rule) *rule {
	for _, r := range rules {
		if found != nil && r.Index >= found.Index {
			break
		}
		if s.metBy(r, c) {
			return r
		}
	}
	return found
}

// eachCandidate visits lists that hold every rule of the shelf that could meet the standard.
func (s *shelf) eachCandidate(c *call, standard standard, visit func([]*rule)) {
	var seen map[string]bool // lest a long list of like elements try the same rules over and over
	elements := 0
	lookUp := func(v value) bool {
		c.probes = c.probes[:0]
		if !s.prober.probe(c, v, s.lengths) && standard != surely {
			visit(s.all)
			return false
		}
		if elements++; elements == 2 {
			seen = map[string]bool{}
		}
		for _, key := range c.probes {
			if rules := s.byKey[key]; rules != nil && !seen[key] {
				if seen != nil {
					seen[key] = true
				}
				visit(rules)
			}
		}
		return standard != surely // which needs every element, so the first narrows enough
	}
	s.argument.eachValue(c.Input, func(v value) bool {
		if s.argument.readsShell && isCompound(v) && standard != surely {
			return lookUp(v)
		}
		return s.argument.eachElement(v, lookUp)
	})
}

// nearMisses picks a few grants to explain a refusal by.
func (c *call) nearMisses() []*rule {
	const few = 4
	var near []*rule
	add := func(rules []*rule) {
		for _, r := range rules[:min(len(rules), few)] {
			if len(near) < few && !r.onlyRestricts && !slices.Contains(near, r) {
				near = append(near, r)
			}
		}
	}
	for _, decision := range [...]Decision{Allow, Ask, Simulate} {
		for _, b := range c.buckets {
			if set := b.byDecision[decision]; set != nil {
				for _, shelf := range set.shelves {
					shelf.eachCandidate(c, surely, add)
				}
				if len(set.shelves) == 0 || len(near) == 0 {
					add(set.all)
				}
			}
		}
	}
	return near
}
