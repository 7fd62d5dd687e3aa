package card

import (
	"encoding/json/jsontext"
	"strings"

	"github.com/ambit/ambit/internal/number"
	"github.com/ambit/ambit/internal/strictjson"
)

// literal is a value written in a condition.
type literal struct {
	kind    jsontext.Kind
	text    string
	numeric bool // text is a decimal number, in quotes or not
	number  number.Number
}

func newLiteral(kind jsontext.Kind, text string) literal {
	value, numeric := number.Parse(text)
	return literal{kind, text, numeric, value}
}

func (l *literal) isActionType() bool {
	return l.text == "execute" || l.text == "recommend" || l.text == "escalate" || l.text == "deny"
}

// test judges one value. Null is a missing value, and has no outcome, except
// in a comparison with null.
func (n *node) test(value strictjson.Value) outcome {
	kind := value.Kind()
	switch {
	case kind == strictjson.String:
		return n.testText(value.Text())
	case n.op == opEqual:
		return n.equals(kind, value.Raw())
	case kind == strictjson.Null:
		return 0
	case n.op == opTruthy:
		return outcomeOf(truthy(value))
	case n.op == opOrder && kind == strictjson.Number:
		return n.orderNumber(value.Raw())
	case n.op == opContains && kind == strictjson.Array:
		return n.hasElement(value)
	}
	return either
}

func (n *node) testText(text string) outcome {
	switch n.op {
	case opEqual:
		return n.equals(strictjson.String, text)
	case opOrder:
		if n.literals[0].numeric {
			return n.orderNumber(text)
		}
		return n.accepts(strings.Compare(text, n.literals[0].text))
	case opContains:
		if l := n.literals[0]; l.kind == strictjson.String || l.kind == strictjson.Number {
			return outcomeOf(strings.Contains(text, l.text))
		}
		return either
	case opMatches:
		return outcomeOf(n.pattern.MatchString(text))
	}
	if text == "0" || strings.EqualFold(text, "false") {
		return either
	}
	return outcomeOf(text != "")
}

func (n *node) equals(kind jsontext.Kind, text string) outcome {
	result := either
	for i := range n.literals {
		switch n.literals[i].equals(kind, text) {
		case mayHold:
			return mayHold
		case mayFail:
			result = mayFail
		}
	}
	if kind == strictjson.Null {
		return 0
	}
	return result
}

func (l *literal) equals(kind jsontext.Kind, text string) outcome {
	switch {
	case l.kind == strictjson.Null:
		return outcomeOf(kind == strictjson.Null)
	case l.kind == strictjson.String && kind == strictjson.String:
		return outcomeOf(text == l.text)
	case l.numeric && (kind == strictjson.Number || kind == strictjson.String):
		if order, known := l.compare(text); known {
			return outcomeOf(order == 0)
		}
	case isBool(l.kind) && isBool(kind):
		return outcomeOf(kind == l.kind)
	}
	return either
}

func isBool(kind jsontext.Kind) bool { return kind == strictjson.True || kind == strictjson.False }

func (n *node) hasElement(list strictjson.Value) outcome {
	result := mayFail
	for item := range list.Items() {
		if n.literals[0].equals(item.Kind(), item.Text()) == mayHold {
			return mayHold
		}
		if item.Kind() == strictjson.Array || item.Kind() == strictjson.Object {
			result = either
		}
	}
	return result
}

func (n *node) orderNumber(text string) outcome {
	if order, known := n.literals[0].compare(text); known {
		return n.accepts(order)
	}
	return either
}

func (n *node) accepts(order int) outcome {
	return outcomeOf(order < 0 && n.below || order == 0 && n.equal || order > 0 && n.above)
}

// compare orders text against the literal exactly. It knows only JSON's spelling
// of numbers: parsers disagree on others, such as 010, 0x10 and 1,000.
func (l *literal) compare(text string) (order int, known bool) {
	value, numeric := number.Parse(text)
	if !numeric || !l.numeric {
		return 0, false
	}
	return value.Compare(l.number), true
}

func truthy(value strictjson.Value) bool {
	switch raw := value.Raw(); value.Kind() {
	case strictjson.Number:
		n, numeric := number.Parse(raw)
		return !numeric || n.Sign() != 0
	case strictjson.Array, strictjson.Object:
		return strings.TrimSpace(raw[1:len(raw)-1]) != ""
	}
	return value.Kind() == strictjson.True
}
