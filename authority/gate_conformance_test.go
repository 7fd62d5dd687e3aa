package authority

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/testenv"
)

func referenceCases(t *testing.T) (strictjson.Value, time.Time) {
	cases, err := strictjson.Parse(testenv.ReadShared(t, "conformance/authority/interop.json"))
	require.NoError(t, err)
	now, err := timeOf(cases.Get("now"))
	require.NoError(t, err)
	return cases, now
}

func safeAnswer(c, reference strictjson.Value) string {
	if safe := c.Get("safe"); safe.Raw() != "" {
		return safe.Text()
	}
	return reference.Text()
}

func TestTheGateAnswersAsTheReferenceShould(t *testing.T) {
	cases, now := referenceCases(t)
	for c := range cases.Get("gate").Items() {
		if c.Get("revoked").Raw() != "" {
			continue
		}
		var v Verdict
		if contract, err := ParseContract("", []byte(cases.Get("contracts").Get(c.Get("contract").Text()).Raw())); err == nil {
			g, err := NewGate(contract, GateOptions{})
			require.NoError(t, err)
			request, err := ParseRequest([]byte(c.Get("request").Raw()))
			require.NoError(t, err)
			at, err := timeOf(c.Get("now"))
			if err != nil {
				at = now
			}
			v = g.Check(request, at)
		}
		assert.Equal(t, safeAnswer(c, c.Get("reference").Get("decision")), v.Decision.String(), c.Get("name").Text())
		if index, err := countOf(c.Get("reference").Get("matchedIndex")); err == nil && c.Get("safe").Raw() == "" {
			assert.Equal(t, index, v.Rule.Index, c.Get("name").Text())
		}
	}
	for c := range cases.Get("actionDigests").Items() {
		request, err := ParseRequest([]byte(c.Get("request").Raw()))
		require.NoError(t, err)
		if len(slices.Collect(c.Get("absentMembers").Items())) == 0 {
			assert.Equal(t, c.Get("sha256").Text(), request.Digest())
		}
	}
}

func TestNarrowingAnswersAsTheReferenceShould(t *testing.T) {
	cases, now := referenceCases(t)
	contract := func(c strictjson.Value, side string) *Contract {
		capabilities, err := listOf(capabilityOf)(c.Get(side))
		require.NoError(t, err)
		requiredFor, _ := stringsOf(c.Get(side + "RequiredFor"))
		return &Contract{Version: Version01, ContractID: "c", SubjectAgentID: "a", Issuer: "i", Purpose: "p", CreatedAt: now, ExpiresAt: now, Capabilities: capabilities, RequiredFor: requiredFor}
	}
	for c := range cases.Get("delegation").Items() {
		err := CanDelegate(contract(c, "parent"), contract(c, "child"))
		assert.Equal(t, safeAnswer(c, c.Get("reference")) == "true", err == nil, "%s: %v", c.Get("name").Text(), err)
	}
	for c := range cases.Get("intersect").Items() {
		both, err := Intersect(contract(c, "a"), contract(c, "b"))
		require.NoError(t, err)
		got, err := compactJSON(both.Capabilities)
		require.NoError(t, err)
		assert.JSONEq(t, safeAnswer(c, c.Get("reference")), string(got))
	}
}

func TestScoresAreTheReferences(t *testing.T) {
	cases, now := referenceCases(t)
	schemas := []testenv.Schema{testenv.UpstreamSchema(t, "authority/schemas/authority-score.schema.json"), testenv.OurSchema(t, "authority/score.schema.json")}
	withoutWording := func(s Score) Score {
		for i := range s.Findings {
			s.Findings[i].Title, s.Findings[i].Rationale = "", ""
		}
		return s
	}
	for c := range cases.Get("scores").Items() {
		contract, err := ParseContract("", []byte(c.Get("contractDocument").Raw()))
		require.NoError(t, err)
		passport, err := ParsePassport([]byte(cases.Get("passports").Get(c.Get("passport").Text()).Raw()))
		require.NoError(t, err)
		got, err := contract.Score(&passport, now)
		require.NoError(t, err)
		data, err := compactJSON(got)
		require.NoError(t, err)
		for _, schema := range schemas {
			assert.NoError(t, schema.Validate(data))
		}
		var want Score
		require.NoError(t, strictjson.Unmarshal([]byte(c.Get("reference").Raw()), &want))
		assert.Equal(t, withoutWording(want), withoutWording(got), c.Get("name").Text())
	}
}
