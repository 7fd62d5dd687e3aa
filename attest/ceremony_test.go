package attest

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark-crypto/ecc/bn254/fr"
	groth16 "github.com/consensys/gnark/backend/groth16/bn254"
	"github.com/consensys/gnark/backend/witness"
	bn254cs "github.com/consensys/gnark/constraint/bn254"
	"github.com/consensys/gnark/frontend"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/testenv"
	"github.com/ambit/ambit/store"
)

// cube is small enough for a ceremony to take milliseconds.
type cube struct {
	X frontend.Variable
	Y frontend.Variable `gnark:",public"`
}

func (c *cube) Define(api frontend.API) error {
	api.AssertIsEqual(api.Mul(c.X, c.X, c.X), c.Y)
	return nil
}

var cubeSystem = sync.OnceValue(func() *bn254cs.R1CS { return mustCompile(&cube{}) })

func holdWithThreeParties(c *Ceremony) *Ceremony {
	for _, beacon := range []string{"first beacon", "second beacon"} {
		for _, party := range []string{"one", "two", "three"} {
			must(c.Contribute(context.Background(), party))
		}
		must(c.Seal(context.Background(), beacon))
	}
	return c
}

func transcriptOf(c *Ceremony) []byte {
	var transcript bytes.Buffer
	if err := c.WriteTranscript(&transcript); err != nil {
		panic(err)
	}
	return transcript.Bytes()
}

func readCubeCeremony(transcript []byte) (*Ceremony, error) {
	c := newCeremony(cubeSystem())
	return c, c.replay(context.Background(), bytes.NewReader(transcript), nil)
}

// withFreshReceipts is the transcript that a forger would write for steps.
func withFreshReceipts(steps []step) []byte {
	var forged Ceremony
	for _, s := range steps {
		forged.record(s)
	}
	return transcriptOf(&forged)
}

func TestAThreePartyCeremonyYieldsWorkingKeys(t *testing.T) {
	held := holdWithThreeParties(newCeremony(cubeSystem()))
	prover, verifier := must(held.Key()), must(must(readCubeCeremony(transcriptOf(held))).Key()).VerifyingKey()
	witness := func(x, y int) witness.Witness {
		return must(frontend.NewWitness(&cube{X: x, Y: y}, ecc.BN254.ScalarField()))
	}
	proof := must(groth16.Prove(cubeSystem(), &prover.key, witness(3, 27)))
	require.NoError(t, groth16.Verify(proof, &verifier.key, must(witness(3, 27).Public()).Vector().(fr.Vector)))
	require.Error(t, groth16.Verify(proof, &verifier.key, must(witness(2, 8).Public()).Vector().(fr.Vector)))
}

var fullCeremony = flag.Bool("ceremony", false, "hold a ceremony for the real circuit too, which takes a minute")

func TestACeremonyForTheRealCircuit(t *testing.T) {
	if !*fullCeremony {
		t.Skip(`"make soak" runs it; the other ceremony tests run its code on a small circuit`)
	}
	held := holdWithThreeParties(NewCeremony())
	checked, err := ReadCeremony(t.Context(), bytes.NewReader(transcriptOf(held)), nil)
	require.NoError(t, err)
	key := must(ParseProvingKey(must(held.Key()).Bytes()))
	proof := must(key.Prove(t.Context(), sharedClaim(), noon))
	verifier := must(NewVerifier(VerifierConfig{Key: must(checked.Key()).VerifyingKey(), Issuers: Issuers{"registry": {proof.Root}}, Store: store.NewMemory()}))
	_, err = verifier.Verify(t.Context(), occasion, noon, proof)
	require.NoError(t, err)

	first := held.steps[0]
	first.Contribution[len(first.Contribution)-sha256Tail-32] ^= 0x40 // negates the last point
	_, err = ReadCeremony(t.Context(), bytes.NewReader(withFreshReceipts([]step{first})), nil)
	require.ErrorIs(t, err, ErrTranscript)
	require.ErrorContains(t, err, "pairing mismatch")
}

// sha256Tail is the length of the hash that ends a contribution.
const sha256Tail = 1 + 32

func TestAStoredTranscriptGivesTheSameKey(t *testing.T) {
	transcript := must(os.ReadFile("testdata/cube-ceremony.jsonl"))
	edited := append([]byte("\ufeff"), bytes.ReplaceAll(transcript, []byte("\n"), []byte("\r\n\r\n"))...)
	c := must(readCubeCeremony(edited))
	assert.Equal(t, "8cd9120d3df49b5e8031255775ba356a5cbe8807f1c2057a0aab2977f953d74f", must(c.Key()).VerifyingKey().Pin().String())
	assert.Equal(t, transcript, transcriptOf(c))
	schema := testenv.OurSchema(t, "aip/ceremony-line.schema.json")
	for line := range bytes.Lines(transcript) {
		assert.NoError(t, schema.Validate(line))
	}
	_, err := readCubeCeremony(bytes.Replace(transcript, []byte("ceremony/1"), []byte("ceremony/2"), 1))
	require.ErrorContains(t, err, `"ambit-attest-ceremony/2"`)
	_, err = readCubeCeremony(bytes.Replace(transcript, []byte(`"two"`), []byte(`"ten"`), 1))
	require.ErrorContains(t, err, `line 3, "ten": the step does not match its receipt`)
}

func TestATamperedContributionIsCaught(t *testing.T) {
	steps := holdWithThreeParties(newCeremony(cubeSystem())).steps
	for _, index := range []int{0, 4} { // the first of each phase
		genuine := steps[index].Contribution
		// At the start of a point, 0x40 negates it or marks it uncompressed. Elsewhere it spoils a length or a hash.
		for _, offset := range pointAndLengthOffsets(steps[index].Phase, len(genuine)) {
			tampered := slices.Clone(steps[:index+1])
			tampered[index].Contribution = slices.Clone(genuine)
			tampered[index].Contribution[offset] ^= 0x40
			_, err := readCubeCeremony(withFreshReceipts(tampered))
			require.ErrorIs(t, err, ErrTranscript, "step %d, byte %d", index, offset)
		}
	}
	for name, order := range map[string][]int{
		"dropped": {0, 2}, "repeated": {0, 0}, "swapped": {1, 0}, "empty phase 1": {3}, "empty phase 2": {0, 1, 2, 3, 7},
		"phase 1 cut under phase 2": {0, 3, 4}, "no seal": {0, 4}, "after the end": {0, 1, 2, 3, 4, 7, 5},
	} {
		var rearranged []step
		for _, index := range order {
			rearranged = append(rearranged, steps[index])
		}
		_, err := readCubeCeremony(withFreshReceipts(rearranged))
		assert.ErrorIs(t, err, ErrTranscript, name)
	}
}

func pointAndLengthOffsets(phase, size int) []int {
	lengthSizes := map[int]int{3 * 96: 8, size - sha256Tail: 1}
	if phase == 2 {
		lengthSizes = map[int]int{0: 2, 34: 4, 38 + 32*privateWires(cubeSystem()): 4, size - sha256Tail: 1}
	}
	var offsets []int
	for offset := 0; offset < size; offset += cmp.Or(lengthSizes[offset], 32) {
		offsets = append(offsets, offset)
	}
	return offsets
}

func TestACeremonyRefusesStepsOutOfTurn(t *testing.T) {
	c := newCeremony(cubeSystem())
	_, err := c.Seal(t.Context(), "beacon")
	require.ErrorIs(t, err, ErrOutOfTurn)
	_, err = c.Key()
	require.ErrorIs(t, err, ErrOutOfTurn)
	_, err = c.Contribute(t.Context(), "")
	require.ErrorContains(t, err, "name")
	_, err = holdWithThreeParties(c).Contribute(t.Context(), "late")
	require.ErrorIs(t, err, ErrOutOfTurn)
	assert.Len(t, c.Steps(), 8)
}

func FuzzTranscript(f *testing.F) {
	transcript := must(os.ReadFile("testdata/cube-ceremony.jsonl"))
	steps := must(readCubeCeremony(transcript)).steps
	f.Add(transcript, uint8(0))
	f.Add(steps[0].Contribution, uint8(0))
	f.Add(steps[4].Contribution, uint8(4))
	f.Fuzz(func(t *testing.T, data []byte, index uint8) {
		if c, err := readCubeCeremony(data); err == nil {
			must(readCubeCeremony(transcriptOf(c)))
		}
		forged := slices.Clone(steps[:int(index)%len(steps)+1])
		last := &forged[len(forged)-1]
		genuine := bytes.Equal(last.Contribution, data)
		last.Contribution = data
		_, err := readCubeCeremony(withFreshReceipts(forged))
		require.Equal(t, genuine, err == nil)
	})
}
