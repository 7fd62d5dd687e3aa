package ambit_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/guard"
)

func TestTheFacadeLeadsFromAContractToAnEvaluation(t *testing.T) {
	ctx, home, keys := t.Context(), t.TempDir(), did.NewMemoryProvider()
	file := filepath.Join(t.TempDir(), "contract.json")
	require.NoError(t, os.WriteFile(file, []byte(`{"version": "ambit/1", "capabilities": [{"resource": "clock", "actions": ["read"]}]}`), 0o600))
	contract, err := ambit.LoadContract(file)
	require.NoError(t, err)
	g, err := ambit.Open(ctx, home, ambit.Config{Contract: contract, Keys: keys})
	require.NoError(t, err)
	_, err = g.Wrap("clock", "read", func(context.Context, struct{}) (string, error) { return "noon", nil })(ctx, struct{}{})
	require.NoError(t, err)
	require.NoError(t, g.Close())

	log, err := os.Open(filepath.Join(home, "audit.jsonl"))
	require.NoError(t, err)
	defer log.Close()
	signer, err := keys.Record(ctx, guard.LogKey)
	require.NoError(t, err)
	verified, err := ambit.VerifyLog(ctx, log, signer.DID)
	require.NoError(t, err)
	require.EqualValues(t, 3, verified.Entries)

	evaluator, err := ambit.NewEvaluator(evaluate.Options{})
	require.NoError(t, err)
	_, err = log.Seek(0, 0)
	require.NoError(t, err)
	var risks []string
	for report, err := range evaluator.EvaluateAll(ctx, evaluate.Read("log", log)) {
		require.NoError(t, err)
		risks = append(risks, report.OverallRisk.String())
	}
	require.Equal(t, []string{"low"}, risks)
}
