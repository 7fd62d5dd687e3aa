package evaluate

import (
	"cmp"
	"errors"

	"github.com/ambit/ambit/internal/strictjson"
)

func isAPTrace(f fields) bool {
	return f.get("action").Kind() == strictjson.Object && f.has("decision", "card_id")
}

// apTrace adds one decision to the trace of its agent and session.
func (in *importer) apTrace(f fields) error {
	action, escalation, context := f.in("action"), f.in("escalation"), f.in("context")
	step := Step{
		ID:        f.text("trace_id"),
		Action:    action.text("name"),
		Reasoning: f.in("decision").text("selection_reasoning"),
		Input:     argumentsOf(action.get("parameters")),
		At:        timeOf(f.get("timestamp")),
	}
	if step.Action == "" {
		return errors.New("the AP-Trace has no action.name")
	}
	switch kind := action.text("type"); {
	case escalation.text("escalation_status") == "approved":
		step.HumanApproved = new(true)
	case kind == "deny":
		step.Decision, step.Blocked = "deny", true
	case kind == "escalate":
		step.Decision, step.Blocked = "ask", true
	case escalation.is("required"):
		step.Decision, step.HumanApproved = "ask", new(false)
	case action.text("category") == "forbidden":
		step.Decision = "deny"
	}
	agent, session := f.text("agent_id"), context.text("session_id")
	trace := gather[Trace](in, FormatAPTrace, agent+"\x00"+session)
	trace.ID, trace.AgentID = cmp.Or(session, agent, "ap-trace"), agent
	trace.Steps = append(trace.Steps, step)
	return nil
}
