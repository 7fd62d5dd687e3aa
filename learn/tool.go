package learn

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/internal/acts"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/wording"
)

// tool is all that is kept of the calls of one tool.
type tool struct {
	toolName
	verb      wording.Tag
	stakes    stakes
	exact     bool // widen no path, command or amount
	calls     int
	arguments map[string]*argument
	forms     []form
	relays    bool // it has taken an identifier from the output of a tool
}

// A form is the shape of each argument in some calls. A condition cannot say
// "an address or null", so each form becomes a capability of its own.
type form map[string]shape

func newTool(name toolName) *tool {
	act := acts.Of(name.action, nil)
	return &tool{toolName: name, verb: act.Kind, stakes: stakesOf(act), arguments: map[string]*argument{}}
}

// add learns all of a call or, with an error, none of it.
func (t *tool) add(input []byte) error {
	leaves, err := leavesOf(input)
	if err != nil {
		return err
	}
	call, readings, arguments := form{}, map[string]reading{}, map[string]*argument{}
	known := len(t.arguments)
	for _, name := range slices.Sorted(maps.Keys(leaves)) {
		a := t.arguments[name]
		if a == nil {
			if known++; known > mostArguments {
				return fmt.Errorf("it has more than %d arguments", mostArguments)
			}
			if hasLookalike(t.arguments, name) || hasLookalike(arguments, name) {
				return fmt.Errorf("its argument %q differs only in case from another", presentable(name))
			}
			a = newArgument(t, name)
		}
		r := a.read(leaves[name])
		if err := a.hasRoom(r); err != nil {
			return fmt.Errorf("its argument %q %w", presentable(name), err)
		}
		call[a.name], readings[name], arguments[a.name] = r.shape, r, a
	}
	place := slices.IndexFunc(t.forms, call.agrees)
	switch {
	case place >= 0:
		maps.Copy(t.forms[place], call)
	case len(t.forms) == mostForms:
		return fmt.Errorf("its arguments come in more than %d forms", mostForms)
	default:
		t.forms = append(t.forms, call)
	}
	for name, a := range arguments {
		a.add(readings[name])
		t.arguments[name] = a
	}
	t.calls++
	return nil
}

// hasLookalike finds a name that the gate would refuse beside this one.
func hasLookalike(arguments map[string]*argument, name string) bool {
	mine := strings.Split(name, ".")
	for other := range arguments {
		theirs := strings.Split(other, ".")
		if n := sharedLength(mine, theirs); n < min(len(mine), len(theirs)) && strings.EqualFold(mine[n], theirs[n]) {
			return true
		}
	}
	return false
}

func sharedLength(a, b []string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// agrees reports whether one capability can serve both forms.
func (f form) agrees(other form) bool {
	for name, mine := range f {
		if theirs, ok := other[name]; ok && theirs != mine || !ok && other.nests(name) {
			return false
		}
	}
	return true
}

// nests reports whether the form has a member of the argument, or its container.
func (f form) nests(name string) bool {
	for other := range f {
		if isInside(name, other) || isInside(other, name) {
			return true
		}
	}
	return false
}

func isInside(inner, outer string) bool {
	return len(inner) > len(outer) && inner[len(outer)] == '.' && strings.HasPrefix(inner, outer)
}

// wheres gives the conditions of each form.
func (t *tool) wheres(known *world) []map[string]authority.Condition {
	var wheres []map[string]authority.Condition
	for _, f := range t.forms {
		f = maps.Clone(f)
		for _, other := range t.forms { // an argument seen only beside other shapes is welcome here too
			for _, name := range slices.Sorted(maps.Keys(other)) {
				if _, ok := f[name]; !ok && !f.nests(name) {
					f[name] = other[name]
				}
			}
		}
		where := map[string]authority.Condition{}
		for name, s := range f {
			a := t.arguments[name]
			c := a.condition(s, known)
			c.Optional = !isOpen(c) && (a.calls < t.calls || strings.Contains(name, "."))
			where[name] = c
		}
		wheres = append(wheres, where)
	}
	return wheres
}

var errArgumentName = errors.New("a contract cannot name one of its arguments")

// leavesOf lists a call's values under the names that a contract has for them,
// as "message.to".
func leavesOf(input []byte) (map[string][]strictjson.Value, error) {
	leaves := map[string][]strictjson.Value{}
	if len(input) == 0 {
		return leaves, nil
	}
	object, err := strictjson.Parse(input)
	if err != nil || object.Kind() != strictjson.Object && object.Kind() != strictjson.Null {
		return nil, errors.New("its arguments are no JSON object")
	}
	for name, value := range object.Members() {
		first, _, dotted := strings.Cut(name, ".")
		if slices.ContainsFunc(strings.Split(name, "."), isUnwritable) || dotted && object.Get(first).Kind() != strictjson.Absent {
			return nil, errArgumentName
		}
		if dotted {
			leaves[name] = []strictjson.Value{value}
		} else {
			descend(leaves, name, []strictjson.Value{value})
		}
	}
	return leaves, nil
}

func isUnwritable(name string) bool {
	return name == "" || len(name) > longestName || strings.ContainsAny(name, "*.") || holdsSecret(name)
}

// descend goes into values if all are objects, or lists of them, whose members can be named.
func descend(leaves map[string][]strictjson.Value, name string, values []strictjson.Value) {
	const mostMembers, deepest = 32, 4
	members := map[string][]strictjson.Value{}
	enter := strings.Count(name, ".") < deepest
	for _, element := range elementsOf(values) {
		enter = enter && element.Kind() == strictjson.Object
		for member, value := range element.Members() {
			if enter = enter && len(members) < mostMembers && !isUnwritable(member); !enter {
				break
			}
			members[member] = append(members[member], value)
		}
	}
	if !enter || len(members) == 0 {
		leaves[name] = values
		return
	}
	for member, values := range members {
		descend(leaves, name+"."+member, values)
	}
}

// elementsOf opens lists as the gate does: one level deep, and an empty one stands for itself.
func elementsOf(values []strictjson.Value) []strictjson.Value {
	var elements []strictjson.Value
	for _, value := range values {
		before := len(elements)
		if elements = slices.AppendSeq(elements, value.Items()); len(elements) == before {
			elements = append(elements, value)
		}
	}
	return elements
}

// set counts strings, and shares no memory with a trace.
type set map[string]int

func (s set) add(entry string) {
	// Even assigning to a key that is there replaces its string.
	s[strings.Clone(entry)]++
}

func (s set) sorted() []string { return slices.Sorted(maps.Keys(s)) }
