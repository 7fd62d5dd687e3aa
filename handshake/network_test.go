package handshake_test

import (
	"bytes"
	"encoding/json/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/envelope"
	"github.com/ambit/ambit/handshake"
	"github.com/ambit/ambit/internal/testenv"
)

// network carries envelopes between two honest agents, as badly as it likes.
type network struct {
	agents   map[did.DID]peer
	now      time.Time
	history  []*envelope.Envelope // all that was ever sent
	pending  []*envelope.Envelope
	sessions []*handshake.Session
	accepted map[envelope.Hash]bool
}

func (n *network) post(e *envelope.Envelope, err error) {
	if e != nil && err == nil {
		n.history, n.pending = append(n.history, e), append(n.pending, e)
	}
}

func (n *network) states() (states []handshake.State) {
	for _, session := range n.sessions {
		states = append(states, session.State(n.now))
	}
	return states
}

func (n *network) deliver(t *rapid.T, to did.DID, data []byte) {
	before := n.states()
	delivery, err := n.agents[to].Receive(t.Context(), data, n.now)
	if err != nil {
		require.NotEqual(t, envelope.ErrInternal, envelope.ErrorFor(err).Code, err)
		require.Equal(t, before, n.states(), "a fault changed a session")
		return
	}
	e := delivery.Envelope
	require.True(t, slices.ContainsFunc(n.history, func(sent *envelope.Envelope) bool { return bytes.Equal(sent.Bytes(), e.Bytes()) }), "nobody sent it")
	require.False(t, n.accepted[e.Hash()], "accepted twice")
	require.True(t, e.Previous == envelope.Hash{} || n.accepted[e.Previous], "accepted out of order")
	n.accepted[e.Hash()] = true
	n.pending = slices.DeleteFunc(n.pending, func(sent *envelope.Envelope) bool { return sent.Hash() == e.Hash() })
	if !slices.Contains(n.sessions, delivery.Session) {
		n.sessions = append(n.sessions, delivery.Session)
	}
	n.post(delivery.Answer, nil)
	if delivery.Task != nil {
		n.post(delivery.Session.Report(t.Context(), envelope.Result{TaskID: e.Hash().String(), Status: envelope.Complete}, n.now))
	}
}

// spliced gives one envelope a member of another.
func spliced(t *rapid.T, into, from *envelope.Envelope) []byte {
	var target, source map[string]any
	require.NoError(t, json.Unmarshal(into.Bytes(), &target))
	require.NoError(t, json.Unmarshal(from.Bytes(), &source))
	name := rapid.SampledFrom([]string{"body", "sessionId", "previousHash", "messageType", "signature", "from", "to"}).Draw(t, "member")
	target[name] = source[name]
	return must(json.Marshal(target))
}

func (n *network) misbehave(t *rapid.T) {
	pick := func() *envelope.Envelope { return n.history[rapid.IntRange(0, len(n.history)-1).Draw(t, "envelope")] }
	switch e := pick(); rapid.SampledFrom([]string{"repeat or reorder", "flip", "splice", "reflect", "drop", "delay"}).Draw(t, "fault") {
	case "repeat or reorder":
		n.deliver(t, e.To, e.Bytes())
	case "flip":
		altered := bytes.Clone(e.Bytes())
		altered[rapid.IntRange(0, 4000).Draw(t, "at")%len(altered)] ^= rapid.ByteMin(1).Draw(t, "by")
		n.deliver(t, e.To, altered)
	case "splice":
		n.deliver(t, e.To, spliced(t, e, pick()))
	case "reflect":
		n.deliver(t, e.From, e.Bytes())
	case "drop":
		n.pending = slices.DeleteFunc(n.pending, func(sent *envelope.Envelope) bool { return sent == e })
	case "delay":
		n.now = n.now.Add(time.Duration(rapid.IntRange(1, 120).Draw(t, "seconds")) * time.Second)
	}
}

func (n *network) step(t *rapid.T) {
	session := n.sessions[rapid.IntRange(0, len(n.sessions)-1).Draw(t, "session")]
	switch move := rapid.IntRange(0, 20).Draw(t, "move"); {
	case move < 7 && len(n.pending) > 0:
		e := n.pending[rapid.IntRange(0, len(n.pending)-1).Draw(t, "pending")]
		n.deliver(t, e.To, e.Bytes())
	case move < 10:
		n.post(session.Submit(t.Context(), review, n.now))
	case move == 17:
		n.post(session.Close(t.Context(), n.now))
	default:
		n.misbehave(t)
	}
}

// agreements checks every session, and counts those that both sides established.
func (n *network) agreements(t *rapid.T) (count int) {
	for _, session := range n.sessions {
		terms := session.Terms()
		if terms.Capabilities == nil {
			continue
		}
		at := slices.IndexFunc(n.sessions, func(other *handshake.Session) bool { return other != session && other.ID() == session.ID() })
		require.GreaterOrEqual(t, at, 0, "established with nobody")
		other := n.sessions[at]
		require.NotEqual(t, handshake.OfferRejected, other.State(n.now))
		require.Subset(t, n.agents[terms.Responder.DID].config.Capabilities, terms.Capabilities)
		if session.Peer() == terms.Responder.DID || other.Terms().Capabilities != nil { // the initiator is always second
			require.Equal(t, terms, other.Terms())
			count++
		}
	}
	return count / 2
}

func TestNoNetworkMakesTheTwoSidesDisagree(t *testing.T) {
	all := []string{"review.code", "build.code", "deploy.activate"}
	some := rapid.SliceOfNDistinct(rapid.SampledFrom(all), 1, len(all), rapid.ID)
	agreed := 0
	testenv.Check(t, func(t *rapid.T) {
		n := &network{agents: map[did.DID]peer{}, now: noon, accepted: map[envelope.Hash]bool{}}
		var peers [2]peer
		for i := range peers {
			peers[i] = newPeer(lasting(time.Duration(rapid.IntRange(1, 60).Draw(t, "minutes"))*time.Minute),
				func(c *handshake.Config) { c.Capabilities = some.Draw(t, "held") })
			n.agents[peers[i].DID()] = peers[i]
		}
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, 1), 1, 3).Draw(t, "initiators") {
			session, offer, err := peers[i].Offer(t.Context(), peers[1-i].DID(), handshake.Proposal{Capabilities: some.Draw(t, "requested")}, noon)
			n.sessions = append(n.sessions, must(session, err))
			n.post(offer, nil)
		}
		for range 50 {
			n.step(t)
			n.agreements(t)
		}
		agreed += n.agreements(t)
	})
	t.Logf("%d sessions were established on both sides", agreed)
	require.Positive(t, agreed)
}

// FuzzSignedBodies has a dishonest peer sign any body at any step.
func FuzzSignedBodies(f *testing.F) {
	for step, e := range meet(newPeer(withValues(nil, "honesty")), newPeer(withValues(nil, "honesty"))).envelopes {
		f.Add(uint8(step), string(e.Type), []byte(e.Body))
	}
	f.Add(uint8(2), "HANDSHAKE_REJECT", []byte(`{"code":"X"}`))
	f.Add(uint8(4), "TASK", []byte(`{"capability":"review.code"}`))
	f.Fuzz(func(t *testing.T, step uint8, messageType string, body []byte) {
		var changes map[string]any
		if json.Unmarshal(body, &changes) != nil {
			return
		}
		from, to := newPeer(), newPeer()
		session, next, err := from.Offer(t.Context(), to.DID(), proposal, noon)
		require.NoError(t, err)
		for range step % 5 {
			from, to, next = to, from, to.take(next).Answer
		}
		if next == nil {
			next = must(session.Submit(t.Context(), review, noon))
		}
		signer := must(did.NewSigner(t.Context(), from.config.Provider, "AGENT"))
		changes["didRecord"] = signer.Record()
		if step%5 > 1 {
			delete(changes, "didRecord")
		}
		forged, err := envelope.Seal(t.Context(), signer, envelope.Address{To: next.To, SessionID: next.SessionID, Previous: next.Previous},
			must(envelope.NewMessage(envelope.Type(messageType), changes)), noon)
		if err != nil {
			return
		}
		if err := to.refuse(forged.Bytes()); err != nil {
			require.NotEqual(t, envelope.ErrInternal, envelope.ErrorFor(err).Code, err)
			require.NoError(t, to.refuse(next.Bytes()), "the fault changed the session")
		}
	})
}
