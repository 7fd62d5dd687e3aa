// Package aaptest gives tests cards and traces, and the npm SDK to compare with.
package aaptest

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/testenv"
	"github.com/ambit/ambit/trace"
)

// Now is a time at which the base card is in force.
func Now() time.Time { return time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC) }

// File reads a file of testdata/aap with a patch, if any, laid over it.
func File(t testing.TB, name, patch string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Root(t), "testdata", "aap", name))
	require.NoError(t, err)
	if patch == "" {
		return data
	}
	require.True(t, jsontext.Value(patch).IsValid(), patch)
	return merge(t, data, jsontext.Value(patch))
}

func merge(t testing.TB, base, patch jsontext.Value) jsontext.Value {
	var members, changes map[string]jsontext.Value
	if base.Kind() != '{' || patch.Kind() != '{' {
		return patch
	}
	require.NoError(t, json.Unmarshal(base, &members))
	require.NoError(t, json.Unmarshal(patch, &changes))
	for name, change := range changes {
		members[name] = merge(t, members[name], change)
	}
	return JSON(t, members)
}

// Card is the base card, which bounds "read" and forbids "wipe", patched.
func Card(t testing.TB, patch string) *card.Card {
	t.Helper()
	c, err := card.Parse(File(t, "card.json", patch))
	require.NoError(t, err)
	return c
}

// Trace is the base trace, which executes "read", patched.
func Trace(t testing.TB, patch string) *trace.Trace {
	t.Helper()
	parsed, err := trace.Parse(File(t, "trace.json", patch))
	require.NoError(t, err)
	return parsed
}

// JSON encodes v.
func JSON(t testing.TB, v any) []byte {
	t.Helper()
	data, err := json.Marshal(v, json.Deterministic(true))
	require.NoError(t, err)
	return data
}

// Signer is a new identity.
func Signer(t testing.TB) *did.Signer {
	t.Helper()
	signer, err := did.NewSigner(t.Context(), did.NewMemoryProvider(), "AGENT")
	require.NoError(t, err)
	return signer
}

// SDK maps inputs through a JavaScript function, in which aap is the npm SDK.
func SDK[Out, In any](t testing.TB, function string, inputs []In) (outputs []Out) {
	t.Helper()
	script := `const aap = require(process.argv[1]);
		process.stdout.write(JSON.stringify(JSON.parse(require("fs").readFileSync(0, "utf8")).map(` + function + `)))`
	node := exec.CommandContext(t.Context(), testenv.Program(t, "node"), "-e", script, testenv.NodePackage(t, "@mnemom/agent-alignment-protocol"))
	var stderr bytes.Buffer
	node.Stdin, node.Stderr = bytes.NewReader(JSON(t, inputs)), &stderr
	stdout, err := node.Output()
	require.NoError(t, err, stderr.String())
	require.NoError(t, json.Unmarshal(stdout, &outputs))
	require.Len(t, outputs, len(inputs))
	return outputs
}
