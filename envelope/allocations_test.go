// The race detector empties pools, and so changes the count.
//go:build !race

package envelope_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/envelope"
)

func TestSealAndOpenAllocateLittle(t *testing.T) {
	from, to := newSigner("A"), newSigner("B")
	sender, address := must(did.NewVerifier(from.Record())), envelope.Address{To: to.DID(), SessionID: "s"}
	assert.LessOrEqual(t, testing.AllocsPerRun(50, func() {
		must(envelope.Open(must(envelope.Seal(t.Context(), from, address, task, noon)).Bytes(), sender, to.DID(), noon))
	}), 21.0)
}
