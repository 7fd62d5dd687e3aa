package audit_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/did"
)

// The files in testdata/v1 are of a log that spans a rotation and a torn write. Its keys guard nothing.
func stored(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", "v1", name))
	require.NoError(t, err)
	return data
}

func storedDID(t testing.TB) did.DID { return entriesOf(t, stored(t, "audit.jsonl"))[0].Signer }

func TestStoredFilesStillOpen(t *testing.T) {
	p := newPlace(t)
	require.NoError(t, os.CopyFS(p.dir, os.DirFS(filepath.Join("testdata", "v1"))))
	require.Equal(t, storedDID(t), p.did())
	report := p.verified()
	assert.Equal(t, audit.Report{Signer: p.did(), Entries: 7, Head: report.Head, Covered: 7, Complete: true, Recoveries: 1}, report)

	early := stored(t, "audit.checkpoints/3")
	_, err := audit.Verify(t.Context(), bytes.NewReader(stored(t, "slice.jsonl")), p.did(), early)
	require.NoError(t, err)
	for _, name := range []string{"inclusion.json", "consistency.json"} {
		proof, err := audit.ParseProof(stored(t, name))
		require.NoError(t, err)
		_, err = proof.Check(p.did())
		require.NoError(t, err)
	}
	p.fill(1)
	assert.EqualValues(t, 8, p.verified().Covered)
}

func TestNewerFormatsAreRefusedByName(t *testing.T) {
	newer := func(name, format string) []byte {
		return bytes.Replace(stored(t, name), []byte(format+"/1"), []byte(format+"/2"), 1)
	}
	_, err := audit.ParseProof(newer("inclusion.json", "ambit-proof"))
	require.ErrorContains(t, err, `"ambit-proof/2"`)
	_, err = audit.Verify(t.Context(), bytes.NewReader(newer("slice.jsonl", "ambit-slice")), storedDID(t))
	require.ErrorContains(t, err, `"ambit-slice/2"`)
}

// With no key, a fuzzer can only get entries accepted that were there already.
func FuzzVerify(f *testing.F) {
	id, log := storedDID(f), stored(f, "audit.jsonl")
	f.Add(log)
	f.Add(stored(f, "slice.jsonl"))
	f.Add([]byte(`{"auditId":"a","timestamp":"2026-01-01T00:00:00Z","previousEntryHash":null}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = audit.VerifyChain(t.Context(), bytes.NewReader(data))
		report, err := audit.Verify(t.Context(), bytes.NewReader(data), id)
		if err != nil {
			return
		}
		if report.Slice != nil {
			_, data, _ = bytes.Cut(data, []byte("\n"))
		}
		require.True(t, bytes.Contains(log, data))
	})
}

func FuzzOpenCheckpoint(f *testing.F) {
	id := storedDID(f)
	f.Add(stored(f, "audit.checkpoints/3"))
	f.Add(stored(f, "audit.checkpoints/latest"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if checkpoint, err := audit.OpenCheckpoint(data, id); err == nil {
			require.Contains(t, []int64{3, 7}, checkpoint.Size)
		}
	})
}

func FuzzProof(f *testing.F) {
	id, log := storedDID(f), stored(f, "audit.jsonl")
	f.Add(stored(f, "inclusion.json"))
	f.Add(stored(f, "consistency.json"))
	f.Fuzz(func(t *testing.T, data []byte) {
		proof, err := audit.ParseProof(data)
		if err != nil {
			return
		}
		if proven, err := proof.Check(id); err == nil && proven.Entry != nil {
			require.True(t, bytes.Contains(log, proven.Entry.Line))
		}
	})
}
