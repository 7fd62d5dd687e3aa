package did_test

import (
	"encoding/json/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/testenv"
)

func TestADIDCarriesItsFirstKey(t *testing.T) {
	testenv.Check(t, func(t *rapid.T) {
		key := did.PublicKey(rapid.SliceOfN(rapid.Byte(), 32, 32).Draw(t, "key"))
		agentType := rapid.StringMatching(`[A-Z0-9_]{1,20}`).Draw(t, "type")
		id, err := did.New(agentType, key)
		require.NoError(t, err)
		first, err := id.FirstKey()
		require.NoError(t, err)
		assert.Equal(t, key, first)
		assert.Equal(t, agentType, id.AgentType())

		var read did.PublicKey
		require.NoError(t, read.UnmarshalText([]byte(key.String())))
		assert.Equal(t, key, read)
	})
}

func TestADIDHasOneSpelling(t *testing.T) {
	key := strings.Repeat("a", 52)
	_, err := did.Parse("did:aip:A:" + key)
	require.NoError(t, err)
	for _, text := range []string{
		"", "did:aip:A:", "did:key:A:" + key, "did:aip:a:" + key, "did:aip:A:B:" + key, "did:aip:A-B:" + key,
		"did:aip:A:" + strings.ToUpper(key), "did:aip:A:" + key[1:] + "b", "did:aip:A:" + key + "\n",
	} {
		_, err := did.Parse(text)
		require.ErrorIs(t, err, did.ErrMalformed, text)
	}
}

func TestSignAndVerify(t *testing.T) {
	provider := did.NewMemoryProvider()
	signer, err := did.NewSigner(t.Context(), provider, "BUILDER")
	require.NoError(t, err)
	signature, err := signer.Sign(t.Context(), []byte("hello"))
	require.NoError(t, err)
	require.NoError(t, provider.Verify(t.Context(), signer.DID(), []byte("hello"), signature))
	require.ErrorIs(t, signer.Key().Verify([]byte("hullo"), signature), did.ErrSignature)

	_, err = did.NewMemoryProvider().Sign(t.Context(), signer.Record(), nil)
	require.ErrorIs(t, err, did.ErrUnknownKey)
	_, err = did.NewSigner(t.Context(), nil, "BUILDER")
	require.ErrorIs(t, err, did.ErrNoProvider)
}

func TestASmallOrderKeyVerifiesNothing(t *testing.T) {
	identity := did.PublicKey{1}
	forged := slices.Concat(identity[:], make([]byte, 32))
	require.ErrorIs(t, identity.Verify([]byte("anything"), forged), did.ErrSignature)
}

func TestRacingProvidersAgreeOnOnePrivateKeyFile(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "keys")
	records := make([]did.Record, 8)
	var racers sync.WaitGroup
	for i := range records {
		racers.Go(func() {
			var err error
			records[i], err = did.NewFileProvider(folder).Record(t.Context(), "GUARD")
			assert.NoError(t, err)
		})
	}
	racers.Wait()
	for _, record := range records {
		assert.Equal(t, records[0], record)
	}
	info, err := os.Stat(filepath.Join(folder, "GUARD.json"))
	require.NoError(t, err)
	if runtime.GOOS != "windows" {
		assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	}
}

func TestAnUnreadableKeyFileIsKept(t *testing.T) {
	for content, want := range map[string]string{
		`{"format":"ambit-key/2"}`:               `"ambit-key/2"`,
		`{"format":"ambit-key/1","seed":"AA=="}`: "damaged",
		`{"format":`:                             "cut short",
	} {
		path := filepath.Join(t.TempDir(), "GUARD.json")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		_, err := did.NewFileProvider(filepath.Dir(path)).Record(t.Context(), "GUARD")
		require.ErrorContains(t, err, want)
		kept, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, content, string(kept))
	}
}

func TestDocumentFitsItsSchema(t *testing.T) {
	record, err := did.NewMemoryProvider().Record(t.Context(), "BUILDER")
	require.NoError(t, err)
	document, err := json.Marshal(record.Document())
	require.NoError(t, err)
	require.NoError(t, testenv.OurSchema(t, "aip/did-document.schema.json").Validate(document))
}
