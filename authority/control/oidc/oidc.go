// Package oidc lets a control plane accept the access tokens of an OpenID
// Connect provider. The provider must put tenant_id and roles in its tokens.
//
// Keys are fetched on first use and trusted for five minutes. A token that they
// do not verify causes one more fetch, so a new key works at once; such fetches
// are throttled to a burst of three and then one every five seconds.
package oidc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"

	"github.com/ambit/ambit/authority/control"
)

// Config names a provider.
type Config struct {
	Issuer   string // the exact iss of its tokens
	Audience string // what their aud must be or hold
	JWKS     string // the address of its keys; if empty, found by discovery

	// Transport reaches the provider. The default is http.DefaultTransport.
	Transport http.RoundTripper
}

const fetchTimeout = 5 * time.Second

// New returns an authenticator. It asks the provider something only if there
// is no JWKS address.
func New(ctx context.Context, config Config) (control.Authenticator, error) {
	if config.Issuer == "" || config.Audience == "" {
		return nil, errors.New("oidc: an issuer and an audience are required")
	}
	client := &http.Client{Timeout: fetchTimeout, Transport: secureTransport{cmp.Or(config.Transport, http.DefaultTransport)}}
	if config.JWKS == "" {
		var err error
		if config.JWKS, err = discover(gooidc.ClientContext(ctx, client), config.Issuer); err != nil {
			return nil, fmt.Errorf("oidc: discover %s: %w", config.Issuer, err)
		}
	}
	address, err := url.Parse(config.JWKS)
	if err == nil {
		err = checkSecure(address)
	}
	if err != nil {
		return nil, fmt.Errorf("oidc: the address of the keys: %w", err)
	}
	return control.NewAuthenticator(config.Issuer, config.Audience, newKeySet(config.JWKS, client))
}

func discover(ctx context.Context, issuer string) (jwks string, err error) {
	provider, err := gooidc.NewProvider(ctx, issuer)
	if err != nil {
		return "", err
	}
	var metadata struct {
		JWKS string `json:"jwks_uri"`
	}
	err = provider.Claims(&metadata)
	return metadata.JWKS, err
}

// checkSecure refuses an address at which anyone on the path could swap the keys.
func checkSecure(address *url.URL) error {
	ip, _ := netip.ParseAddr(address.Hostname())
	if address.Scheme == "https" || address.Scheme == "http" && (ip.IsLoopback() || address.Hostname() == "localhost") {
		return nil
	}
	return fmt.Errorf("%q must be https, or http on loopback", address.Redacted())
}

// secureTransport holds every request, redirects too, to checkSecure, and caps the reply.
type secureTransport struct{ next http.RoundTripper }

func (t secureTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	const largestReply = 1 << 20
	if err := checkSecure(request.URL); err != nil {
		return nil, err
	}
	response, err := t.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, largestReply)
	}
	return response, err
}
