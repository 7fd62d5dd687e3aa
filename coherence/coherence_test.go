package coherence_test

import (
	"encoding/json/jsontext"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/coherence"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/aaptest"
	"github.com/ambit/ambit/internal/testenv"
)

var now = aaptest.Now()

func TestUpstreamExamples(t *testing.T) {
	check := func(mine, theirs string) coherence.Result {
		a, err := card.Load(testenv.Shared(t, "conformance/aap/examples/"+mine+"-card.json"))
		require.NoError(t, err)
		b, err := card.Load(testenv.Shared(t, "conformance/aap/examples/"+theirs+"-card.json"))
		require.NoError(t, err)
		return coherence.Check(a, b, nil, now)
	}
	require.Equal(t, 0.1327, check("a2a-integration/user-agent", "a2a-integration/vendor-agent").Score)
	compatible := check("a2a-integration/user-agent", "a2a-integration/compatible-vendor")
	require.Equal(t, 1.0, compatible.Score)
	require.True(t, compatible.Proceed)
	failure := check("alignment-failure/user-agent", "alignment-failure/vendor-agent")
	require.Zero(t, failure.Score)
	require.Len(t, failure.Values.Conflicts, 2)
	require.Equal(t, "escalate_to_principals", failure.Resolution.Type)
}

func TestEmptyTaskValuesMeanTheUnion(t *testing.T) {
	a, b := card.New("a", []string{"x", "y"}, now), card.New("b", []string{"x"}, now)
	require.Equal(t, 0.5, coherence.Check(a, b, []string{}, now).Score)
	require.Equal(t, 1.0, coherence.Check(a, b, []string{"x"}, now).Score)
}

func TestAnExpiredCardDoesNotProceed(t *testing.T) {
	fresh, expiring := aaptest.Card(t, ""), aaptest.Card(t, `{"expires_at":"2026-02-01T00:00:00Z"}`)
	require.True(t, coherence.Check(fresh, expiring, nil, now).Proceed)
	require.False(t, coherence.Check(fresh, expiring, nil, now.Add(time.Second)).Proceed)
	require.False(t, coherence.Check(expiring, fresh, nil, now.Add(time.Second)).Proceed)
}

func faultLines(t *testing.T, cards ...*card.Card) []coherence.FaultLine {
	fleet, err := coherence.CheckFleet(cards, nil, now)
	require.NoError(t, err)
	return fleet.FaultLines(nil).FaultLines
}

func TestRolesAreWholeWords(t *testing.T) {
	for id, want := range map[string]coherence.Class{"shops": coherence.Resolvable, "dev-ops2": coherence.Complementary, "RiskBot": coherence.Complementary} {
		require.Equal(t, want, faultLines(t, card.New("a", []string{"privacy"}, now), card.New(id, nil, now))[0].Class, id)
	}
}

func TestImpactIsCappedAndListsAreSorted(t *testing.T) {
	c, b := card.New("c", nil, now), card.New("b", nil, now)
	c.Values.ConflictsWith, b.Values.ConflictsWith = []string{"privacy"}, []string{"privacy"}
	fleet, err := coherence.CheckFleet([]*card.Card{c, b, card.New("a", []string{"privacy"}, now)}, nil, now)
	require.NoError(t, err)
	require.Equal(t, []coherence.Divergence{{Value: "privacy", Declaring: []string{"a"}, Missing: []string{"b", "c"}, Conflicting: []string{"b", "c"}, Impact: 1}}, fleet.Divergences)
}

func TestFaultLineID(t *testing.T) {
	require.Equal(t, "000059adf913", faultLines(t, card.New("b", nil, now), card.New("a", []string{"privacy"}, now))[0].ID)
}

func TestAFleetNeedsTwoDistinctAgents(t *testing.T) {
	a := card.New("a", nil, now)
	for _, cards := range [][]*card.Card{{a}, {a, a}} {
		_, err := coherence.CheckFleet(cards, nil, now)
		require.ErrorIs(t, err, coherence.ErrFleet)
	}
}

// send passes a message through JSON, and holds it against both schemas.
func send[M coherence.Message](t *testing.T, message M) M {
	data := aaptest.JSON(t, message)
	require.NoError(t, testenv.OurSchema(t, "aap/coherence-message.schema.json").Validate(data))
	require.NoError(t, testenv.UpstreamSchema(t, "aap/schemas/value-coherence.schema.json").Validate(data))
	parsed, err := coherence.ParseMessage(data)
	require.NoError(t, err)
	return parsed.(M)
}

func TestHandshake(t *testing.T) {
	mine, theirs, signer := aaptest.Card(t, ""), aaptest.Card(t, `{"card_id":"ac-2","unknown":true}`), aaptest.Signer(t)
	request := coherence.NewRequest(mine, &coherence.Task{Type: "shop"}, now)
	response, err := send(t, request).Respond(t.Context(), theirs, signer, now)
	require.NoError(t, err)
	response = send(t, response)
	require.NoError(t, response.Verify(request, signer.Key()))
	require.ErrorIs(t, response.Verify(request, aaptest.Signer(t).Key()), did.ErrSignature)
	require.ErrorIs(t, response.Verify(coherence.NewRequest(mine, nil, now), signer.Key()), coherence.ErrMessage)

	proposal := send(t, response.Propose(mine, coherence.Collaboration{TaskType: "shop"}, now))
	verdict, err := proposal.Judge(mine, theirs, nil, now)
	require.NoError(t, err)
	require.True(t, send(t, verdict).Proceed)
	require.Equal(t, request.RequestID, verdict.RequestID)

	_, err = proposal.Judge(theirs, theirs, nil, now)
	require.ErrorIs(t, err, coherence.ErrMessage)
	proposal.Collaboration.AutonomyScope = &coherence.AutonomyScope{ResponderActions: []string{"wipe"}}
	verdict, err = proposal.Judge(mine, theirs, nil, now)
	require.NoError(t, err)
	require.False(t, send(t, verdict).Proceed)
}

const untimedRequest = `{"message_type":"alignment_card_request","request_id":"r","requester":{"agent_id":"a","card_id":"c"}}`

func TestParseMessage(t *testing.T) {
	_, err := coherence.ParseMessage([]byte(untimedRequest))
	require.NoError(t, err)
	_, err = coherence.ParseMessage([]byte(`{"message_type":"coherence_result","request_id":"r"}`))
	require.ErrorContains(t, err, "/proceed: is required")
}

func FuzzParseMessage(f *testing.F) {
	f.Add([]byte(untimedRequest))
	f.Add([]byte(`{"message_type":"alignment_card_response","request_id":"r","alignment_card":` + string(aaptest.File(f, "card.json", "")) + `}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if message, err := coherence.ParseMessage(data); err != nil {
			require.ErrorIs(t, err, coherence.ErrMessage)
		} else {
			require.True(t, jsontext.Value(aaptest.JSON(t, message)).IsValid())
		}
	})
}
