package audit_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	signednote "golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/testenv"
)

// hashOf and resigned follow the package comment, and share no code with the package.
func hashOf(line []byte) [32]byte {
	return sha256.Sum256([]byte("ambit-log/1 entry\n" + string(line[:len(line)-103]) + "}"))
}

func resigned(t require.TestingT, signer *did.Signer, line []byte) []byte {
	hash := hashOf(line)
	signature, err := signer.Sign(context.Background(), append([]byte("ambit-log/1 signature\n"), hash[:]...))
	require.NoError(t, err)
	return fmt.Appendf(nil, "%s,\"signature\":%q}\n", line[:len(line)-103], base64.RawURLEncoding.EncodeToString(signature))
}

func checkpointOf(t require.TestingT, signer *did.Signer, lines [][]byte) []byte {
	checkpoint, err := audit.SignCheckpoint(context.Background(), join(lines...), signer, "")
	require.NoError(t, err)
	return checkpoint.Note
}

func TestTheFormatIsAsSpecified(t *testing.T) {
	signer := signerOf(t, did.NewMemoryProvider())
	key := signer.Key()
	lines, _ := sealed(t, signer, audit.Head{}, notes(0, 11)...)
	var stored []tlog.Hash
	tree := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, index := range indexes {
			hashes = append(hashes, stored[index])
		}
		return hashes, nil
	})
	previous := "null"
	for i, line := range lines {
		hash := hashOf(line)
		signature, err := base64.RawURLEncoding.DecodeString(string(line[len(line)-89 : len(line)-3]))
		require.NoError(t, err)
		assert.True(t, ed25519.Verify(key[:], append([]byte("ambit-log/1 signature\n"), hash[:]...), signature))
		assert.Contains(t, string(line), `"previousHash":`+previous)
		previous = fmt.Sprintf(`"%x"`, hash)
		more, err := tlog.StoredHashes(int64(i), hash[:], tree)
		require.NoError(t, err)
		stored = append(stored, more...)
	}
	root, err := tlog.TreeHash(11, tree)
	require.NoError(t, err)
	verifierKey, err := signednote.NewEd25519VerifierKey(string(signer.DID()), key[:])
	require.NoError(t, err)
	verifier, err := signednote.NewVerifier(verifierKey)
	require.NoError(t, err)
	opened, err := signednote.Open(checkpointOf(t, signer, lines), signednote.VerifierList(verifier))
	require.NoError(t, err)
	assert.Equal(t, fmt.Sprintf("%s\n11\n%s\n", signer.DID(), root), opened.Text)
}

func TestAnyTamperingFailsAtItsEntry(t *testing.T) {
	signer, stranger := signerOf(t, did.NewMemoryProvider()), signerOf(t, did.NewMemoryProvider())
	original, _ := sealed(t, signer, audit.Head{}, notes(0, 2*did.BatchSize+5)...)
	checkpoint := checkpointOf(t, signer, original)
	testenv.Check(t, func(t *rapid.T) {
		lines := slices.Clone(original)
		i := rapid.IntRange(0, len(lines)-2).Draw(t, "entry")
		later := rapid.IntRange(i+1, len(lines)-1).Draw(t, "later")
		switch rapid.SampledFrom([]string{"edit", "drop", "swap", "repeat", "re-sign", "rechain", "cut"}).Draw(t, "harm") {
		case "edit":
			lines[i] = bytes.Clone(lines[i])
			lines[i][rapid.IntRange(0, len(lines[i])-1).Draw(t, "byte")] ^= rapid.ByteMin(1).Draw(t, "bits")
		case "drop":
			lines = slices.Delete(lines, i, i+1)
		case "swap":
			lines[i], lines[later] = lines[later], lines[i]
		case "repeat":
			lines = slices.Insert(lines, later, lines[i])
			i = later
		case "re-sign":
			lines[i] = resigned(t, stranger, lines[i])
		case "rechain":
			lines[i] = bytes.Replace(lines[i], []byte("note"), []byte("NOTE"), 1)
			for j := i + 1; j < len(lines); j++ {
				lines[j] = bytes.Replace(lines[j], fmt.Appendf(nil, "%x", hashOf(original[j-1])), fmt.Appendf(nil, "%x", hashOf(lines[j-1])), 1)
			}
		case "cut":
			lines = append(lines[:i], lines[i][:rapid.IntRange(0, len(lines[i])-1).Draw(t, "keep")])
		}
		report, err := audit.Verify(t.Context(), join(lines...), signer.DID(), checkpoint)
		var fault *audit.EntryError
		require.ErrorAs(t, err, &fault)
		assert.EqualValues(t, i+1, fault.Sequence)
		assert.EqualValues(t, i, report.Entries)
		assert.False(t, report.Complete)
	})
}

func TestEverySignatureOfALongLogIsChecked(t *testing.T) {
	signer, stranger := signerOf(t, did.NewMemoryProvider()), signerOf(t, did.NewMemoryProvider())
	original, _ := sealed(t, signer, audit.Head{}, notes(0, 2100)...)
	for _, i := range []int{1023, 1024, 2099} {
		lines := slices.Clone(original)
		lines[i] = resigned(t, stranger, lines[i])
		report, err := audit.Verify(t.Context(), join(lines...), signer.DID())
		require.ErrorIs(t, err, did.ErrSignature)
		assert.EqualValues(t, i, report.Entries)
	}
}

func TestVerifySaysWhatChanged(t *testing.T) {
	signer := signerOf(t, did.NewMemoryProvider())
	lines, _ := sealed(t, signer, audit.Head{}, notes(0, 3)...)
	foreign, _ := sealed(t, signerOf(t, did.NewMemoryProvider()), audit.Head{}, note(0))
	log := string(slices.Concat(lines...))
	for want, text := range map[string]string{
		"entry 1 (line 1): altered: a byte-order mark": "\ufeff" + log,
		"UTF-16": "\xff\xfe{\x00",
		"entry 1 (line 1): altered: its line ending":     strings.ReplaceAll(log, "\n", "\r\n"),
		"entry 4 (line 4): altered: a blank line":        log + "\n",
		"the final newline is missing":                   strings.TrimSpace(log),
		"does not end with its signature":                log[:len(log)-103] + "}\n",
		`it is "ambit-log/2", and this release reads`:    strings.ReplaceAll(log, "ambit-log/1", "ambit-log/2"),
		"not signed by the trusted identity: it names":   string(foreign[0]),
		"entry 3 stands in its place, so it was removed": string(lines[0]) + string(lines[2]),
		"only the chain can be checked":                  `{"auditId":"a","timestamp":"2026-01-01T00:00:00Z"}` + "\n",
	} {
		_, err := audit.Verify(t.Context(), strings.NewReader(text), signer.DID())
		require.ErrorContains(t, err, want)
	}
	assert.Len(t, entriesOf(t, []byte("\ufeff"+strings.TrimSpace(strings.ReplaceAll(log, "\n", "\r\n\r\n")))), 3, "reading is lenient")
}

func TestOnlyACheckpointShowsCompleteness(t *testing.T) {
	signer := signerOf(t, did.NewMemoryProvider())
	lines, _ := sealed(t, signer, audit.Head{}, notes(0, 5)...)
	early, late := checkpointOf(t, signer, lines[:3]), checkpointOf(t, signer, lines)
	mailed := []byte("\ufeff\r\n" + strings.TrimSpace(strings.ReplaceAll(string(late), "\n", "\r\n")))
	for covered, checkpoints := range map[int64][][]byte{0: nil, 3: {early}, 5: {mailed, early}} {
		report, err := audit.Verify(t.Context(), join(lines...), signer.DID(), checkpoints...)
		require.NoError(t, err)
		assert.Equal(t, covered, report.Covered)
		assert.Equal(t, covered == 5, report.Complete)
	}

	rewritten, _ := sealed(t, signer, audit.Head{}, notes(0, 5)...)
	_, err := audit.Verify(t.Context(), join(rewritten...), signer.DID(), early)
	require.ErrorIs(t, err, audit.ErrAltered, "not even the key's holder can rewrite")
	_, err = audit.SignCheckpoint(t.Context(), join(rewritten...), signer, "", early)
	require.ErrorIs(t, err, audit.ErrAltered)
	_, err = audit.Verify(t.Context(), join(lines[:3]...), signer.DID(), bytes.Replace(late, []byte("\n5\n"), []byte("\n3\n"), 1))
	require.ErrorIs(t, err, audit.ErrUntrusted)
	_, err = audit.OpenCheckpoint(bytes.Replace(late, []byte("\n\n"), []byte("\nambit-checkpoint/2 {}\n\n"), 1), signer.DID())
	require.ErrorContains(t, err, `"ambit-checkpoint/2"`)
}

func TestVerifyChainReadsBothSetsOfNames(t *testing.T) {
	var old [][]byte
	previous := "null"
	for i := range 4 {
		unsigned := fmt.Sprintf(`{"actorDID":"did:aip:BUILDER:x","auditId":"a%d","previousEntryHash":%s,"timestamp":"2026-01-01T00:00:00.000Z"}`, i, previous)
		old = append(old, []byte(`{"signature": "s", `+unsigned[1:]+"\n"))
		previous = fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(unsigned)))
	}
	assert.Equal(t, "BUILDER", entriesOf(t, old[0])[0].AgentType)
	ours, _ := sealed(t, signerOf(t, did.NewMemoryProvider()), audit.Head{}, notes(0, 4)...)
	for _, lines := range [][][]byte{old, ours} {
		count, err := audit.VerifyChain(t.Context(), join(lines...))
		require.NoError(t, err)
		assert.EqualValues(t, 4, count)
		edited := bytes.Replace(lines[1], []byte("2026"), []byte("2025"), 1)
		for _, broken := range [][][]byte{lines[1:], {lines[0], lines[2]}, {lines[0], lines[0]}, {lines[0], edited, lines[2]}} {
			_, err := audit.VerifyChain(t.Context(), join(broken...))
			require.ErrorIs(t, err, audit.ErrAltered)
		}
	}
}
