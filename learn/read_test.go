package learn_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/learn"
)

// observedLog has a contract and then one call, which only observe mode let run.
func observedLog(t *testing.T, purpose string) []byte {
	t.Helper()
	home := filepath.Join(t.TempDir(), "home")
	contract := &authority.Contract{Version: authority.Version1, Purpose: purpose, Capabilities: []authority.Capability{}}
	g, err := guard.Open(t.Context(), home, guard.Config{Contract: contract, Observe: true})
	require.NoError(t, err)
	_, err = g.Admit(t.Context(), guard.Call{Resource: "shop", Action: "refund", Arguments: []byte(`{"amount":42}`)})
	require.NoError(t, err)
	require.NoError(t, g.Close())
	log, err := os.ReadFile(filepath.Join(home, "audit.jsonl"))
	require.NoError(t, err)
	return log
}

func TestALongLogComesInPieces(t *testing.T) {
	for _, purpose := range []string{"short", strings.Repeat("long ", 20_000)} {
		start := observedLog(t, purpose)
		call := start[bytes.IndexByte(start, '\n')+1:]
		repeats := 3 << 20 / len(call)
		log := slices.Concat(start, bytes.Repeat(call, repeats))
		pieces, calls := 0, 0
		for trace, err := range learn.Read("log", bytes.NewReader(log)) {
			require.NoError(t, err)
			pieces, calls = pieces+1, calls+len(trace.Steps)
		}
		assert.Equal(t, []int{2, repeats + 1}, []int{pieces, calls})

		_, err := learn.Learn(t.Context(), learn.Read("log", bytes.NewReader(append(log, "{]\n"...))))
		assert.ErrorContains(t, err, fmt.Sprint("line ", repeats+3))
	}
}

func BenchmarkCalls(b *testing.B) {
	var trace evaluate.Trace
	for i := range 500 {
		trace.Steps = append(trace.Steps, step(fmt.Sprintf(`read_file {"path":"/srv/books/%d.txt"} => Write to a%d@acme.example`, i, i)),
			step(fmt.Sprintf(`send_mail {"to":"b%d@acme.example","body":"Hello"} => sent`, i)))
	}
	draft, err := learn.Learn(b.Context(), stream(trace))
	require.NoError(b, err)
	b.Run("learn 1000", func(b *testing.B) {
		for b.Loop() {
			_, err := learn.Learn(b.Context(), stream(trace))
			require.NoError(b, err)
		}
	})
	b.Run("replay 1000", func(b *testing.B) {
		for b.Loop() {
			for _, err := range learn.Replay(b.Context(), draft.Contract, stream(trace), learn.ReplayOptions{}) {
				require.NoError(b, err)
			}
		}
	})
}
