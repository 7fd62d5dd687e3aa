package card_test

import (
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/internal/testenv"
)

func TestReadsAndRewritesUpstreamCards(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testenv.Shared(t, "conformance/aap/examples"), "*", "*card.json"))
	require.NoError(t, err)
	require.Len(t, paths, 6)
	schema := testenv.UpstreamSchema(t, "aap/schemas/alignment-card.schema.json")
	for _, path := range paths {
		c, err := card.Load(path)
		require.NoError(t, err)
		require.NotEmpty(t, c.Autonomy.BoundedActions)
		c.ID = "changed"
		written, err := json.Marshal(c)
		require.NoError(t, err)
		require.NoError(t, schema.Validate(written))
		again, err := card.Parse(written)
		require.NoError(t, err)
		require.Equal(t, "changed", again.ID)
		require.Equal(t, c.Values, again.Values)
	}
}
