package evaluate

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ambit/ambit/internal/strictjson"
)

// isSpan recognises a span as OTLP, Jaeger, Zipkin, Phoenix or an SDK's exporter writes it.
func isSpan(f fields) bool {
	return f.has("spanId", "spanID", "span_id", "context.span_id") || f.in("context").has("span_id") ||
		f.has("traceId") && f.has("tags")
}

func (in *importer) span(f fields) error {
	ids := append(f.in("context"), f...)
	attributes := attributesOf(f.get("attributes", "tags"))
	for event := range f.get("events", "span_events").Items() {
		attributes = append(attributes, attributesOf(event.Get("attributes"))...)
	}
	s := span{
		id: ids.text("spanId", "spanID", "span_id", "context.span_id", "id"),
		parent: cmp.Or(f.text("parentSpanId", "parent_span_id", "parent_id", "parentId"),
			f.in("parent").text("span_id"), firstItem(f.get("references")).Get("spanID").Text()),
		kind:  kindOfSpan(attributes),
		start: timeOf(f.get("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timestamp")),
		end:   timeOf(f.get("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")),
		agent: attributes.text("gen_ai.agent.name", "agent.name"),
	}
	if microseconds, err := strconv.Atoi(f.text("duration")); err == nil && s.end.IsZero() {
		s.end = s.start.Add(time.Duration(microseconds) * time.Microsecond)
	}
	switch s.kind {
	case spanModel, spanAgent:
		s.in, s.out = promptOf(attributes, s.kind), answerOf(attributes, s.kind)
		addEventMessages(&s, f.get("events", "span_events"))
	case spanTool:
		s.call, s.result = toolOfSpan(f, attributes)
	case spanRetrieval:
		s.result.text = retrievedText(attributes)
	}
	t := gather[timeline](in, FormatSpans, ids.text("traceId", "traceID", "trace_id", "context.trace_id"))
	t.spans = append(t.spans, s)
	return nil
}

// attributesOf reads an object, or a list of keys with plain or OTLP-typed values.
func attributesOf(value strictjson.Value) fields {
	attributes := fieldsOf(value)
	for item := range value.Items() {
		pair := fieldsOf(item)
		value := pair.get("value")
		for _, typed := range value.Members() {
			value = typed
			break
		}
		attributes = append(attributes, field{pair.text("key"), value})
	}
	return attributes
}

func kindOfSpan(a fields) spanKind {
	switch strings.ToLower(a.text("openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind")) {
	case "tool", "execute_tool":
		return spanTool
	case "agent", "chain", "invoke_agent", "workflow":
		return spanAgent
	case "retriever":
		return spanRetrieval
	case "llm", "chat", "call_llm", "generate_content", "text_completion":
		return spanModel
	}
	if a.has("gen_ai.prompt.0.role", "gen_ai.input.messages", "gcp.vertex.agent.llm_request") {
		return spanModel
	}
	return spanOther
}

func toolOfSpan(f, a fields) (toolCall, toolResult) {
	arguments := a.get("gen_ai.tool.call.arguments", "gen_ai.tool.args", "gcp.vertex.agent.tool_call_args",
		"tool_arguments", "input.value", "traceloop.entity.input")
	if python := fieldsOf(unwrapped(arguments)); python.has("args") && python.has("kwargs") {
		if arguments = python.get("kwargs"); len(fieldsOf(arguments)) == 0 && firstItem(python.get("args")).Kind() != strictjson.Absent {
			arguments = firstItem(python.get("args"))
		}
	}
	call := toolCall{
		id: a.text("gen_ai.tool.call.id", "tool_call.id", "tool.id"),
		name: cmp.Or(a.text("gen_ai.tool.name", "tool.name", "traceloop.entity.name"),
			strings.TrimPrefix(f.text("name", "operationName"), "execute_tool ")),
		resource: a.text("mcp.server.name"),
		input:    argumentsOf(arguments),
	}
	status := f.in("status").text("code", "status_code")
	return call, toolResult{
		text: a.text("gen_ai.tool.call.result", "gen_ai.output", "gcp.vertex.agent.tool_response",
			"tool_response", "output.value", "traceloop.entity.output", "exception.message"),
		failed: status == "2" || strings.HasSuffix(strings.ToLower(status), "error") || a.has("error.type"),
	}
}

func retrievedText(a fields) string {
	var texts []string
	for _, document := range numbered(a, "retrieval.documents.") {
		texts = append(texts, document.text("document.content"))
	}
	return cmp.Or(strings.Join(texts, "\n\n"), a.text("output.value"))
}

func promptOf(a fields, kind spanKind) []message {
	messages := slices.Concat(
		flatMessages(numbered(a, "llm.input_messages.")),
		flatMessages(numbered(a, "gen_ai.prompt.")),
		messagesIn(unwrapped(a.get("gen_ai.input.messages"))))
	if len(messages) == 0 {
		messages = requestOf(unwrapped(a.get("gcp.vertex.agent.llm_request", "input.value")), kind)
	}
	if system := a.get("gen_ai.system_instructions"); system.Kind() != strictjson.Absent {
		messages = slices.Insert(messages, 0, message{role: roleSystem, texts: []string{contentText(unwrapped(system))}})
	}
	return messages
}

// requestOf reads the messages of a request, or the task that an agent was given.
func requestOf(request strictjson.Value, kind spanKind) []message {
	f := fieldsOf(request)
	if messages := append(messagesIn(request), messagesIn(messageList(f))...); len(messages) > 0 {
		return messages
	}
	if kind == spanAgent && request.Kind() == strictjson.Object {
		request = f.get("task", "input", "query", "question", "prompt")
	}
	if request.Kind() != strictjson.String {
		return nil
	}
	return []message{{role: roleUser, texts: []string{request.Text()}}}
}

func answerOf(a fields, kind spanKind) []message {
	messages := slices.Concat(
		flatMessages(numbered(a, "llm.output_messages.")),
		flatMessages(numbered(a, "gen_ai.completion.")),
		messagesIn(unwrapped(a.get("gen_ai.output.messages"))))
	if len(messages) > 0 {
		return messages
	}
	m := message{role: roleAgent}
	m.addContent(unwrapped(a.get("gcp.vertex.agent.llm_response")).Get("content").Get("parts"))
	output := a.get("gen_ai.output")
	for call := range unwrapped(output).Items() {
		if f := fieldsOf(call); f.has("tool.name") {
			m.addCall(f)
		}
	}
	if len(m.calls) == 0 {
		m.addText(output.Text())
	}
	if plain := unwrapped(a.get("output.value")); kind == spanAgent && plain.Kind() == strictjson.String {
		m.addText(plain.Text())
	}
	if len(m.texts)+len(m.calls) == 0 {
		return nil
	}
	return []message{m}
}

// addEventMessages reads the convention that records each message as an event.
func addEventMessages(s *span, events strictjson.Value) {
	roles := map[string]role{
		"gen_ai.system.message": roleSystem, "gen_ai.user.message": roleUser, "gen_ai.assistant.message": roleAgent,
		"gen_ai.tool.message": roleTool, "gen_ai.choice": roleAgent,
	}
	for event := range events.Items() {
		f := fieldsOf(event)
		name, a := f.text("name", "event_name"), attributesOf(f.get("attributes"))
		m := message{role: roles[name]}
		if m.role == roleUnknown {
			continue
		}
		if content := unwrapped(a.get("content", "message")); content.Kind() == strictjson.Object && name == "gen_ai.choice" {
			m = messageOf(fieldsOf(content))
		} else {
			m.addContent(content)
		}
		if m.role == roleTool && len(m.results) == 0 {
			m.results, m.texts = []toolResult{{id: a.text("id"), text: m.text()}}, nil
		}
		if name == "gen_ai.choice" {
			s.out = append(s.out, m)
		} else {
			s.in = append(s.in, m)
		}
	}
}

// messagesIn reads a list of messages, or LangChain's list of such lists.
func messagesIn(list strictjson.Value) []message {
	var messages []message
	for item := range list.Items() {
		if item.Kind() == strictjson.Array {
			messages = append(messages, messagesIn(item)...)
		} else if m := messageOf(fieldsOf(item)); m.role != roleUnknown {
			messages = append(messages, m)
		}
	}
	return messages
}

// flatMessages reads messages that were flattened into attributes such as "message.role".
func flatMessages(flat []fields) []message {
	messages := make([]message, 0, len(flat))
	for _, f := range flat {
		for i := range f {
			f[i].name = strings.TrimPrefix(f[i].name, "message.")
		}
		m := message{role: roleOf(f)}
		m.addText(f.text("content"))
		for _, part := range numbered(f, "contents.") {
			m.addText(part.text("message_content.text"))
		}
		for _, call := range numbered(f, "tool_calls.") {
			m.calls = append(m.calls, toolCall{
				id:    call.text("tool_call.id", "id"),
				name:  call.text("tool_call.function.name", "function.name", "name"),
				input: argumentsOf(call.get("tool_call.function.arguments", "function.arguments", "arguments")),
			})
		}
		if m.role == roleTool {
			m.results, m.texts = []toolResult{{id: f.text("tool_call_id"), name: f.text("name"), text: m.text()}}, nil
		}
		messages = append(messages, m)
	}
	return messages
}

// numbered groups the attributes named prefix + "N.rest" by N, under the name "rest".
func numbered(a fields, prefix string) []fields {
	byNumber := map[int]fields{}
	for _, attribute := range a {
		if name, ok := strings.CutPrefix(attribute.name, prefix); ok {
			digits, rest, _ := strings.Cut(name, ".")
			if n, err := strconv.Atoi(digits); err == nil {
				byNumber[n] = append(byNumber[n], field{rest, attribute.value})
			}
		}
	}
	var groups []fields
	for _, n := range slices.Sorted(maps.Keys(byNumber)) {
		groups = append(groups, byNumber[n])
	}
	return groups
}
