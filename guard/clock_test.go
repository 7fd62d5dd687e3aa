package guard_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/guard"
)

const year = 365 * 24 * time.Hour

func TestAClockThatJumpsBackGivesNothingTwice(t *testing.T) {
	for _, jump := range []time.Duration{time.Second, 2 * time.Hour, 40 * year} {
		s := openShop(t, guard.Config{})
		const refund = `{"amount":50,"customer":"c"}`
		require.NoError(t, s.try("refund", refund).Err())
		require.NoError(t, s.try("refund", refund).Err())
		s.answer(s.try("pay", `{"n":1}`).ApprovalID, true)
		require.NoError(t, s.try("pay", `{"n":1}`).Err())

		s.wait(-jump)
		s = s.reopen(guard.Config{})
		assert.ErrorIs(t, s.try("refund", refund).Err(), guard.ErrDenied, jump)
		assert.ErrorIs(t, s.try("pay", `{"n":1}`).Err(), guard.ErrApprovalNeeded, jump)
		assert.NoError(t, s.try("look", `{}`).Err(), jump)
		assert.Len(t, logged[audit.CallDecided](s, audit.EventCallDecided), 7)
	}
}

func TestAClockThatJumpsBackDoesNotStretchAnApproval(t *testing.T) {
	s := openShop(t, guard.Config{})
	s.answer(s.try("pay", `{}`).ApprovalID, true)
	s.wait(-2 * time.Hour)
	assert.Error(t, s.try("pay", `{}`).Err())

	s.answer(s.try("pay", `{}`).ApprovalID, true)
	assert.NoError(t, s.try("pay", `{}`).Err(), "the call can be asked for anew")
}

func TestAClockThatJumpsAheadAndReturnsLeavesLimitsAndRevocationsStanding(t *testing.T) {
	for _, jump := range []time.Duration{2 * time.Hour, year} {
		s := openShop(t, guard.Config{})
		const refund = `{"amount":50,"customer":"c"}`
		require.NoError(t, s.try("refund", refund).Err())
		require.NoError(t, s.try("refund", refund).Err())

		s.wait(jump)
		require.NoError(t, s.try("refund", `{"amount":50,"customer":"another"}`).Err())
		require.NoError(t, s.Operator().Stop(t.Context(), ""))
		s.wait(-jump)

		assert.ErrorIs(t, s.try("look", `{}`).Err(), guard.ErrDenied, jump)
		require.NoError(t, s.Operator().Resume(t.Context()))
		assert.ErrorIs(t, s.try("refund", refund).Err(), guard.ErrDenied, jump)
		s.answer(s.try("pay", `{}`).ApprovalID, true)
		assert.NoError(t, s.try("pay", `{}`).Err(), jump)
		assert.Len(t, logged[audit.CallDecided](s, audit.EventCallDecided), 7)
	}
}
