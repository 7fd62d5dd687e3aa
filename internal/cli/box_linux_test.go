package cli_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/confine"
	"github.com/ambit/ambit/internal/testenv"
)

func TestBoxConfinesAnOrdinaryUsersShell(t *testing.T) {
	if err := confine.Available(); err != nil {
		testenv.Missing(t, err.Error())
	}
	dir := t.TempDir()
	require.NoError(t, os.Chmod(filepath.Dir(dir), 0o755))
	require.NoError(t, exec.Command("sh", "-ec", `cd "$0"; cp "$(command -v ambit)" .; mkdir work; echo private > outside
		run='{"resource": "process", "actions": ["execute"]}'
		echo '{"version": "ambit/1", "capabilities": ['"$run"']}' > offline.json
		echo '{"version": "ambit/1", "capabilities": ['"$run"', {"resource": "network", "actions": ["connect"]}]}' > online.json
		chmod -R a+rwX .`, dir).Run())
	boxed := func(contract, script string, flags ...string) *exec.Cmd {
		args := append([]string{"box", "run", "--home", "home", "--contract", contract + ".json", "--workspace", "work"}, flags...)
		cmd := exec.Command(filepath.Join(dir, "ambit"), append(args, "--", "bash", "-c", script)...)
		cmd.Dir, cmd.Env = dir, []string{"HOST_VARIABLE=1", "PATH=/usr/bin:/bin"}
		if os.Geteuid() == 0 {
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		}
		return cmd
	}
	expect := func(cmd *exec.Cmd, status int, want string) {
		t.Helper()
		out, _ := cmd.CombinedOutput()
		require.Regexp(t, want, string(out))
		require.Equal(t, status, cmd.ProcessState.ExitCode(), string(out))
	}
	expect(boxed("offline", `echo hi$HOST_VARIABLE > note; cat note; exit 9`), 9, "^hi\n$")
	require.FileExists(t, filepath.Join(dir, "work/note"))
	expect(boxed("offline", "cat ../outside", "--unconfined"), 0, "private")
	expect(boxed("offline", "cat ../outside"), 1, "No such file")
	expect(boxed("offline", "echo > ../outside"), 1, "Read-only|denied")

	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	dial := fmt.Sprint("echo > /dev/tcp/127.0.0.1/", listener.Addr().(*net.TCPAddr).Port)
	expect(boxed("offline", dial), 1, "refused")
	expect(boxed("online", dial, "--offline"), 1, "refused")
	expect(boxed("online", dial), 0, "^$")

	// A detached grandchild holds a lock for as long as it lives.
	const linger = `(setsid flock lock sh -c 'touch held; sleep 60' &); sleep 60`
	held, lock := filepath.Join(dir, "work/held"), flock.New(filepath.Join(dir, "work/lock"))
	free := func() bool { got, _ := lock.TryLock(); return got && lock.Unlock() == nil }
	expect(boxed("offline", linger, "--timeout", "2s"), 124, "timed out")
	require.NoError(t, os.Remove(held))
	require.True(t, free())

	killed := boxed("offline", linger)
	require.NoError(t, killed.Start())
	require.Eventually(t, func() bool { _, err := os.Stat(held); return err == nil }, 10*time.Second, 10*time.Millisecond)
	require.False(t, free())
	require.NoError(t, killed.Process.Kill())
	require.Error(t, killed.Wait())
	require.Eventually(t, free, 10*time.Second, 10*time.Millisecond)
}
