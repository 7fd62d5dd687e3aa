package trace_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/internal/aaptest"
	"github.com/ambit/ambit/internal/testenv"
	"github.com/ambit/ambit/trace"
)

const overTen = `{"autonomy":{"escalation_triggers":[{"condition":"amount > 10","action":"escalate","reason":"Too much"}]}}`

type order struct {
	Amount   int    `json:"amount"`
	Password string `json:"password,omitempty"`
}

type recorder struct {
	tracer *trace.Tracer
	trace  *trace.Trace
	result trace.Result
	runs   int
}

func newRecorder(t *testing.T, c *card.Card, options trace.TracerOptions) *recorder {
	r := new(recorder)
	var err error
	r.tracer, err = trace.NewTracer(c, func(_ context.Context, recorded *trace.Trace, result trace.Result) error {
		r.trace, r.result = recorded, result
		return testenv.UpstreamSchema(t, "aap/schemas/ap-trace.schema.json").Validate(aaptest.JSON(t, recorded))
	}, options)
	require.NoError(t, err)
	return r
}

func (r *recorder) run(_ context.Context, in order) (order, error) {
	r.runs++
	return in, nil
}

func TestWrapChecksBeforeTheCall(t *testing.T) {
	r := newRecorder(t, aaptest.Card(t, overTen), trace.TracerOptions{DefaultValues: []string{"honesty"}, SessionID: "s"})
	for name, kind := range map[string]trace.ActionType{"wipe": trace.Deny, "WIPE": trace.Deny, "read": trace.Escalate, "unlisted": trace.Escalate} {
		_, err := r.tracer.Wrap(name, r.run)(t.Context(), order{Amount: 11})
		require.ErrorIs(t, err, trace.ErrRefused)
		require.Equal(t, kind, r.trace.Action.Type)
		require.Equal(t, kind == trace.Deny, r.trace.Blocked())
		require.True(t, r.result.Verified)
	}
	require.Zero(t, r.runs)

	out, err := r.tracer.Wrap("read", r.run)(t.Context(), order{Amount: 10})
	require.NoError(t, err)
	require.Equal(t, 10, out.Amount)
	require.Regexp(t, `^tr-[0-9a-f]{12}$`, r.trace.ID)
	require.Equal(t, []string{"honesty"}, r.trace.Decision.ValuesApplied)
	require.Equal(t, "s", r.trace.SessionID())
	require.NotEmpty(t, r.trace.Context.Text("metadata", "execution_time_ms"))
	require.True(t, r.trace.Action.Parameters.IsZero())
}

func TestACardThatObservesLetsTheCallRunAndTheTraceFail(t *testing.T) {
	c := aaptest.Card(t, overTen)
	c.AutonomyMode = card.Observe
	r := newRecorder(t, c, trace.TracerOptions{})
	_, err := r.tracer.Wrap("read", r.run)(t.Context(), order{Amount: 11})
	require.NoError(t, err)
	require.Equal(t, []string{"missed_escalation"}, violationTypes(r.result), "though the trace has no arguments")
}

func TestApproval(t *testing.T) {
	for status, answer := range map[trace.Status]error{trace.Approved: nil, trace.Denied: nil, trace.Timeout: context.DeadlineExceeded} {
		r := newRecorder(t, aaptest.Card(t, overTen), trace.TracerOptions{
			Approve: func(context.Context, *trace.Trace) (bool, error) { return status != trace.Denied, answer },
		})
		_, err := r.tracer.WrapTool("read", r.run)(t.Context(), order{Amount: 11})
		require.Equal(t, status == trace.Approved, err == nil)
		require.Equal(t, status == trace.Approved, r.runs == 1)
		require.Equal(t, status, r.trace.Escalation.Status)
		require.True(t, r.result.Verified)
	}
}

func TestFailuresAreTracedAndSecretsAreNot(t *testing.T) {
	r := newRecorder(t, aaptest.Card(t, ""), trace.TracerOptions{IncludeResult: true})
	in, failure := order{1, "hunter2hunter2"}, errors.New("login failed: password=hunter2hunter2")
	_, err := r.tracer.WrapTool("read", r.run)(t.Context(), in)
	require.NoError(t, err)
	require.Contains(t, r.trace.Context.Text("metadata", "return_repr"), `"amount":1`)
	require.NotContains(t, string(aaptest.JSON(t, r.trace)), in.Password)
	require.True(t, strings.HasPrefix(r.trace.ID, "tr-mcp-"))

	_, err = r.tracer.WrapTool("read", func(context.Context, order) (int, error) { return 0, failure })(t.Context(), in)
	require.Equal(t, failure, err)
	require.Contains(t, r.trace.Context.Text("metadata", "error"), "login failed")
	require.NotContains(t, string(aaptest.JSON(t, r.trace)), in.Password)

	require.Panics(t, func() {
		_, _ = r.tracer.Wrap("read", func(context.Context, int) (int, error) { panic("no") })(t.Context(), 1)
	})
	require.Equal(t, "the function panicked", r.trace.Context.Text("metadata", "error"))
}

func TestExplain(t *testing.T) {
	r := newRecorder(t, aaptest.Card(t, ""), trace.TracerOptions{})
	explain := r.tracer.Wrap("read", func(ctx context.Context, value string) (string, error) {
		trace.Explain(ctx, trace.Explanation{Type: trace.Recommend, Metadata: map[string]any{"shelf": 3}, Decision: trace.Decision{
			Alternatives: []trace.Alternative{{OptionID: "a"}, {OptionID: "b"}}, Selected: "b", Reasoning: "Cheaper", ValuesApplied: []string{value},
		}})
		return value, nil
	})
	_, err := explain(t.Context(), "honesty")
	require.NoError(t, err)
	require.Equal(t, "b", r.trace.Decision.Selected)
	require.Equal(t, trace.Recommend, r.trace.Action.Type)
	require.Equal(t, "3", r.trace.Context.Text("metadata", "shelf"))
	_, err = explain(t.Context(), "profit")
	require.ErrorIs(t, err, trace.ErrViolation)
}

func TestFolderIsPrivate(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "traces")
	require.NoError(t, trace.Folder(folder)(t.Context(), aaptest.Trace(t, ""), trace.Result{}))
	for path, mode := range map[string]os.FileMode{folder: 0o700, filepath.Join(folder, "tr-1.json"): 0o600} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.Equal(t, mode, info.Mode().Perm())
	}
	require.ErrorIs(t, trace.Folder(folder)(t.Context(), aaptest.Trace(t, ""), trace.Result{}), os.ErrExist)
}

func TestAnAttemptVerifiesExactlyWhenTheCardIsObeyed(t *testing.T) {
	base := aaptest.Card(t, `{"autonomy":{"bounded_actions":["read","fs:list"],"forbidden_actions":["wipe","fs:move"],"max_autonomous_value":{"amount":50}}}`)
	trigger := rapid.Custom(func(t *rapid.T) card.Trigger {
		return card.Trigger{
			Condition: rapid.SampledFrom([]string{"amount > 10", "not approved", `action_type == "deny"`, `action_type != "execute"`, `tool == "list"`, `password contains "hunter"`, `password contains "RED"`}).Draw(t, "condition"),
			Action:    rapid.SampledFrom([]card.TriggerAction{card.Escalate, card.Deny, card.Log}).Draw(t, "action"),
		}
	})
	testenv.Check(t, func(t *rapid.T) {
		c := *base
		c.Autonomy.EscalationTriggers = rapid.SliceOfN(trigger, 0, 3).Draw(t, "triggers")
		parameters, err := card.ParseFields([]byte(rapid.SampledFrom([]string{`{}`, `{"amount":11}`, `{"Amount":"99"}`, `{"approved":true,"password":"hunter2hunter2"}`}).Draw(t, "parameters")))
		require.NoError(t, err)
		verifier, name := trace.NewVerifier(&c), rapid.SampledFrom([]string{"read", "list", "move", "wipe", "Wipe", "other", "read, wipe", ""}).Draw(t, "name")
		a := verifier.Assess(trace.Attempt{Name: name, Qualifier: "fs", Parameters: parameters, At: aaptest.Now()})
		require.Empty(t, verifier.FirstViolation(a.Trace(trace.Deny, "")), "to stop a call is always consistent")
		require.Equal(t, a.Category == trace.Bounded, verifier.FirstViolation(a.Trace(trace.Execute, "")) == "")
		require.Equal(t, a.Category != trace.Forbidden, verifier.FirstViolation(a.Trace(trace.Execute, trace.Approved)) == "")
		require.Equal(t, a.Category != trace.Forbidden, verifier.FirstViolation(a.Trace(trace.Escalate, trace.Pending)) == "")
	})
}
