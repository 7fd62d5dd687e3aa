package learn

import (
	"encoding/json/v2"
	"maps"
	"slices"

	"github.com/ambit/ambit/authority"
)

// world is what the tools together have dealt with.
type world struct{ hosts, domains set }

// capabilitiesOf lists the reads first. Tools with the same conditions share a line.
func capabilitiesOf(tools []*tool) []authority.Capability {
	var list capabilityList
	known, families := &world{knownHosts(tools), knownDomains(tools)}, familiesOf(tools)
	for _, t := range tools {
		if t.stakes != reads {
			continue
		}
		wheres := t.wheres(known)
		if !slices.ContainsFunc(wheres, closesAny) {
			wheres = []map[string]authority.Condition{nil}
		}
		if f := families[t.resource]; f.has(t) {
			if list.add(toolName{t.resource, verbPattern(t.action)}, f.where()); wheres[0] == nil && !f.excludes(t) {
				continue
			}
		}
		list.add(t.toolName, wheres...)
	}
	for _, t := range tools {
		if t.stakes != reads {
			list.add(t.toolName, t.wheres(known)...)
		}
	}
	return list.capabilities
}

func closesAny(where map[string]authority.Condition) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(where)), func(c authority.Condition) bool { return !isOpen(c) })
}

type capabilityList struct {
	capabilities []authority.Capability
	places       map[[2]string]int // by resource and conditions
	granted      map[[3]string]bool
}

func (l *capabilityList) add(name toolName, wheres ...map[string]authority.Condition) {
	for _, where := range wheres {
		l.addOne(name, where)
	}
}

func (l *capabilityList) addOne(name toolName, where map[string]authority.Condition) {
	if l.places == nil {
		l.places, l.granted = map[[2]string]int{}, map[[3]string]bool{}
	}
	text, _ := json.Marshal(where, json.Deterministic(true), json.FormatNilMapAsNull(true)) // Validate reports what cannot be written
	key, grant := [2]string{name.resource, string(text)}, [3]string{name.resource, name.action, string(text)}
	place, ok := l.places[key]
	if !ok {
		place, l.places[key] = len(l.capabilities), len(l.capabilities)
		l.capabilities = append(l.capabilities, authority.Capability{Resource: name.resource, Decision: authority.Allow, Where: where})
	}
	if !l.granted[grant] {
		l.granted[grant] = true
		l.capabilities[place].Actions = append(l.capabilities[place].Actions, name.action)
	}
}
