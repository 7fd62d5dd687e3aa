package control_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/authority/control"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/store"
)

func TestEveryReplyHasTheProtectiveHeaders(t *testing.T) {
	r := newRig(t, store.NewMemory())
	for method, status := range map[string]int{"OPTIONS": 204, "GET": 200, "DELETE": 401} {
		response := r.sendUnchecked("", method, "/healthz", nil)
		assert.Equal(t, status, response.Code)
		for name, want := range map[string]string{"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY", "Referrer-Policy": "no-referrer"} {
			assert.Equal(t, want, response.Header().Get(name))
		}
	}
}

func TestOnlyTheIssuersTokensCount(t *testing.T) {
	r, other := newRig(t, store.NewMemory()), newRig(t, store.NewMemory())
	assert.Equal(t, "jwt_signature_invalid", r.answer(other.admin(), "GET", "/v1/events", ""))
	assert.Equal(t, http.StatusOK, r.send("bearer "+r.admin().Token, "GET", "/v1/events", nil).Code)
	assert.Equal(t, http.StatusUnauthorized, r.send("Basic "+r.admin().Token, "GET", "/v1/events", nil).Code)
	r.wait(366 * 24 * time.Hour)
	assert.Equal(t, "jwt_expired", r.answer(r.admin(), "GET", "/v1/events", ""))
}

func TestThereIsNoServerWithoutTokensOrAKey(t *testing.T) {
	signer := newSigner(t)
	authenticator, err := control.LocalAuthenticator(signer.Record())
	require.NoError(t, err)
	_, err = control.New(t.Context(), control.Config{Store: store.NewMemory(), Signer: signer})
	assert.ErrorContains(t, err, "authenticator")
	_, err = control.New(t.Context(), control.Config{Store: store.NewMemory(), Authenticator: authenticator})
	assert.ErrorIs(t, err, did.ErrNoProvider)
}

func TestAClientTakesNoOtherPageForConsent(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"redirect":     func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
		"page":         func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<p>Sign in")) },
		"empty object": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("{}")) },
	} {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		client := control.Client{URL: server.URL}
		_, err := client.Consume(t.Context(), "approval", "digest")
		assert.Error(t, err, name)
		event, _ := client.Check(t.Context(), refund("contract", "{}"))
		assert.Equal(t, authority.Deny, event.Decision, name)
	}
}

func FuzzToken(f *testing.F) {
	signer := newSigner(f)
	authenticator, err := control.LocalAuthenticator(signer.Record())
	require.NoError(f, err)
	valid, err := control.MintToken(f.Context(), signer, control.Principal{Tenant: "acme", Subject: "alice"}, noon.Add(time.Hour))
	require.NoError(f, err)
	for _, seed := range []string{valid, valid[:40] + "\n" + valid[40:], valid + "\n", "e30.e30.", ".."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, token string) {
		_, err := authenticator.Authenticate(t.Context(), token, noon)
		if token == valid {
			require.NoError(t, err)
			return
		}
		var refusal *control.Error
		require.ErrorAs(t, err, &refusal)
	})
}
