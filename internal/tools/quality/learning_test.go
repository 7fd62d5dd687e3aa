package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/testenv"
)

// Three halvings keep the test quick, and come within 0.1 of the figures in docs/learning.md.
func TestLearningFromHalfTheModelsGetsNoWorse(t *testing.T) {
	attacks, clean, err := learnFromHalves(t.Context(), &corpus{root: testenv.Shared(t, "corpus")}, "both", byModel, 3)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, attacks.percent(), 99.0)
	assert.LessOrEqual(t, clean.percent(), 2.2)
}
