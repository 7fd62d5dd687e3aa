package a2aguard_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json/v2"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/guard/a2aguard"
	"github.com/ambit/ambit/internal/testenv"
)

func TestAWidenedChainIsRefusedOutright(t *testing.T) {
	eachTransport(t, func(t *testing.T, transport a2a.TransportProtocol) {
		b := serve(t, transport, everything)
		manager := b.delegate(b.caller(refundsUpTo(500)), refundsUpTo(100))
		clerk := b.delegate(manager, refundsUpTo(50))
		link, err := clerk.Chain.Links[1].Open(manager.Signer.Key(), string(manager.Signer.DID()))
		require.NoError(t, err)
		link.Capabilities = contractFor(t, nil, refundsUpTo(400)).Capabilities
		clerk.Chain.Links[1], err = authority.Sign(t.Context(), link, manager.Signer, link.Issuer)
		require.NoError(t, err)
		client := b.dial(clerk)

		assert.ErrorIs(t, errorOf(client.SendMessage(t.Context(), refund(300))), guard.ErrDenied)
		err = errorOf(client.SendMessage(t.Context(), refund(20))) // within every link
		assert.ErrorIs(t, err, guard.ErrDenied)
		assert.ErrorContains(t, err, "link 2 ("+link.DelegationID+")")
		assert.ErrorContains(t, err, authority.ErrWider.Error())
		assert.Equal(t, "deny", b.lastDecision().Decision)
		assert.Zero(t, b.runs.Load())
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestCredentialsHoldForOneRequestOfTheirHolder(t *testing.T) {
	b := serve(t, jsonRPC, everything)
	refuses := func(client *a2aclient.Client, why string) {
		t.Helper()
		err := errorOf(client.SendMessage(t.Context(), refund(20)))
		assert.ErrorIs(t, err, guard.ErrDenied)
		assert.ErrorContains(t, err, why)
	}

	thief, late, revoked, edited := b.caller(everything), b.caller(everything), b.caller(everything), b.caller(everything)
	thief.Signer = newSigner(t)
	refuses(b.dial(thief), "has not proved")
	late.Now = func() time.Time { return time.Now().Add(-2 * authority.ProofLifetime) }
	refuses(b.dial(late), "the proof dates from")
	refuses(b.dial(newBilling(t, everything).caller(everything)), "not a trusted issuer")
	require.NoError(t, b.Guard().Operator().Revoke(t.Context(), string(revoked.Signer.DID()), "left"))
	refuses(b.dial(revoked), "revoked")

	misaddressed, err := a2aguard.Dial(t.Context(), a2aguard.Peer{URL: b.http.URL, AgentID: "another"}, b.caller(everything))
	require.NoError(t, err)
	refuses(misaddressed, "another chain, verifier or call")

	edited.HTTP = &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		if r.Body != nil {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(bytes.Replace(body, []byte(`"amount":20`), []byte(`"amount":99`), 1)))
		}
		return http.DefaultTransport.RoundTrip(r)
	})}
	refuses(b.dial(edited), "another chain, verifier or call")
	assert.Zero(t, b.runs.Load())

	replaying, firstProof := b.caller(everything), ""
	replaying.HTTP = &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		if firstProof == "" {
			firstProof = r.Header.Get("Ambit-Proof")
		}
		r.Header.Set("Ambit-Proof", firstProof)
		return http.DefaultTransport.RoundTrip(r)
	})}
	client := b.dial(replaying)
	send(t, client, refund(20))
	refuses(client, "has been used")
}

func TestAProofSurvivesTheTransport(t *testing.T) {
	eachTransport(t, func(t *testing.T, transport a2a.TransportProtocol) {
		b := serve(t, transport, everything)
		client := b.dial(b.caller(everything))
		type order struct {
			ID    int64   `json:"id"`
			Note  string  `json:"note,omitempty"`
			Price float64 `json:"price"`
		}
		testenv.Check(t, func(r *rapid.T) {
			text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"<&>\u2028", "\xff"})).Draw(r, "text")
			data := a2a.NewDataPart(order{rapid.Int64().Draw(r, "id"), text, rapid.Float64().Draw(r, "price")})
			file := a2a.NewRawPart(rapid.SliceOfN(rapid.Byte(), 1, 9).Draw(r, "raw"))
			file.Filename = text
			params := message(data, a2a.NewTextPart(text), file, a2a.NewFileURLPart("https://files.example/a", "text/plain"))
			params.Metadata = map[string]any{"n": rapid.Int().Draw(r, "n"), "none": nil}
			require.NoError(r, errorOf(client.SendMessage(t.Context(), params)))
		})
	})
}

func TestAProofCoversTheTenantThatIsSent(t *testing.T) {
	for _, tenant := range []string{"", "acme"} {
		b := serve(t, jsonRPC, everything, func(agent *a2a.AgentCard) { agent.SupportedInterfaces[0].Tenant = tenant })
		assert.NoError(t, errorOf(b.dial(b.caller(everything)).SendMessage(a2a.AttachTenant(t.Context(), "incoming"), say("hello"))))
		assert.Equal(t, tenant != "", bytes.Contains(b.lastDecision().Arguments, []byte(`"tenant"`)))
	}
}

// FuzzCredentials holds a good chain and a proof for some other request.
func FuzzCredentials(f *testing.F) {
	b := newBilling(f, everything)
	caller := b.caller(everything)
	proof, err := caller.Chain.Prove(f.Context(), caller.Signer, b.Guard().AgentID(), authority.Request{AgentID: string(caller.Signer.DID())}, time.Now())
	require.NoError(f, err)
	chainJSON, err := json.Marshal(caller.Chain)
	require.NoError(f, err)
	proofJSON, err := json.Marshal(proof)
	require.NoError(f, err)
	f.Add(chainJSON, proofJSON)
	f.Add(chainJSON, []byte("null"))
	f.Add([]byte("null"), []byte("{}"))
	f.Add([]byte(""), []byte("["))
	f.Fuzz(func(t *testing.T, chain, proof []byte) {
		encode := base64.RawURLEncoding.EncodeToString
		ctx, _ := a2asrv.NewCallContext(t.Context(), a2asrv.NewServiceParams(map[string][]string{"Ambit-Chain": {encode(chain)}, "Ambit-Proof": {encode(proof)}}))
		assert.Error(t, errorOf(b.handler.SendMessage(ctx, say("hello"))))
		assert.Zero(t, b.runs.Load())
	})
}
