package card

import (
	"regexp"
	"strings"

	"github.com/ambit/ambit/internal/strictjson"
)

// Facts are what a condition can see of an action.
type Facts struct {
	Type, Name          string
	Parameters, Context Fields
}

// Condition is a compiled condition.
type Condition struct {
	text string
	root node
}

func (c *Condition) String() string { return c.text }

// Holds reports whether the condition holds under any reading of the facts.
//
// A field is looked for in the context, the context's metadata and the
// parameters, and none of them hides another. A test of a missing field is false.
// A value that is there but cannot be compared may be either, and so fires the
// trigger with or without a "not" before it.
func (c *Condition) Holds(facts *Facts) bool { return c.root.judge(facts)&mayHold != 0 }

// outcome is the set of answers that the readings of a field give.
type outcome uint8

const (
	mayHold outcome = 1 << iota
	mayFail
	either = mayHold | mayFail
)

func outcomeOf(holds bool) outcome {
	if holds {
		return mayHold
	}
	return mayFail
}

func (o outcome) negate() outcome { return o&mayHold<<1 | o&mayFail>>1 }

type operator uint8

const (
	opTruthy operator = iota
	opEqual           // to any of the literals
	opOrder
	opContains
	opMatches
	opNot
	opAnd
	opOr
)

// subject is the part of the action itself that a field names, if any.
type subject uint8

const (
	noSubject subject = iota
	actionName
	actionTypeOrName
)

type node struct {
	op       operator
	operands []node

	field               string
	subject             subject
	literals            []literal
	pattern             *regexp.Regexp
	negated             bool // unlike opNot, still false for a missing field
	below, equal, above bool // the orders that opOrder accepts
}

func newTest(field string) node {
	test := node{field: field}
	switch field {
	case "action_type", "action.type":
		test.subject = actionTypeOrName
	case "action", "action_name", "action.name", "tool", "tool_name", "skill_id":
		test.subject = actionName
	}
	return test
}

func (n *node) judge(facts *Facts) outcome {
	switch n.op {
	case opNot:
		return n.operands[0].judge(facts).negate()
	case opAnd, opOr:
		every, some := either, outcome(0)
		for i := range n.operands {
			o := n.operands[i].judge(facts)
			every, some = every&o, some|o
		}
		if n.op == opAnd {
			return every&mayHold | some&mayFail
		}
		return some&mayHold | every&mayFail
	}
	found := n.read(facts)
	if n.negated {
		found.outcome = found.negate()
	}
	if !found.present {
		found.outcome |= mayFail
	}
	return found.outcome
}

// reading gathers the answers from every place where a field is found.
type reading struct {
	outcome
	present bool // under its exact name
}

func (n *node) read(facts *Facts) (found reading) {
	if context := facts.Context.object; given(context) {
		n.search(&found, context, n.field, true)
		n.search(&found, context.Get("metadata"), n.field, true)
		if path, rooted := strings.CutPrefix(n.field, "context."); rooted {
			n.search(&found, context, path, true)
		}
	}
	if n.subject != noSubject {
		own := n.testAction(facts)
		if found.present && n.subject == actionName { // the context has a "tool" of its own
			own &= mayHold
		}
		found = reading{found.outcome | own, true}
	}
	if parameters := facts.Parameters.object; given(parameters) {
		n.search(&found, parameters, n.field, true)
		if path, rooted := strings.CutPrefix(strings.TrimPrefix(n.field, "action."), "parameters."); rooted {
			n.search(&found, parameters, path, true)
		}
	}
	return found
}

// search tests each value at a dotted path. Names match in any case, since many
// tools read them so, and a path reaches across lists.
func (n *node) search(found *reading, in strictjson.Value, path string, exact bool) {
	for item := range in.Items() {
		n.search(found, item, path, exact)
	}
	for name, value := range in.Members() {
		if strings.EqualFold(name, path) {
			if o := n.test(value); o != 0 {
				*found = reading{found.outcome | o, found.present || exact && name == path}
			}
			continue
		}
		for dot := range len(path) {
			if path[dot] == '.' && strings.EqualFold(name, path[:dot]) {
				n.search(found, value, path[dot+1:], exact && name == path[:dot])
			}
		}
	}
}

// testAction lets action_type mean the action's name too: cards write
// action_type == "purchase", and no valid type is that.
func (n *node) testAction(facts *Facts) (o outcome) {
	if n.subject == actionTypeOrName {
		if n.testText(facts.Type) == mayHold {
			return mayHold
		}
		if len(n.literals) == 1 && n.literals[0].isActionType() {
			o = mayFail
		}
	}
	for part, rest := nextPart(facts.Name); part != ""; part, rest = nextPart(rest) {
		answer := n.testText(part)
		if colon := strings.IndexByte(part, ':'); colon >= 0 && answer == mayFail {
			answer = n.testText(part[colon+1:]) // the tool of RESOURCE:TOOL
		}
		o |= answer
	}
	if o == 0 {
		return n.testText("")
	}
	return o
}
