package attest

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"math/big"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/consensys/gnark-crypto/ecc/bn254/fr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/testenv"
	"github.com/ambit/ambit/store"
)

var (
	noon     = time.Date(2027, 1, 5, 12, 10, 0, 0, time.UTC)
	occasion = Binding{Verifier: "verifier", Presenter: "presenter", Session: "session"}

	sharedKey   = sync.OnceValue(func() *ProvingKey { return must(Setup(context.Background())) })
	sharedClaim = sync.OnceValue(func() Claim { return enrol(must(NewSecret("acme")), 5) })
	sharedProof = sync.OnceValue(func() Attestation { return must(sharedKey().Prove(context.Background(), sharedClaim(), noon)) })
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func number(n int) Element { return Element{fr.NewElement(uint64(n))} }

// enrol puts secret in a new tree, after some other members.
func enrol(secret *Secret, others int) Claim {
	var tree Tree
	var commitments []Element
	for i := range others {
		commitments = append(commitments, number(i+1))
	}
	if err := tree.Add(append(commitments, secret.Commitment())...); err != nil {
		panic(err)
	}
	return Claim{Secret: secret, Membership: must(tree.Membership(secret.Commitment())), Binding: occasion}
}

func verifierOn(state store.DataStore) *Verifier {
	issuers := Issuers{"registry": {sharedClaim().Membership.Root}}
	return must(NewVerifier(VerifierConfig{Key: sharedKey().VerifyingKey(), Issuers: issuers, Store: state}))
}

func TestRefusalsSpendNothing(t *testing.T) {
	verifier, genuine := verifierOn(store.NewMemory()), sharedProof()
	otherSession, otherPresenter, otherVerifier := occasion, occasion, occasion
	otherSession.Session, otherPresenter.Presenter, otherVerifier.Verifier = "other", "other", "other"
	later := noon.Add(time.Hour)
	outsider := must(sharedKey().Prove(t.Context(), enrol(must(NewSecret("outsider")), 0), noon))
	edited := func(a Attestation, edit func(*Attestation)) Attestation {
		edit(&a)
		return a
	}
	rebound := func(b Binding) Attestation {
		return edited(genuine, func(a *Attestation) { a.Binding = must(bindingElement(b)) })
	}
	for name, c := range map[string]struct {
		attestation Attestation
		binding     Binding
		at          time.Time
		want        error
	}{
		"untrusted root":            {outsider, occasion, noon, ErrUntrustedRoot},
		"non-member, trusted root":  {edited(outsider, func(a *Attestation) { a.Root = genuine.Root }), occasion, noon, ErrInvalidProof},
		"later window":              {genuine, occasion, later, ErrWrongEpoch},
		"earlier window":            {genuine, occasion, noon.Add(-time.Hour), ErrWrongEpoch},
		"later window, relabelled":  {edited(genuine, func(a *Attestation) { a.Epoch, _ = epochAt("verifier", time.Hour, later) }), occasion, later, ErrInvalidProof},
		"other verifier":            {genuine, otherVerifier, noon, ErrWrongEpoch},
		"other session":             {genuine, otherSession, noon, ErrWrongBinding},
		"other session, relabelled": {rebound(otherSession), otherSession, noon, ErrInvalidProof},
		"other DID":                 {genuine, otherPresenter, noon, ErrWrongBinding},
		"other DID, relabelled":     {rebound(otherPresenter), otherPresenter, noon, ErrInvalidProof},
		"fresh nullifier":           {edited(genuine, func(a *Attestation) { a.Nullifier = number(7) }), occasion, noon, ErrInvalidProof},
		"points at infinity":        {edited(genuine, func(a *Attestation) { a.Proof = Proof{} }), occasion, noon, ErrMalformed},
		"point off the curve":       {edited(genuine, func(a *Attestation) { a.Proof[100] ^= 1 }), occasion, noon, ErrMalformed},
	} {
		_, err := verifier.Verify(t.Context(), c.binding, c.at, c.attestation)
		assert.ErrorIs(t, err, c.want, name)
	}
	_, err := verifier.Verify(t.Context(), occasion, noon, genuine, outsider)
	require.ErrorIs(t, err, ErrUntrustedRoot)
	_, err = verifier.Verify(t.Context(), occasion, noon)
	require.ErrorIs(t, err, ErrMalformed)

	issuers, err := verifier.Verify(t.Context(), occasion, noon, genuine)
	require.NoError(t, err)
	assert.Equal(t, []string{"registry"}, issuers)
}

func TestANonMemberCannotProve(t *testing.T) {
	claim := sharedClaim()
	claim.Secret = must(NewSecret("acme"))
	_, err := sharedKey().Prove(t.Context(), claim, noon)
	require.ErrorIs(t, err, ErrNotMember)
	_, err = sharedKey().prove(claim.assignment(must(claim.statement(noon))))
	require.ErrorContains(t, err, "does not satisfy the circuit")
}

func TestASwappedVerifyingKeyIsRefused(t *testing.T) {
	other, pinned := readVectors(t).key(t), sharedKey().VerifyingKey()
	_, err := ParseVerifyingKey(other.Bytes(), pinned.Pin())
	require.ErrorIs(t, err, ErrKeyMismatch)

	proof := sharedProof()
	verifier := must(NewVerifier(VerifierConfig{Key: other, Issuers: Issuers{"registry": {proof.Root}}, Store: store.NewMemory()}))
	_, err = verifier.Verify(t.Context(), occasion, noon, proof)
	require.ErrorIs(t, err, ErrKeyMismatch)
	proof.Key = other.Pin()
	_, err = verifier.Verify(t.Context(), occasion, noon, proof)
	require.ErrorIs(t, err, ErrInvalidProof)
}

func TestANullifierIsSpentOnceInARaceAndAfterARestart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	var accepted atomic.Int32
	var racers sync.WaitGroup
	for range 8 {
		state := must(store.Open(t.Context(), path))
		racers.Go(func() {
			defer state.Close()
			if _, err := verifierOn(state).Verify(t.Context(), occasion, noon, sharedProof()); err == nil {
				accepted.Add(1)
			} else {
				assert.ErrorIs(t, err, ErrSpent)
			}
		})
	}
	racers.Wait()
	assert.EqualValues(t, 1, accepted.Load())

	state := must(store.Open(t.Context(), path))
	defer state.Close()
	claim := sharedClaim()
	claim.Binding.Session = "another"
	inGrace := noon.Truncate(time.Hour).Add(time.Hour + windowGrace - time.Second)
	_, err := verifierOn(state).Verify(t.Context(), claim.Binding, inGrace, must(sharedKey().Prove(t.Context(), claim, noon)))
	require.ErrorIs(t, err, ErrSpent)
}

func TestNullifiersDoNotLinkVerifiersOrWindows(t *testing.T) {
	claim := sharedClaim()
	first, later := must(claim.statement(noon)), must(claim.statement(noon.Add(time.Hour)))
	claim.Binding.Verifier = "other"
	assert.NotEqual(t, first.Nullifier, later.Nullifier)
	assert.NotEqual(t, first.Nullifier, must(claim.statement(noon)).Nullifier)
}

func TestAnElementHasOneSpelling(t *testing.T) {
	nullifier := sharedProof().Nullifier
	plusOrder := new(big.Int).Add(nullifier.value.BigInt(new(big.Int)), fr.Modulus())
	document := string(must(json.Marshal(sharedProof())))
	for _, spelling := range []string{
		fmt.Sprintf("%064x", plusOrder), strings.ToUpper(nullifier.String()), "0x" + nullifier.String(), "00" + nullifier.String(), nullifier.value.String(), "",
	} {
		_, err := ParseAttestation([]byte(strings.Replace(document, nullifier.String(), spelling, 1)))
		assert.ErrorIs(t, err, ErrMalformed, spelling)
	}
}

func TestAProverAnswersForTheRootsThatAreTrusted(t *testing.T) {
	secret := sharedClaim().Secret
	first, second, unwanted := sharedClaim().Membership, enrol(secret, 1).Membership, enrol(secret, 2).Membership
	prover, verifier := must(NewProver(sharedKey(), secret, first, second, unwanted)), verifierOn(store.NewMemory())
	require.ErrorContains(t, verifier.Trust(Issuers{"a": {first.Root}, "b": {first.Root}}), "share the root")
	require.NoError(t, verifier.Trust(Issuers{"a": {first.Root}, "b": {second.Root}}))

	asked := must(verifier.Challenge())
	require.NoError(t, testenv.OurSchema(t, "aip/attestation-challenge.schema.json").Validate(asked))
	answer := must(prover.Answer(t.Context(), asked, occasion, noon))
	assert.NotContains(t, string(answer), unwanted.Root.String())
	assert.NotContains(t, string(answer), prover.Commitment())

	require.NoError(t, verifier.Trust(Issuers{"a": {first.Root, second.Root}}))
	assert.Equal(t, []string{"a"}, must(verifier.VerifyAnswer(t.Context(), answer, occasion, noon)), "two roots of one issuer")
	verifier = verifierOn(store.NewMemory())
	require.NoError(t, verifier.Trust(Issuers{"a": {first.Root}, "b": {second.Root}}))
	assert.Equal(t, []string{"a", "b"}, must(verifier.VerifyAnswer(t.Context(), answer, occasion, noon)))

	require.NoError(t, verifier.Trust(Issuers{"c": {number(1)}}))
	assert.Nil(t, must(prover.Answer(t.Context(), must(verifier.Challenge()), occasion, noon)))
}

func TestASecretDoesNotPrint(t *testing.T) {
	secret := sharedClaim().Secret
	assert.NotContains(t, fmt.Sprintf("%v %+v %#v %+v", secret, *secret, secret, sharedClaim()), "acme")
}

func BenchmarkProve(b *testing.B) {
	sharedProof()
	for b.Loop() {
		must(sharedKey().Prove(b.Context(), sharedClaim(), noon))
	}
}
