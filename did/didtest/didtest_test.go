package didtest_test

import (
	"context"
	"crypto/sha256"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/did/didtest"
)

func TestOurProviders(t *testing.T) {
	didtest.Run(t, did.NewMemoryProvider())
	didtest.Run(t, did.NewFileProvider(t.TempDir()), "BUILDER")
}

type prehashing struct{ did.DIDProvider }

func (p prehashing) Sign(ctx context.Context, record did.Record, message []byte) ([]byte, error) {
	digest := sha256.Sum256(message)
	return p.DIDProvider.Sign(ctx, record, digest[:])
}

func TestAFaultyProviderFails(t *testing.T) {
	if os.Getenv("AMBIT_TEST_FAULTY") != "" {
		didtest.Run(t, prehashing{did.NewMemoryProvider()})
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "AMBIT_TEST_FAULTY=1")
	output, err := child.CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(output), "no prefix or prehash")
}
