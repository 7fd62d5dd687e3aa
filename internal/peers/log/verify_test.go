// Package log_test times the durable log and its verification.
package log_test

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/peers"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// joseKey signs and verifies compact JWS.
type joseKey struct {
	public ed25519.PublicKey
	signer jose.Signer
}

func newJoseKey() joseKey {
	public, private, err := ed25519.GenerateKey(nil)
	check(err)
	return joseKey{public, must(jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: private}, nil))}
}

func (k joseKey) sign(record []byte) []byte {
	return []byte(must(must(k.signer.Sign(record)).CompactSerialize()))
}

// verifyAll checks each line on all cores. It neither decodes a record nor follows a chain.
func (k joseKey) verifyAll(log []byte) bool {
	lines, cores := slices.Collect(bytes.Lines(log)), runtime.GOMAXPROCS(0)
	var failed atomic.Bool
	var workers sync.WaitGroup
	for share := range slices.Chunk(lines, (len(lines)+cores-1)/cores) {
		workers.Go(func() {
			for _, line := range share {
				signed, err := jose.ParseSignedCompact(string(line[:len(line)-1]), []jose.SignatureAlgorithm{jose.EdDSA})
				if err == nil {
					_, err = signed.Verify(k.public)
				}
				if err != nil {
					failed.Store(true)
				}
			}
		})
	}
	workers.Wait()
	return !failed.Load()
}

func BenchmarkVerifyALogOf4096Entries(b *testing.B) {
	signer, key := must(did.NewSigner(b.Context(), did.NewMemoryProvider(), "GUARD")), newJoseKey()
	events := make([]audit.Event, 4096)
	for i := range events {
		events[i] = audit.Event{Type: audit.EventCallDecided, Summary: "allow tool5:write", Payload: fmt.Appendf(nil,
			`{"callId":"event_%036d","resource":"tool5","action":"write","arguments":%s,"decision":"allow","reasons":["Granted."],"digest":"%064x","contract":"%064x"}`,
			i, granted, i, 1)}
	}
	lines, _, err := audit.Seal(b.Context(), signer, audit.Head{}, events...)
	require.NoError(b, err)
	var ours, theirs []byte
	for _, line := range lines {
		unsigned, _, _ := bytes.Cut(line, []byte(`,"signature":`))
		ours, theirs = append(append(ours, line...), '\n'), append(append(theirs, key.sign(unsigned)...), '\n')
	}
	verify := func(log []byte) bool {
		report, err := audit.Verify(b.Context(), bytes.NewReader(log), signer.DID())
		return err == nil && report.Entries == int64(len(events))
	}
	edited := func(log []byte) []byte {
		log = bytes.Clone(log)
		log[len(log)-120] ^= 1
		return log
	}
	require.False(b, verify(edited(ours)))
	require.False(b, key.verifyAll(edited(theirs)))
	peers.Compare(b, peers.Faster(2),
		peers.Each("ambit", func() { require.True(b, verify(ours)) }),
		peers.Each("go-jose", func() { require.True(b, key.verifyAll(theirs)) }))
}
