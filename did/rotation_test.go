package did_test

import (
	"encoding/json/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/testenv"
)

var rotatedAt = time.Date(2026, 9, 15, 12, 0, 0, 0, time.UTC)

// history returns an identity after each of 0 to n rotations, a day apart.
func history(t testing.TB, keys *did.Keyring, n int) []did.Record {
	record, err := keys.Record(t.Context(), "GUARD")
	require.NoError(t, err)
	records := []did.Record{record}
	for day := range n {
		record, err = keys.Rotate(t.Context(), "GUARD", rotatedAt.AddDate(0, 0, day))
		require.NoError(t, err)
		records = append(records, record)
	}
	return records
}

func TestAnOutgoingKeyVerifiesUntilItsGraceEndsOrItIsRevoked(t *testing.T) {
	keys, message := did.NewMemoryProvider(), []byte("hello")
	records := history(t, keys, 2)
	revoking, err := keys.Rotate(t.Context(), "GUARD", rotatedAt.AddDate(0, 0, 2), records[0].Key)
	require.NoError(t, err)
	end := rotatedAt.Add(30 * 24 * time.Hour)
	for name, c := range map[string]struct {
		signer, known did.Record
		at            time.Time
		want          error
	}{
		"before the rotation":   {records[0], records[2], rotatedAt.AddDate(-1, 0, 0), nil},
		"last of the grace":     {records[0], records[2], end.Add(-1), nil},
		"after the grace":       {records[0], records[2], end, did.ErrExpired},
		"each key has its own":  {records[1], records[2], end, nil},
		"the current key":       {records[2], records[2], end.AddDate(9, 0, 0), nil},
		"revoked, at any time":  {records[0], revoking, rotatedAt.AddDate(-1, 0, 0), did.ErrRevoked},
		"revoked only if named": {records[1], revoking, rotatedAt, nil},
		"an unknown rotation":   {records[2], records[1], rotatedAt, did.ErrSignature},
	} {
		signature, err := keys.Sign(t.Context(), c.signer, message)
		require.NoError(t, err)
		verifier, err := did.NewVerifier(c.known)
		require.NoError(t, err)
		require.ErrorIs(t, c.known.Verify(message, signature, c.at), c.want, name)
		require.ErrorIs(t, verifier.Verify(message, signature, c.at), c.want, name)
	}
}

func TestNoAlteredHistoryValidates(t *testing.T) {
	record, other := history(t, did.NewMemoryProvider(), 3)[3], history(t, did.NewMemoryProvider(), 3)[3]
	testenv.Check(t, func(t *rapid.T) {
		r := did.Record{DID: record.DID, Key: record.Key, Rotations: slices.Clone(record.Rotations)}
		i := rapid.IntRange(0, 2).Draw(t, "rotation")
		rapid.SampledFrom([]func(){
			func() { r.DID = other.DID },
			func() { r.DID, _ = did.New("AGENT", record.Keys()[0]) },
			func() { r.Key = record.Keys()[i] },
			func() { r.Rotations = slices.Delete(r.Rotations, i, i+1) },
			func() { r.Rotations[i] = other.Rotations[i] },
			func() { r.Rotations[i].At = r.Rotations[i].At.Add(1) },
			func() { r.Rotations[i].Revokes = record.Keys()[:1] },
			func() { r.Rotations[i].Signature = r.Rotations[i].Acceptance },
			func() { r.Rotations[i].Acceptance = nil },
		}).Draw(t, "change")()
		require.ErrorIs(t, r.Validate(), did.ErrRotation)
		require.ErrorIs(t, r.Verify(nil, nil, rotatedAt), did.ErrRotation)
	})
}

func TestADirectoryKeepsTheLatestHistoryAndRefusesAFork(t *testing.T) {
	keys := did.NewMemoryProvider()
	records := history(t, keys, 2)
	var directory did.Directory
	for _, step := range [][2]int{{0, 0}, {2, 2}, {1, 2}, {0, 2}} {
		require.NoError(t, directory.Add(records[step[0]]))
		resolved, err := directory.Resolve(t.Context(), records[0].DID)
		require.NoError(t, err)
		assert.Equal(t, records[step[1]], resolved)
	}
	spare, err := keys.Record(t.Context(), "SPARE")
	require.NoError(t, err)
	fork, err := records[0].Rotated(t.Context(), keys, spare.Key, rotatedAt)
	require.NoError(t, err)
	require.ErrorIs(t, directory.Add(fork), did.ErrRotation)

	_, err = records[2].Rotated(t.Context(), keys, records[0].Key, rotatedAt)
	require.ErrorContains(t, err, "returns to an earlier key")
	_, err = keys.Rotate(t.Context(), "GUARD", rotatedAt, spare.Key)
	require.ErrorContains(t, err, "not an earlier key")
}

func TestRacingRotationsOverwriteNothingAndOthersSeeThem(t *testing.T) {
	folder := t.TempDir()
	running, err := did.NewSigner(t.Context(), did.NewFileProvider(folder), "GUARD")
	require.NoError(t, err)
	first, err := os.ReadFile(filepath.Join(folder, "GUARD.json"))
	require.NoError(t, err)
	won := make([]did.Record, 6)
	var racers sync.WaitGroup
	for i := range won {
		racers.Go(func() {
			var err error
			if won[i], err = did.NewFileProvider(folder).Rotate(t.Context(), "GUARD", rotatedAt); err != nil {
				assert.ErrorIs(t, err, os.ErrExist)
			}
		})
	}
	racers.Wait()
	won = slices.DeleteFunc(won, func(r did.Record) bool { return r.DID == "" })
	fresh, err := running.Refreshed(t.Context())
	require.NoError(t, err)
	require.NotEmpty(t, won)
	assert.Len(t, fresh.Record().Rotations, len(won))
	for _, record := range won {
		assert.True(t, fresh.Record().Extends(record))
	}
	kept, err := os.ReadFile(filepath.Join(folder, "GUARD.json"))
	require.NoError(t, err)
	assert.Equal(t, first, kept)

	require.NoError(t, os.Remove(filepath.Join(folder, "GUARD.json")))
	record, err := did.NewFileProvider(folder).Record(t.Context(), "GUARD")
	require.NoError(t, err)
	assert.Equal(t, fresh.Record(), record, "an outgoing key's file can be destroyed")
}

func TestADocumentShowsAndProvesItsRotations(t *testing.T) {
	keys := did.NewMemoryProvider()
	records := history(t, keys, 1)
	record, err := keys.Rotate(t.Context(), "GUARD", rotatedAt.AddDate(0, 0, 1), records[0].Key)
	require.NoError(t, err)
	data, err := json.Marshal(record.Document())
	require.NoError(t, err)
	require.NoError(t, testenv.OurSchema(t, "aip/did-document.schema.json").Validate(data))

	var document did.Document
	require.NoError(t, strictjson.UnmarshalClosed(data, &document))
	methods := document.VerificationMethod
	assert.Equal(t, []string{string(record.DID) + "#" + record.Key.String()}, document.Authentication)
	assert.Equal(t, []time.Time{{}, rotatedAt.AddDate(0, 0, 31), rotatedAt.AddDate(0, 0, 30)}, []time.Time{methods[0].Expires, methods[1].Expires, methods[2].Expires})
	assert.Equal(t, []time.Time{{}, {}, rotatedAt.AddDate(0, 0, 1)}, []time.Time{methods[0].Revoked, methods[1].Revoked, methods[2].Revoked})
	proven, err := document.Record()
	require.NoError(t, err)
	assert.Equal(t, record, proven)
}

func TestFirstFalseFindsEachKindOfFalseClaim(t *testing.T) {
	keys := did.NewMemoryProvider()
	records := history(t, keys, 1)
	verifier, err := did.NewVerifier(records[1])
	require.NoError(t, err)
	claims := make([]did.Claim, 6)
	for i := range claims {
		claims[i] = did.Claim{Rotations: i % 2, Message: []byte{byte(i)}}
		claims[i].Signature, err = keys.Sign(t.Context(), records[i%2], claims[i].Message)
		require.NoError(t, err)
	}
	assert.Equal(t, -1, verifier.FirstFalse(claims))
	for i, falsify := range []func(*did.Claim){
		func(c *did.Claim) { c.Message = nil }, func(c *did.Claim) { c.Signature = nil },
		func(c *did.Claim) { c.Rotations = 1 }, func(c *did.Claim) { c.Rotations = 2 }, func(c *did.Claim) { c.Rotations = -1 },
	} {
		altered := slices.Clone(claims)
		falsify(&altered[i])
		assert.Equal(t, i, verifier.FirstFalse(altered))
	}
}

// The keys in testdata/v1 guard nothing.
func TestStoredKeysStillOpen(t *testing.T) {
	keys := did.NewFileProvider(filepath.Join("testdata", "v1"))
	for agentType, want := range map[string]did.DID{"AGENT": "did:aip:AGENT:zctqumwj334pg54rcfcssmjr2gvzr7khdex4qpritf2rugg4rvca", "GUARD": "did:aip:GUARD:o6agjqacw6sthja7p3vt5ukeaazjfkxlsb2m4o5u5vk37iupmjoa"} {
		record, err := keys.Lookup(agentType)
		require.NoError(t, err)
		assert.Equal(t, want, record.DID)
		signature, err := keys.Sign(t.Context(), record, nil)
		require.NoError(t, err)
		require.NoError(t, keys.Verify(t.Context(), want, nil, signature))
	}
	_, err := keys.Lookup("OPERATOR")
	require.ErrorIs(t, err, did.ErrNoIdentity)
}

func FuzzRecord(f *testing.F) {
	record, err := did.NewFileProvider(filepath.Join("testdata", "v1")).Lookup("GUARD")
	require.NoError(f, err)
	seed, err := json.Marshal(record)
	require.NoError(f, err)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		var read did.Record
		if strictjson.Unmarshal(data, &read) == nil && read.Validate() == nil && read.DID == record.DID {
			require.True(t, record.Extends(read))
		}
	})
}
