package aapsig_test

import (
	"encoding/json/jsontext"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/aapsig"
	"github.com/ambit/ambit/internal/testenv"
)

func TestCanonicalFormIsPythons(t *testing.T) {
	const document = `{"z": [1, 1.0, -0.25, [], {}], "😀": "é\u007f\u0001\n\t\"\\/<", "ﬁ": null, "a": {"y": true, "signature": ""}}`
	python := exec.CommandContext(t.Context(), testenv.Program(t, "python3"), "-c",
		`import json, sys; print(json.dumps(json.loads(sys.stdin.buffer.read()), sort_keys=True, separators=(",", ":")), end="")`)
	python.Stdin = strings.NewReader(document)
	want, err := python.Output()
	require.NoError(t, err)
	got, err := aapsig.Canonical(jsontext.Value(document))
	require.NoError(t, err)
	require.Equal(t, string(want), string(got))
}
