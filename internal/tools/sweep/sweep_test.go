//go:build unix

package main

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/testenv"
)

func TestMain(m *testing.M) {
	playRole()
	m.Run()
}

func TestEveryRowWorks(t *testing.T) {
	s := settings{ambit: testenv.Build(t, "./cmd/ambit"), quick: true, only: regexp.MustCompile(""), patience: 5 * time.Minute}
	for _, one := range subjects() {
		t.Run(one.name, func(t *testing.T) {
			t.Parallel()
			var out strings.Builder
			require.NoError(t, sweep(t.Context(), &out, s, []string{one.name}))
			assert.Contains(t, out.String(), " MB |")
			assert.NotContains(t, out.String(), "|  |")
		})
	}
}

func TestAFailingCommandIsNoResult(t *testing.T) {
	fails, err := exec.LookPath("false")
	require.NoError(t, err)
	var out strings.Builder
	s := settings{ambit: fails, quick: true, only: regexp.MustCompile(""), patience: time.Minute}
	assert.ErrorContains(t, sweep(t.Context(), &out, s, []string{"trees"}), "attest tree add")
	assert.NotContains(t, out.String(), "MB")
}

func TestFlags(t *testing.T) {
	usual := usage{CPU: time.Second, Peak: 30e6}
	tenfold, hundredfold := usage{CPU: 10 * time.Second, Peak: 300e6}, usage{CPU: 100 * time.Second, Peak: 300e6}
	assert.Empty(t, constant.flags(usual, usual, 10))
	assert.Equal(t, []string{"**time grows**", "**memory grows**"}, constant.flags(usual, tenfold, 10))
	assert.Equal(t, []string{"**memory grows**"}, streaming.flags(usual, tenfold, 10))
	assert.Empty(t, linear.flags(usual, tenfold, 10))
	assert.Equal(t, []string{"**time grows**"}, linear.flags(usual, hundredfold, 10))
	assert.Empty(t, pairwise.flags(usual, hundredfold, 10))
}
