// Package envelope_test times signed messages against go-jose.
package envelope_test

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/envelope"
	"github.com/ambit/ambit/internal/peers"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// body is a task of 1,024 bytes, with nested objects whose members are not sorted.
func body() []byte {
	var files []string
	for i := range 6 {
		files = append(files, fmt.Sprintf(`{"path":"internal/service/handler_%d.go","added":%d,"note":"Check the error path, and the \"retry\" loop."}`, i, 17*i))
	}
	start := `{"input":{"files":[` + strings.Join(files, ",") + `],"description":"`
	end := `"},"capability":"review.code"}`
	return []byte(start + strings.Repeat("Review this. ", 80)[:1024-len(start)-len(end)] + end)
}

// go-jose signs the body alone, as opaque bytes. An envelope also canonicalises
// it on both sides, and signs and checks addresses and times.
func BenchmarkSealAndOpen1KB(b *testing.B) {
	payload, now := body(), time.Now()
	from, to := must(did.NewSigner(b.Context(), did.NewMemoryProvider(), "BUILDER")), must(did.NewSigner(b.Context(), did.NewMemoryProvider(), "REVIEWER"))
	sender, address := must(did.NewVerifier(from.Record())), envelope.Address{To: to.DID(), SessionID: "s1", Previous: envelope.Hash{1}}
	seal := func() []byte {
		return must(envelope.Seal(b.Context(), from, address, envelope.Message{Type: envelope.TypeTask, Body: payload}, now)).Bytes()
	}
	open := func(data []byte) (*envelope.Envelope, error) { return envelope.Open(data, sender, to.DID(), now) }

	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(b, err)
	signer := must(jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: private}, nil))
	sign := func() string { return must(must(signer.Sign(payload)).CompactSerialize()) }
	verify := func(token string) ([]byte, error) {
		return must(jose.ParseSignedCompact(token, []jose.SignatureAlgorithm{jose.EdDSA})).Verify(public)
	}

	require.JSONEq(b, string(payload), must(open(seal())).Body.String())
	_, err = open(bytes.Replace(seal(), []byte("review.code"), []byte("review.coda"), 1))
	require.ErrorIs(b, err, envelope.ErrSignature)
	require.Equal(b, payload, must(verify(sign())))
	_, err = verify(strings.Replace(sign(), ".eyJ", ".eyK", 1))
	require.Error(b, err)

	peers.Compare(b, peers.Faster(1.5),
		peers.Each("ambit", func() { must(open(seal())) }),
		peers.Each("go-jose", func() { must(verify(sign())) }))
}
