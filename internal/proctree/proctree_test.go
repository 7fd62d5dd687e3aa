//go:build unix

package proctree_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/proctree"
)

const stubborn = `trap "" TERM; sleep 60 & echo ready; wait`

// watched gives cmd a pipe that reaches its end only when every descendant is gone.
func watched(t *testing.T, cmd *exec.Cmd, start func()) (requireGone func()) {
	t.Helper()
	r, w, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { r.Close() })
	cmd.Stdout = w
	start()
	require.NoError(t, w.Close())
	require.NoError(t, r.SetReadDeadline(time.Now().Add(30*time.Second)))
	_, err = bufio.NewReader(r).ReadString('\n')
	require.NoError(t, err)
	return func() {
		_, err := io.ReadAll(r)
		require.NoError(t, err, "a descendant is still alive")
	}
}

func start(t *testing.T, script string) (tree *proctree.Tree, requireGone func()) {
	t.Helper()
	cmd := exec.Command("sh", "-c", script)
	requireGone = watched(t, cmd, func() {
		var err error
		tree, err = proctree.Start(cmd)
		require.NoError(t, err)
	})
	return tree, requireGone
}

func TestStopKillsDescendantsThatIgnoreTheRequest(t *testing.T) {
	tree, requireGone := start(t, stubborn)
	tree.Stop(20 * time.Millisecond)
	requireGone()
	require.ErrorContains(t, tree.Wait(), "killed")
	tree.Stop(time.Hour)
}

func TestStopAsksFirst(t *testing.T) {
	tree, _ := start(t, `trap "exit 7" TERM; sleep 60 & echo ready; wait`)
	tree.Stop(time.Minute)
	require.ErrorContains(t, tree.Wait(), "exit status 7")
}

func TestWhatAProgramLeavesBehindIsKilled(t *testing.T) {
	tree, requireGone := start(t, `sleep 60 & echo ready`)
	require.NoError(t, tree.Wait())
	requireGone()
}

func TestTheTreeEndsWhenItsOwnerIsKilled(t *testing.T) {
	if os.Getenv("PROCTREE_OWNER") != "" {
		cmd := exec.Command("sh", "-c", `trap "" TERM; sleep 60 & wait`)
		cmd.Stdout = os.Stdout
		tree, err := proctree.Start(cmd)
		require.NoError(t, err)
		os.Stdout.WriteString("ready\n")
		<-tree.Done()
		return
	}
	owner := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	owner.Env = append(os.Environ(), "PROCTREE_OWNER=1")
	requireGone := watched(t, owner, func() { require.NoError(t, owner.Start()) })
	require.NoError(t, owner.Process.Kill())
	require.Error(t, owner.Wait())
	requireGone()
}
