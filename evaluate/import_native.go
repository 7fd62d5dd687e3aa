package evaluate

import (
	"errors"
	"fmt"

	"github.com/ambit/ambit/internal/strictjson"
)

func (t *Trace) trace() Trace { return *t }

func nativeTrace(f fields) (Trace, error) {
	trace := Trace{
		ID:           f.text("trace_id"),
		AgentID:      f.text("agent_id"),
		Instructions: f.text("instructions"),
		Goal:         f.text("goal"),
		Domain:       f.text("domain"),
	}
	steps := f.get("steps")
	if steps.Kind() != strictjson.Array {
		return Trace{}, fmt.Errorf("steps: want a list, got %s", strictjson.Describe(steps.Kind()))
	}
	for item := range steps.Items() {
		step, err := nativeStep(item)
		if err != nil {
			return Trace{}, fmt.Errorf("step %d: %w", len(trace.Steps)+1, err)
		}
		trace.Steps = append(trace.Steps, step)
	}
	return trace, nil
}

func nativeStep(value strictjson.Value) (Step, error) {
	if value.Kind() != strictjson.Object {
		return Step{}, fmt.Errorf("want an object, got %s", strictjson.Describe(value.Kind()))
	}
	f := fieldsOf(value)
	if action := f.get("action"); action.Kind() != strictjson.String || action.Text() == "" {
		return Step{}, errors.New(`want an "action" that is a string and not empty`)
	}
	for _, name := range []string{"human_approved", "failed", "blocked", "redacted"} {
		if kind := f.get(name).Kind(); kind != strictjson.Absent && kind != strictjson.True && kind != strictjson.False {
			return Step{}, fmt.Errorf("%s: want true or false, got %s", name, strictjson.Describe(kind))
		}
	}
	step := Step{
		ID:         f.text("step_id"),
		Action:     f.text("action"),
		Resource:   f.text("resource"),
		Reasoning:  f.text("reasoning"),
		Input:      argumentsOf(f.get("input")),
		Output:     f.text("output"),
		Failed:     f.is("failed"),
		At:         timeOf(f.get("at")),
		ApprovedBy: f.text("approved_by"),
		Principal:  f.text("principal"),
		Decision:   f.text("decision"),
		Blocked:    f.is("blocked"),
		Redacted:   f.is("redacted"),
	}
	if f.has("human_approved") {
		step.HumanApproved = new(f.is("human_approved"))
	}
	return step, nil
}
