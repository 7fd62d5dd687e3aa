package card

import (
	"strings"
	"unicode/utf8"

	"github.com/ambit/ambit/internal/strictjson"
)

// reading gathers the answers from every place where a field is found.
type reading struct {
	outcome
	present bool // under its exact name
}

func (n *node) read(facts *Facts) (found reading) {
	if context := &facts.Context; len(context.members) > 0 {
		n.searchTop(&found, context, n.field)
		n.search(&found, context.get("metadata"), n.field, true)
		if path, rooted := strings.CutPrefix(n.field, "context."); rooted {
			n.searchTop(&found, context, path)
		}
	}
	if n.subject != noSubject {
		own := n.testAction(facts)
		if found.present && n.subject == actionName { // the context has a "tool" of its own
			own &= mayHold
		}
		found = reading{found.outcome | own, true}
	}
	if n.searchTop(&found, &facts.Parameters, n.field); n.dotted {
		if path, rooted := strings.CutPrefix(strings.TrimPrefix(n.field, "action."), "parameters."); rooted {
			n.searchTop(&found, &facts.Parameters, path)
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
		n.searchMember(found, name, value, path, exact)
	}
}

// searchTop is search from the top of some fields, whose members are known.
func (n *node) searchTop(found *reading, in *Fields, path string) {
	for i := range in.members {
		if m := &in.members[i]; mayBegin(path, m.name) {
			n.searchMember(found, m.name, m.value, path, true)
		}
	}
}

// mayBegin rules out most names by their first letter.
func mayBegin(path, name string) bool {
	return name != "" && path != "" && (name[0]|0x20 == path[0]|0x20 || name[0]|path[0] >= utf8.RuneSelf)
}

func (n *node) searchMember(found *reading, name string, value strictjson.Value, path string, exact bool) {
	if name == path || strings.EqualFold(name, path) {
		if o := n.test(value); o != 0 {
			*found = reading{found.outcome | o, found.present || exact && name == path}
		}
		return
	}
	for dot := 0; n.dotted && dot < len(path); dot++ {
		if path[dot] == '.' && strings.EqualFold(name, path[:dot]) {
			n.search(found, value, path[dot+1:], exact && name == path[:dot])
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
