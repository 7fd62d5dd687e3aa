// Package oidctest is an OpenID Connect provider on loopback that signs real tokens.
package oidctest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json/v2"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/require"
)

// Audience is the aud of the provider's tokens.
const Audience = "ambit"

// Provider serves discovery and one key, until its test ends.
type Provider struct {
	URL     string
	Fetches atomic.Int64 // of its keys
	Down    atomic.Bool

	key atomic.Pointer[jose.JSONWebKey]
}

// Start starts a provider with an ES256 key.
func Start(t testing.TB) *Provider {
	p := &Provider{}
	p.Rotate(t, "ES256")
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.MarshalWrite(w, map[string]string{"issuer": p.URL, "jwks_uri": p.URL + "/keys"})
	})
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		if p.Fetches.Add(1); p.Down.Load() {
			http.Error(w, "the provider's own trouble", http.StatusBadGateway)
			return
		}
		_ = json.MarshalWrite(w, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{p.key.Load().Public()}})
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

// Rotate replaces the provider's key with a new one for an algorithm.
func (p *Provider) Rotate(t testing.TB, algorithm string) {
	var key crypto.Signer
	var err error
	curves := map[string]elliptic.Curve{"ES256": elliptic.P256(), "ES384": elliptic.P384(), "ES512": elliptic.P521()}
	switch {
	case algorithm == "EdDSA":
		_, key, err = ed25519.GenerateKey(rand.Reader)
	case curves[algorithm] != nil:
		key, err = ecdsa.GenerateKey(curves[algorithm], rand.Reader)
	default:
		key, err = rsa.GenerateKey(rand.Reader, 2048)
	}
	require.NoError(t, err)
	p.key.Store(&jose.JSONWebKey{Key: key, KeyID: rand.Text(), Algorithm: algorithm, Use: "sig"})
}

// Claims are those of a token that is good for an hour from now.
func (p *Provider) Claims(now time.Time, tenant, subject string, roles ...string) map[string]any {
	return map[string]any{"iss": p.URL, "aud": Audience, "exp": now.Add(time.Hour).Unix(), "tenant_id": tenant, "sub": subject, "roles": roles}
}

// Sign makes a token. The members of header join or replace the usual ones.
func (p *Provider) Sign(t testing.TB, claims map[string]any, header map[jose.HeaderKey]any) string {
	key := p.key.Load()
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.SignatureAlgorithm(key.Algorithm), Key: key}, &jose.SignerOptions{ExtraHeaders: header})
	require.NoError(t, err)
	payload, err := json.Marshal(claims)
	require.NoError(t, err)
	signed, err := signer.Sign(payload)
	require.NoError(t, err)
	token, err := signed.CompactSerialize()
	require.NoError(t, err)
	return token
}
