package learn

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ambit/ambit/authority"
)

// capabilitiesOf lists the reads first. Tools with the same conditions share a line.
func capabilitiesOf(tools []*tool) []authority.Capability {
	var list capabilityList
	links := knownHosts(tools)
	families := familiesOf(tools)
	for _, t := range tools {
		if t.stakes != reads {
			continue
		}
		wheres := t.wheres(links)
		switch f := families[t.family()]; {
		case f != nil && len(f.closed) == 0:
			list.add(t.family(), nil)
		case !slices.ContainsFunc(wheres, closesAny):
			list.add(t.toolName, nil)
		default:
			for _, where := range wheres {
				list.add(t.toolName, where)
			}
		}
	}
	for _, t := range tools {
		if f := families[t.family()]; f != nil && len(f.closed) > 0 {
			list.addFamily(t.family(), f)
		}
	}
	for _, t := range tools {
		if t.stakes != reads {
			for _, where := range t.wheres(links) {
				list.add(t.toolName, where)
			}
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

func (l *capabilityList) add(name toolName, where map[string]authority.Condition) {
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

// A family is the tools of a resource that start with one verb of reading, as
// get_*. An agent that used several of them will use others.
type family struct {
	members int
	closed  set // the arguments that some member does not leave open
}

// family is the pattern of the tool's verb, or the zero name.
func (t *tool) family() toolName {
	end := strings.IndexAny(t.action, "_-")
	if end < 0 || !slices.Contains([]string{"get", "list", "search", "read", "find", "describe", "show", "view", "lookup"}, t.action[:end]) {
		return toolName{}
	}
	return toolName{t.resource, t.action[:end+1] + "*"}
}

func familiesOf(tools []*tool) map[toolName]*family {
	const several = 3
	families, unfit := map[toolName]*family{}, map[toolName]bool{{}: true}
	for _, t := range tools {
		name := t.family()
		if families[name] == nil {
			families[name] = &family{closed: set{}}
		}
		families[name].members++
		unfit[name] = unfit[name] || t.stakes != reads
		for _, where := range t.wheres(nil) {
			for argument, c := range where {
				if !isOpen(c) {
					families[name].closed.add(argument)
				}
			}
		}
	}
	for _, t := range tools {
		for argument := range t.arguments {
			unfit[t.family()] = unfit[t.family()] || families[t.family()].isConfusedBy(argument)
		}
	}
	maps.DeleteFunc(families, func(name toolName, f *family) bool { return unfit[name] || f.members < several })
	return families
}

// isConfusedBy reports whether the gate might take an argument for one that the family's rule names.
func (f *family) isConfusedBy(argument string) bool {
	top, _, _ := strings.Cut(argument, ".")
	for name := range f.closed {
		if strings.Contains(name, ".") || name != top && (strings.EqualFold(name, top) || !isASCII(name+top)) {
			return true
		}
	}
	return false
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > 0x7f })
}

// addFamily grants the calls that leave out each argument that a member closes.
func (l *capabilityList) addFamily(name toolName, f *family) {
	where := map[string]authority.Condition{"*": {}}
	for argument := range f.closed {
		where[argument] = authority.Condition{Equals: []byte("null"), Optional: true}
	}
	l.add(name, where)
}
