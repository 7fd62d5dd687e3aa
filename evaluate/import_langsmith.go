package evaluate

import (
	"cmp"
	"strconv"

	"github.com/ambit/ambit/internal/strictjson"
)

func isRun(f fields) bool { return f.has("run_type") || f.text("operation") == "patch" && f.has("id") }

// runs is the LangSmith runs of one trace. A run may come as a post and a later patch.
type runs struct {
	order []string
	byID  map[string]fields
}

func (in *importer) run(f fields) error {
	id, parent := f.text("id", "run_id"), f.text("parent_run_id")
	if in.traceOfRun == nil {
		in.traceOfRun = map[string]string{}
	}
	trace := cmp.Or(in.traceOfRun[id], f.text("trace_id"), in.traceOfRun[parent], parent, id)
	in.addRun(f, trace)
	return nil
}

func (in *importer) addRun(f fields, trace string) {
	r := gather[runs](in, FormatLangSmith, trace)
	id := cmp.Or(f.text("id", "run_id"), "\x00"+strconv.Itoa(len(r.order)))
	if r.byID == nil {
		r.byID = map[string]fields{}
	}
	if _, known := r.byID[id]; !known {
		r.order = append(r.order, id)
	}
	r.byID[id], in.traceOfRun[id] = append(f, r.byID[id]...), trace
	for child := range f.get("child_runs").Items() {
		in.addRun(fieldsOf(child), trace)
	}
}

func (r *runs) trace() Trace {
	var t timeline
	for _, id := range r.order {
		t.spans = append(t.spans, spanOfRun(id, r.byID[id]))
	}
	return t.trace()
}

func spanOfRun(id string, f fields) span {
	s := span{id: id, parent: f.text("parent_run_id"), start: timeOf(f.get("start_time")), end: timeOf(f.get("end_time"))}
	inputs, outputs := f.get("inputs"), f.in("outputs")
	switch f.text("run_type") {
	case "llm", "chat_model":
		s.kind, s.in, s.out = spanModel, requestOf(inputs, spanModel), generations(outputs)
	case "tool":
		s.kind = spanTool
		s.call, s.result = toolOfRun(f)
	case "retriever":
		s.kind, s.result.text = spanRetrieval, outputs.text("documents", "output")
	case "chain":
		s.kind, s.agent = spanAgent, f.text("name")
		if s.parent == "" {
			s.in, s.out = requestOf(inputs, spanAgent), messagesIn(outputs.get("messages"))
			if answer := outputs.get("output", "answer"); answer.Kind() == strictjson.String {
				s.out = append(s.out, message{role: roleAgent, texts: []string{answer.Text()}})
			}
		}
	}
	return s
}

// generations is a model's first answer, as LangChain or a provider's SDK returns it.
func generations(outputs fields) []message {
	answer := firstItem(outputs.get("generations", "choices"))
	if answer.Kind() == strictjson.Array {
		answer = firstItem(answer)
	}
	switch f := fieldsOf(answer); {
	case f.has("message"):
		return []message{messageOf(f.in("message"))}
	case f.has("text"):
		return []message{{role: roleAgent, texts: []string{f.text("text")}}}
	case isMessage(outputs):
		return []message{messageOf(outputs)}
	}
	return messagesIn(outputs.get("output"))
}

func toolOfRun(f fields) (toolCall, toolResult) {
	arguments := f.get("inputs")
	if inputs := fieldsOf(arguments); len(inputs) == 1 && inputs.has("input") {
		arguments = inputs.get("input")
	}
	call := toolCall{id: f.in("extra").text("tool_call_id"), name: f.text("name"), input: argumentsOf(arguments)}
	output := f.get("outputs")
	if outputs := fieldsOf(output); len(outputs) == 1 && outputs.has("output") {
		output = outputs.get("output")
	}
	if m := messageOf(fieldsOf(output)); m.role == roleTool && len(m.results) > 0 {
		call.id = cmp.Or(call.id, m.results[0].id)
		return call, m.results[0]
	}
	return call, toolResult{text: cmp.Or(output.Text(), f.text("error")), failed: f.text("error") != ""}
}
