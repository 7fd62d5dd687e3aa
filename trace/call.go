package trace

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/secrets"
)

const excerptLength = 500

// Explanation is a wrapped function's own account of a call. Zero fields add nothing.
type Explanation struct {
	Decision Decision
	Type     ActionType
	// Category counts only where the card found the call Bounded.
	Category Category
	// Escalation is one that the function handled itself.
	Escalation *Escalation
	Metadata   map[string]any
}

type explanationKey struct{}

// Explain adds to the trace of the wrapped call that was given ctx. The last
// explanation counts. Outside such a call it does nothing.
func Explain(ctx context.Context, e Explanation) {
	if slot, ok := ctx.Value(explanationKey{}).(*atomic.Pointer[Explanation]); ok {
		slot.Store(&e)
	}
}

// call is one run of a wrapped function.
type call struct {
	tracer *Tracer
	name   string
	tool   bool

	assessment  *Assessment
	status      Status
	started     time.Time
	explanation *atomic.Pointer[Explanation]
}

// admit returns nil if the function may run. Otherwise it has recorded the refusal.
func (c *call) admit(ctx context.Context, in any) error {
	options := &c.tracer.options
	parameters, err := parametersOf(in)
	if err != nil {
		return fmt.Errorf("%s: %w: its input cannot be checked: %w", c.name, ErrRefused, err)
	}
	known, err := c.context(map[string]any{})
	if err != nil {
		return err
	}
	c.assessment = c.tracer.verifier.Assess(Attempt{Name: c.name, Parameters: parameters, Context: known, At: options.Now()})
	kind := Execute
	switch category := c.assessment.Category; {
	case category == EscalationTrigger && options.Approve != nil:
		kind, err = c.ask(ctx)
	case category == EscalationTrigger && options.Enforce:
		kind, c.status = Escalate, Pending
	case category != Bounded && options.Enforce:
		kind = Deny
	}
	if kind == Execute {
		c.started, c.explanation = options.Now(), new(atomic.Pointer[Explanation])
		return nil
	}
	_, recording := c.record(ctx, c.assessment.Trace(kind, c.status), map[string]any{"ambit": map[string]bool{"blocked": true}})
	return errors.Join(fmt.Errorf("%s: %w: %s", c.name, ErrRefused, strings.Join(c.assessment.Reasons, "; ")), err, recording)
}

func (c *call) ask(ctx context.Context) (ActionType, error) {
	approved, err := c.tracer.options.Approve(ctx, c.assessment.Trace(Escalate, Pending))
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		c.status = Timeout
	case err != nil:
		c.status = Pending
	case approved:
		c.status = Approved
		return Execute, nil
	default:
		c.status = Denied
	}
	return Deny, err
}

func (c *call) finish(ctx context.Context, out any, failure error) error {
	options := &c.tracer.options
	t, metadata := c.assessment.Trace(Execute, c.status), map[string]any{}
	t.Decision.ValuesApplied = slices.Clone(options.DefaultValues)
	var unusable error
	if e := c.explanation.Load(); e != nil {
		maps.Copy(metadata, e.Metadata)
		if explained, err := e.applyTo(*t); err != nil {
			unusable = fmt.Errorf("%s: its explanation was left out: %w", c.name, err)
		} else {
			t = explained
		}
	}
	metadata["execution_time_ms"] = float64(options.Now().Sub(c.started).Microseconds()) / 1e3
	if failure != nil {
		metadata["error"] = excerpt(failure.Error())
	} else if options.IncludeResult {
		metadata["return_repr"] = describeResult(out)
	}
	result, err := c.record(ctx, t, metadata)
	if err == nil && options.Enforce && !result.Verified {
		err = fmt.Errorf("%s: %w: %s", c.name, ErrViolation, result.Violations[0].Description)
	}
	return errors.Join(unusable, err)
}

// applyTo returns the trace with the explanation, redacted, if that makes a valid one.
func (e *Explanation) applyTo(t Trace) (*Trace, error) {
	d := e.Decision
	if len(d.Alternatives) == 0 {
		d.Selected = cmp.Or(d.Selected, t.Decision.Selected)
		d.Alternatives = []Alternative{{OptionID: d.Selected, Description: t.Decision.Alternatives[0].Description}}
	}
	if d.ValuesApplied == nil {
		d.ValuesApplied = t.Decision.ValuesApplied
	}
	d.Reasoning = cmp.Or(d.Reasoning, t.Decision.Reasoning)
	t.Decision, t.Action.Type = d, cmp.Or(e.Type, t.Action.Type)
	if t.Action.Category == Bounded {
		t.Action.Category = cmp.Or(e.Category, Bounded)
	}
	if e.Escalation != nil && t.Escalation.Status == "" {
		t.Escalation = e.Escalation
	}
	data, err := json.Marshal(t)
	if err != nil {
		return nil, err
	}
	data, _ = secrets.RedactJSON(data)
	return Parse(data)
}

// record hands the trace over even if the call's context has ended.
func (c *call) record(ctx context.Context, t *Trace, metadata map[string]any) (Result, error) {
	if c.tool {
		t.ID = "tr-mcp-" + strings.TrimPrefix(t.ID, "tr-")
	} else if !c.tracer.options.IncludeArguments {
		t.Action.Parameters = card.Fields{}
	}
	known, unusable := c.context(metadata)
	if unusable == nil {
		t.Context = redact(known)
	}
	result := c.tracer.verifier.Verify(t)
	if err := errors.Join(unusable, c.tracer.sink(context.WithoutCancel(ctx), t, result)); err != nil {
		return result, fmt.Errorf("%s: recording its trace: %w", c.name, err)
	}
	return result, nil
}

func (c *call) context(metadata map[string]any) (card.Fields, error) {
	if c.tool {
		metadata["mcp_tool"], metadata["tool_name"] = true, c.name
	}
	return card.FieldsOf(struct {
		SessionID string         `json:"session_id,omitempty"`
		Metadata  map[string]any `json:"metadata,omitempty"`
	}{c.tracer.options.SessionID, metadata})
}

func parametersOf(in any) (card.Fields, error) {
	data, err := json.Marshal(in, json.Deterministic(true))
	if err != nil {
		return card.Fields{}, err
	}
	if data[0] != '{' {
		data = fmt.Appendf(nil, `{"input":%s}`, data)
	}
	return card.ParseFields(data)
}

func describeResult(out any) string {
	data, err := json.Marshal(out, json.Deterministic(true))
	if err != nil {
		return fmt.Sprintf("(%T)", out)
	}
	redacted, _ := secrets.RedactJSON(jsontext.Value(data))
	return safetext.Shorten(string(redacted), excerptLength)
}

// excerpt redacts before it cuts, since half a secret is not recognised.
func excerpt(text string) string {
	return safetext.Shorten(secrets.Redact(strings.ToValidUTF8(text, "\uFFFD")), excerptLength)
}
