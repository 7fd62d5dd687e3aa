package learn

import (
	"maps"
	"slices"
	"strings"

	"github.com/ambit/ambit/authority"
)

// A family is the reads of one resource, granted by their verbs, as get_*. An
// agent that has used several of them will use others. The grant is for calls that
// name no place: it excludes "url", "path" and whatever a known read has closed.
type family struct {
	reads    int
	excluded set
	unfit    map[string]bool // patterns that would match a known tool that is no read
	onDisk   bool            // a file server has too many names for a path to exclude them
}

// verbPattern is empty unless the action starts with a verb of reading.
func verbPattern(action string) string {
	end := strings.IndexAny(action, "_-")
	if end < 0 || !slices.Contains([]string{"get", "list", "search", "read", "find", "describe", "show", "view", "lookup"}, action[:end]) {
		return ""
	}
	return action[:end+1] + "*"
}

func familiesOf(tools []*tool) map[string]*family {
	families := map[string]*family{}
	for _, t := range tools {
		if families[t.resource] == nil {
			families[t.resource] = &family{excluded: set{"url": 1, "path": 1}, unfit: map[string]bool{"": true}}
		}
		families[t.resource].add(t)
	}
	for _, t := range tools {
		if f := families[t.resource]; slices.ContainsFunc(slices.Collect(maps.Keys(t.arguments)), f.isConfusedBy) {
			f.unfit[verbPattern(t.action)] = true
		}
	}
	return families
}

func (f *family) add(t *tool) {
	if t.stakes != reads {
		f.unfit[verbPattern(t.action)] = true
		return
	}
	f.reads++
	for _, where := range t.wheres(&world{}) {
		for name, c := range where {
			if f.onDisk = f.onDisk || len(t.arguments[name].seen[absolutePath]) > 0; !isOpen(c) {
				f.excluded.add(topOf(name))
			}
		}
	}
}

func (f *family) has(t *tool) bool {
	const several, mostExcluded = 4, 8
	return f.reads >= several && !f.onDisk && len(f.excluded) <= mostExcluded && !f.unfit[verbPattern(t.action)]
}

func (f *family) excludes(t *tool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(t.arguments)), func(name string) bool { return f.excluded[topOf(name)] > 0 })
}

func (f *family) where() map[string]authority.Condition {
	where := map[string]authority.Condition{"*": {}}
	for name := range f.excluded {
		where[name] = authority.Condition{Equals: []byte("null"), Optional: true}
	}
	return where
}

// isConfusedBy reports whether the gate might refuse an argument as a look-alike of an excluded one.
func (f *family) isConfusedBy(argument string) bool {
	top := topOf(argument)
	for name := range f.excluded {
		if name != top && (strings.EqualFold(name, top) || strings.ContainsFunc(name+top, func(r rune) bool { return r > 0x7f })) {
			return true
		}
	}
	return false
}

func topOf(argument string) string {
	top, _, _ := strings.Cut(argument, ".")
	return top
}
