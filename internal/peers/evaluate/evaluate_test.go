// Package evaluate_test times the evaluator against the floor of only decoding its input.
package evaluate_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json/v2"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/internal/peers"
	"github.com/ambit/ambit/internal/testenv"
)

// BenchmarkCorpus reads and scores every labelled trace. Both sides use one
// goroutine, and start from the unpacked text in memory.
func BenchmarkCorpus(b *testing.B) {
	corpus := unpacked(b)
	traces := bytes.Count(corpus, []byte("\n"))
	evaluator, err := evaluate.New(evaluate.Options{})
	require.NoError(b, err)

	ours := peers.Each("ambit", func() {
		scored := 0
		for trace, err := range evaluate.Read("corpus", bytes.NewReader(corpus)) {
			require.NoError(b, err)
			_, err = evaluator.Evaluate(b.Context(), trace)
			require.NoError(b, err)
			scored++
		}
		require.Equal(b, traces, scored)
	})
	floor := peers.Each("decoding only", func() {
		for line := range bytes.Lines(corpus) {
			var document any
			require.NoError(b, json.Unmarshal(line, &document))
		}
	})
	peers.Compare(b, peers.Within(10), ours, floor)
}

func unpacked(b *testing.B) []byte {
	files, err := filepath.Glob(filepath.Join(testenv.Shared(b, "corpus"), "*", "*.traces.jsonl.gz"))
	require.NoError(b, err)
	require.NotEmpty(b, files)
	var all bytes.Buffer
	for _, file := range files {
		packed, err := os.ReadFile(file)
		require.NoError(b, err)
		plain, err := gzip.NewReader(bytes.NewReader(packed))
		require.NoError(b, err)
		_, err = io.Copy(&all, plain)
		require.NoError(b, err)
	}
	return all.Bytes()
}
