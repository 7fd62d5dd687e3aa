package audit_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/did"
)

// thief is another place that has a copy of p's first key.
func (p place) thief() place {
	thief := newPlace(p)
	key, err := os.ReadFile(filepath.Join(p.dir, "keys", "GUARD.json"))
	require.NoError(p, err)
	require.NoError(p, os.Mkdir(filepath.Join(thief.dir, "keys"), 0o700))
	require.NoError(p, os.WriteFile(filepath.Join(thief.dir, "keys", "GUARD.json"), key, 0o600))
	return thief
}

func TestALogSpansRotations(t *testing.T) {
	p := newPlace(t)
	first := p.signer().Key()
	running := p.open()
	require.NoError(t, running.Append(t.Context(), notes(0, 2)...))
	before := p.checkpoint(running)
	p.rotate()
	p.rotate(first)
	p.open()
	require.NoError(t, running.Append(t.Context(), note(2)))

	report, err := audit.Verify(t.Context(), bytes.NewReader(p.read()), p.did(), before, p.checkpoint(running))
	require.NoError(t, err)
	assert.Equal(t, 2, report.Head.Rotations)
	assert.True(t, report.Complete)

	prover := p.prover(running)
	for _, entry := range entriesOf(t, p.read()) {
		proof, err := prover.Inclusion(entry)
		require.NoError(t, err)
		proven, err := proof.Check(p.did())
		require.NoError(t, err)
		require.NoError(t, proven.Checkpoint.NotRevoked(p.signer().Record()))
	}
	proof, err := prover.Consistency(before)
	require.NoError(t, err)
	proven, err := proof.Check(p.did(), before)
	require.NoError(t, err)
	require.ErrorIs(t, proven.Earlier.NotRevoked(p.signer().Record()), did.ErrRevoked)

	for minute := range 3 {
		var slice bytes.Buffer
		_, err = prover.Export(t.Context(), &slice, note(minute).At, time.Time{})
		require.NoError(t, err)
		_, err = audit.Verify(t.Context(), &slice, p.did(), before)
		require.NoError(t, err)
	}
}

func TestTheOutgoingKeyCannotWriteAfterARotation(t *testing.T) {
	p := newPlace(t)
	p.fill(2)
	thief := p.thief()
	outgoing := thief.signer()
	p.rotate()
	p.fill(1)
	lines, head := split(p.read()), p.verified().Head

	_, err := audit.Open(t.Context(), p.path(), outgoing)
	require.ErrorIs(t, err, audit.ErrRetired)
	_, _, err = audit.Seal(t.Context(), outgoing, head, note(9))
	require.ErrorIs(t, err, audit.ErrRetired)
	_, err = audit.SignCheckpoint(t.Context(), join(lines...), outgoing, "")
	require.ErrorIs(t, err, audit.ErrRetired)

	unrotated := audit.Head{Size: head.Size, Hash: head.Hash}
	asBefore, _ := sealed(t, outgoing, unrotated, note(9))
	asNew, _ := sealed(t, p.signer(), head, note(9))
	thief.rotate()
	thief.rotate()
	ownRotation, _ := sealed(t, thief.signer(), unrotated)
	for name, line := range map[string][]byte{"as itself": asBefore[0], "as the new key": resigned(t, outgoing, asNew[0]), "by rotating again": ownRotation[0]} {
		_, err := audit.Verify(t.Context(), join(append(slices.Clip(lines), line)...), p.did())
		require.ErrorContains(t, err, fmt.Sprintf("entry %d ", len(lines)+1), name)
	}
}

func TestALogMayStartAfterARotation(t *testing.T) {
	p := newPlace(t)
	p.signer()
	p.rotate()
	p.fill(1)
	assert.Equal(t, audit.EventKeyRotated, entriesOf(t, p.read())[0].Type)
	assert.True(t, p.verified().Complete)
}
