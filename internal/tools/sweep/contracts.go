//go:build unix

package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/ambit/ambit/authority"
)

// mixedRule is rule i of a contract with every kind of condition, some patterns and some restrictions.
func mixedRule(l *lab, i int) string {
	name := fmt.Sprint(word(l.Rand), i)
	resource, action := fmt.Sprint("server", l.IntN(1+i/50)), fmt.Sprint("tool_", l.IntN(20))
	switch l.IntN(20) {
	case 0:
		resource = name + "-*"
	case 1:
		action = name + "_*"
	}
	where := fmt.Sprintf([]string{
		`"id":{"equals":"%s"},"amount":{"max":500}`, `"path":{"under":["/srv/%s"]}`, `"path":{"glob":["/srv/%s/**/*.md"]}`,
		`"url":{"url":["https://%s.example/docs"]}`, `"to":{"email":["@%s.example"]}`, `"command":{"command":["%s status"]}`,
		`"ticket":{"regex":"%s-[0-9]+"}`, `"kind":{"oneOf":["%s","other"]}`,
	}[l.IntN(8)], name)
	decision := []string{"deny", "ask", "allow"}[min(l.IntN(10), 2)]
	return fmt.Sprintf(`{"resource":%q,"actions":[%q],"decision":%q,"where":{%s}}`, resource, action, decision, where)
}

// contractOf has n rules, the last of which grants shop:read.
func contractOf(n int, rule func(i int) string) string {
	var b strings.Builder
	b.WriteString(`{"version":"ambit/1","purpose":"Sweep","capabilities":[` + "\n")
	for i := range n - 1 {
		b.WriteString(rule(i) + ",\n")
	}
	return b.String() + `{"resource":"shop","actions":["read","refund"]}]}`
}

// alike makes rules on one action that differ only in a number within where.
func alike(where string) func(int) string {
	return func(i int) string {
		return fmt.Sprintf(`{"resource":"shop","actions":["write"],"where":{`+where+`}}`, i)
	}
}

func contractProbes(l *lab, size int) []probe {
	mixed := l.write("mixed.json", contractOf(size, func(i int) string { return mixedRule(l, i) }))
	folders := l.write("folders.json", contractOf(size, alike(`"path":{"under":["/srv/team%d"]}`)))
	helper := l.output("--home helper id --type AGENT")
	delegate := func(contract string) func() usage {
		return func() usage {
			l.output("contract sign " + contract + " -o signed-" + contract)
			return l.prints("{", "contract delegate signed-"+contract+" "+contract+" --to "+helper)()
		}
	}
	last := size - 2
	return []probe{
		{"`contract validate`", linear, l.prints("{", "contract validate --json "+mixed)},
		{"`contract score`", linear, l.prints("score", "contract score --json "+mixed)},
		{"`contract score`, all on one action", linear, l.prints("score", "contract score --json "+folders)},
		{"`contract sign`", linear, l.prints("{", "contract sign "+mixed)},
		{"`contract delegate`, all rules", linear, delegate(mixed)},
		{"`contract delegate`, all on one action", linear, delegate(folders)},
		{"`check`", linear, l.answers(request("read", "{}"), "allow", "check --json --contract mixed.json -")},
		{"`mcp`, start and first call", linear, l.overStdio(mixed, toolCalls(1, "refund", "{}"))},
		{"200 × `Gate.Check`, rules differ in `under`", constant, l.checks(size, `"path":{"under":["/srv/team%d"]}`, fmt.Sprintf(`{"path":"/srv/team%d/a"}`, last))},
		{"200 × `Gate.Check`, rules differ in `**/` pattern", constant, l.checks(size, `"path":{"glob":["**/team%d/*"]}`, fmt.Sprintf(`{"path":"/srv/team%d/a"}`, last))},
		{"200 × `Gate.Check`, rules differ in `max`", linear, l.checks(size, `"amount":{"max":%d}`, fmt.Sprintf(`{"amount":%d}`, last))},
	}
}

// checks measures the decisions of a gate that is already made.
func (l *lab) checks(size int, where, input string) func() usage {
	return func() usage {
		contract, err := authority.ParseContract("", []byte(contractOf(size, alike(where))))
		if !l.ok(err) {
			return usage{}
		}
		gate, gateErr := authority.NewGate(contract, authority.GateOptions{})
		call, callErr := authority.ParseRequest([]byte(request("write", input)))
		if !l.ok(gateErr) || !l.ok(callErr) {
			return usage{}
		}
		return l.inProcess(func() {
			for range l.repeats(200) {
				l.expect(gate.Check(call, time.Now()).Decision.String(), "allow")
			}
		})
	}
}
