package authority

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/ambit/ambit/internal/number"
	"github.com/ambit/ambit/internal/strictjson"
)

func (r *rule) addConstraints() error {
	if r.Capability.Constraints == nil {
		return nil
	}
	constraints, err := strictjson.Parse(r.Capability.Constraints)
	if err != nil {
		return fmt.Errorf("want an object: %w", err)
	}
	r.needsInput = true
	for name, v := range constraints.Members() {
		r.conditions = append(r.conditions, condition{name: name, path: argumentPath{name}, literal: true, tests: []test{newConstraint(v)}})
	}
	return wantKind(constraints, strictjson.Object)
}

func newConstraint(v strictjson.Value) test {
	switch v.Kind() {
	case strictjson.Array:
		return newScalarSet(slices.Collect(v.Items())...)
	case strictjson.Object:
		t := &shapeTest{raw: v.Raw()}
		for name, m := range v.Members() {
			t.names, t.members = append(t.names, name), append(t.members, newScalarSet(m))
		}
		return t
	}
	return newScalarSet(v)
}

// A scalarSet is a constraint that lists the values allowed.
type scalarSet struct {
	valueSet
	cleaned map[string]bool
	nested  bool // lists an object or a list, which version 0.1 gives no meaning
}

func newScalarSet(entries ...strictjson.Value) *scalarSet {
	s := &scalarSet{cleaned: map[string]bool{}}
	for _, entry := range entries {
		if v := valueOf(entry); isCompound(v) || s.add(v) != nil {
			s.nested = true
		} else {
			s.cleaned[cleaned(v.text)] = true
		}
	}
	return s
}

// cleaned is a scalar without the dressing that a tool may see through.
func cleaned(text string) string {
	if text != "" && (text[0] == '-' || text[0]-'0' <= 9) {
		if canonical, ok := number.Canonical(text); ok {
			return canonical
		}
	}
	if !strings.Contains(text, "/") {
		return text
	}
	return path.Clean(text)
}

func (s *scalarSet) may(c *call, v value) answer {
	switch {
	case v.Kind() == strictjson.Absent || isCompound(v):
		return c.wrongKind(v)
	case s.cleaned[cleaned(v.text)]:
		return yes
	case s.nested:
		return c.doubt("the constraint is nested too deep to compare")
	}
	return no
}

func (s *scalarSet) String() string {
	if len(s.values) == 0 {
		return "a listed scalar (the constraint lists none)"
	}
	return s.valueSet.String()
}

// A shapeTest is a constraint that gives some members of an object, or items of a list.
type shapeTest struct {
	raw     string
	names   []string
	members []*scalarSet
}

func memberOrItem(v value, name string) value {
	if _, err := strconv.Atoi(name); v.Kind() == strictjson.Array && err != nil {
		return value{}
	}
	found, _ := child(v.Value, name)
	return valueOf(found)
}

func (t *shapeTest) surely(c *call, v value) bool {
	for i, name := range t.names {
		if !t.members[i].surely(c, memberOrItem(v, name)) {
			return false
		}
	}
	return isCompound(v)
}

func (t *shapeTest) may(c *call, v value) answer {
	if !isCompound(v) {
		return c.wrongKind(v)
	}
	result := yes
	for i, name := range t.names {
		result = min(result, t.members[i].may(c, memberOrItem(v, name)))
	}
	return result
}

func (t *shapeTest) String() string { return "an object with " + listed([]string{spaced(t.raw)}, "") }
