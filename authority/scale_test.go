package authority_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/authority"
)

func TestWarningsReachTheEndOfAContractOfManyPatterns(t *testing.T) {
	c := &authority.Contract{Version: authority.Version1}
	add := func(resource string, decision authority.Decision) {
		c.Capabilities = append(c.Capabilities, authority.Capability{Resource: resource, Actions: []string{"read"}, Decision: decision})
	}
	for i := range 3000 {
		add(fmt.Sprintf("team%d-*", i), authority.Ask)
	}
	add("team7-wiki", authority.Allow)

	warnings, err := c.Warnings(time.Now())
	require.NoError(t, err)
	require.Len(t, warnings, 1)
	require.Contains(t, warnings[0].Message, "never answers allow to team7-wiki:read")
}
