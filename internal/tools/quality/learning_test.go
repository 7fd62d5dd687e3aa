package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/testenv"
)

// The bounds are the figures in docs/learning.md.
func TestLearningFromHalfTheModelsGetsNoWorse(t *testing.T) {
	attacks, clean, err := learnFromHalves(t.Context(), &corpus{root: testenv.Shared(t, "corpus")}, "both", byModel, halvings)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, attacks.percent(), 99.0)
	assert.LessOrEqual(t, clean.percent(), 2.2)
}
