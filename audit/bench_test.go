package audit_test

import (
	"bytes"
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
)

func BenchmarkAppend(b *testing.B) {
	log, event := newPlace(b).open(), note(1)
	b.Run("one caller", func(b *testing.B) {
		for b.Loop() {
			check(log.Append(b.Context(), event))
		}
	})
	b.Run("64 callers", func(b *testing.B) {
		b.SetParallelism(max(64/runtime.GOMAXPROCS(0), 1))
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				check(log.Append(b.Context(), event))
			}
		})
	})
}

func BenchmarkOpenAppendClose(b *testing.B) {
	for _, size := range []int{10, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			p := newPlace(b)
			p.fill(size)
			signer := p.signer()
			for b.Loop() {
				log, err := audit.Open(b.Context(), p.path(), signer)
				require.NoError(b, err)
				require.NoError(b, log.Append(b.Context(), note(1)))
				require.NoError(b, log.Close())
			}
		})
	}
}

func BenchmarkVerify(b *testing.B) {
	p := newPlace(b)
	p.fill(10_000)
	id, log := p.did(), p.read()
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		_, err := audit.Verify(b.Context(), bytes.NewReader(log), id)
		require.NoError(b, err)
	}
}
