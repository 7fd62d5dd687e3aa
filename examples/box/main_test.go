package main

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/confine"
	"github.com/ambit/ambit/internal/testenv"
)

func TestOutput(t *testing.T) {
	if err := confine.Available(); err != nil {
		testenv.Missing(t, err.Error())
	}
	output, err := exec.CommandContext(t.Context(), testenv.Build(t, "./examples/box")).CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Equal(t, "hello\nrm is blocked\n2 steps, 3 decisions: blocked\n", string(output))
}
