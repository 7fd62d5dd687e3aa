package guard_test

import (
	"encoding/json/jsontext"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/drift"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/aaptest"
	"github.com/ambit/ambit/internal/testenv"
	"github.com/ambit/ambit/trace"
)

func shopCard(t *testing.T, mode card.Mode) *card.Card {
	c := aaptest.Card(t, `{"autonomy": {"bounded_actions": ["read", "shop:buy", "closed"], "forbidden_actions": ["wipe", "shop:sell"], "escalation_triggers": [
		{"condition": "action_type == 'buy'", "action": "escalate", "reason": "Purchases need approval"},
		{"condition": "amount > 100", "action": "escalate", "reason": "That is a lot"},
		{"condition": "id == 9007199254740993", "action": "deny", "reason": "Not that one"},
		{"condition": "note", "action": "log", "reason": "Notes are recorded"}]}}`)
	c.AutonomyMode = mode
	return c
}

func openAligned(t *testing.T, alignment guard.Alignment) shop {
	watcher, err := alignment.Watcher()
	require.NoError(t, err)
	contract := parsed(t, `{"version": "ambit/1", "capabilities": [
		{"resource": "shop", "actions": ["*"]}, {"resource": "shop", "actions": ["closed"], "decision": "deny"}]}`)
	return openShop(t, guard.Config{Contract: contract, Watchers: []guard.Watcher{watcher}})
}

func loggedTraces(s shop) (traces []*trace.Trace) {
	schema := testenv.UpstreamSchema(s.t, "aap/schemas/ap-trace.schema.json")
	for _, call := range logged[audit.CallDecided](s, audit.EventCallDecided) {
		require.NoError(s.t, schema.Validate(call.Trace))
		recorded, err := trace.Parse(call.Trace)
		require.NoError(s.t, err)
		traces = append(traces, recorded)
	}
	return traces
}

func TestAnEnforcedCardRestrictsCallsAndItsTracesVerify(t *testing.T) {
	c := shopCard(t, card.Enforce)
	s := openAligned(t, guard.Alignment{Card: c})
	calls := map[string]authority.Decision{
		`read {"amount":100,"note":"hello"}`:     authority.Allow,
		`read {"id":9007199254740992}`:           authority.Allow,
		`read {"id":9007199254740993}`:           authority.Deny,
		`read {"amount":"500"}`:                  authority.Ask,
		`read {"Amount":500}`:                    authority.Ask,
		`read {"amount":[500]}`:                  authority.Ask,
		`read {"amount":1e400}`:                  authority.Ask,
		`read {"amount":100.000000000000000001}`: authority.Ask,
		`buy {"action_type":"read"}`:             authority.Ask,
		`unlisted {}`:                            authority.Ask,
		`wipe {"amount":500}`:                    authority.Deny,
		`Wipe {}`:                                authority.Deny,
		`sell {}`:                                authority.Deny,
		`closed {"amount":500}`:                  authority.Deny,
		`read {"unreadable"`:                     authority.Deny,
	}
	for call, want := range calls {
		action, arguments, _ := strings.Cut(call, " ")
		require.Equal(t, want, s.try(action, arguments).Decision, call)
	}
	traces := loggedTraces(s)
	require.Len(t, traces, len(calls))
	for _, recorded := range traces {
		require.Empty(t, trace.NewVerifier(c).VerifyLogged(recorded).Violations)
		require.Empty(t, recorded.Decision.ValuesApplied)
		require.Nil(t, recorded.Decision.Confidence)
	}
}

func TestATraceFollowsItsApproval(t *testing.T) {
	c := shopCard(t, card.Enforce)
	s := openAligned(t, guard.Alignment{Card: c})
	held := s.try("buy", `{}`)
	require.ErrorContains(t, held.Err(), "Purchases need approval.")
	s.answer(held.ApprovalID, true)
	approved := s.try("buy", `{}`)
	require.NoError(t, approved.Err())
	resumed, err := s.Resume(t.Context(), approved.Call)
	require.NoError(t, err)
	require.NoError(t, resumed.Err())
	s.answer(s.try("buy", `{"n":2}`).ApprovalID, false)
	require.ErrorIs(t, s.try("buy", `{"n":2}`).Err(), guard.ErrDenied)

	var story []string
	for _, recorded := range loggedTraces(s) {
		story = append(story, string(recorded.Action.Type)+" "+string(recorded.Escalation.Status))
		require.Empty(t, trace.NewVerifier(c).VerifyLogged(recorded).Violations)
	}
	require.Equal(t, []string{"escalate pending", "execute approved", "escalate pending", "deny denied"}, story)
}

func TestOtherModesBlockNothingAndLeaveTracesThatFail(t *testing.T) {
	for _, mode := range []card.Mode{card.Off, card.Observe, card.Nudge} {
		c, nudged := shopCard(t, mode), false
		s := openAligned(t, guard.Alignment{Card: c, OnNudge: func([]string) { nudged = true }})
		require.NoError(t, s.try("wipe", `{}`).Err())
		require.Equal(t, trace.ForbiddenAction, trace.NewVerifier(c).FirstViolation(loggedTraces(s)[0]))
		require.Equal(t, mode == card.Nudge, nudged)
	}
}

func TestATraceHoldsNoSecret(t *testing.T) {
	s := openAligned(t, guard.Alignment{Card: shopCard(t, card.Enforce)})
	s.admit(guard.Call{Resource: "shop", Action: "read", Session: "monday", Arguments: jsontext.Value(`{"password":"hunter2hunter2","shelf":3}`)})
	recorded := loggedTraces(s)[0]
	require.NotContains(t, string(aaptest.JSON(t, recorded)), "hunter2")
	require.Equal(t, "3", recorded.Action.Parameters.Text("shelf"))
	require.Equal(t, "monday", recorded.SessionID())
}

func TestDriftIsAnnouncedAndLoggedAsItHappens(t *testing.T) {
	alerts := 0
	alignment := guard.Alignment{Card: shopCard(t, card.Enforce), OnDrift: func(*drift.Alert) { alerts++ }}
	first := openAligned(t, alignment)
	first.try("wipe", `{}`)
	first.try("wipe", `{}`)
	require.Zero(t, alerts)

	alignment.History = loggedTraces(first)
	second := openAligned(t, alignment)
	second.try("wipe", `{}`)
	require.Equal(t, 1, alerts)
	second.try("wipe", `{}`)
	events := logged[drift.Alert](second, guard.EventDriftDetected)
	require.Len(t, events, 1)
	require.Equal(t, drift.AutonomyExpansion, events[0].Analysis.Direction)
}

func TestAnExpiredCardDeniesAndABrokenOneIsRefused(t *testing.T) {
	s := openAligned(t, guard.Alignment{Card: aaptest.Card(t, `{"expires_at":"2026-01-02T00:00:00Z"}`)})
	require.ErrorContains(t, s.try("read", `{}`).Err(), "card expired")

	_, err := guard.Alignment{Card: aaptest.Card(t, `{"autonomy":{"escalation_triggers":[{"condition":"a = 1","action":"log"}]}}`)}.Watcher()
	require.ErrorIs(t, err, card.ErrCondition)
}
