package guard_test

import (
	"context"
	"encoding/json/jsontext"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/guard"
)

func TestAnApprovalCoversOneCallOnce(t *testing.T) {
	s := openShop(t, guard.Config{})
	asked := s.try("pay", `{"amount": 10, "to": "ann"}`)
	require.ErrorContains(t, asked.Err(), "ambit approvals approve "+asked.ApprovalID)
	assert.Equal(t, asked.ApprovalID, s.try("pay", `{"to":"ann","amount":10}`).ApprovalID, "asking again makes no second approval")
	s.answer(asked.ApprovalID, true)
	require.ErrorIs(t, s.Operator().Answer(t.Context(), asked.ApprovalID, authority.Answer{}, "test"), authority.ErrAnswered)

	require.Error(t, s.try("pay", `{"amount": 99, "to": "ann"}`).Err())
	for _, other := range []guard.Call{{Session: "other"}, {Principal: "other"}, {Dir: "/other"}, {Caution: "The tool changed."}} {
		other.Resource, other.Action, other.Arguments = "shop", "pay", asked.Call.Arguments
		require.Error(t, s.admit(other).Err())
	}
	used := s.reopen(guard.Config{}).try("pay", `{"amount": 10, "to": "ann"}`)
	require.NoError(t, used.Err())
	again := s.try("pay", `{"amount": 10, "to": "ann"}`)
	require.ErrorIs(t, again.Err(), guard.ErrApprovalNeeded)
	assert.NotEqual(t, asked.ApprovalID, again.ApprovalID)

	answers := logged[audit.ApprovalDecided](s, audit.EventApprovalDecided)
	require.Len(t, answers, 1)
	assert.Equal(t, used.ApprovedBy, answers[0].By)
	assert.Equal(t, guard.OperatorKey, did.DID(used.ApprovedBy).AgentType())
}

func TestARejectedCallIsDeniedWithTheReason(t *testing.T) {
	s := openShop(t, guard.Config{})
	id := s.try("pay", `{}`).ApprovalID
	require.NoError(t, s.Operator().Answer(t.Context(), id, authority.Answer{Reason: "too dear"}, "test"))
	err := s.try("pay", `{}`).Err()
	require.ErrorIs(t, err, guard.ErrDenied)
	require.ErrorContains(t, err, "too dear")
}

func TestAnApprovalExpires(t *testing.T) {
	s := openShop(t, guard.Config{})
	s.answer(s.try("pay", `{}`).ApprovalID, true)
	late := s.try("pay", `{"late": true}`).ApprovalID
	s.wait(authority.DefaultApprovalLifetime + time.Second)
	require.ErrorIs(t, s.Operator().Answer(t.Context(), late, authority.Answer{Approve: true}, "test"), authority.ErrNoApproval)
	require.ErrorIs(t, s.try("pay", `{}`).Err(), guard.ErrApprovalNeeded)
}

func TestPendingArgumentsAreShownWholeAndThenErased(t *testing.T) {
	const arguments = `{"password":"correct-horse-7"}`
	for name, end := range map[string]func(shop, string){
		"used":      func(s shop, id string) { s.answer(id, true); require.NoError(t, s.try("pay", arguments).Err()) },
		"rejected":  func(s shop, id string) { s.answer(id, false) },
		"withdrawn": func(s shop, id string) { require.NoError(t, s.Operator().Withdraw(t.Context(), id)) },
		"expired":   func(s shop, _ string) { s.wait(time.Hour) },
	} {
		s := openShop(t, guard.Config{})
		id := s.try("pay", arguments).ApprovalID
		pending, err := s.Operator().Pending(t.Context())
		require.NoError(t, err)
		require.Len(t, pending, 1)
		assert.Equal(t, arguments, string(pending[0].Arguments))

		end(s, id)
		pending, err = s.Operator().Pending(t.Context())
		require.NoError(t, err)
		assert.Empty(t, pending, name)
		assert.False(t, s.holds("correct-horse-7"), name)
	}
}

// oneKey is a careless host, which gives the same key for every agent type.
type oneKey struct{ did.DIDProvider }

func (p oneKey) Record(ctx context.Context, agentType string) (did.Record, error) {
	record, err := p.DIDProvider.Record(ctx, "ANY")
	if err == nil {
		record.DID, err = did.New(agentType, record.Key)
	}
	return record, err
}

func TestTheAgentsKeyCannotApprove(t *testing.T) {
	s := openShop(t, guard.Config{Keys: oneKey{did.NewMemoryProvider()}})
	err := s.Operator().Answer(t.Context(), s.try("pay", `{}`).ApprovalID, authority.Answer{Approve: true}, "test")
	require.ErrorIs(t, err, authority.ErrSelfApproval)
}

func TestPrompt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := openShop(t, guard.Config{Prompt: func(_ context.Context, approval authority.Approval) (authority.Answer, error) {
		if string(approval.Arguments) == `{"cancel":true}` {
			cancel()
		}
		return authority.Answer{Approve: string(approval.Arguments) != `{"amount":99}`}, nil
	}})
	runs := 0
	pay := s.Wrap("shop", "pay", func(context.Context, jsontext.Value) (int, error) { runs++; return 0, nil })
	_, err := pay(ctx, jsontext.Value(`{"amount":10}`))
	require.NoError(t, err)
	_, err = pay(ctx, jsontext.Value(`{"amount":99}`))
	require.ErrorIs(t, err, guard.ErrDenied)
	_, err = pay(ctx, jsontext.Value(`{"cancel":true}`))
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 1, runs)
	pending, err := s.Operator().Pending(t.Context())
	require.NoError(t, err)
	assert.Empty(t, pending)
}
