// Racing gnark would take longer than all the other tests of the package.

//go:build !race

package handshake_test

import (
	"context"
	"encoding/json/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/attest"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/envelope"
	"github.com/ambit/ambit/handshake"
)

type principalProvider struct {
	did.DIDProvider
	commitment string
}

func (p principalProvider) Principal(context.Context) (did.Principal, error) {
	return did.Principal{ID: "acme", Commitment: p.commitment}, nil
}

func TestAttestationWithRealProofs(t *testing.T) {
	key, secret := must(attest.Setup(t.Context())), must(attest.NewSecret("acme"))
	var first, second attest.Tree
	require.NoError(t, first.Add(secret.Commitment()))
	require.NoError(t, second.Add(must(attest.NewSecret("other")).Commitment(), secret.Commitment()))
	prover := must(attest.NewProver(key, secret, must(first.Membership(secret.Commitment())), must(second.Membership(secret.Commitment()))))
	member := func(c *handshake.Config) {
		c.Provider, c.Prover = principalProvider{c.Provider, prover.Commitment()}, prover
	}
	requiring := func(level handshake.TrustLevel, issuers attest.Issuers) option {
		return func(c *handshake.Config) {
			c.MinTrust, c.Verifier = level, must(attest.NewVerifier(attest.VerifierConfig{Key: key.VerifyingKey(), Issuers: issuers, Store: c.Store}))
		}
	}
	one, both := attest.Issuers{"first": {first.Root()}}, attest.Issuers{"first": {first.Root()}, "second": {second.Root()}}

	t.Run("levels 2 and 3", func(t *testing.T) {
		a := newPeer(member, requiring(handshake.SelfDeclared, one))
		m := meet(a, newPeer(member, requiring(handshake.MultiIssuer, both)))
		requireSchema(t, m.envelopes...)
		assert.Equal(t, handshake.ZKPAttested, m.initiator.PeerTrust())
		assert.Equal(t, handshake.MultiIssuer, m.responder.PeerTrust())
		assert.Equal(t, []string{"first", "second"}, m.responder.PeerIssuers())
		assert.Equal(t, m.initiator.Terms(), m.responder.Terms())

		unattested := meet(a, newPeer()).initiator
		assert.Equal(t, []*handshake.Session{m.initiator, unattested}, a.Route("build.code", handshake.HandshakeSigned, noon))
	})

	t.Run("too little trust", func(t *testing.T) {
		withoutPrincipal := func(c *handshake.Config) { c.Prover = prover }
		for _, m := range []meeting{
			meet(newPeer(withoutPrincipal), newPeer(requiring(handshake.ZKPAttested, one))),
			meet(newPeer(requiring(handshake.ZKPAttested, one)), newPeer()),
			meet(newPeer(member), newPeer(requiring(handshake.ZKPAttested, attest.Issuers{"empty": {new(attest.Tree).Root()}}))),
		} {
			assert.ErrorIs(t, m.initiator.Err(noon), envelope.ErrTrustTooLow)
			assert.ErrorIs(t, m.responder.Err(noon), envelope.ErrTrustTooLow)
		}
	})

	t.Run("a lifted or repeated proof", func(t *testing.T) {
		verifier, owner := newPeer(requiring(handshake.ZKPAttested, one)), newPeer(member)
		confirmOf := func(p peer) *envelope.Envelope {
			_, offer, err := p.Offer(t.Context(), verifier.DID(), proposal, noon)
			return p.take(verifier.take(must(offer, err)).Answer).Answer
		}
		genuine, thief := confirmOf(owner), newPeer(member)
		var lifted map[string]any
		require.NoError(t, json.Unmarshal(genuine.Body, &lifted))
		delete(lifted, "inReplyTo")
		again := confirmOf(owner)
		require.ErrorIs(t, verifier.refuse(owner.reseal(again, again.Type, lifted)), envelope.ErrWrongBinding)
		require.ErrorIs(t, verifier.refuse(thief.reseal(confirmOf(thief), again.Type, lifted)), envelope.ErrWrongBinding)

		assert.Equal(t, handshake.ZKPAttested, verifier.take(genuine).Session.PeerTrust())
		require.ErrorIs(t, verifier.refuse(again.Bytes()), envelope.ErrNullifierSpent)
	})
}

func TestEveryAttestationFaultHasACode(t *testing.T) {
	for _, fault := range []interface{ FaultName() string }{
		attest.ErrMalformed, attest.ErrKeyMismatch, attest.ErrUntrustedRoot, attest.ErrWrongEpoch, attest.ErrWrongBinding, attest.ErrInvalidProof, attest.ErrSpent,
	} {
		_, found := envelope.CodeNamed(fault.FaultName())
		assert.True(t, found, fault.FaultName())
	}
}
