package authority

import (
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/shell"
	"github.com/ambit/ambit/internal/weburl"
)

// traits tells what a rule hands over. For version 0.1 it is exactly the protocol's table.
type traits struct{ *outline }

func (t traits) isV1() bool { return t.Version == Version1 }

// isAny reports whether n could be one of the names, or in ambit/1 one of the more.
func (t traits) isAny(n nameOrPattern, names, more string) bool {
	if t.isV1() {
		names, n.text = names+" "+more, strings.ToLower(n.text)
	}
	return slices.ContainsFunc(strings.Fields(names), func(name string) bool { return n.covers(nameOrPattern{text: name}) })
}

func (t traits) startsWithAny(n nameOrPattern, words, more string) bool {
	if n.text = strings.ToLower(n.text); t.isV1() {
		words += " " + more
	}
	return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return n.meets(nameOrPattern{word + "*", true}) })
}

func hasTest[T test](s scope, holds func(T) bool) bool {
	return slices.ContainsFunc(s.conditions, func(k condition) bool {
		return slices.ContainsFunc(k.tests, func(t test) bool { found, ok := t.(T); return ok && holds(found) })
	})
}

func (t traits) executes(s scope) bool {
	if t.isAny(s.resource, "shell process os", "bash terminal") {
		return true
	}
	named := !s.action.isPattern || s.resource.text == "claude-code"
	return t.isV1() && (named && t.isAny(s.action, "", "bash shell exec run_command execute_command") || hasTest(s, func(*commandTest) bool { return true }))
}

func (t traits) listsCommands(s scope) bool {
	return hasTest(s, func(c *commandTest) bool {
		return all(c.prefixes, func(p shell.Prefix) bool { return len(p) > 1 || !p.RunsOthers() })
	}) || t.isV1() && slices.ContainsFunc(s.conditionsOn("command"), func(k *condition) bool { _, ok := listedValues(onlyTest(*k)); return ok })
}

func (t traits) executesFreely(s scope) bool { return t.executes(s) && !t.listsCommands(s) }

func (t traits) executesListed(s scope) bool { return t.listsCommands(s) }

func (t traits) spendsFreely(s scope) bool {
	money := t.isAny(s.resource, "payments treasury wallet finance", "bank billing stripe")
	if !t.isV1() {
		return money && !s.needsInput
	}
	money = money || !s.action.isPattern && t.startsWithAny(s.action, "", "refund charge withdraw payout")
	capped := hasTest(s, func(r *rangeTest) bool { return r.upper.set }) || hasTest(s, func(v *valueSet) bool { return v.kinds.has('0') }) ||
		hasTest(s, func(*scalarSet) bool { return true })
	return money && !capped && !slices.ContainsFunc(t.limits, func(l limitRule) bool { return l.Sum != "" && l.calls.matches(s.resource.text, s.action.text) })
}

func (t traits) readsSecrets(s scope) bool {
	return t.isAny(s.resource, "secrets credentials tokens private_keys", "vault")
}

func (t traits) roamsFreely(s scope) bool {
	if !t.isV1() {
		return s.resource.text == "network" && !s.needsInput
	}
	roams := t.isAny(s.resource, "network", "web http browser fetch") || !s.action.isPattern && t.isAny(s.action, "", "fetch webfetch")
	return roams && !hasTest(s, func(t test) bool {
		_, isListed := listedValues(t)
		_, isURL := t.(*urlTest)
		return isListed || isURL && bounds(t)
	})
}

func (t traits) isSensitive(s scope) bool {
	return t.startsWithAny(s.action, "write send delete transfer execute deploy publish merge charge withdraw approve", "edit move remove drop refund")
}

func (t traits) actsUnapproved(s scope) bool {
	if t.isV1() {
		return t.isSensitive(s) && t.restrictions().ceiling(s) == Allow
	}
	return t.isSensitive(s) && !t.restrictions().anyMeeting(s, func(r scope) bool { return r.onlyRestricts })
}

func (t traits) howToAsk() string {
	if t.isV1() {
		return `Give them "decision": "ask".`
	}
	return "List them in approvals.requiredFor."
}

func (t traits) delegates(s scope) bool {
	return t.startsWithAny(s.action, "delegate spawn-agent create-agent", "spawn_agent create_agent")
}

func (t traits) anyResource(s scope) bool { return s.resource.isPattern }

func (t traits) anyAction(s scope) bool {
	return s.action.isPattern && strings.Trim(s.action.text, "*") == ""
}

func (t traits) isConstrained(s scope) bool {
	takesNothing := s.named != nil && len(s.Capability.Where) == 0
	return takesNothing || hasTest(s, bounds)
}

// bounds reports whether a test keeps out more than odd spellings.
func bounds(t test) bool {
	switch t := t.(type) {
	case *pathTest:
		return !slices.ContainsFunc(t.entries, func(entry string) bool { return strings.Trim(entry, "/*") == "" })
	case *urlTest:
		return !slices.ContainsFunc(t.patterns, func(p weburl.Pattern) bool { return p.Host == "*" })
	case *regexTest:
		return t.run == nil && strings.Trim(t.source, "(?s).*+^$") != ""
	case lengthTest:
		return false
	}
	return true
}
