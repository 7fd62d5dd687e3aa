package trace

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/internal/strictjson"
)

// Parse reads and validates a trace. An error names line and member. Any optional
// member may be null, and unknown members are allowed.
func Parse(data []byte) (*Trace, error) {
	r := new(reader)
	r.Start(data)
	r.Object(r.traceMember)
	if err := r.End(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if pointer, problem := r.fault(); problem != "" {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, strictjson.ErrorAtMember(data, jsontext.Pointer(pointer), errors.New(problem)))
	}
	r.trace.source = r.Source()
	return &r.trace, nil
}

// reader decodes by hand, as reflection would take most of a verification's time.
// It has room for the parts of a usual trace, which so costs few allocations.
type reader struct {
	strictjson.Cursor
	trace        Trace
	escalation   Escalation
	alternatives [3]Alternative
	values       [4]string
	numbers      [4]float64
	numbersUsed  int

	hasAction, hasName, hasDecision, hasReasoning bool
}

// fault adds the absences that a Trace cannot show to those that it can.
func (r *reader) fault() (pointer, problem string) {
	switch {
	case r.trace.ID == "":
		return "/trace_id", required
	case !r.hasAction:
		return "/action", required
	case !r.hasName:
		return "/action/name", required
	case !r.hasDecision:
		return "/decision", required
	}
	switch pointer, problem = r.trace.fault(); {
	case problem == "" && !r.hasReasoning:
		return "/decision/selection_reasoning", required
	case problem == "" && r.trace.Decision.ValuesApplied == nil:
		return "/decision/values_applied", required
	}
	return pointer, problem
}

func (r *reader) traceMember(name string) {
	switch t := &r.trace; name {
	case "trace_id":
		t.ID = r.Text()
	case "agent_id":
		t.AgentID = r.Text()
	case "card_id":
		t.CardID = r.Text()
	case "timestamp":
		t.Timestamp = r.time()
	case "action":
		r.hasAction = r.Object(r.actionMember)
	case "decision":
		r.hasDecision = r.Object(r.decisionMember)
	case "escalation":
		if r.Object(r.escalationMember) {
			t.Escalation = &r.escalation
		}
	case "context":
		t.Context = r.fields(r.contextMember)
	case "sequence_number":
		t.SequenceNumber = r.integer()
	case "signature":
		t.Signature = r.Text()
	}
}

func (r *reader) actionMember(name string) {
	switch a := &r.trace.Action; name {
	case "type":
		a.Type = ActionType(r.Text())
	case "name":
		r.hasName = r.Kind() == strictjson.String
		a.Name = r.Text()
	case "category":
		a.Category = Category(r.Text())
	case "target":
		if kind, identifier, given := r.twoTexts("type", "identifier"); given {
			a.Target = &Target{kind, identifier}
		}
	case "parameters":
		a.Parameters = r.fields(func(string) {})
	}
}

func (r *reader) decisionMember(name string) {
	switch d := &r.trace.Decision; name {
	case "alternatives_considered":
		d.Alternatives = r.alternatives[:0]
		r.List(func() {
			d.Alternatives = append(d.Alternatives, Alternative{})
			r.Object(r.alternativeMember)
		})
	case "selected":
		d.Selected = r.Text()
	case "selection_reasoning":
		r.hasReasoning = r.Kind() == strictjson.String
		d.Reasoning = r.Text()
	case "values_applied":
		values := r.values[:0]
		if r.List(func() { values = append(values, r.valueID()) }) {
			d.ValuesApplied = values
		}
	case "confidence":
		d.Confidence = r.number()
	case "value_scores":
		d.ValueScores = map[string]ValueScore{}
		r.Object(func(id string) {
			score, rationale, _ := r.twoTexts("score", "rationale")
			d.ValueScores[id] = ValueScore{score, rationale}
		})
	}
}

func (r *reader) alternativeMember(name string) {
	all := r.trace.Decision.Alternatives
	switch a := &all[len(all)-1]; name {
	case "option_id":
		a.OptionID = r.Text()
	case "description":
		a.Description = r.Text()
	case "score":
		a.Score = r.number()
	case "scoring_factors":
		if start := r.Offset(); r.Object(r.factor) {
			a.ScoringFactors = jsontext.Value(r.Since(start).Raw())
		}
	case "flags":
		a.Flags = r.texts()
	}
}

func (r *reader) factor(string) {
	if r.Kind() != strictjson.Number {
		r.Float() // which refuses it
	}
}

func (r *reader) escalationMember(name string) {
	switch e := &r.escalation; name {
	case "evaluated":
		e.Evaluated = r.Bool()
	case "required":
		e.Required = r.Bool()
	case "reason":
		e.Reason = r.Text()
	case "escalation_id":
		e.ID = r.Text()
	case "escalation_status":
		e.Status = Status(r.Text())
	case "triggers_checked":
		r.List(func() { e.TriggersChecked = append(e.TriggersChecked, r.triggerCheck()) })
	case "principal_response":
		e.Response = r.response()
	}
}

func (r *reader) triggerCheck() (check TriggerCheck) {
	r.Object(func(name string) {
		switch {
		case name == "trigger":
			check.Trigger = r.Text()
		case name == "matched":
			check.Matched = r.Bool()
		case name == "value_observed" && r.Kind() != strictjson.Null:
			check.ValueObserved = jsontext.Value(r.Value().Raw())
		}
	})
	return check
}

func (r *reader) response() *Response {
	var response Response
	if !r.Object(func(name string) {
		switch name {
		case "decision":
			response.Decision = r.Text()
		case "timestamp":
			response.Timestamp = r.time()
		case "conditions":
			response.Conditions = r.texts()
		}
	}) {
		return nil
	}
	return new(response)
}

// contextMember only checks types: the context is kept as it was written.
func (r *reader) contextMember(name string) {
	switch name {
	case "session_id":
		r.Text()
	case "conversation_turn":
		r.integer()
	case "prior_trace_ids":
		r.List(func() { r.Text() })
	case "environment", "metadata":
		r.Object(func(string) {})
	}
}

func (r *reader) fields(check func(name string)) card.Fields {
	start := r.Offset()
	r.Object(check)
	return card.FieldsAt(r.Since(start))
}

func (r *reader) valueID() (id string) {
	start := r.Offset()
	if r.Kind() == strictjson.Object {
		id, _, _ = r.twoTexts("id", "domain")
	} else {
		id = r.Text()
	}
	if id == "" {
		r.Refuse(start, errors.New(`want a value's id, or an object with an "id"`))
	}
	return id
}

func (r *reader) twoTexts(firstName, secondName string) (first, second string, given bool) {
	given = r.Object(func(name string) {
		switch name {
		case firstName:
			first = r.Text()
		case secondName:
			second = r.Text()
		}
	})
	return first, second, given
}

func (r *reader) texts() (texts []string) {
	r.List(func() { texts = append(texts, r.Text()) })
	return texts
}

func (r *reader) number() *float64 {
	number, given := r.Float()
	if !given {
		return nil
	}
	if r.numbersUsed == len(r.numbers) {
		return new(number)
	}
	r.numbers[r.numbersUsed] = number
	r.numbersUsed++
	return &r.numbers[r.numbersUsed-1]
}

func (r *reader) integer() *int64 {
	start := r.Offset()
	number, given := r.Float()
	if !given {
		return nil
	}
	if number != math.Trunc(number) || math.Abs(number) > 1<<53 {
		r.Refuse(start, errors.New("want a whole number of at most 53 bits"))
	}
	return new(int64(number))
}

func (r *reader) time() time.Time {
	start := r.Offset()
	parsed, err := time.Parse(time.RFC3339, strings.ToUpper(r.Text()))
	if err != nil {
		r.Refuse(start, errors.New("want an RFC 3339 time, such as 2026-01-31T12:00:00Z"))
	}
	return parsed
}
