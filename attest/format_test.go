package attest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/testenv"
	"github.com/ambit/ambit/store"
)

type vectors struct {
	Verifier     string         `json:"verifier"`
	Presenter    string         `json:"presenter"`
	Session      string         `json:"session"`
	At           time.Time      `json:"at"`
	Secret       jsontext.Value `json:"secret"`
	Tree         []byte         `json:"tree"`
	Membership   jsontext.Value `json:"membership"`
	VerifyingKey []byte         `json:"verifyingKey"`
	Attestation  jsontext.Value `json:"attestation"`
}

func readVectors(t testing.TB) vectors {
	t.Helper()
	var v vectors
	require.NoError(t, json.Unmarshal(must(os.ReadFile(filepath.Join(testenv.Root(t), "testdata", "aip", "attestation.json"))), &v))
	return v
}

func (v vectors) key(t testing.TB) *VerifyingKey {
	t.Helper()
	key, err := ParseVerifyingKey(v.VerifyingKey, sha256.Sum256(v.VerifyingKey))
	require.NoError(t, err)
	return key
}

// blankProvingKey has the layout of a proving key, and infinity for every point of its own.
func (v vectors) blankProvingKey() []byte {
	const wires, privateWires, domain = 5041, 5036, 8192
	return slices.Concat([]byte("ambit-attest-proving-key/1\n"), v.VerifyingKey,
		bytes.Repeat([]byte{1}, 2*wires), make([]byte, (domain-1+privateWires)*g1Size))
}

func TestVectors(t *testing.T) {
	v := readVectors(t)
	secret, tree, attestation := must(ParseSecret(v.Secret)), must(ParseTree(v.Tree)), must(ParseAttestation(v.Attestation))
	claim := Claim{Secret: secret, Membership: must(tree.Membership(secret.Commitment())), Binding: Binding{Verifier: v.Verifier, Presenter: v.Presenter, Session: v.Session}}
	assert.Equal(t, must(ParseMembership(v.Membership)), claim.Membership)
	assert.Equal(t, attestation.Nullifier, must(claim.statement(v.At)).Nullifier)
	assert.Equal(t, v.Tree, tree.Bytes())
	assert.Equal(t, v.VerifyingKey, v.key(t).Bytes())
	assert.Equal(t, v.blankProvingKey(), must(ParseProvingKey(v.blankProvingKey())).Bytes())

	verifier := must(NewVerifier(VerifierConfig{Key: v.key(t), Issuers: Issuers{"registry": {tree.Root()}}, Store: store.NewMemory()}))
	_, err := verifier.Verify(t.Context(), claim.Binding, v.At, attestation)
	require.NoError(t, err)

	for schema, document := range map[string][]byte{
		"attestation": must(json.Marshal(attestation)), "attestation-membership": must(json.Marshal(claim.Membership)), "attestation-secret": must(secret.Export()),
	} {
		assert.NoError(t, testenv.OurSchema(t, "aip/"+schema+".schema.json").Validate(document))
	}
}

func errorOnly[T any](parse func([]byte) (T, error)) func([]byte) error {
	return func(data []byte) error {
		_, err := parse(data)
		return err
	}
}

func parseSelfPinned(data []byte) (*VerifyingKey, error) {
	return ParseVerifyingKey(data, sha256.Sum256(data))
}

func TestEveryFileIsRefusedIfNewerCutOrPadded(t *testing.T) {
	v := readVectors(t)
	for name, c := range map[string]struct {
		file  []byte
		parse func([]byte) error
	}{
		"secret":        {v.Secret, errorOnly(ParseSecret)},
		"tree":          {v.Tree, errorOnly(ParseTree)},
		"membership":    {v.Membership, errorOnly(ParseMembership)},
		"verifying key": {v.VerifyingKey, errorOnly(parseSelfPinned)},
		"proving key":   {v.blankProvingKey(), errorOnly(ParseProvingKey)},
		"attestation":   {v.Attestation, errorOnly(ParseAttestation)},
	} {
		require.NoError(t, c.parse(c.file), name)
		assert.ErrorContains(t, c.parse(bytes.Replace(c.file, []byte("/1"), []byte("/2"), 1)), `/2", and this release reads`, name)
		for _, bad := range [][]byte{nil, c.file[:22], c.file[:len(c.file)/2], c.file[:len(c.file)-1], append(slices.Clone(c.file), 0)} {
			assert.ErrorIs(t, c.parse(bad), ErrMalformed, name)
		}
	}
}

func TestADamagedTreeIsRefused(t *testing.T) {
	file := readVectors(t).Tree
	for i := range file {
		file[i] ^= 0x80
		require.ErrorIs(t, errorOnly(ParseTree)(file), ErrMalformed, "byte %d", i)
		file[i] ^= 0x80
	}
}

func TestAVerifyingKeyThatAdmitsForgeryIsRefused(t *testing.T) {
	key := readVectors(t).key(t)
	key.key.G2.Delta = key.key.G2.Gamma
	require.ErrorContains(t, errorOnly(parseSelfPinned)(key.Bytes()), "forge")
}

func TestACraftedProvingKeyReleasesNoProof(t *testing.T) {
	key := must(ParseProvingKey(sharedKey().Bytes()))
	_, err := key.Prove(t.Context(), sharedClaim(), noon)
	require.NoError(t, err)
	key.key.G1.K[0] = key.key.G1.Alpha
	attestation, err := key.Prove(t.Context(), sharedClaim(), noon)
	require.ErrorIs(t, err, ErrMalformed)
	assert.Zero(t, attestation)
}

func fuzzBinary[T interface{ Bytes() []byte }](f *testing.F, seed []byte, parse func([]byte) (T, error)) {
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		if parsed, err := parse(data); err == nil {
			require.Equal(t, data, parsed.Bytes())
		}
	})
}

func FuzzParseTree(f *testing.F) { fuzzBinary(f, readVectors(f).Tree, ParseTree) }

func FuzzParseVerifyingKey(f *testing.F) { fuzzBinary(f, readVectors(f).VerifyingKey, parseSelfPinned) }

func FuzzParseProvingKey(f *testing.F) {
	fuzzBinary(f, readVectors(f).blankProvingKey(), ParseProvingKey)
}

func FuzzDocuments(f *testing.F) {
	v := readVectors(f)
	key, genuine := v.key(f), must(ParseAttestation(v.Attestation))
	prover := must(NewProver(must(ParseProvingKey(v.blankProvingKey())), must(ParseSecret(v.Secret)), must(ParseMembership(v.Membership))))
	verifier := must(NewVerifier(VerifierConfig{Key: key, Issuers: Issuers{"other": {number(1)}}, Store: store.NewMemory()}))
	for _, seed := range [][]byte{v.Secret, v.Membership, v.Attestation, must(verifier.Challenge()), []byte("[" + v.Attestation.String() + "]")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if secret, err := ParseSecret(data); err == nil {
			require.Equal(t, secret, must(ParseSecret(must(secret.Export()))))
		}
		if membership, err := ParseMembership(data); err == nil {
			require.True(t, membership.leadsToRoot())
		}
		if attestation, err := ParseAttestation(data); err == nil && key.checkProof(&attestation) == nil {
			require.Equal(t, genuine.Nullifier, attestation.Nullifier)
		}
		answer, _ := prover.Answer(t.Context(), data, occasion, noon)
		require.Nil(t, answer)
		_, err := verifier.VerifyAnswer(t.Context(), data, occasion, noon)
		require.Error(t, err)
	})
}
