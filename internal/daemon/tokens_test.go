package daemon

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/authority/control"
	"github.com/ambit/ambit/did"
)

func TestRotatingTheIssuerWithdrawsItsTokensFromARunningServer(t *testing.T) {
	ctx, keys, now := t.Context(), did.NewMemoryProvider(), time.Now()
	mint := func() (*did.Signer, string) {
		issuer, err := did.NewSigner(ctx, keys, tokenIssuer)
		require.NoError(t, err)
		token, err := control.MintToken(ctx, issuer, control.Principal{Tenant: "acme", Subject: "ann"}, now.Add(time.Hour))
		require.NoError(t, err)
		return issuer, token
	}
	issuer, leaked := mint()
	server := &localTokens{issuer: issuer}
	_, err := server.Authenticate(ctx, leaked, now)
	require.NoError(t, err)

	_, err = keys.Rotate(ctx, tokenIssuer, now)
	require.NoError(t, err)
	_, fresh := mint()
	_, err = server.Authenticate(ctx, leaked, now.Add(time.Second))
	assert.ErrorIs(t, err, &control.Error{Code: "jwt_signature_invalid"})
	_, err = server.Authenticate(ctx, fresh, now.Add(time.Second))
	assert.NoError(t, err)
}
