package guard_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/guard"
)

func benchGuard(b *testing.B) *guard.Guard {
	g, err := guard.Open(b.Context(), b.TempDir(), guard.Config{Contract: parsed(b, shopContract)})
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, g.Close()) })
	return g
}

func BenchmarkAdmit(b *testing.B) {
	for _, size := range []int{40, 1 << 10, 1 << 20, 32 << 20} {
		b.Run(fmt.Sprint(size, "B"), func(b *testing.B) {
			g, text := benchGuard(b), strings.Repeat(`a line of \"plain\" text, as long as most\n`, size/40)
			call := guard.Call{Resource: "shop", Action: "look", Arguments: fmt.Appendf(nil, `{"path":"/srv/a.txt","content":"%s"}`, text)}
			b.SetBytes(int64(len(call.Arguments)))
			for b.Loop() {
				if _, err := g.Admit(b.Context(), call); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkAdmitFromManyCallers(b *testing.B) {
	g, call := benchGuard(b), guard.Call{Resource: "shop", Action: "look", Arguments: []byte(`{"path":"/srv/a.txt","amount":40}`)}
	b.SetParallelism(32)
	b.ResetTimer()
	b.RunParallel(func(turns *testing.PB) {
		for turns.Next() {
			if _, err := g.Admit(b.Context(), call); err != nil {
				b.Error(err)
			}
		}
	})
}

func BenchmarkAdmitUnderLimits(b *testing.B) {
	contract := parsed(b, `{"version":"ambit/1","capabilities":[{"resource":"shop","actions":["refund"]}],"limits":[
		{"for":"shop:refund","sum":"amount","by":"customer","max":1e12,"per":"24h"},{"for":"shop:*","calls":100000000,"per":"24h"}]}`)
	g, err := guard.Open(b.Context(), b.TempDir(), guard.Config{Contract: contract})
	require.NoError(b, err)
	defer g.Close()
	for b.Loop() {
		a, err := g.Admit(b.Context(), guard.Call{Resource: "shop", Action: "refund", Arguments: []byte(`{"customer":"c0","amount":12.5}`)})
		require.NoError(b, cmp.Or(err, a.Err()))
	}
}
