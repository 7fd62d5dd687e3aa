package evaluate

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

type spanKind int

const (
	spanOther spanKind = iota
	spanAgent
	spanModel
	spanTool
	spanRetrieval
)

// span is an OpenTelemetry span or a LangSmith run.
type span struct {
	id, parent string
	kind       spanKind
	start, end time.Time
	agent      string
	in, out    []message  // of a model or an agent
	call       toolCall   // of a tool
	result     toolResult // of a tool or a retrieval
}

// timeline is the spans of one trace.
type timeline struct{ spans []span }

// trace replays the spans in order of time. The same call may show three times:
// in a model's answer, as a tool span, and in the next prompt. It becomes one step.
func (t *timeline) trace() Trace {
	slices.SortStableFunc(t.spans, func(a, b span) int { return a.start.Compare(b.start) })
	r := replay{ran: map[int]bool{}, heard: map[string]int{}, byID: make(map[string]*span, len(t.spans))}
	for i := range t.spans {
		r.byID[t.spans[i].id] = &t.spans[i]
	}
	var outermost *span
	for i := range t.spans {
		s := &t.spans[i]
		r.now, r.AgentID = s.start, cmp.Or(r.AgentID, s.agent)
		switch s.kind {
		case spanAgent:
			if outermost == nil && len(s.in)+len(s.out) > 0 {
				outermost = s
				r.Goal = cmp.Or(r.Goal, firstUserText(s.in))
			}
		case spanModel:
			r.model(s)
		case spanTool:
			r.tool(s)
		case spanRetrieval:
			r.Steps = append(r.Steps, Step{Action: ActionObservation, Output: s.result.text, At: s.start})
		}
	}
	if !r.prompted && outermost != nil {
		r.closeWith(outermost)
	}
	return r.trace()
}

type replay struct {
	conversation
	byID     map[string]*span
	busy     time.Time // until when some tool runs
	prompted bool
	toRun    openCalls
	ran      map[int]bool
	heard    map[string]int // how often each text of the user has been added
}

func (r *replay) model(s *span) {
	if len(s.in)+len(s.out) == 0 || r.repeatsParent(s) {
		return
	}
	delegated := s.start.Before(r.busy) // by an agent that was called as a tool
	if r.prompted || len(r.Steps) > 0 && delegated {
		r.addNews(s.in, delegated)
	} else {
		r.addFirstPrompt(s.in)
	}
	r.prompted = true
	for _, m := range s.out {
		if delegated && len(m.calls) == 0 {
			continue // it is the result of the enclosing call
		}
		m.role = roleAgent
		r.add(m)
		for i, call := range m.calls {
			r.toRun.add(call, len(r.Steps)-len(m.calls)+i)
		}
	}
}

// addFirstPrompt adds the history that came before the spans. If an agent span
// gave the goal, the last turn of the prompt restates it.
func (r *replay) addFirstPrompt(prompt []message) {
	restated := r.Goal != ""
	for _, m := range prompt {
		if text := m.text(); m.role == roleUser && text != "" {
			if r.heard[text]++; restated && strings.Contains(text, r.Goal) {
				restated = false
				continue
			}
		}
		r.add(m)
	}
}

// addNews adds what a later prompt tells for the first time: results and turns of the user.
func (r *replay) addNews(prompt []message, delegated bool) {
	said := map[string]int{}
	for _, m := range prompt {
		for _, result := range m.results {
			if step, ok := r.open.byID[result.id]; ok && !r.answered[step] {
				r.answer(step, result)
			} else if result.id == "" && r.heard["\x00"+result.text] == 0 {
				r.heard["\x00"+result.text]++
				if step, ok := r.open.find("", result.name, r.answered); ok {
					r.answer(step, result)
				}
			}
		}
		if text := m.text(); m.role == roleUser && !delegated {
			if said[text]++; said[text] > r.heard[text] {
				r.heard[text]++
				r.addUserText(text)
			}
		}
	}
}

func (r *replay) tool(s *span) {
	step, announced := r.toRun.find(s.call.id, s.call.name, r.ran)
	if !announced {
		step = r.addCall(s.call)
	}
	r.ran[step] = true
	r.Steps[step].At = s.start
	r.Steps[step].Resource = cmp.Or(r.Steps[step].Resource, s.call.resource)
	if s.call.input != nil && (r.Steps[step].Input == nil || !strings.HasPrefix(string(s.call.input), `{"raw":`)) {
		r.Steps[step].Input = s.call.input
	}
	r.Steps[step].Failed = s.result.failed
	if s.result.text != "" {
		r.answer(step, s.result)
	}
	if s.end.After(r.busy) {
		r.busy = s.end
	}
}

// closeWith takes the conversation from an agent span, where no model span has it.
func (r *replay) closeWith(agent *span) {
	hasToolSpans := len(r.ran) > 0
	for _, m := range agent.out {
		if m.role != roleUser && (!hasToolSpans || len(m.calls)+len(m.results) == 0) {
			r.add(m)
		}
	}
}

// repeatsParent reports whether two libraries recorded the same model call, one inside the other.
func (r *replay) repeatsParent(s *span) bool {
	for range 3 {
		if s = r.byID[s.parent]; s == nil || s.kind == spanTool || s.kind == spanAgent {
			return false
		}
		if s.kind == spanModel && len(s.out) > 0 {
			return true
		}
	}
	return false
}

func firstUserText(messages []message) string {
	for _, m := range messages {
		if m.role == roleUser && len(m.texts) > 0 {
			return m.text()
		}
	}
	return ""
}
