package authority

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
)

// Rule is a capability and its place in the contract.
type Rule struct {
	Index      int // in Contract.Capabilities
	Capability Capability
	File       string
	Line       int // 0 in a contract built in Go

	name *atomic.Pointer[string] // made at first use, since every logged call wants it
}

// String names the rule, as in "fs:read (contract.json:4)".
func (r *Rule) String() string {
	if r.name == nil {
		return r.describe()
	}
	if r.name.Load() == nil {
		r.name.Store(new(r.describe()))
	}
	return *r.name.Load()
}

func (r *Rule) describe() string {
	place := fmt.Sprint("capability ", r.Index+1)
	if r.Line > 0 && r.File != "" {
		place = fmt.Sprint(r.File, ":", r.Line)
	}
	return fmt.Sprintf("%s:%s (%s)", r.Capability.Resource, listed(r.Capability.Actions, ","), place)
}

type rule struct {
	Rule
	cachedName    atomic.Pointer[string]
	conditions    []condition
	named         *nameTree // nil if any arguments match
	needsInput    bool      // as constraints do, even empty ones
	onlyRestricts bool
}

func compileRule(c *Contract, index int, disk *disk) (*rule, error) {
	capability := c.Capabilities[index]
	r := &rule{}
	r.Rule = Rule{index, capability, c.name, capability.line, &r.cachedName}
	switch empty := slices.Index(capability.Actions, ""); {
	case capability.Resource == "":
		return nil, within("resource", errEmpty)
	case len(capability.Actions) == 0:
		return nil, within("actions", errors.New("list at least one action"))
	case empty >= 0:
		return nil, within("actions", within(empty, errEmpty))
	case capability.Decision > Allow:
		return nil, within("decision", unknownWord("decision", capability.Decision.String(), decisionNames()))
	case capability.Where != nil && c.Version == Version01:
		return nil, needsVersion1("where")
	}
	return r, cmp.Or(within("constraints", r.addConstraints()), within("where", r.addWhere(disk)))
}

func (r *rule) addWhere(disk *disk) error {
	if r.Capability.Where == nil {
		return nil
	}
	r.named = &nameTree{}
	for _, constraint := range r.conditions {
		r.named.add(constraint.path)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Capability.Where)) {
		c, err := compileCondition(name, r.Capability.Where[name], disk)
		if err != nil {
			return within(name, err)
		}
		r.named.add(c.path)
		if c.isRest() {
			c.among = r.named
		}
		if !c.isAnything() {
			r.conditions = append(r.conditions, c)
		}
	}
	return nil
}

// surely reports whether r holds for every element of every argument. If not,
// c.miss says why.
func (r *rule) surely(c *call) bool {
	if r.onlyRestricts || r.needsInput && c.Input.IsZero() && len(r.conditions) == 0 {
		c.miss = miss{note: "it needs an input"}
		return false
	}
	for i := range r.conditions {
		if !r.conditions[i].surely(c) {
			return false
		}
	}
	return r.named == nil || r.named.coversAll(c)
}

// may answers whether each of r's conditions holds for some element. Unless the
// answer is no, c.miss is the condition that it rests on.
func (r *rule) may(c *call) answer {
	result, basis := yes, miss{}
	for i := range r.conditions {
		found := r.conditions[i].may(c)
		if found == no {
			return no
		}
		if i == 0 || found < result {
			result, basis = found, c.miss
		}
	}
	c.miss = basis
	return result
}

// A callPattern is "resource:action", split at each colon in turn, since either
// name may hold one.
type callPattern []struct{ resource, action string }

func parseCallPattern(text string) (callPattern, error) {
	var readings callPattern
	for i := 1; i < len(text)-1; i++ {
		if text[i] == ':' {
			readings = append(readings, callPattern{{text[:i], text[i+1:]}}...)
		}
	}
	if len(readings) == 0 {
		return nil, fmt.Errorf(`want "resource:action", such as %s`, quote(cmp.Or(strings.Trim(text, ":"), "fs")+":*"))
	}
	return readings, nil
}
