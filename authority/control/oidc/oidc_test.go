package oidc_test

import (
	"encoding/base64"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/authority/control"
	"github.com/ambit/ambit/authority/control/oidc"
	"github.com/ambit/ambit/internal/oidctest"
)

type rig struct {
	*oidctest.Provider
	t             *testing.T
	now           time.Time
	authenticator control.Authenticator
}

func newRig(t *testing.T) *rig {
	provider := oidctest.Start(t)
	authenticator, err := oidc.New(t.Context(), oidc.Config{Issuer: provider.URL, Audience: oidctest.Audience})
	require.NoError(t, err)
	return &rig{provider, t, time.Date(2026, 9, 15, 12, 0, 0, 0, time.UTC), authenticator}
}

func (r *rig) claims() map[string]any { return r.Claims(r.now, "acme", "alice", "approver") }

func (r *rig) token() string { return r.Sign(r.t, r.claims(), nil) }

// answer is "ok", the code of a 401, or "unavailable".
func (r *rig) answer(token string) string {
	principal, err := r.authenticator.Authenticate(r.t.Context(), token, r.now)
	if refusal, ok := errors.AsType[*control.Error](err); ok {
		assert.Equal(r.t, 401, refusal.Status)
		return refusal.Code
	}
	if err != nil {
		return "unavailable"
	}
	assert.Equal(r.t, control.Principal{Tenant: "acme", Subject: "alice", Roles: []control.Role{control.Approver}}, principal)
	return "ok"
}

func TestAlgorithms(t *testing.T) {
	for _, algorithm := range []string{"RS256", "RS384", "RS512", "ES256", "ES384", "ES512", "EdDSA"} {
		r := newRig(t)
		r.Rotate(t, algorithm)
		assert.Equal(t, "ok", r.answer(r.token()), algorithm)
	}
	r := newRig(t)
	_, rest, _ := strings.Cut(r.token(), ".")
	for _, algorithm := range []string{"none", "HS256", "PS256", ""} {
		header := base64.RawURLEncoding.EncodeToString([]byte(`{"kid":"k","alg":"` + algorithm + `"}`))
		assert.Equal(t, "jwt_algorithm_unsupported", r.answer(header+"."+rest))
	}
	assert.Zero(t, r.Fetches.Load())
}

func TestClaims(t *testing.T) {
	r := newRig(t)
	now := r.now.Unix()
	for _, test := range []struct {
		claim string
		value any
		want  string
	}{
		{"iss", r.URL + "/", "jwt_issuer_invalid"},
		{"aud", []string{"other", oidctest.Audience}, "ok"},
		{"aud", "other", "jwt_audience_invalid"},
		{"aud", nil, "jwt_audience_invalid"},
		{"exp", nil, "jwt_expiry_required"},
		{"exp", "never", "jwt_claims_invalid"},
		{"exp", now - 59, "ok"},
		{"exp", now - 61, "jwt_expired"},
		{"nbf", now + 59, "ok"},
		{"nbf", now + 61, "jwt_not_yet_valid"},
		{"sub", "", "jwt_subject_required"},
		{"tenant_id", nil, "jwt_tenant_required"},
		{"tenant_id", 7, "jwt_claims_invalid"},
		{"Tenant_ID", "other", "ok"},
		{"roles", "approver", "jwt_claims_invalid"},
	} {
		claims := r.claims()
		if claims[test.claim] = test.value; test.value == nil {
			delete(claims, test.claim)
		}
		assert.Equal(t, test.want, r.answer(r.Sign(t, claims, nil)), "%s: %v", test.claim, test.value)
	}
}

func TestHeaders(t *testing.T) {
	r := newRig(t)
	for want, header := range map[string]map[jose.HeaderKey]any{
		"ok":                    {"typ": "at+jwt"},
		"jwt_type_invalid":      {"typ": "logout+jwt"},
		"jwt_kid_required":      {"kid": ""},
		"jwt_signature_invalid": {"kid": "unknown"},
		"jwt_malformed":         {"crit": []string{"b64"}},
	} {
		assert.Equal(t, want, r.answer(r.Sign(t, r.claims(), header)))
	}
	for _, token := range []string{"", "a.b", "a.b.c", r.token() + ".d", r.token() + "="} {
		assert.Equal(t, "jwt_malformed", r.answer(token))
	}
}

func TestARememberedTokenStillExpires(t *testing.T) {
	r := newRig(t)
	token := r.token()
	r.now = r.now.Add(time.Hour + 59*time.Second)
	require.Equal(t, "ok", r.answer(token))
	r.now = r.now.Add(2 * time.Second)
	assert.Equal(t, "jwt_expired", r.answer(token))
}

func TestRotation(t *testing.T) {
	r := newRig(t)
	require.Equal(t, "ok", r.answer(r.token()))
	r.Rotate(t, "EdDSA")
	withdrawn := r.token()
	assert.Equal(t, "ok", r.answer(withdrawn), "a new key works at once")
	r.Rotate(t, "ES256")
	r.now = r.now.Add(5 * time.Minute)
	assert.Equal(t, "jwt_signature_invalid", r.answer(withdrawn), "a withdrawn key lapses, though no new one was seen")
}

func TestFetchesAreThrottled(t *testing.T) {
	r := newRig(t)
	stranger := oidctest.Start(t)
	for range 100 {
		require.Equal(t, "jwt_signature_invalid", r.answer(stranger.Sign(t, r.claims(), nil)))
	}
	assert.EqualValues(t, 3, r.Fetches.Load())
	assert.Equal(t, "ok", r.answer(r.token()))
	r.Rotate(t, "ES256")
	r.now = r.now.Add(5 * time.Second)
	assert.Equal(t, "ok", r.answer(r.token()))
}

func TestAnOutage(t *testing.T) {
	r := newRig(t)
	require.Equal(t, "ok", r.answer(r.token()))
	r.Down.Store(true)
	assert.Equal(t, "ok", r.answer(r.token()), "fresh keys outlast it")
	r.now = r.now.Add(5 * time.Minute)
	for range 20 {
		require.Equal(t, "unavailable", r.answer(r.token()))
	}
	assert.EqualValues(t, 1+3, r.Fetches.Load())
	r.Down.Store(false)
	r.now = r.now.Add(5 * time.Second)
	assert.Equal(t, "ok", r.answer(r.token()))
}

func TestBadConfiguration(t *testing.T) {
	provider := oidctest.Start(t)
	for want, config := range map[string]oidc.Config{
		"audience":      {Issuer: provider.URL},
		"must be https": {Issuer: provider.URL, Audience: "a", JWKS: "http://keys.example/jwks"},
		"discover":      {Issuer: provider.URL + "/elsewhere", Audience: "a"},
	} {
		_, err := oidc.New(t.Context(), config)
		assert.ErrorContains(t, err, want)
	}
}
