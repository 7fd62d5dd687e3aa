package box_test

import (
	"context"
	"encoding/json/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/authority/box"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/confine"
	"github.com/ambit/ambit/internal/testenv"
)

const anyProcess = `{"resource": "process", "actions": ["execute"]}`

// open puts the contract in dir, and the guard's home in dir/data/state/home.
func open(t testing.TB, dir, capabilities string, config box.Config) (*box.Box, *guard.Guard) {
	if err := confine.Available(); err != nil {
		testenv.Missing(t, err.Error())
	}
	contract, err := authority.ParseContract("c.json", []byte(`{"version": "ambit/1", "protect": ["**/.env"], "capabilities": [`+capabilities+`]}`))
	require.NoError(t, err)
	contract.Path = filepath.Join(dir, "c.json")
	g, err := guard.Open(t.Context(), filepath.Join(dir, "data/state/home"), guard.Config{Contract: contract})
	require.NoError(t, err)
	b, err := box.New(g, config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, b.Close()); require.NoError(t, g.Close()) })
	return b, g
}

func sh(script string) box.Command { return box.Command{Name: "sh", Args: []string{"-c", script}} }

func TestFoldersAreAsTheContractSays(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, exec.Command("sh", "-ec", `cd "$0"; mkdir -p books data/a/secret data/kept data/except data/l; ln -s ../../books/f data/l/.env
		for f in books/f data/a/secret/f data/a/.env data/kept/f data/except/f other; do echo x > $f; done`, dir).Run())
	b, _ := open(t, dir, anyProcess+`,
		{"resource": "filesystem", "actions": ["read"], "where": {"path": {"under": ["books"]}}},
		{"resource": "filesystem", "actions": ["read", "write"], "where": {"path": {"under": ["data", "!data/except"]}}},
		{"resource": "filesystem", "actions": ["*"], "decision": "deny", "where": {"path": {"under": ["data/a/secret", "/usr/share"]}}},
		{"resource": "filesystem", "actions": ["write"], "decision": "ask", "where": {"path": {"under": ["data/kept"]}}}`,
		box.Config{Env: map[string]string{"D": dir}})
	for _, script := range []string{"cat $D/books/f", "echo y > $D/data/a/new", "cat $D/data/kept/f", "mktemp", "echo > /dev/stdout", "grep 'CapEff:.0*$' /proc/self/status"} {
		result, err := b.Run(t.Context(), sh(script))
		require.NoError(t, err, "%s: %+v", script, result.Output)
	}
	for _, script := range []string{
		"echo > $D/books/f", "cat $D/other", "echo > $D/data/kept/f", "cat $D/data/except/f", "cat $D/data/a/secret/f", "ls /usr/share",
		"f=nv; cat $D/data/a/.e$f", "f=nv; cat $D/data/l/.e$f", "ls $D/data/state/home", "mv $D/data/state $D/data/moved", "mv $D/data/a $D/data/b",
	} {
		// Through a file, so that the kernel answers and not the gate.
		workspace, err := b.Workspace()
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(workspace, "script"), []byte(script), 0o600))
		_, err = b.Run(t.Context(), box.Command{Name: "sh", Args: []string{"script"}})
		require.ErrorIs(t, err, box.ErrExit, script)
	}
	_, err := b.Run(t.Context(), sh(`eval "$(printf 'touch $D/data/\056env')"`))
	require.ErrorIs(t, err, box.ErrTrespass)
	require.NoFileExists(t, filepath.Join(dir, "data/.env"))
}

func TestRulesOnLinesSeeTheArguments(t *testing.T) {
	b, _ := open(t, t.TempDir(), `{"resource": "process", "actions": ["execute"], "where": {"command": {"command": ["echo", "ls -a"]}, "args": {}}},
		{"resource": "process", "actions": ["execute"], "decision": "deny", "where": {"command": {"command": ["echo no"]}}}`, box.Config{})
	for want, commands := range map[string][][]string{"completed": {{"echo", "yes"}, {"ls", "-a"}}, "blocked": {{"echo", "no"}, {"ls"}, {"echo ./x"}}} {
		for _, argv := range commands {
			result, _ := b.Run(t.Context(), box.Command{Name: argv[0], Args: argv[1:]})
			require.Equal(t, want, result.Status, argv)
		}
	}
}

func TestReceiptsAndCountsTellHowActionsEnded(t *testing.T) {
	ctx := t.Context()
	b, g := open(t, t.TempDir(), anyProcess+`, {"resource": "web", "actions": ["get"]},
		{"resource": "web", "actions": ["post"], "decision": "ask"}, {"resource": "web", "actions": ["put"], "decision": "simulate"}`,
		box.Config{Offline: true, MaxOutput: 5, Timeout: 2 * time.Second})
	ends := func(want string) func(box.Result, error) box.Result {
		return func(result box.Result, err error) box.Result {
			require.Equal(t, want == "completed", err == nil, err)
			document, err := json.Marshal(result.Ledger)
			require.NoError(t, err)
			bundle, err := authority.ParseLedgerBundle(document)
			require.NoError(t, err)
			receipt, err := authority.ParseLedgerReceipt(bundle.Receipt)
			require.NoError(t, err)
			require.Equal(t, []string{want, want}, []string{result.Status, receipt.Run.Status})
			return result
		}
	}
	do := func(kind box.Kind, action string) (box.Result, error) {
		return b.Execute(ctx, box.Action{Kind: kind, Resource: "web", Action: action}, func(context.Context) ([]byte, error) { panic("ran") })
	}
	require.Equal(t, &box.Output{Stdout: "1\n2\n3", Truncated: true}, ends("completed")(b.Run(ctx, sh("seq 100000"))).Output)
	require.Equal(t, 7, ends("failed")(b.Run(ctx, sh("exit 7"))).Output.Code)
	ends("failed")(do(box.Filesystem, "get"))
	ends("blocked")(do(box.Network, "get"))
	ends("blocked")(do(box.Filesystem, "put"))
	ends("approval_required")(do(box.Filesystem, "post"))
	workspace, err := b.Workspace()
	require.NoError(t, err)
	require.NoError(t, os.Symlink("/", filepath.Join(workspace, "out")))
	ends("blocked")(b.Run(ctx, box.Command{Name: "true", Dir: "/"}))
	ends("blocked")(b.Run(ctx, box.Command{Name: "true", Dir: "out"}))
	require.NoError(t, g.Operator().Stop(ctx, "test"))
	ends("blocked")(b.Run(ctx, sh("true")))

	s := b.Summary()
	require.Equal(t, []int{9, 1, 2, 5, 1}, []int{s.Actions, s.Completed, s.Failed, s.Blocked, s.ApprovalRequired})
	require.NoError(t, b.Close())
	require.NoDirExists(t, workspace)
}

// BenchmarkRun times "true": the gap between the first two is the boundary's cost.
func BenchmarkRun(b *testing.B) {
	for _, name := range []string{"confined", "unconfined"} {
		b.Run(name, func(b *testing.B) {
			boxed, _ := open(b, b.TempDir(), anyProcess, box.Config{Unconfined: name == "unconfined"})
			for b.Loop() {
				_, err := boxed.Run(b.Context(), box.Command{Name: "true"})
				require.NoError(b, err)
			}
		})
	}
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, exec.Command("true").Run())
		}
	})
}
