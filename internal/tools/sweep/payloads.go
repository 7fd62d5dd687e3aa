//go:build unix

package main

import "fmt"

const shopTerms = `"version":"ambit/1","protect":["**/.env*","**/.git/config"],"capabilities":[
{"resource":"shop","actions":["write"],"where":{"path":{"under":["/srv/books"]},"content":{}}},
{"resource":"shop","actions":["read","refund"]}]`

func request(action, input string) string {
	return fmt.Sprintf(`{"resource":"shop","action":%q,"input":%s}`, action, input)
}

// hookEvent is Claude Code's event for a tool of the server "shop".
func hookEvent(name, tool, input, response string) string {
	return fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s","cwd":"/srv/books","tool_use_id":"t","tool_name":"mcp__shop__%s","tool_input":%s,"tool_response":"%s"}`, name, tool, input, response)
}

func payloadProbes(l *lab, size int) []probe {
	plain := l.write("plain.json", "{"+shopTerms+"}")
	flows := l.write("flows.json", "{"+shopTerms+`,"flows":[{"from":"shop:read","to":"shop:write","decision":"ask"}]}`)
	text := `{"path":"/srv/books/a.txt","content":"` + prose(l.Rand, size) + `"}`
	list := `{"path":"/srv/books/a.txt","content":` + records(l.Rand, size) + `}`
	result := prose(l.Rand, size)
	l.write(resultFile, result)
	read := toolCalls(1, "read", "{}")
	l.overStdio(plain, toolCalls(1, "refund", "{}"))() // makes the home
	return []probe{
		{"`check`, text", linear, l.answers(request("write", text), "allow", "check --json --contract plain.json -")},
		{"`check`, records", linear, l.answers(request("write", list), "allow", "check --json --contract plain.json -")},
		{"`mcp` on stdio, text", linear, l.overStdio(plain, toolCalls(1, "write", text))},
		{"`mcp` on stdio, records", linear, l.overStdio(plain, toolCalls(1, "write", list))},
		{"`mcp` on stdio, result", linear, l.overStdio(plain, read)},
		{"`mcp` on HTTP, text", linear, l.overHTTP(plain, toolCalls(1, "write", text))},
		{"`mcp` on HTTP, result", linear, l.overHTTP(plain, read)},
		{"`hook`, text", linear, l.answers(hookEvent("PreToolUse", "write", text, ""), `"allow"`, "hook --contract plain.json")},
		{"`hook`, result", linear, l.answers(hookEvent("PostToolUse", "read", "{}", result), "", "hook --contract plain.json")},
		// In this order: after a result too large to remember, the flow would hold any call.
		{"`mcp` on stdio, text that a flow checks", linear, l.overStdio(flows, toolCalls(1, "write", text))},
		{"`mcp` on stdio, result that a flow remembers", linear, l.overStdio(flows, read)},
	}
}
