package daemon

import (
	"context"
	"sync"
	"time"

	"github.com/ambit/ambit/authority/control"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/home"
)

// tokenIssuer is the agent type of the home's key for tokens, which signs nothing else.
const tokenIssuer = "TOKEN_ISSUER"

// MintToken makes a token for a control plane that runs in h without OIDC.
func MintToken(ctx context.Context, h *home.Home, principal control.Principal, expires time.Time) (string, error) {
	if err := h.Create(); err != nil {
		return "", err
	}
	signer, err := h.Signer(ctx, tokenIssuer)
	if err != nil {
		return "", err
	}
	return control.MintToken(ctx, signer, principal, expires)
}

// localTokens accepts the tokens of the issuer's current key, so rotating that
// key withdraws them from a running server.
type localTokens struct {
	mu       sync.Mutex
	issuer   *did.Signer
	accepted control.Authenticator
	checked  time.Time
}

func (l *localTokens) Authenticate(ctx context.Context, token string, now time.Time) (control.Principal, error) {
	accepted, err := l.current(ctx, now)
	if err != nil {
		return control.Principal{}, err
	}
	return accepted.Authenticate(ctx, token, now)
}

// current looks for a rotation at most once a second.
func (l *localTokens) current(ctx context.Context, now time.Time) (control.Authenticator, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.Sub(l.checked).Abs() < time.Second {
		return l.accepted, nil
	}
	issuer, err := l.issuer.Refreshed(ctx)
	if err != nil {
		return nil, err
	}
	if l.accepted == nil || issuer.Key() != l.issuer.Key() {
		if l.accepted, err = control.LocalAuthenticator(issuer.Record()); err != nil {
			return nil, err
		}
	}
	l.issuer, l.checked = issuer, now
	return l.accepted, nil
}
