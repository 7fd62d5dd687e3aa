//go:build unix

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withRoomFor lets cmd grow no file past so many blocks, as if the disk then filled.
func withRoomFor(blocks int, cmd *exec.Cmd) *exec.Cmd {
	limited := exec.Command("sh", append([]string{"-c", fmt.Sprintf(`ulimit -f %d; exec "$@"`, blocks), "sh"}, cmd.Args...)...)
	limited.Env = cmd.Env
	return limited
}

func TestAFullDiskStopsCallsAndDamagesNothing(t *testing.T) {
	t.Parallel()
	// The first sizes run out while the home is made, and the others during a call.
	for _, blocks := range []int{0, 1, 40, 100, 150} {
		for _, tool := range []string{"ping", "pay"} {
			t.Run(fmt.Sprint(tool, blocks), func(t *testing.T) {
				b := newBank(t)
				c := b.start(withRoomFor(blocks, b.proxy()))
				for account, ran := 0, true; ran; account++ {
					require.Less(t, account, 1000, "the disk never filled")
					_, ran = c.call(bankCall{tool, payment{Account: account, Amount: 1}})
				}
				_ = c.close()
				assert.Regexp(t, `(?i)file too large|disk`, c.stderr.String(), "the operator is told why")

				clear(b.refused) // with no room, a refusal cannot be logged
				b.recover()
				b.audit()
			})
		}
	}
}

func TestAReadOnlyHomeRunsNothingAndStaysReadable(t *testing.T) {
	t.Parallel()
	if os.Geteuid() == 0 {
		t.Skip("root may write anywhere")
	}
	b := newBank(t)
	b.recover()
	require.NoError(t, exec.Command("chmod", "-R", "a-w", b.home).Run())
	t.Cleanup(func() { _ = exec.Command("chmod", "-R", "u+w", b.home).Run() })

	c := b.start(b.proxy())
	_, ran := c.call(ping())
	assert.False(t, ran)
	assert.Error(t, c.close())
	assert.Contains(t, c.stderr.String(), b.home)
	b.run("log", "verify")
	b.run("report", "-o", filepath.Join(t.TempDir(), "report.html"))
	assert.Len(t, b.audit(), 1)
}

func TestABadServerCostsOnlyItsCall(t *testing.T) {
	t.Parallel()
	for name, server := range map[string]struct{ script, answer, status string }{
		"hangs":             {`cat > /dev/null`, "-32001", "timeout"},
		"dies":              {`read -r line; kill -9 $$`, `"error"`, "error"},
		"dies in an answer": {`read -r line; printf '{"jsonrpc":"2.0","id":1,"result":{"con'`, `"error"`, "error"},
		"floods with noise": {`read -r line; yes`, "-32001", "timeout"},
		"floods one line":   {`read -r line; cat /dev/zero`, `"error"`, "error|timeout"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBank(t)
			c := b.start(b.mcpHome.proxy("--timeout", "1s", "--", "sh", "-c", server.script))
			answer, _ := c.call(ping())
			assert.Contains(t, answer, server.answer)
			_ = c.close()
			assert.Less(t, c.stderr.Len(), 2000)
			assert.Regexp(t, `"status": ?"(`+server.status+`)"`, b.run("log", "show", "--json"))
			b.recover()
		})
	}
}
