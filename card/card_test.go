package card_test

import (
	"bytes"
	"encoding/json/v2"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/aaptest"
	"github.com/ambit/ambit/internal/testenv"
)

func TestReadsAndRewritesUpstreamCards(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testenv.Shared(t, "conformance/aap/examples"), "*", "*card.json"))
	require.NoError(t, err)
	require.Len(t, paths, 6)
	schema := testenv.UpstreamSchema(t, "aap/schemas/alignment-card.schema.json")
	for _, path := range paths {
		c, err := card.Load(path)
		require.NoError(t, err)
		require.NotEmpty(t, c.Autonomy.BoundedActions)
		c.ID = "changed"
		written, err := json.Marshal(c)
		require.NoError(t, err)
		require.NoError(t, schema.Validate(written))
		again, err := card.Parse(written)
		require.NoError(t, err)
		require.Equal(t, "changed", again.ID)
		require.Equal(t, c.Values, again.Values)
	}
}

func TestBothShapesMeanTheSame(t *testing.T) {
	schema := testenv.OurSchema(t, "aap/alignment-card.schema.json")
	legacy, err := card.Parse(aaptest.File(t, "legacy-card.json", ""))
	require.NoError(t, err)
	require.Equal(t, aaptest.Card(t, "").Autonomy, legacy.Autonomy)
	require.Equal(t, card.Observe, legacy.AutonomyMode)

	legacy.ID = "changed"
	require.NoError(t, legacy.Validate())
	require.Contains(t, string(aaptest.JSON(t, legacy)), `"autonomy_envelope"`)
	require.NoError(t, schema.Validate(aaptest.JSON(t, legacy)))
	require.NoError(t, schema.Validate(aaptest.JSON(t, card.New("", nil, aaptest.Now()))))
	require.Error(t, schema.Validate(aaptest.File(t, "card.json", `{"autonomy_mode":"strict"}`)))
}

func TestParseRefuses(t *testing.T) {
	for patch, want := range map[string]string{
		`{"card_id":null}`:                   "/card_id: is required",
		`{"autonomy":null}`:                  "/autonomy: is required",
		`{"autonomy_mode":"Enforce"}`:        "/autonomy_mode: want one of",
		`{"card_version":"unified2/1"}`:      `unknown version "unified2/1"`,
		`{"values":{"declared":[1]}}`:        "/values/declared: item 0",
		`{"audit":{"retention_days":-1}}`:    "/audit/retention_days: is negative",
		`{"autonomy":{"bounded_actions":1}}`: "/autonomy/bounded_actions: want a list",
		`{"autonomy":{"escalation_triggers":[{"condition":"a","action":"block"}]}}`: "/autonomy/escalation_triggers/0/action: want one of",
	} {
		_, err := card.Parse(aaptest.File(t, "card.json", patch))
		require.ErrorIs(t, err, card.ErrInvalid)
		require.ErrorContains(t, err, want)
	}
}

func TestValidateRefusesWhatParseTolerates(t *testing.T) {
	require.NoError(t, card.Validate(aaptest.File(t, "card.json", "")))
	for patch, want := range map[string]string{
		`{"integrity_mode":null}`:                   "/integrity_mode: is required",
		`{"principal":{"identifier":null}}`:         "/principal/identifier: is required",
		`{"values":{"declared":["thrift"]}}`:        "not a standard value",
		`{"autonomy":{"bounded_actions":["wipe"]}}`: "is also forbidden",
		`{"audit":{"queryable":true}}`:              "/audit/query_endpoint",
		`{"expires_at":"2020-01-01T00:00:00Z"}`:     "is before issued_at",
		`{"autonomy":{"escalation_triggers":[{"condition":"amount = 5","action":"log","reason":"r"}]}}`: "/0/condition: invalid condition: at character 8: want ==",
	} {
		require.ErrorContains(t, aaptest.Card(t, patch).Validate(), want)
	}
}

func TestWhatIsNotUnderstoodIsKept(t *testing.T) {
	data := aaptest.File(t, "card.json", `{"later":1,"extensions":{"acme":{"id":12345678901234567890}}}`)
	c, err := card.Parse(data)
	require.NoError(t, err)
	require.Equal(t, data, aaptest.JSON(t, c))
	c.ID = "changed"
	require.Contains(t, string(aaptest.JSON(t, c)), `"extensions":{"acme":{"id":12345678901234567890}}`)
}

func TestSignatureCoversEveryMember(t *testing.T) {
	signer := aaptest.Signer(t)
	signed, err := aaptest.Card(t, `{"later":"one"}`).Sign(t.Context(), signer)
	require.NoError(t, err)
	require.NoError(t, signed.Verify(signer.Key()))
	require.ErrorIs(t, signed.Verify(aaptest.Signer(t).Key()), did.ErrSignature)
	require.ErrorIs(t, aaptest.Card(t, "").Verify(signer.Key()), did.ErrSignature)

	altered, err := card.Parse(bytes.Replace(aaptest.JSON(t, signed), []byte(`"one"`), []byte(`"two"`), 1))
	require.NoError(t, err)
	require.ErrorIs(t, altered.Verify(signer.Key()), did.ErrSignature)
	signed.Autonomy.BoundedActions[0] = "everything"
	require.ErrorIs(t, signed.Verify(signer.Key()), did.ErrSignature)
}

func TestEUAIActPreset(t *testing.T) {
	c := aaptest.Card(t, `{"audit":{"tamper_evidence":"merkle"}}`)
	c.ApplyEUAIAct("https://agent.example/traces")
	c.ApplyEUAIActArticle15()
	require.NoError(t, c.Validate())
	require.Len(t, c.Values.Declared, 4)
	require.Equal(t, card.Audit{TraceFormat: "ap-trace-v1", RetentionDays: 90, Queryable: true, QueryEndpoint: "https://agent.example/traces", TamperEvidence: card.Merkle}, c.Audit)
	require.Contains(t, string(c.Extensions["eu_ai_act"]), `"article_50_compliant":true`)
}

func TestStrictest(t *testing.T) {
	require.Equal(t, card.Nudge, card.Strictest(card.Nudge, card.Off))
	require.Equal(t, card.Enforce, card.Strictest(card.Observe, card.Enforce))
}

func FuzzParse(f *testing.F) {
	f.Add(aaptest.File(f, "card.json", ""))
	f.Add(aaptest.File(f, "legacy-card.json", ""))
	f.Add([]byte(`{"alignment":{"$ref":"/card"}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _, _ = card.FromA2A(data, nil)
		_, err := card.OpenRevocations(data, did.PublicKey{})
		require.Error(t, err)
		c, err := card.Parse(data)
		if err != nil {
			require.Error(t, card.Validate(data))
			return
		}
		card.Compile(c)
		c.ID += "-rewritten"
		_, err = card.Parse(aaptest.JSON(t, c))
		require.NoError(t, err)
	})
}
