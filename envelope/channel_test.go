package envelope_test

import (
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/envelope"
	"github.com/ambit/ambit/store"
)

func channel(self, peer *did.Signer, state store.DataStore) *envelope.Channel {
	return must(envelope.NewChannel(envelope.ChannelConfig{Signer: self, Peer: peer.Record(), SessionID: "s", Expires: noon.Add(time.Hour), Store: state}))
}

func TestEachFaultHasItsCodeAndLeavesTheChain(t *testing.T) {
	a, b := newSigner("A"), newSigner("B")
	out, in := channel(a, b, store.NewMemory()), channel(b, a, store.NewMemory())
	first, second, third := must(out.Send(t.Context(), task, noon)), must(out.Send(t.Context(), task, noon)), must(out.Send(t.Context(), task, noon))
	seal := func(from *did.Signer, to did.DID, session string, previous envelope.Hash, at time.Time) *envelope.Envelope {
		return must(envelope.Seal(t.Context(), from, envelope.Address{To: to, SessionID: session, Previous: previous}, task, at))
	}
	answer := must(in.Send(t.Context(), task, noon))
	for i, c := range []struct {
		sent *envelope.Envelope
		want error
	}{
		{second, envelope.ErrGap},
		{first, nil},
		{first, envelope.ErrReplay},
		{third, envelope.ErrGap},
		{answer, envelope.ErrWrongSender},
		{seal(a, a.DID(), "s", first.Hash(), noon), envelope.ErrWrongRecipient},
		{seal(a, b.DID(), "other", first.Hash(), noon), envelope.ErrUnknownSession},
		{seal(a, b.DID(), "s", first.Hash(), noon.Add(-5*time.Minute)), envelope.ErrExpired},
		{seal(a, b.DID(), "s", first.Hash(), noon.Add(31*time.Second)), envelope.ErrFutureDated},
		{seal(a, b.DID(), "s", envelope.Hash{}, noon), envelope.ErrFork},
		{second, nil},
		{seal(a, b.DID(), "s", first.Hash(), noon), envelope.ErrFork},
		{first, envelope.ErrReplay},
		{third, nil},
	} {
		_, err := in.Receive(t.Context(), c.sent.Bytes(), noon)
		require.ErrorIs(t, err, c.want, "case %d", i)
	}
	_, err := out.Receive(t.Context(), answer.Bytes(), noon)
	require.NoError(t, err, "the other direction has its own chain")

	late := noon.Add(time.Hour)
	_, err = in.Receive(t.Context(), seal(a, b.DID(), "s", third.Hash(), late).Bytes(), late)
	require.ErrorIs(t, err, envelope.ErrSessionExpired)
	_, err = out.Send(t.Context(), task, late)
	require.ErrorIs(t, err, envelope.ErrSessionExpired)
}

func TestChainsSurviveARestart(t *testing.T) {
	a, b, path := newSigner("A"), newSigner("B"), filepath.Join(t.TempDir(), "state.db")
	state := must(store.Open(t.Context(), path))
	first := must(channel(a, b, state).Send(t.Context(), task, noon))
	must(channel(b, a, state).Receive(t.Context(), first.Bytes(), noon))
	require.NoError(t, state.Close())

	state = must(store.Open(t.Context(), path))
	defer state.Close()
	_, err := channel(b, a, state).Receive(t.Context(), first.Bytes(), noon)
	require.ErrorIs(t, err, envelope.ErrReplay)
	second := must(channel(a, b, state).Send(t.Context(), task, noon))
	assert.Equal(t, first.Hash(), must(channel(b, a, state).Receive(t.Context(), second.Bytes(), noon)).Previous)
}

func TestRacingChannelsKeepOneChain(t *testing.T) {
	a, b, state := newSigner("A"), newSigner("B"), store.NewMemory()
	var following sync.Map
	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() {
			sent := must(channel(a, b, state).Send(t.Context(), task, noon))
			following.Store(sent.Previous, sent)
		})
	}
	racers.Wait()
	var last envelope.Hash
	for range 8 {
		next, found := following.Load(last)
		require.True(t, found)
		var accepted atomic.Int32
		for range 4 {
			racers.Go(func() {
				if _, err := channel(b, a, state).Receive(t.Context(), next.(*envelope.Envelope).Bytes(), noon); err == nil {
					accepted.Add(1)
				}
			})
		}
		racers.Wait()
		require.EqualValues(t, 1, accepted.Load())
		last = next.(*envelope.Envelope).Hash()
	}
}

func TestAChannelFollowsRotationAndRevocation(t *testing.T) {
	keys, b := did.NewMemoryProvider(), newSigner("B")
	old := must(did.NewSigner(t.Context(), keys, "A"))
	var directory did.Directory
	in := must(envelope.NewChannel(envelope.ChannelConfig{
		Signer: b, Peer: old.Record(), SessionID: "s", Expires: noon.Add(time.Hour), Store: store.NewMemory(), Resolver: &directory,
	}))
	address := envelope.Address{To: b.DID(), SessionID: "s"}
	byOldKey := must(envelope.Seal(t.Context(), old, address, task, noon)).Bytes()

	require.NoError(t, directory.Add(must(keys.Rotate(t.Context(), "A", noon))))
	_, err := in.Inspect(t.Context(), must(envelope.Parse(byOldKey)), noon)
	require.NoError(t, err, "in the grace period")

	require.NoError(t, directory.Add(must(keys.Rotate(t.Context(), "A", noon.Add(time.Second), old.Key()))))
	_, err = in.Receive(t.Context(), byOldKey, noon)
	require.ErrorIs(t, err, envelope.ErrKeyRetired)
	_, err = in.Receive(t.Context(), must(envelope.Seal(t.Context(), must(old.Refreshed(t.Context())), address, task, noon)).Bytes(), noon)
	require.NoError(t, err)
}
