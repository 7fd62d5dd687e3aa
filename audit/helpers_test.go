package audit_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/did"
)

var noon = time.Date(2026, 9, 15, 12, 0, 0, 0, time.UTC)

// place is a folder with a log and its keys.
type place struct {
	testing.TB
	dir string
}

func newPlace(t testing.TB) place { return place{t, t.TempDir()} }

func (p place) path() string       { return filepath.Join(p.dir, "audit.jsonl") }
func (p place) latest() string     { return filepath.Join(p.dir, "audit.checkpoints", "latest") }
func (p place) keys() *did.Keyring { return did.NewFileProvider(filepath.Join(p.dir, "keys")) }
func (p place) did() did.DID       { return p.signer().DID() }

// signer has a provider of its own, as another process would.
func (p place) signer() *did.Signer { return signerOf(p, p.keys()) }

func (p place) open() *audit.Log {
	log, err := audit.Open(p.Context(), p.path(), p.signer())
	require.NoError(p, err)
	p.Cleanup(func() { _ = log.Close() })
	return log
}

// fill appends n entries from a writer that then ends.
func (p place) fill(n int) {
	log := p.open()
	require.NoError(p, log.Append(p.Context(), notes(0, n)...))
	require.NoError(p, log.Close())
}

func (p place) rotate(revoke ...did.PublicKey) {
	_, err := p.keys().Rotate(p.Context(), "GUARD", noon, revoke...)
	require.NoError(p, err)
}

func (p place) read() []byte {
	data, err := os.ReadFile(p.path())
	require.NoError(p, err)
	return data
}

func (p place) write(data []byte) { require.NoError(p, os.WriteFile(p.path(), data, 0o600)) }

func (p place) snapshot() *audit.Snapshot {
	snapshot, err := audit.OpenSnapshot(p.Context(), p.path())
	require.NoError(p, err)
	p.Cleanup(func() { _ = snapshot.Close() })
	return snapshot
}

func (p place) verified() audit.Report {
	p.Helper()
	report, err := p.snapshot().Verify(p.Context(), p.did())
	require.NoError(p, err)
	return report
}

func (p place) prover(log *audit.Log) *audit.Prover {
	prover, err := log.Prover(p.Context())
	require.NoError(p, err)
	p.Cleanup(func() { _ = prover.Close() })
	return prover
}

func (p place) checkpoint(log *audit.Log) []byte {
	checkpoint, err := log.Checkpoint(p.Context())
	require.NoError(p, err)
	return checkpoint.Note
}

func signerOf(t require.TestingT, provider did.DIDProvider) *did.Signer {
	signer, err := did.NewSigner(context.Background(), provider, "GUARD")
	require.NoError(t, err)
	return signer
}

// note is the event of minute i.
func note(i int) audit.Event {
	return audit.Event{Type: "NOTE", Summary: fmt.Sprint("note ", i), At: noon.Add(time.Duration(i) * time.Minute), Payload: fmt.Appendf(nil, `{"n":%d}`, i)}
}

func notes(from, to int) (events []audit.Event) {
	for i := from; i < to; i++ {
		events = append(events, note(i))
	}
	return events
}

// sealed returns lines with their newlines.
func sealed(t require.TestingT, signer *did.Signer, head audit.Head, events ...audit.Event) ([][]byte, audit.Head) {
	lines, head, err := audit.Seal(context.Background(), signer, head, events...)
	require.NoError(t, err)
	for i := range lines {
		lines[i] = append(lines[i], '\n')
	}
	return lines, head
}

func split(data []byte) [][]byte         { return slices.Collect(bytes.Lines(data)) }
func join(lines ...[]byte) *bytes.Reader { return bytes.NewReader(slices.Concat(lines...)) }

func entriesOf(t require.TestingT, data []byte) (entries []audit.Entry) {
	for entry, err := range audit.Entries(bytes.NewReader(data)) {
		require.NoError(t, err)
		entries = append(entries, entry)
	}
	return entries
}
