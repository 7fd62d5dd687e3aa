package card

import (
	"regexp"
	"strings"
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
	dotted              bool
	subject             subject
	literals            []literal
	pattern             *regexp.Regexp
	negated             bool // unlike opNot, still false for a missing field
	below, equal, above bool // the orders that opOrder accepts
}

func newTest(field string) node {
	test := node{field: field, dotted: strings.Contains(field, ".")}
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
			if n.op == opAnd && o == mayFail || n.op == opOr && o == mayHold {
				return o
			}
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
