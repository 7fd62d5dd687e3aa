package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRun(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))
	require.Regexp(t, `^did:aip:BUILDER:\w+ is ZKP_ATTESTED
did:aip:REVIEWER:\w+ is ZKP_ATTESTED
agreed on \[review.code\]; unsupported: \[deploy.activate\]
result: {"filesReviewed":2}
the BUILDER's log verifies: 7 entries
the REVIEWER's log verifies: 7 entries
$`, out.String())
}
