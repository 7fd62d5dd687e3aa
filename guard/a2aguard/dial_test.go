package a2aguard_test

import (
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/guard/a2aguard"
)

func TestBothCardsArePublished(t *testing.T) {
	b := serve(t, jsonRPC, everything)
	agent, err := agentcard.DefaultResolver.Resolve(t.Context(), b.http.URL)
	require.NoError(t, err)
	require.Len(t, agent.Capabilities.Extensions, 2)
	assert.Equal(t, card.A2AExtensionURI, agent.Capabilities.Extensions[0].URI)
	assert.Equal(t, a2aguard.ExtensionURI, agent.Capabilities.Extensions[1].URI)

	response, err := b.http.Client().Get(b.http.URL + card.WellKnownPath)
	require.NoError(t, err)
	defer response.Body.Close()
	published, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.NoError(t, card.Validate(published))

	_, err = b.Cards(&a2a.AgentCard{Signatures: make([]a2a.AgentCardSignature, 1)}, honestCard(), nil)
	assert.ErrorContains(t, err, "signature")
}

func TestNoWorkGoesToAnIncoherentPeer(t *testing.T) {
	b := serve(t, jsonRPC, everything)
	for why, change := range map[string]func(*a2aguard.Caller){
		"declares 'privacy'": func(c *a2aguard.Caller) { c.Card.Values.ConflictsWith = []string{"privacy"} },
		"score 0.50":         func(c *a2aguard.Caller) { c.TaskValues = []string{"honesty", "fairness"} },
		"expired":            func(c *a2aguard.Caller) { c.Card.ExpiresAt = time.Now().Add(-time.Hour) },
	} {
		caller := b.caller(everything)
		change(&caller)
		_, err := a2aguard.Dial(t.Context(), b.peer(), caller)
		assert.ErrorIs(t, err, a2aguard.ErrIncoherent)
		assert.ErrorContains(t, err, why)
	}

	caller, now := b.caller(everything), time.Now()
	caller.Card.ExpiresAt, caller.Now = now.Add(time.Minute), func() time.Time { return now }
	client := b.dial(caller)
	now = now.Add(time.Hour)
	assert.ErrorIs(t, errorOf(client.SendMessage(t.Context(), say("hello"))), a2aguard.ErrIncoherent)
	assert.Zero(t, b.runs.Load())
}

// peerAt answers in memory as https://peer.example, and fails the test if asked as any other.
func peerAt(t testing.TB, agentCard string) *http.Client {
	t.Helper()
	alignment, err := json.Marshal(honestCard())
	require.NoError(t, err)
	return &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		assert.Equal(t, "https://peer.example", strings.TrimSuffix(strings.ToLower(r.URL.Scheme+"://"+strings.TrimSuffix(r.URL.Host, ":")), ":443"))
		w := httptest.NewRecorder()
		switch r.URL.Path {
		case "/.well-known/agent-card.json":
			_, _ = w.WriteString(agentCard)
		case card.WellKnownPath, "/card":
			_, _ = w.Write(alignment)
		case "/moved":
			http.Redirect(w, r, "/card", http.StatusFound)
		case "/away":
			http.Redirect(w, r, "https://other.example/card", http.StatusTemporaryRedirect)
		default:
			http.NotFound(w, r)
		}
		return w.Result(), nil
	})}
}

func agentCardWith(endpoint, member string) string {
	return fmt.Sprintf(`{"supportedInterfaces": [null, {"url": %q, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}], %s}`, endpoint, member)
}

func referringTo(location string) string {
	return agentCardWith("https://peer.example/away", fmt.Sprintf(`"alignment": {"$ref": %q}`, location))
}

func TestNothingLeavesThePeersOrigin(t *testing.T) {
	caller := newBilling(t, everything).caller(everything)
	for agentCard, want := range map[string]error{
		referringTo("/card"):                                    nil,
		referringTo("/moved"):                                   nil,
		referringTo("https://PEER.example:443/card"):            nil,
		referringTo("/away"):                                    a2aguard.ErrForeignOrigin,
		referringTo("//other.example/card"):                     a2aguard.ErrForeignOrigin,
		referringTo("http://peer.example/card"):                 a2aguard.ErrForeignOrigin,
		referringTo("https://peer.example:8443/card"):           a2aguard.ErrForeignOrigin,
		referringTo("https://peer.example@other.example/card"):  a2aguard.ErrForeignOrigin,
		agentCardWith("https://peer.example", `"name": "bare"`): card.ErrNoAlignment,

		agentCardWith("https://other.example", `"alignment": {"$ref": "/card"}`):                                          a2aguard.ErrForeignOrigin,
		agentCardWith("https://peer.example/away", `"capabilities": {"extensions": [{"uri": "urn:aap:alignment-card"}]}`): nil,
	} {
		caller.HTTP = peerAt(t, agentCard)
		client, err := a2aguard.Dial(t.Context(), a2aguard.Peer{URL: "https://peer.example", AgentID: "peer"}, caller)
		if assert.ErrorIs(t, err, want, agentCard) && want == nil {
			assert.ErrorIs(t, errorOf(client.SendMessage(t.Context(), say("hello"))), a2aguard.ErrForeignOrigin)
		}
	}
}

func FuzzAgentCard(f *testing.F) {
	caller := newBilling(f, everything).caller(everything)
	for _, seed := range []string{referringTo("/card"), referringTo("/away"), `{"alignment": {}}`, "null", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, agentCard string) {
		caller.HTTP = peerAt(t, agentCard)
		client, err := a2aguard.Dial(t.Context(), a2aguard.Peer{URL: "https://peer.example", AgentID: "peer"}, caller)
		assert.NotEqual(t, err == nil, client == nil)
	})
}
