package aap

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/aaptest"
	"github.com/ambit/ambit/internal/testenv"
)

// BenchmarkScale reports the time and peak memory of the real command on JSON Lines.
func BenchmarkScale(b *testing.B) {
	v, dir := load(b, "drift_cases/value_drift_sequence"), b.TempDir()
	ambit, cardPath, tracesPath := testenv.Build(b, "./cmd/ambit"), filepath.Join(dir, "card.json"), filepath.Join(dir, "traces.jsonl")
	require.NoError(b, os.WriteFile(cardPath, aaptest.JSON(b, v.Card), 0o600))
	sizes := []int{100_000, 1_000_000}
	if testing.Short() {
		sizes = []int{1_000}
	}
	for _, n := range sizes {
		file, err := os.Create(tracesPath)
		require.NoError(b, err)
		out := bufio.NewWriter(file)
		repeated(v, n, func(text []byte) { fmt.Fprintf(out, "%s\n", text) })
		require.NoError(b, out.Flush())
		require.NoError(b, file.Close())
		for verb, want := range map[string]string{
			"verify": fmt.Sprintf("%d passed, %d failed, 0 unusable", n*6/10, n*4/10),
			"drift":  fmt.Sprintf("%d alerts in %d traces", n/10, n),
		} {
			b.Run(fmt.Sprint(verb, "/", n), func(b *testing.B) {
				for b.Loop() {
					command, end := exec.CommandContext(b.Context(), ambit, "--home", dir, "aap", verb, "--card", cardPath, tracesPath), new(tail)
					command.Stdout = end
					require.EqualError(b, command.Run(), "exit status 1")
					require.Contains(b, string(*end), want)
					b.ReportMetric(float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MiB")
				}
			})
		}
	}
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append((*t)[max(0, len(*t)-200):], p[max(0, len(p)-200):]...)
	return len(p), nil
}
