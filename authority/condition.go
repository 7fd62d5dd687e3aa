package authority

import (
	"errors"
	"strings"

	"github.com/ambit/ambit/internal/strictjson"
)

// An answer is three-valued; min is "and" and max is "or".
type answer uint8

const (
	no answer = iota
	cantTell
	yes
)

func answerOf(holds bool) answer {
	if holds {
		return yes
	}
	return no
}

// A test is one keyword of a condition. Its value may hold several elements,
// such as the commands of a shell line.
type test interface {
	// surely reports whether the test holds for every element, read narrowly.
	surely(*call, value) bool
	// may answers whether it holds for some element, read widely.
	may(*call, value) answer
	// String completes "the argument must be …".
	String() string
}

// A condition is all the tests on one argument.
type condition struct {
	name       string
	path       argumentPath
	tests      []test
	optional   bool
	literal    bool      // a constraint, for which a list is one value
	hasLists   bool      // a whole list may equal a listed value
	readsShell bool      // so a whole list may be one command
	among      *nameTree // for a "*": the names that it does not stand for
}

func compileCondition(name string, spec Condition, disk *disk) (c condition, err error) {
	c = condition{name: name, optional: spec.Optional, readsShell: spec.Command != nil}
	if c.path, err = parseArgumentPath(name); err != nil {
		return c, err
	}
	add := func(keyword string, given bool, compile func() (test, error)) {
		if !given || err != nil {
			return
		}
		t, fault := compile()
		c.tests, err = append(c.tests, t), within(keyword, fault)
		if set, ok := t.(*valueSet); ok && set.kinds.has(strictjson.Array) {
			c.hasLists = true
		}
	}
	addList := func(keyword string, entries []string, compile func([]string) (test, error)) {
		add(keyword, entries != nil, func() (test, error) {
			if len(entries) == 0 {
				return nil, errEmptyList
			}
			return compile(entries)
		})
	}
	add("maxLength", spec.MaxLength != nil, func() (test, error) { return newLengthTest(*spec.MaxLength) })
	add("equals", spec.Equals != nil, func() (test, error) { return newValueSet(spec.Equals) })
	add("oneOf", spec.OneOf != nil, func() (test, error) { return newValueSet(spec.OneOf...) })
	addList("under", spec.Under, disk.newUnderTest)
	addList("glob", spec.Glob, disk.newGlobTest)
	addList("url", spec.URL, newURLTest)
	addList("email", spec.Email, newEmailTest)
	addList("command", spec.Command, newCommandTest)
	add("regex", spec.Regex != "", func() (test, error) { return newRegexTest(spec.Regex) })
	if err == nil && spec.Min+spec.Max+spec.Above+spec.Below != "" {
		var bounds *rangeTest
		bounds, err = newRangeTest(spec)
		c.tests = append(c.tests, bounds)
	}
	return c, err
}

var errEmptyList = errors.New("an empty list matches nothing; list an entry, or remove the capability")

func (k *condition) isRest() bool { return !k.literal && k.path[len(k.path)-1] == rest }

func (k *condition) isAnything() bool { return len(k.tests) == 0 && !k.optional }

func (k *condition) eachValue(input Arguments, visit func(value) bool) bool {
	if k.among == nil {
		return k.path.each(k.name, input, visit)
	}
	level := k.among
	for _, name := range k.path[:len(k.path)-1] {
		level = level.find(name)
	}
	return k.among.eachUnnamed(input, func(owner *nameTree, m member) bool { return owner != level || visit(m.value) })
}

// eachElement visits the items of a list, or else the value itself. An empty
// list is visited as itself, so that no test holds for want of items.
func (k *condition) eachElement(v value, visit func(value) bool) bool {
	empty := true
	if v.Kind() == strictjson.Array && !k.literal {
		for item := range v.Items() {
			if empty = false; !visit(valueOf(item)) {
				return false
			}
		}
	}
	return !empty || visit(v)
}

func (k *condition) excuses(v value) bool {
	return k.optional && v.Kind() == strictjson.Absent && v.text != misshapen
}

func (k *condition) holds(c *call, v value) bool {
	for _, t := range k.tests {
		if c.note = ""; !t.surely(c, v) {
			c.miss = miss{argument: k.name, test: t, note: c.note}
			return false
		}
	}
	return true
}

func (k *condition) surely(c *call) bool {
	if len(k.path) == 1 && k.among == nil {
		// The usual case: one value, at the top.
		if m := c.Input.find(k.name); m != nil && m.Kind() != strictjson.Array {
			return k.holds(c, m.value)
		}
	}
	holds := func(v value) bool { return k.holds(c, v) }
	return k.eachValue(c.Input, func(v value) bool {
		return k.excuses(v) || k.hasLists && holds(v) || k.eachElement(v, holds)
	})
}

func (k *condition) may(c *call) answer {
	best := no
	judge := func(v value) bool {
		found, basis := yes, miss{argument: k.name}
		for _, t := range k.tests {
			c.note = ""
			if this := t.may(c, v); this < found || basis.test == nil {
				found, basis.test, basis.note = this, t, c.note
			}
		}
		if found > best {
			best, c.miss = found, basis
		}
		return best != yes
	}
	k.eachValue(c.Input, func(v value) bool {
		return k.excuses(v) || (!k.hasLists && !k.readsShell || v.Kind() != strictjson.Array || judge(v)) && k.eachElement(v, judge)
	})
	return best
}

// doubt notes why a test cannot tell.
func (c *call) doubt(why string) answer {
	c.note = why
	return cantTell
}

// wrongKind is the doubt about a value of a type that a test does not read.
func (c *call) wrongKind(v value) answer {
	switch {
	case v.Kind() == strictjson.Absent:
		return c.doubt("it is absent")
	case v.Kind() == strictjson.Array && strings.TrimSpace(v.text[1:]) == "]":
		return c.doubt("it is an empty list")
	}
	return c.doubt("it is of another type")
}

// isString reports whether v is a string, and notes the doubt if not.
func (c *call) isString(v value) bool {
	return v.Kind() == strictjson.String || c.wrongKind(v) == yes
}
