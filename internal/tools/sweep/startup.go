//go:build unix

package main

import (
	"cmp"
	"slices"
)

// startupProbes gives each command the least that it can do, in a home that exists.
func startupProbes(l *lab, _ int) []probe {
	contract := l.write("contract.json", "{"+shopTerms+"}")
	l.write("card.json", cardOf(l, 0))
	proxy := l.overStdio(contract, toolCalls(1, "refund", "{}"))
	proxy()
	probes := []probe{
		{"`check`", constant, l.answers(request("read", "{}"), "allow", "check --json --contract contract.json -")},
		{"`hook`", constant, l.answers(hookEvent("PreToolUse", "write", `{"path":"/srv/books/a"}`, ""), `"allow"`, "hook --contract contract.json")},
		{"`mcp`, one call", constant, proxy},
		{"`serve`", constant, func() usage { return l.serving(func(string) {}, "serve", "--listen", "127.0.0.1:0") }},
	}
	for _, line := range []string{
		"--version", "id", "approvals list", "contract validate contract.json", "contract score contract.json", "log show", "log verify",
		"aap validate card.json", "afp drafts list", "evaluate demo", "report", "serve token --subject admin",
	} {
		probes = append(probes, probe{"`" + line + "`", constant, l.prints("", line)})
	}
	for i, p := range probes {
		probes[i].run = func() usage { return median(l, p.run) }
	}
	return probes
}

func median(l *lab, run func() usage) usage {
	runs := []usage{run()}
	for !l.quick && len(runs) < 9 {
		runs = append(runs, run())
	}
	slices.SortFunc(runs, func(a, b usage) int { return cmp.Compare(a.CPU, b.CPU) })
	return runs[len(runs)/2]
}
