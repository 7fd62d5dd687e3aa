// Package didtest checks a host's own DIDProvider under "go test". Package
// store/storetest does the same for a DataStore.
package didtest

import (
	"bytes"
	"crypto/ed25519"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/did"
)

// Run holds provider to what Ambit expects of it, for each agent type that it
// serves: by default the three that a guard asks for.
func Run(t *testing.T, provider did.DIDProvider, agentTypes ...string) {
	t.Helper()
	if len(agentTypes) == 0 {
		agentTypes = []string{"GUARD", "OPERATOR", "AGENT"}
	}
	owners := map[did.PublicKey]string{}
	for _, agentType := range agentTypes {
		t.Run(agentType, func(t *testing.T) {
			record := checkRecord(t, provider, agentType)
			assert.Empty(t, owners[record.Key], "two agent types share a key, so an agent could approve its own calls")
			owners[record.Key] = agentType
			checkSignatures(t, provider, record)
			checkForeignKey(t, provider)
		})
	}
}

func checkRecord(t *testing.T, provider did.DIDProvider, agentType string) did.Record {
	record, err := provider.Record(t.Context(), agentType)
	require.NoError(t, err)
	require.NoError(t, record.Validate(), "the record's key must follow from its DID")
	assert.Equal(t, agentType, record.DID.AgentType())
	again, err := provider.Record(t.Context(), agentType)
	require.NoError(t, err)
	assert.Equal(t, record.DID, again.DID, "an identity must not change from call to call")
	return record
}

func checkSignatures(t *testing.T, provider did.DIDProvider, record did.Record) {
	var signers sync.WaitGroup
	for _, size := range []int{0, 1, 32, 64, 1000, 4096} {
		signers.Go(func() {
			message := bytes.Repeat([]byte{'m'}, size)
			signature, err := provider.Sign(t.Context(), record, message)
			assert.NoError(t, err)
			assert.Equal(t, bytes.Repeat([]byte{'m'}, size), message, "Sign must not change the message")
			assert.True(t, ed25519.Verify(record.Key[:], message, signature), "want plain Ed25519 over %d bytes, with no prefix or prehash", size)
			assert.NoError(t, provider.Verify(t.Context(), record.DID, message, signature))
			assert.ErrorIs(t, provider.Verify(t.Context(), record.DID, append(message, '!'), signature), did.ErrSignature)
			assert.ErrorIs(t, provider.Verify(t.Context(), record.DID, message, nil), did.ErrSignature)
		})
	}
	signers.Wait()
}

func checkForeignKey(t *testing.T, provider did.DIDProvider) {
	stranger, err := did.NewMemoryProvider().Record(t.Context(), "STRANGER")
	require.NoError(t, err)
	_, err = provider.Sign(t.Context(), stranger, []byte("m"))
	assert.Error(t, err, "Sign must refuse a key that the provider does not hold")
}
