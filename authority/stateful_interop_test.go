package authority

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/testenv"
	"github.com/ambit/ambit/store"
)

type statefulCase struct {
	Name      string    `json:"name"`
	Now       time.Time `json:"now"`
	Contract  string    `json:"contract"`
	Request   Request   `json:"request"`
	Revoked   []string  `json:"revoked"`
	Reference struct {
		Decision string `json:"decision"`
	} `json:"reference"`
	Safe string `json:"safe"`

	Passport       string            `json:"passport"`
	SignedPassport string            `json:"signedPassport"`
	SignedContract string            `json:"signedContract"`
	TrustedIssuers map[string]string `json:"trustedIssuers"`

	ApprovalRequest ApprovalRequest         `json:"approvalRequest"`
	SignedReceipt   Signed[ApprovalReceipt] `json:"signedApprovalReceipt"`
	ApproverKey     string                  `json:"approverKey"`
	PriorUses       int                     `json:"priorUses"`
}

type statefulVectors struct {
	Now       time.Time                 `json:"now"`
	Keys      map[string]JWK            `json:"publicKeys"`
	Passports map[string]jsontext.Value `json:"passports"`
	Contracts map[string]jsontext.Value `json:"contracts"`
	Signed    map[string]struct {
		Key       string                 `json:"key"`
		Envelope  Signed[jsontext.Value] `json:"envelope"`
		Canonical string                 `json:"canonical"`
		SHA256    string                 `json:"sha256"`
		Absent    []string               `json:"absentMembers"`
	} `json:"signed"`
	Envelopes []struct {
		Name      string        `json:"name"`
		Key       string        `json:"key"`
		Signer    string        `json:"expectedSigner"`
		Envelope  Signed[Event] `json:"envelope"`
		Reference bool          `json:"reference"`
		Safe      *bool         `json:"safe"`
	} `json:"envelopes"`
	Gate          []jsontext.Value `json:"gate"`
	Authenticated []statefulCase   `json:"authenticated"`
	Approved      []statefulCase   `json:"approved"`
}

func loadStatefulVectors(t *testing.T) (v statefulVectors) {
	require.NoError(t, json.Unmarshal(testenv.ReadShared(t, "conformance/authority/interop.json"), &v))
	return v
}

func (v statefulVectors) key(name string) did.PublicKey { return did.PublicKey(v.Keys[name]) }

// start returns a case's time and its state, with the one real agent enrolled.
func (v statefulVectors) start(t *testing.T, c statefulCase) (*State, time.Time) {
	state := NewState(store.NewMemory(), "")
	passport, err := ParsePassport(v.Passports["full"])
	require.NoError(t, err)
	require.NoError(t, state.Enrol(t.Context(), passport, v.Now))
	for _, id := range c.Revoked {
		require.NoError(t, state.Revoke(t.Context(), id, "", v.Now))
	}
	return state, cmp.Or(c.Now, v.Now)
}

func (v statefulVectors) plainGrant(t *testing.T, name string) *Grant {
	contract, err := ParseContract(name, v.Contracts[name])
	require.NoError(t, err)
	grant, err := NewGrant(contract, GateOptions{})
	require.NoError(t, err)
	return grant
}

func opensAs[T any](signed Signed[jsontext.Value], key did.PublicKey) ([]string, error) {
	payload, err := Signed[T](signed).Open(key, signed.Signer)
	if legacy, ok := any(payload).(legacyHashed); ok {
		return legacy.optionalMembers(), err
	}
	return nil, err
}

func TestUpstreamsSignedDocumentsVerify(t *testing.T) {
	v := loadStatefulVectors(t)
	require.Len(t, v.Signed, 14)
	for name, c := range v.Signed {
		open := map[string]func(Signed[jsontext.Value], did.PublicKey) ([]string, error){
			"pass": opensAs[Passport], "cont": opensAs[Contract], "dele": opensAs[Delegation], "even": opensAs[Event], "appr": opensAs[ApprovalReceipt],
		}[name[:4]]
		optional, err := open(c.Envelope, v.key(c.Key))
		if name == "passport.emptyExpiry" {
			require.ErrorContains(t, err, "RFC 3339", "well signed, but no passport")
		} else {
			require.NoError(t, err, name)
		}
		canonical, err := strictjson.Canonical(c.Envelope.Payload)
		require.NoError(t, err)
		assert.Subset(t, optional, c.Absent, name)
		hashed, err := legacyForm(canonical, c.Absent)
		require.NoError(t, err)
		assert.Equal(t, c.Canonical, string(hashed), name)
		assert.Equal(t, c.SHA256, sha256Hex(hashed), name)
	}
}

func TestUpstreamsEnvelopeCases(t *testing.T) {
	v := loadStatefulVectors(t)
	require.Len(t, v.Envelopes, 8)
	for _, c := range v.Envelopes {
		_, err := c.Envelope.Open(v.key(c.Key), c.Signer)
		assert.Equal(t, *cmp.Or(c.Safe, &c.Reference), err == nil, "%s: %v", c.Name, err)
	}
}

func TestUpstreamsRevokedGateCases(t *testing.T) {
	v, tried := loadStatefulVectors(t), 0
	for _, raw := range v.Gate {
		var c statefulCase
		if json.Unmarshal(raw, &c) != nil || c.Revoked == nil {
			continue
		}
		state, now := v.start(t, c)
		ruling, err := state.Check(t.Context(), v.plainGrant(t, c.Contract), c.Request, now)
		require.NoError(t, err)
		assert.True(t, ruling.Revoked)
		assert.Equal(t, c.Safe, ruling.Decision.String())
		tried++
	}
	assert.Equal(t, 1, tried)
}

func TestUpstreamsAuthenticatedCases(t *testing.T) {
	v := loadStatefulVectors(t)
	require.Len(t, v.Authenticated, 16)
	for _, c := range v.Authenticated {
		state, now := v.start(t, c)
		for name, key := range c.TrustedIssuers {
			require.NoError(t, state.TrustIssuer(t.Context(), name, v.key(key), now))
		}
		trust, err := state.Trust(t.Context(), now)
		require.NoError(t, err)
		// A document is only ever read from its envelope, so a changed one goes inside.
		contract, passport := v.Signed[c.SignedContract].Envelope, v.Signed[c.SignedPassport].Envelope
		contract.Payload, passport.Payload = v.Contracts[c.Contract], v.Passports[c.Passport]
		chain, err := json.Marshal(contract)
		require.NoError(t, err)

		var ruling Ruling
		grant, refusal := NewVerifier(trust, GateOptions{}).Authenticate(chain, Signed[Passport](passport))
		if refusal == nil {
			ruling, err = state.Check(t.Context(), grant, c.Request, now)
			require.NoError(t, err)
		}
		assert.Equal(t, cmp.Or(c.Safe, c.Reference.Decision), ruling.Decision.String(), "%s: %v %v", c.Name, refusal, ruling.Reasons())
	}
}

func TestUpstreamsApprovedCases(t *testing.T) {
	v, stored := loadStatefulVectors(t), map[string]ApprovalRequest{}
	require.Len(t, v.Approved, 15)
	for _, c := range v.Approved {
		ctx, id := t.Context(), c.ApprovalRequest.ApprovalID
		state, now := v.start(t, c)
		stored[id] = cmp.Or(stored[id], c.ApprovalRequest)
		_, err := state.Ask(ctx, Approval{Request: stored[id], AgentKey: v.key("agent")}, "the call", v.Now)
		require.NoError(t, err)
		if c.ApproverKey != "" {
			require.NoError(t, state.TrustApprover(ctx, cmp.Or(c.SignedReceipt.Signer, "reviewer"), v.key(c.ApproverKey), v.Now))
		}
		refusal := state.Answer(ctx, id, c.SignedReceipt, v.Now)

		grant := v.plainGrant(t, c.Contract)
		var ruling Ruling
		for range c.PriorUses + 1 {
			ruling, err = state.Check(ctx, grant, c.Request, now)
			require.NoError(t, err)
			ruling, err = state.Redeem(ctx, ruling, id, grant, c.Request.AgentID, c.Request.Digest(), now)
			require.NoError(t, err)
			ruling, err = state.Spend(ctx, ruling, now)
			require.NoError(t, err)
		}
		assert.Equal(t, cmp.Or(c.Safe, c.Reference.Decision), ruling.Decision.String(), "%s: %v %v", c.Name, refusal, ruling.Reasons())
	}
}
