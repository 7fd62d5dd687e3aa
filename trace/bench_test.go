package trace_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/aaptest"
	"github.com/ambit/ambit/trace"
)

const purchase = `{"action":{"name":"buy","category":"escalation_trigger","parameters":{"item":"A year of news","amount":199.99,"currency":"USD","recurring":true}}}`

func BenchmarkVerify(b *testing.B) {
	verifier, bought := trace.NewVerifier(aaptest.Card(b, `{"autonomy":{"max_autonomous_value":{"amount":50},"escalation_triggers":[
		{"condition":"action_type == 'buy'","action":"escalate"},{"condition":"amount > 50","action":"escalate"}]}}`)), aaptest.Trace(b, purchase)
	require.Len(b, verifier.Verify(bought).Violations, 3)
	b.ReportAllocs()
	for b.Loop() {
		verifier.Verify(bought)
	}
}

func BenchmarkParse(b *testing.B) {
	data := aaptest.File(b, "trace.json", purchase)
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := trace.Parse(data); err != nil {
			b.Fatal(err)
		}
	}
}
