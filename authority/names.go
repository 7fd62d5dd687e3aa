package authority

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"

	"github.com/ambit/ambit/internal/strictjson"
)

// rest is the name that stands for every argument not named.
const rest = "*"

// An argumentPath is a name such as "a.b", split at its dots.
type argumentPath []string

func parseArgumentPath(name string) (argumentPath, error) {
	path := strings.Split(name, ".")
	if slices.Contains(path, "") {
		return nil, errors.New(`want an argument's name, such as "path" or "message.to"`)
	}
	if strings.Contains(strings.TrimSuffix(name, "."+rest), rest) && name != rest {
		return nil, errors.New(`a name is no pattern: write "*" or "a.*" for the rest, and "a.b" to reach across a list`)
	}
	return path, nil
}

// each visits the values at the path, an absent one included, until visit
// returns false. It also visits a member that is named "a.b" outright, since
// some tools unfold such names; as others do not, it is no stand-in for a.b.
func (p argumentPath) each(name string, input Arguments, visit func(value) bool) bool {
	top := input.get(p[0])
	if len(p) == 1 {
		return visit(top)
	}
	if flat := input.get(name); flat.Kind() != strictjson.Absent && !visit(flat) {
		return false
	}
	return p[1:].descend(top.Value, visit)
}

func (p argumentPath) descend(v strictjson.Value, visit func(value) bool) bool {
	if len(p) == 0 || v.Kind() == strictjson.Absent {
		return visit(valueOf(v))
	}
	if v.Kind() != strictjson.Array {
		return p.enter(v, visit)
	}
	empty := true
	for item := range v.Items() {
		if empty = false; !p.enter(item, visit) {
			return false
		}
	}
	return !empty || visit(value{})
}

func (p argumentPath) enter(v strictjson.Value, visit func(value) bool) bool {
	if v.Kind() != strictjson.Object {
		return visit(value{text: misshapen})
	}
	return p[1:].descend(v.Get(p[0]), visit)
}

// misshapen is the text of the absent value that lies inside something other
// than an object. Being optional does not excuse it.
const misshapen = "?"

// A nameTree holds the arguments that rules name, a level for each dot.
type nameTree struct {
	name     string
	children []*nameTree
	byFold   map[string][]*nameTree // of children, once they are many
	whole    bool                   // named itself, with all that it holds
	hasRest  bool                   // has a "*" child
}

const fewNames = 8

func (t *nameTree) add(path argumentPath) *nameTree {
	if len(path) > 1 && path[len(path)-1] != rest {
		t.grow(strings.Join(path, ".")).whole = true
	}
	for _, name := range path {
		if name == rest {
			t.hasRest = true
			return t
		}
		t = t.grow(name)
	}
	t.whole = true
	return t
}

func (t *nameTree) grow(name string) *nameTree {
	if known := t.find(name); known != nil {
		return known
	}
	added := &nameTree{name: name}
	t.children = append(t.children, added)
	unfiled := t.children[len(t.children)-1:]
	if t.byFold == nil && len(t.children) > fewNames {
		t.byFold, unfiled = map[string][]*nameTree{}, t.children
	}
	if t.byFold != nil {
		for _, c := range unfiled {
			t.byFold[fold(c.name)] = append(t.byFold[fold(c.name)], c)
		}
	}
	return added
}

func (t *nameTree) alike(name string) []*nameTree {
	if t.byFold != nil {
		return t.byFold[fold(name)]
	}
	return t.children
}

func (t *nameTree) find(name string) *nameTree {
	for _, c := range t.alike(name) {
		if c.name == name {
			return c
		}
	}
	return nil
}

// namesOutright reports whether every argument is named just so, and none is reached into.
func (t *nameTree) namesOutright(members []member) bool {
	for i := range members {
		if known := t.find(members[i].name); known == nil || !known.whole || len(known.children) > 0 {
			return false
		}
	}
	return true
}

// coversAll reports whether every argument is named, or left to a "*".
func (t *nameTree) coversAll(c *call) bool {
	return t.hasRest || t.namesOutright(c.Input.members) || t.eachUnnamed(c.Input, func(owner *nameTree, m member) bool {
		if owner == nil {
			c.miss = miss{argument: m.name, unnamed: true}
		}
		return owner != nil
	})
}

// eachUnnamed visits each argument that is not named, with the nearest level
// whose "*" stands for it, if any.
func (t *nameTree) eachUnnamed(input Arguments, visit func(owner *nameTree, m member) bool) bool {
	for i := range input.members {
		if !t.visitUnnamed(input.members[i].name, input.members[i].Value, nil, visit) {
			return false
		}
	}
	return true
}

func (t *nameTree) visitUnnamed(name string, v strictjson.Value, owner *nameTree, visit func(*nameTree, member) bool) bool {
	if t.hasRest {
		owner = t
	}
	known := t.find(name)
	switch {
	case known == nil && t.name != "":
		return visit(owner, member{t.name + "." + name, valueOf(v)})
	case known == nil:
		return visit(owner, member{name, valueOf(v)})
	case known.whole && !known.hasRest:
		return true
	}
	return eachInner(v, func(name string, inner strictjson.Value) bool {
		return known.visitUnnamed(name, inner, owner, visit)
	}, func(odd strictjson.Value) bool { return known.whole || visit(owner, member{name, valueOf(odd)}) })
}

// eachInner visits the members of an object, or of the objects in a list.
// Whatever is no object goes to odd.
func eachInner(v strictjson.Value, visit func(string, strictjson.Value) bool, odd func(strictjson.Value) bool) bool {
	inObject := func(object strictjson.Value) bool {
		for name, inner := range object.Members() {
			if !visit(name, inner) {
				return false
			}
		}
		return object.Kind() == strictjson.Object || odd(object)
	}
	for item := range v.Items() {
		if !inObject(item) {
			return false
		}
	}
	return v.Kind() == strictjson.Array || inObject(v)
}

// lookalike finds a member whose name differs only in case from one in t. A
// tool that ignores case would read what no rule has checked.
func (t *nameTree) lookalike(name string, v strictjson.Value) (given, wanted string) {
	known := t.find(name)
	if known == nil {
		folded := fold(name)
		for _, c := range t.alike(name) {
			if fold(c.name) == folded {
				return name, c.name
			}
		}
	} else if len(known.children) > 0 {
		eachInner(v, func(name string, inner strictjson.Value) bool {
			given, wanted = known.lookalike(name, inner)
			return given == ""
		}, func(strictjson.Value) bool { return true })
	}
	return given, wanted
}

// fold maps alike the names that any common way of ignoring case takes for
// one: K and the Kelvin sign, i and ı, ss and ß.
func fold(name string) string {
	for i := range len(name) {
		if name[i] >= utf8.RuneSelf {
			return cases.Fold().String(strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, name))
		}
	}
	return strings.ToLower(name)
}
