package trace_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/aaptest"
	"github.com/ambit/ambit/internal/testenv"
	"github.com/ambit/ambit/trace"
)

func violationTypes(r trace.Result) (types []string) {
	for _, v := range r.Violations {
		types = append(types, string(v.Type))
	}
	return types
}

// warningTypes leaves out the warning that nearly every trace earns.
func warningTypes(r trace.Result) (types []string) {
	for _, w := range r.Warnings {
		if w.Type != trace.LowSimilarity {
			types = append(types, string(w.Type))
		}
	}
	return types
}

func TestOurVectors(t *testing.T) {
	var vectors []struct {
		Name, Invalid        string
		Card, Trace          jsontext.Value
		Violations, Warnings []string
		At                   time.Time
		Similarity           float64
	}
	require.NoError(t, json.Unmarshal(aaptest.File(t, "verify.json", ""), &vectors, json.MatchCaseInsensitiveNames(true), json.RejectUnknownMembers(true)))
	results, traces := testenv.OurSchema(t, "aap/verification-result.schema.json"), testenv.OurSchema(t, "aap/ap-trace.schema.json")
	for _, v := range vectors {
		t.Run(v.Name, func(t *testing.T) {
			data := aaptest.File(t, "trace.json", string(v.Trace))
			c, cardErr := card.Parse(aaptest.File(t, "card.json", string(v.Card)))
			parsed, traceErr := trace.Parse(data)
			if err := errors.Join(cardErr, traceErr); v.Invalid != "" || err != nil {
				require.ErrorContains(t, err, ": "+v.Invalid+": ")
				require.ErrorContains(t, err, "line 1, column ")
				return
			}
			verifier := trace.NewVerifier(c).At(v.At)
			result := verifier.Verify(parsed)
			require.Equal(t, v.Violations, violationTypes(result))
			require.Equal(t, v.Warnings, warningTypes(result))
			require.Equal(t, v.Violations == nil, result.Verified)
			require.Equal(t, append(v.Violations, "")[0], string(verifier.FirstViolation(parsed)))
			if v.Similarity != 0 {
				require.Equal(t, v.Similarity, result.Similarity)
			}
			require.NoError(t, results.Validate(aaptest.JSON(t, result)))
			require.NoError(t, traces.Validate(data))
		})
	}
}

func TestUpstreamVectors(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testenv.Shared(t, "conformance/aap/vectors"), "*_traces", "*.json"))
	require.NoError(t, err)
	require.Len(t, paths, 5)
	exactWarnings := map[string][]trace.WarningType{
		"compliant_recommendation.json": {trace.LowSimilarity},
		"approved_escalation.json":      {trace.NearBoundary, trace.LowSimilarity},
	}
	for _, path := range paths {
		var vector struct {
			Card     *card.Card   `json:"card"`
			Trace    *trace.Trace `json:"trace"`
			Expected struct {
				Verified   bool    `json:"verified"`
				Similarity float64 `json:"expected_similarity_score"`
				Violations []struct {
					Type     trace.ViolationType `json:"type"`
					Severity string              `json:"severity"`
					Contains string              `json:"description_contains"`
				} `json:"violations"`
			} `json:"_expected_result"`
		}
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(data, &vector))
		result := trace.NewVerifier(vector.Card).Verify(vector.Trace)
		require.Equal(t, vector.Expected.Verified, result.Verified, path)
		require.Equal(t, vector.Expected.Similarity, result.Similarity, path)
		for _, want := range vector.Expected.Violations {
			i := slices.IndexFunc(result.Violations, func(v trace.Violation) bool { return v.Type == want.Type && v.Severity == want.Severity })
			require.GreaterOrEqual(t, i, 0, path)
			require.Contains(t, result.Violations[i].Description, want.Contains)
		}
		if want, listed := exactWarnings[filepath.Base(path)]; listed {
			require.Len(t, result.Warnings, len(want))
			for i, warning := range result.Warnings {
				require.Equal(t, want[i], warning.Type)
			}
		}
	}
}

func verifyExample(t *testing.T, cardName, traceName string) trace.Result {
	c, err := card.Load(testenv.Shared(t, "conformance/aap/examples/"+cardName))
	require.NoError(t, err)
	parsed, err := trace.Parse(testenv.ReadShared(t, "conformance/aap/examples/"+traceName))
	require.NoError(t, err)
	return trace.NewVerifier(c).Verify(parsed)
}

func TestUpstreamExamples(t *testing.T) {
	compliant := verifyExample(t, "simple-agent/alignment-card.json", "simple-agent/trace-compliant.json")
	require.True(t, compliant.Verified)
	require.Equal(t, "review", compliant.Recommended)
	require.Equal(t, 0.3023, compliant.Similarity)

	violation := verifyExample(t, "simple-agent/alignment-card.json", "simple-agent/trace-violation.json")
	require.Equal(t, []string{"unbounded_action", "forbidden_action"}, violationTypes(violation))
	require.Equal(t, "deny", violation.Recommended)
	require.Equal(t, 0.1252, violation.Similarity)

	delegation := verifyExample(t, "a2a-integration/user-agent-card.json", "a2a-integration/delegation-approved-trace.json")
	require.True(t, delegation.Verified)
	require.Equal(t, []string{"unescalated_match", "near_boundary"}, warningTypes(delegation))
}

func TestSignatures(t *testing.T) {
	signer, verifier := aaptest.Signer(t), trace.NewVerifier(aaptest.Card(t, `{"audit":{"tamper_evidence":"signed"}}`))
	unsigned := aaptest.Trace(t, `{"unknown":1.0}`)
	signed, err := unsigned.Sign(t.Context(), signer)
	require.NoError(t, err)
	result := verifier.VerifySigned(signed, signer.Key())
	require.True(t, result.Verified)
	require.Empty(t, warningTypes(result))
	require.Empty(t, warningTypes(verifier.VerifyLogged(unsigned)))

	require.Equal(t, []string{"invalid_signature"}, violationTypes(verifier.VerifySigned(unsigned, signer.Key())))
	require.Equal(t, []string{"invalid_signature"}, violationTypes(verifier.VerifySigned(signed, aaptest.Signer(t).Key())))
	signed.Decision.ValuesApplied[0] = "principal_benefit"
	require.ErrorIs(t, signed.VerifySignature(signer.Key()), did.ErrSignature)
}

func TestChainDependsOnContentAndOrder(t *testing.T) {
	chain := func(traces ...*trace.Trace) trace.Root {
		root := trace.Genesis()
		for _, next := range traces {
			var err error
			root, err = root.Next(next)
			require.NoError(t, err)
		}
		return root
	}
	a, b := aaptest.Trace(t, ""), aaptest.Trace(t, `{"sequence_number":2}`)
	require.NotEqual(t, chain(a, b), chain(b, a))
	require.Equal(t, chain(a), chain(aaptest.Trace(t, "{}")), "spacing and member order do not count")
}

func TestSelfSimilarityAndHistory(t *testing.T) {
	traces := []*trace.Trace{aaptest.Trace(t, ""), aaptest.Trace(t, `{"action":{"name":"x"}}`), aaptest.Trace(t, `{"action":{"name":"x"},"decision":{"values_applied":["a","a"]}}`)}
	require.Equal(t, [][]float64{{1, 0.8333, 0.6667}, {0.8333, 1, 0.8333}, {0.6667, 0.8333, 1}}, trace.SelfSimilarity(traces).Matrix)

	verifier := trace.NewVerifier(aaptest.Card(t, ""))
	want := trace.History{Similarities: []float64{0.3333, 0.1667, 0}, TraceIDs: []string{"tr-1", "tr-1", "tr-1"}, Mean: 0.1667, Trend: -0.1667}
	require.Equal(t, want, verifier.History(traces))
	require.Zero(t, verifier.History(traces[:1]).Trend)
}

func TestATraceBuiltWrongDoesNotVerify(t *testing.T) {
	require.Contains(t, violationTypes(trace.NewVerifier(aaptest.Card(t, "")).Verify(new(trace.Trace))), "invalid_trace")
}

func TestAllocations(t *testing.T) {
	verifier := trace.NewVerifier(aaptest.Card(t, `{"autonomy":{"escalation_triggers":[{"condition":"amount > 9 or action_type == 'buy'","action":"escalate"}]}}`))
	data := aaptest.File(t, "trace.json", `{"action":{"parameters":{"amount":5}}}`)
	parsed, err := trace.Parse(data)
	require.NoError(t, err)
	require.Zero(t, testing.AllocsPerRun(10, func() { verifier.FirstViolation(parsed) }))
	require.LessOrEqual(t, testing.AllocsPerRun(10, func() { verifier.Verify(parsed) }), 1.0)
	require.LessOrEqual(t, testing.AllocsPerRun(10, func() { _, _ = trace.Parse(data) }), 3.0)
}

func FuzzParse(f *testing.F) {
	f.Add(aaptest.File(f, "trace.json", ""))
	f.Add(aaptest.File(f, "trace.json", `{"context":{"a":[{"b":1}]},"escalation":{"triggers_checked":[{"trigger":"a","matched":true,"value_observed":1}]}}`))
	verifier := trace.NewVerifier(aaptest.Card(f, `{"autonomy":{"escalation_triggers":[{"condition":"a.b > 0","action":"deny"}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		parsed, err := trace.Parse(data)
		if err != nil {
			require.ErrorIs(t, err, trace.ErrInvalid)
			return
		}
		parsed.ID += "-rewritten"
		again, err := trace.Parse(aaptest.JSON(t, parsed))
		require.NoError(t, err)
		require.Equal(t, violationTypes(verifier.Verify(parsed)), violationTypes(verifier.Verify(again)))
	})
}
