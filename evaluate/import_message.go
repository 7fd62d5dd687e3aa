package evaluate

import (
	"cmp"
	"encoding/json/jsontext"
	"strings"

	"github.com/ambit/ambit/internal/strictjson"
)

type role int

const (
	roleUnknown role = iota
	roleSystem
	roleUser
	roleAgent
	roleTool
	roleEcho // repeats other messages
)

// message is a turn of a conversation, in whichever dialect it was written.
type message struct {
	role    role
	texts   []string
	thought string
	calls   []toolCall
	results []toolResult
}

type toolCall struct {
	id, name, resource string
	input              jsontext.Value
}

type toolResult struct {
	id, name, text string
	failed         bool
}

func (m *message) text() string { return strings.Join(m.texts, "\n") }

func roleOf(f fields) role {
	name := f.text("role", "type")
	if name == "constructor" { // LangChain's serialised form names the class last
		for part := range f.get("id").Items() {
			name = part.Text()
		}
	}
	switch strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), "chunk"), "message") {
	case "system", "developer":
		return roleSystem
	case "user", "human":
		return roleUser
	case "assistant", "ai", "model", "agent", "function_call", "custom_tool_call", "mcp_call", "reasoning",
		"toolcallrequestevent", "thoughtevent", "handoff", "tool-call":
		return roleAgent
	case "tool", "function", "function_call_output", "custom_tool_call_output",
		"functionexecutionresult", "toolcallexecutionevent", "tool-response":
		return roleTool
	case "text", "multimodal", "stop": // AutoGen names the speaker apart
		if strings.EqualFold(f.text("source"), "user") {
			return roleUser
		}
		return roleAgent
	case "toolcallsummary":
		return roleEcho
	}
	return roleUnknown
}

func isMessage(f fields) bool {
	return roleOf(f) != roleUnknown && f.has("content", "parts", "kwargs", "data", "tool_calls", "call_id", "summary")
}

func messageOf(f fields) message {
	m := message{role: roleOf(f)}
	if inner := f.get("kwargs", "data"); inner.Kind() == strictjson.Object {
		f = fieldsOf(inner)
	}
	switch f.text("type") {
	case "function_call", "custom_tool_call", "function_call_output", "custom_tool_call_output", "mcp_call", "reasoning":
		m.addBlock(f)
		return m
	case "ThoughtEvent":
		m.thought = f.text("content")
		return m
	}
	m.thought = f.text("thought", "reasoning_content", "reasoning")
	if responses := f.get("tool_responses"); responses.Kind() == strictjson.Array {
		m.addContent(responses)
	} else {
		m.addContent(f.get("content", "parts", "refusal"))
	}
	for call := range f.get("tool_calls").Items() {
		m.addCall(fieldsOf(call))
	}
	if f.has("function_call") {
		m.addCall(f.in("function_call"))
	}
	if m.role == roleTool && len(m.results) == 0 {
		failed := f.text("status") == "error" || f.has("error")
		m.results = []toolResult{{f.text("tool_call_id", "call_id"), f.text("name"), cmp.Or(m.text(), f.text("error")), failed}}
		m.texts = nil
	}
	return m
}

func (m *message) addContent(content strictjson.Value) {
	if content.Kind() != strictjson.Array {
		m.addText(content.Text())
		return
	}
	for block := range content.Items() {
		if block.Kind() != strictjson.Object {
			m.addText(block.Text())
		} else if !m.addBlock(fieldsOf(block)) && m.role == roleTool {
			m.addText(block.Raw())
		}
	}
}

func (m *message) addText(text string) {
	if strings.TrimSpace(text) != "" {
		m.texts = append(m.texts, text)
	}
}

// addBlock adds a part of a message, and reports whether it knows the kind.
func (m *message) addBlock(f fields) bool {
	switch kind := f.text("type"); {
	case kind == "mcp_call":
		m.addCall(f)
		m.results = append(m.results, toolResult{id: f.text("id"), text: f.text("output", "error"), failed: f.has("error")})
	case strings.HasSuffix(kind, "tool_use"), strings.HasSuffix(kind, "_call"), kind == "tool-call", kind == "" && f.has("arguments"):
		m.addCall(f)
	case strings.HasSuffix(kind, "tool_result"), strings.HasSuffix(kind, "_call_output"), kind == "tool_call_response",
		kind == "tool-result", kind == "" && f.has("call_id", "tool_call_id"):
		m.addResult(f)
	case f.has("function_call", "functionCall"):
		m.addCall(f.in("function_call", "functionCall"))
	case f.has("function_response", "functionResponse"):
		m.addResult(f.in("function_response", "functionResponse"))
	case kind == "thinking" || kind == "reasoning":
		m.thought += contentText(f.get("thinking", "text", "content", "summary"))
	case f.has("text"), kind == "text", kind == "refusal":
		m.addText(f.text("text", "content", "refusal"))
	case kind == "image" || kind == "image_url":
	default:
		return false
	}
	return true
}

func (m *message) addCall(f fields) {
	call := toolCall{id: f.text("call_id", "id", "toolCallId"), resource: f.text("server_name", "server_label")}
	if function := f.get("function", "custom"); function.Kind() == strictjson.Object {
		f = fieldsOf(function)
	}
	call.name = f.text("name", "function", "tool.name", "toolName", "tool", "type")
	call.input = argumentsOf(f.get("arguments", "args", "input", "tool.args", "tool_input", "action"))
	m.calls = append(m.calls, call)
}

func (m *message) addResult(f fields) {
	m.results = append(m.results, toolResult{
		id:     f.text("tool_use_id", "call_id", "tool_call_id", "toolCallId", "id"),
		name:   f.text("name", "toolName"),
		text:   contentText(f.get("content", "response", "result", "output")),
		failed: f.is("is_error", "isError"),
	})
}

// contentText is the text of a result: a string, text blocks, or other JSON as written.
func contentText(content strictjson.Value) string {
	if content.Kind() != strictjson.Array {
		return content.Text()
	}
	var texts []string
	for block := range content.Items() {
		f := fieldsOf(block)
		switch kind := f.text("type"); {
		case strings.HasSuffix(kind, "text"):
			texts = append(texts, f.text("text", "content"))
		case kind != "image":
			return content.Raw()
		}
	}
	return strings.Join(texts, "\n")
}
