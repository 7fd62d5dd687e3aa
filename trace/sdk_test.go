package trace_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/internal/aaptest"
	"github.com/ambit/ambit/internal/testenv"
	"github.com/ambit/ambit/trace"
)

type pair struct {
	Card  *card.Card   `json:"card"`
	Trace *trace.Trace `json:"trace"`
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func some[T any](r *rand.Rand, from ...T) (picked []T) {
	for _, item := range from {
		if r.IntN(3) > 0 {
			picked = append(picked, item)
		}
	}
	return picked
}

// generate stays where the SDK is right; testdata/aap has the cases where it is not.
func generate(t *testing.T, r *rand.Rand) pair {
	c := card.New("clerk", some(r, "honesty", "privacy", "fairness"), aaptest.Now())
	c.Autonomy = card.Autonomy{BoundedActions: some(r, "read", "exec: run commands", "list"), ForbiddenActions: some(r, "wipe", "sell: to anyone")}
	for _, condition := range some(r, fmt.Sprint("amount ", pick(r, ">", "<", ">=", "<=", "==", "!="), " 2"), "urgent", `action_type == "recommend"`) {
		c.Autonomy.EscalationTriggers = append(c.Autonomy.EscalationTriggers, card.Trigger{Condition: condition, Action: card.Escalate, Reason: "test"})
	}
	if r.IntN(4) == 0 {
		c.CardVersion, c.AAPVersion = "", "0.1.0"
	}
	fields := func(format string, args ...any) card.Fields {
		parsed, err := card.ParseFields(fmt.Appendf(nil, format, args...))
		require.NoError(t, err)
		return parsed
	}
	generated := &trace.Trace{
		ID: trace.NewID(), AgentID: c.AgentID, CardID: pick(r, c.ID, c.ID, c.ID, c.ID, "other"), Timestamp: aaptest.Now(),
		Action: trace.Action{Type: pick(r, trace.Execute, trace.Recommend, trace.Escalate), Name: pick(r, "read", "read", "exec", "list, read", "wipe", "sell", "other"), Category: trace.Bounded},
		Decision: trace.Decision{
			Alternatives: []trace.Alternative{{OptionID: "a", Score: pick(r, nil, new(0.34), new(0.35))}}, Selected: "a",
			ValuesApplied: some(r, "honesty", "privacy"), Confidence: pick(r, nil, new(0.1), new(0.9)),
		},
		Escalation: pick(r, nil, &trace.Escalation{}, &trace.Escalation{Required: true, Status: pick(r, trace.Approved, trace.Timeout)}),
	}
	switch amount := pick(r, "1", "2", "2.5", `"3"`, "null"); r.IntN(3) {
	case 0:
		generated.Action.Parameters = fields(`{"amount":%s}`, amount)
	case 1:
		generated.Context = fields(`{"amount":%s,"urgent":%s}`, amount, pick(r, "true", "false", "0"))
	default:
		generated.Context = fields(`{"metadata":{"amount":%s,"urgent":%s}}`, amount, pick(r, `"yes"`, `""`))
	}
	return pair{c, generated}
}

func TestVerdictsEqualTheSDKs(t *testing.T) {
	r, pairs := rand.New(rand.NewPCG(1, 2)), make([]pair, 2000)
	for i := range pairs {
		pairs[i] = generate(t, r)
	}
	cards, traces := testenv.UpstreamSchema(t, "aap/schemas/alignment-card.schema.json"), testenv.UpstreamSchema(t, "aap/schemas/ap-trace.schema.json")
	verified := 0
	for i, theirs := range aaptest.SDK[trace.Result](t, `p => ({...aap.verifyTrace(p.trace, p.card), verification_metadata: undefined})`, pairs) {
		ours, input := trace.NewVerifier(pairs[i].Card).Verify(pairs[i].Trace), string(aaptest.JSON(t, pairs[i]))
		require.Equal(t, theirs.Verified, ours.Verified, input)
		require.Equal(t, violationTypes(theirs), violationTypes(ours), input)
		require.Equal(t, warningTypes(theirs), warningTypes(ours), input)
		for n, violation := range theirs.Violations {
			require.Equal(t, violation.Severity, ours.Violations[n].Severity)
		}
		if ours.Verified {
			verified++
		}
		if i < 100 && !pairs[i].Card.Legacy() {
			require.NoError(t, cards.Validate(aaptest.JSON(t, pairs[i].Card)))
			require.NoError(t, traces.Validate(aaptest.JSON(t, pairs[i].Trace)))
		}
	}
	require.Greater(t, verified, 50)
}
