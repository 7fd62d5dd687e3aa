package authority

import (
	"encoding/json/jsontext"
	"path/filepath"
	"slices"

	"github.com/ambit/ambit/internal/fspath"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/wildcard"
)

// Restriction is the strictest answer of the rules that may match a request, whether
// or not any grants it. It is Allow if none restricts it.
func (g *Grant) Restriction(request Request) Decision {
	strictest := Allow
	for _, gate := range g.Gates() {
		c := gate.begin(&request)
		for _, decision := range [...]Decision{Deny, Simulate, Ask} {
			if decision < strictest && c.first(decision, possibly) != nil {
				strictest = decision
			}
		}
		c.end()
	}
	return strictest
}

// Restricts reports whether any rule denies, simulates or asks about some use of a resource.
func (g *Grant) Restricts(resource string) bool {
	return slices.ContainsFunc(g.Gates(), func(gate *Gate) bool {
		return slices.ContainsFunc(gate.rules, func(r *rule) bool { return r.restricts() && gate.matchesName(r.Capability.Resource, resource) })
	})
}

// Covers reports whether some rule applies to a resource, in every link.
func (g *Grant) Covers(resource string) bool {
	return !slices.ContainsFunc(g.gates, func(gate *Gate) bool {
		return !slices.ContainsFunc(gate.rules, func(r *rule) bool { return gate.matchesName(r.Capability.Resource, resource) })
	})
}

func (r *rule) restricts() bool { return r.onlyRestricts || r.Capability.Decision != Allow }

func (g *Gate) matchesName(pattern, name string) bool {
	return pattern == name || g.contract.Version == Version1 && wildcard.Match(pattern, name)
}

// Files is what a grant says of one action on the argument "path", for a host that
// must settle it for whole folders before a program runs. Its methods take absolute
// paths that lead through no link.
type Files struct {
	grant            *Grant
	resource, action string
	granted          [][]*fspath.Set // for each link; nil stands for every path
	protected        []*fspath.Set
	restricted       []*fspath.Set
	opaque           bool // some restriction is no set of paths, so it may lie anywhere
}

// Files gathers the rules on an action.
func (g *Grant) Files(resource, action string) *Files {
	f := &Files{grant: g, resource: resource, action: action}
	for _, gate := range g.Gates() {
		var granted []*fspath.Set
		for _, r := range gate.rules {
			if !gate.matchesName(r.Capability.Resource, resource) ||
				!slices.ContainsFunc(r.Capability.Actions, func(a string) bool { return gate.matchesName(a, action) }) {
				continue
			}
			switch paths := r.paths(); {
			case r.restricts() && paths == nil:
				f.opaque = true
			case r.restricts():
				f.restricted = append(f.restricted, &paths.Set)
			case r.named == nil && len(r.conditions) == 0:
				granted = append(granted, nil)
			case paths != nil && paths.relation == "under" && len(r.conditions) == 1 && len(r.conditions[0].tests) == 1:
				granted = append(granted, &paths.Set)
			}
		}
		f.granted, f.protected = append(f.granted, granted), append(f.protected, &gate.protect, &gate.own.all)
	}
	return f
}

func (r *rule) paths() *pathTest {
	for _, c := range r.conditions {
		for _, t := range c.tests {
			if paths, ok := t.(*pathTest); ok && c.name == "path" {
				return paths
			}
		}
	}
	return nil
}

// Folders lists what some link grants by "under" alone, in each of its spellings.
// Grants says whether the other links agree.
func (f *Files) Folders() (folders []string) {
	for _, set := range slices.Concat(f.granted...) {
		if set != nil {
			folders = append(folders, set.WholeFolders()...)
		}
	}
	return folders
}

// Grants reports whether every link grants a path, outright or by "under" alone.
func (f *Files) Grants(path string) bool {
	p := fspath.Path{Real: []string{path}}
	return !slices.ContainsFunc(f.granted, func(sets []*fspath.Set) bool {
		return !slices.ContainsFunc(sets, func(set *fspath.Set) bool { return set == nil || set.Surely(&p) })
	})
}

// Protects reports whether a path is protected, by a contract or as the guard's own.
func (f *Files) Protects(path string) bool {
	p := fspath.Path{Real: []string{path}}
	return slices.ContainsFunc(f.protected, func(set *fspath.Set) bool { return set.May(&p) })
}

// ProtectsWithin reports whether protection spells out a path inside a folder.
func (f *Files) ProtectsWithin(folder string) bool {
	return slices.ContainsFunc(f.protected, func(set *fspath.Set) bool { return set.LiesIn(folder) })
}

// Restricts reports whether a rule may deny, simulate or ask about a path.
func (f *Files) Restricts(path string) bool {
	if !f.opaque {
		p := fspath.Path{Real: []string{path}}
		return slices.ContainsFunc(f.restricted, func(set *fspath.Set) bool { return set.May(&p) })
	}
	object, err := jsontext.AppendQuote([]byte(`{"path":`), path)
	if err != nil {
		return true
	}
	input, err := ParseArguments(append(object, '}'))
	return err != nil || f.grant.Restriction(Request{Resource: f.resource, Action: f.action, Input: input}) != Allow
}

// Anchors lists where the protections and restrictions start that name a place.
func (f *Files) Anchors() (folders []string) {
	for _, set := range slices.Concat(f.protected, f.restricted) {
		folders = append(folders, set.Anchors()...)
	}
	for _, gate := range f.grant.Gates() {
		for _, r := range gate.rules {
			if r.restricts() && gate.matchesName(r.Capability.Resource, f.resource) {
				folders = append(folders, r.literalPaths()...)
			}
		}
	}
	return folders
}

// literalPaths returns the absolute paths that a rule gives as values.
func (r *rule) literalPaths() (paths []string) {
	where := r.Capability.Where["path"]
	for _, raw := range append([]jsontext.Value{r.Capability.Constraints, where.Equals}, where.OneOf...) {
		value, err := strictjson.Parse(raw)
		if err != nil {
			continue // it is absent
		}
		for _, text := range value.NamedStrings("path") {
			if filepath.IsAbs(text) {
				paths = append(paths, filepath.Clean(text))
			}
		}
	}
	return paths
}
