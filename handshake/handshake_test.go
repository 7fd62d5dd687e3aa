package handshake_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/envelope"
	"github.com/ambit/ambit/handshake"
	"github.com/ambit/ambit/internal/testenv"
	"github.com/ambit/ambit/store"
)

func lasting(lifetime time.Duration) option {
	return func(c *handshake.Config) { c.SessionLifetime = lifetime }
}

func withValues(conflicts []string, declared ...string) option {
	return func(c *handshake.Config) {
		c.Card = card.New("", declared, noon)
		c.Card.Values.ConflictsWith = conflicts
	}
}

func requireSchema(t *testing.T, envelopes ...*envelope.Envelope) {
	t.Helper()
	schema := testenv.OurSchema(t, "aip/envelope.schema.json")
	for _, e := range envelopes {
		require.NoError(t, schema.Validate(e.Bytes()), e.Type)
	}
}

func TestALightweightHandshakeSettlesTheIntersection(t *testing.T) {
	a, b := newPeer(), newPeer(lasting(time.Hour))
	m := meet(a, b)
	requireSchema(t, m.envelopes...)
	want := handshake.Terms{
		Initiator: handshake.Party{DID: a.DID(), Mode: handshake.Lightweight, Trust: handshake.HandshakeSigned},
		Responder: handshake.Party{DID: b.DID(), Mode: handshake.Lightweight, Trust: handshake.HandshakeSigned},
		Purpose:   "Ship it", Capabilities: []string{"review.code", "build.code"}, Unsupported: []string{"deploy.activate"}, ExpiresAt: noon.Add(time.Hour),
	}
	for _, session := range []*handshake.Session{m.initiator, m.responder} {
		assert.Equal(t, want, session.Terms())
		assert.Equal(t, handshake.Established, session.State(want.ExpiresAt.Add(-time.Second)))
		assert.Equal(t, handshake.Closed, session.State(want.ExpiresAt))
	}
	task := must(m.initiator.Submit(t.Context(), review, want.ExpiresAt.Add(-time.Second)))
	_, err := b.Receive(t.Context(), task.Bytes(), want.ExpiresAt)
	require.ErrorIs(t, err, envelope.ErrSessionExpired)
}

func TestRejections(t *testing.T) {
	none, honest := func(*handshake.Config) {}, withValues(nil, "honesty")
	declining := func(err error) option {
		return func(c *handshake.Config) {
			c.Accept = func(context.Context, did.DID, handshake.Proposal) error { return err }
		}
	}
	for name, c := range map[string]struct {
		initiator, responder option
		want                 envelope.Code
	}{
		"nothing shared":        {none, func(c *handshake.Config) { c.Capabilities = []string{"review.code.deep"} }, envelope.ErrCapabilityMismatch},
		"declined":              {none, declining(errDisk), envelope.ErrCapabilityMismatch},
		"declined with a code":  {none, declining(envelope.Code("AIP_ERR_044")), "AIP_ERR_044"},
		"initiator has no card": {none, honest, envelope.ErrCardRequired},
		"responder has no card": {honest, none, envelope.ErrCardRequired},
		"values conflict":       {withValues([]string{"profit"}, "honesty"), withValues(nil, "honesty", "profit"), envelope.ErrIncoherent},
		"values differ":         {honest, withValues(nil, "fairness"), envelope.ErrIncoherent},
		"card expired":          {honest, func(c *handshake.Config) { honest(c); c.Card.ExpiresAt = noon.Add(-time.Hour) }, envelope.ErrIncoherent},
	} {
		m := meet(newPeer(c.initiator), newPeer(c.responder))
		requireSchema(t, m.envelopes...)
		for _, session := range []*handshake.Session{m.initiator, m.responder} {
			assert.Equal(t, handshake.OfferRejected, session.State(noon), name)
			assert.ErrorIs(t, session.Err(noon), c.want, name)
			assert.Equal(t, handshake.SelfDeclared, session.PeerTrust(), name)
			assert.Zero(t, session.Terms(), name)
		}
		assert.NotContains(t, m.initiator.Err(noon).Error(), errDisk.Error(), name)
	}
}

func TestCoherentCardsAreExchanged(t *testing.T) {
	a, b := newPeer(withValues(nil, "honesty")), newPeer(withValues(nil, "honesty"))
	m := meet(a, b)
	assert.Equal(t, b.config.Card.ID, m.initiator.Terms().Responder.Card.ID)
	assert.Equal(t, a.config.Card.ID, m.responder.Terms().Initiator.Card.ID)
}

func TestAFaultInTheHandshakeChangesNothing(t *testing.T) {
	type body = map[string]any
	type fault struct {
		changes body
		want    envelope.Code
	}
	a, b, stranger := newPeer(), newPeer(), newPeer().DID()
	session, next, err := a.Offer(t.Context(), b.DID(), proposal, noon)
	require.NoError(t, err)
	for _, faults := range [][]fault{{
		{body{"agentDid": stranger}, envelope.ErrWrongSender},
		{body{"didRecord": must(stranger.Record())}, envelope.ErrIdentity},
		{body{"didRecord": did.Record{DID: a.DID(), Key: must(stranger.FirstKey())}}, envelope.ErrIdentity},
		{body{"alignmentCard": card.New(string(stranger), []string{"honesty"}, noon)}, envelope.ErrIdentity},
		{body{"requestedCaps": []string{"*"}}, envelope.ErrCapability},
		{body{"sessionSeconds": -1}, envelope.ErrBody},
		{body{"mode": nil}, envelope.ErrBody},
		{body{"extra": true}, envelope.ErrBody},
		{body{"purpose": strings.Repeat("x", handshake.MaxHandshakeSize)}, envelope.ErrTooLarge},
	}, {
		{body{"matchedCaps": []string{"review.code", "build.code", "test.code"}}, envelope.ErrTermsMismatch},
		{body{"unsupportedCapabilities": nil}, envelope.ErrTermsMismatch},
		{body{"sessionSeconds": 86401}, envelope.ErrTermsMismatch},
		{body{"inReplyTo": "other"}, envelope.ErrTermsMismatch},
		{body{"principalAttestation": []int{}}, envelope.ErrTermsMismatch},
	}, {
		{body{"inReplyTo": "other"}, envelope.ErrTermsMismatch},
		{body{"trustLevel": "ROOT"}, envelope.ErrBody},
	}, {
		{body{"inReplyTo": "other"}, envelope.ErrTermsMismatch},
		{body{"trustLevel": nil}, envelope.ErrBody},
	}} {
		before := session.State(noon)
		for _, f := range faults {
			assert.ErrorIs(t, b.refuse(a.reseal(next, next.Type, f.changes)), f.want, "%s %.80v", next.Type, f.changes)
		}
		if next.Type != "HANDSHAKE_OFFER" {
			assert.ErrorIs(t, b.refuse(a.reseal(next, envelope.TypeTask, nil)), envelope.ErrUnexpected)
		}
		_, err := b.Receive(t.Context(), next.Bytes(), noon.Add(5*time.Minute))
		assert.ErrorIs(t, err, envelope.ErrOfferExpired)
		assert.Equal(t, before, session.State(noon))
		assert.Equal(t, handshake.SelfDeclared, session.PeerTrust())

		answer := b.take(next).Answer
		assert.ErrorIs(t, b.refuse(next.Bytes()), envelope.ErrReplay)
		a, b, next = b, a, answer
	}
	assert.Equal(t, handshake.Established, session.State(noon))
}

func TestTasksKeepToTheTermsAndTheWorkflow(t *testing.T) {
	a, b := newPeer(), newPeer()
	m := meet(a, b)
	_, err := m.initiator.Submit(t.Context(), envelope.Task{Capability: "deploy.activate"}, noon)
	require.ErrorIs(t, err, envelope.ErrNotAgreed)
	_, err = m.responder.Submit(t.Context(), review, noon)
	require.ErrorIs(t, err, envelope.ErrUnexpected)

	task := must(m.initiator.Submit(t.Context(), review, noon))
	require.ErrorIs(t, b.refuse(a.reseal(task, task.Type, map[string]any{"capability": "test.code"})), envelope.ErrNotAgreed)
	assert.Equal(t, &review, b.take(task).Task)

	id := task.Hash().String()
	progress := must(m.responder.Report(t.Context(), envelope.Result{TaskID: id, Status: envelope.Running, Phase: envelope.Orient}, noon))
	require.ErrorIs(t, a.refuse(b.reseal(progress, progress.Type, map[string]any{"phase": "LEARN"})), envelope.ErrIllegalMove)
	a.take(progress)
	workflow, _ := m.initiator.Task(id)
	assert.Equal(t, envelope.Orient, workflow.Phase())

	failure := must(m.responder.Fail(t.Context(), id, envelope.ErrTaskFailed, noon))
	require.ErrorIs(t, a.take(failure).Fault, envelope.ErrTaskFailed)
	_, err = m.responder.Report(t.Context(), envelope.Result{TaskID: id, Status: envelope.Complete}, noon)
	require.ErrorIs(t, err, envelope.ErrUnknownTask)

	closing := must(m.responder.Close(t.Context(), noon))
	assert.Equal(t, handshake.Closed, a.take(closing).Session.State(noon))
	_, err = m.initiator.Submit(t.Context(), review, noon)
	require.ErrorIs(t, err, envelope.ErrSessionClosed)
	requireSchema(t, task, progress, failure, closing)
}

func TestAReplayedOfferIsRefusedAfterARestart(t *testing.T) {
	path, keys := filepath.Join(t.TempDir(), "state.db"), did.NewMemoryProvider()
	state := must(store.Open(t.Context(), path))
	same := func(c *handshake.Config) { c.Provider, c.Store = keys, state }
	m := meet(newPeer(), newPeer(same))
	require.NoError(t, state.Close())
	state = must(store.Open(t.Context(), path))
	defer state.Close()
	require.ErrorIs(t, newPeer(same).refuse(m.envelopes[0].Bytes()), envelope.ErrReplay)
	require.ErrorIs(t, newPeer(same).refuse(m.envelopes[2].Bytes()), envelope.ErrUnknownSession)
}

func TestRotatedPeersMeetAndARevokedKeyDoesNot(t *testing.T) {
	var directory did.Directory
	a, b := newPeer(), newPeer(func(c *handshake.Config) { c.Resolver = &directory })
	_, byOldKey, err := a.Offer(t.Context(), b.DID(), proposal, noon)
	require.NoError(t, err)
	for _, p := range []peer{a, b} {
		require.NoError(t, directory.Add(must(p.config.Provider.(*did.Keyring).Rotate(t.Context(), "AGENT", noon, must(p.DID().FirstKey())))))
	}
	require.ErrorIs(t, b.refuse(byOldKey.Bytes()), envelope.ErrKeyRetired)
	assert.Equal(t, handshake.Established, meet(a, b).initiator.State(noon))
}

func TestEachStepIsLoggedBeforeItTakesEffect(t *testing.T) {
	log := new(memoryLog)
	a, b := newPeer(func(c *handshake.Config) { c.Log = log }), newPeer()
	m := meet(a, b)
	log.err = errDisk
	_, err := m.initiator.Submit(t.Context(), review, noon)
	require.ErrorIs(t, err, errDisk)
	log.err = nil
	b.take(must(m.initiator.Submit(t.Context(), review, noon)))

	var types []string
	for _, event := range log.events {
		types = append(types, event.Type)
		assert.NotRegexp(t, "main.go|Ship it", string(event.Payload))
	}
	assert.Equal(t, []string{"HANDSHAKE_OFFER_SENT", "HANDSHAKE_REPLY_RECEIVED", "HANDSHAKE_CONFIRM_SENT", "HANDSHAKE_ACCEPT_RECEIVED", "TASK_SUBMITTED"}, types)
	assert.Contains(t, string(log.events[3].Payload), `"matchedCaps":["review.code","build.code"]`)
}

func TestRoutingAndTheSessionLimit(t *testing.T) {
	a := newPeer(func(c *handshake.Config) { c.MaxSessions = 4 })
	brief, long := meet(a, newPeer(lasting(time.Hour))).initiator, meet(a, newPeer()).initiator
	meet(a, newPeer(func(c *handshake.Config) { c.Capabilities = []string{"build.code"} }))
	meet(newPeer(), a)
	assert.Equal(t, []*handshake.Session{long, brief}, a.Route("review.code", handshake.HandshakeSigned, noon))
	assert.Equal(t, []*handshake.Session{long}, a.Route("review.code", handshake.SelfDeclared, noon.Add(time.Hour)))
	assert.Empty(t, a.Route("review.code", handshake.ZKPAttested, noon))
	assert.Empty(t, a.Route("deploy.activate", handshake.SelfDeclared, noon))

	_, _, err := a.Offer(t.Context(), newPeer().DID(), proposal, noon)
	require.ErrorIs(t, err, envelope.ErrBusy)
	_, _, err = a.Offer(t.Context(), newPeer().DID(), proposal, noon.Add(time.Hour))
	require.NoError(t, err, "an expired session makes room")
}

func TestBadConfigurationFailsAtConstruction(t *testing.T) {
	for want, spoil := range map[string]option{
		"DIDProvider":        func(c *handshake.Config) { c.Provider = nil },
		"Store":              func(c *handshake.Config) { c.Store = nil },
		"without a Verifier": func(c *handshake.Config) { c.MinTrust = handshake.ZKPAttested },
		"domain.verb":        func(c *handshake.Config) { c.Capabilities = []string{"build"} },
		"SessionLifetime":    lasting(-time.Hour),
	} {
		config := newPeer().config
		spoil(&config)
		_, err := handshake.NewAgent(t.Context(), config)
		assert.ErrorContains(t, err, want)
	}
}
