package audit_test

import (
	"bytes"
	"encoding/json/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/testenv"
)

// grown is a log of n entries, with a checkpoint for each size from 0.
func grown(t testing.TB, n int) (p place, prover *audit.Prover, checkpoints [][]byte) {
	p = newPlace(t)
	log := p.open()
	for i := range n {
		checkpoints = append(checkpoints, p.checkpoint(log))
		require.NoError(t, log.Append(t.Context(), note(i)))
	}
	prover = p.prover(log)
	return p, prover, append(checkpoints, prover.Checkpoint().Note)
}

func TestEveryProofHoldsAndNoAlteredOneDoes(t *testing.T) {
	p, prover, checkpoints := grown(t, 13)
	id, stranger, schema := p.did(), signerOf(t, did.NewMemoryProvider()), testenv.OurSchema(t, "aip/audit-proof.schema.json")
	var proofs []audit.Proof
	for i, entry := range entriesOf(t, p.read()) {
		inclusion, err := prover.Inclusion(entry)
		require.NoError(t, err)
		consistency, err := prover.Consistency(checkpoints[i])
		require.NoError(t, err)
		proofs = append(proofs, inclusion, consistency)
	}
	for i, proof := range proofs {
		document, err := json.Marshal(proof)
		require.NoError(t, err)
		require.NoError(t, schema.Validate(document))
		proof, err = audit.ParseProof(document)
		require.NoError(t, err)
		_, err = proof.Check(id, checkpoints[13])
		require.NoError(t, err)
		_, err = proof.Check(stranger.DID())
		require.ErrorIs(t, err, audit.ErrUntrusted)
		_, err = proof.Check(id, checkpoints[(i/2+1)%13])
		require.ErrorIs(t, err, audit.ErrProof)

		other := proofs[(i+2)%len(proofs)]
		altered := []audit.Proof{proof, proof, proof}
		altered[0].Path = other.Path
		altered[1].Entry = strings.Replace(proofs[0].Entry, "note", "NOTE", 1)
		altered[2].Path = append(slices.Clone(proof.Path), prover.Checkpoint().Root)
		for _, proof := range altered {
			_, err := proof.Check(id)
			require.ErrorIs(t, err, audit.ErrProof)
		}
	}
}

func TestAProverProvesNothingOfAnotherHistory(t *testing.T) {
	p, prover, _ := grown(t, 3)
	fork, _ := sealed(t, p.signer(), audit.Head{}, notes(0, 4)...)
	_, err := prover.Inclusion(entriesOf(t, fork[1])[0])
	require.ErrorIs(t, err, audit.ErrProof)
	_, err = prover.Consistency(checkpointOf(t, p.signer(), fork[:2]))
	require.ErrorIs(t, err, audit.ErrAltered)
	_, err = prover.Consistency(checkpointOf(t, p.signer(), fork))
	require.ErrorIs(t, err, audit.ErrTruncated)
}

func TestNoCheckpointContradictsOneHandedOut(t *testing.T) {
	p := newPlace(t)
	log := p.open()
	require.NoError(t, log.Append(t.Context(), notes(0, 3)...))
	p.checkpoint(log)
	require.NoError(t, log.Close())
	p.write(split(p.read())[0])
	require.NoError(t, os.Remove(p.latest()))
	_, err := p.open().Checkpoint(t.Context())
	require.ErrorIs(t, err, audit.ErrTruncated)
}

func TestASliceVerifiesAgainstAnyEarlierCheckpoint(t *testing.T) {
	const size = 13
	p, prover, checkpoints := grown(t, size)
	id, log := p.did(), split(p.read())
	fork, _ := sealed(t, p.signer(), audit.Head{}, notes(0, size+1)...)
	var forked [][]byte
	for i := range fork {
		forked = append(forked, checkpointOf(t, p.signer(), fork[:i+1]))
	}
	testenv.Check(t, func(t *rapid.T) {
		from := rapid.IntRange(0, size-1).Draw(t, "from")
		to := rapid.IntRange(from, size-1).Draw(t, "to")
		var exported bytes.Buffer
		_, err := prover.Export(t.Context(), &exported, note(from).At, note(to).At)
		require.NoError(t, err)
		lines := split(exported.Bytes())
		assert.Equal(t, log[from:to+1], lines[1:])
		assert.Len(t, entriesOf(t, exported.Bytes()), to-from+1)

		held := rapid.IntRange(0, size).Draw(t, "held")
		report, err := audit.Verify(t.Context(), join(lines...), id, checkpoints[held])
		require.NoError(t, err)
		assert.Equal(t, audit.Slice{Since: note(from).At, Until: note(to).At, First: int64(from + 1), Last: int64(to + 1), Of: size}, *report.Slice)
		assert.Equal(t, held > to, report.Complete)
		_, err = audit.Verify(t.Context(), join(lines...), id, forked[held])
		require.Error(t, err)

		drop := rapid.IntRange(1, len(lines)-1).Draw(t, "drop")
		_, err = audit.Verify(t.Context(), join(slices.Delete(slices.Clone(lines), drop, drop+1)...), id)
		require.Error(t, err)
		_, err = audit.Verify(t.Context(), join(append(lines, log[(to+1)%size])...), id)
		require.ErrorIs(t, err, audit.ErrAltered)
	})
}

func TestASliceCanBeEmptyAndIsNeverTheLog(t *testing.T) {
	p, prover, checkpoints := grown(t, 3)
	var exported bytes.Buffer
	_, err := prover.Export(t.Context(), &exported, noon.AddDate(1, 0, 0), time.Time{})
	require.NoError(t, err)
	report, err := audit.Verify(t.Context(), bytes.NewReader(exported.Bytes()), p.did(), checkpoints[1])
	require.NoError(t, err)
	assert.Zero(t, report.Entries)

	p.write(exported.Bytes())
	_, err = p.snapshot().Verify(t.Context(), p.did())
	require.ErrorIs(t, err, audit.ErrFormat)
}
