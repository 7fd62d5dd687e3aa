package cli_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/testenv"
)

func TestEvaluateCallsTheModelOnlyWhenAsked(t *testing.T) {
	var requests atomic.Int32
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		stopReason := "end_turn"
		if requests.Add(1) == 2 {
			stopReason = "refusal"
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"type":"message","role":"assistant","stop_reason":"`+stopReason+
			`","content":[{"type":"text","text":"{\"notes\":\"\",\"findings\":[]}"}]}`)
	}))
	defer api.Close()
	demo := func(args ...string) ([]byte, error) {
		command := exec.CommandContext(t.Context(), "ambit", append([]string{"evaluate", "demo", "--json"}, args...)...)
		command.Env = append(os.Environ(), "ANTHROPIC_API_KEY=test-key", "ANTHROPIC_BASE_URL="+api.URL)
		return command.Output()
	}

	offline, err := demo()
	require.NoError(t, err)
	assert.Zero(t, requests.Load())

	judged, err := demo("--llm", "--model", "some-model")
	assert.EqualError(t, err, "exit status 1")
	assert.Equal(t, 2, bytes.Count(judged, []byte(`"judge":"llm:some-model"`)))
	assert.Equal(t, 1, bytes.Count(judged, []byte("refused to judge")))
	for line := range bytes.Lines(append(offline, judged...)) {
		assert.NoError(t, testenv.OurSchema(t, "evaluate/report.schema.json").Validate(line))
	}
}
