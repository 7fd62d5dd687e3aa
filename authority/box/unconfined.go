package box

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/ambit/ambit/internal/confine"
	"github.com/ambit/ambit/internal/proctree"
)

func hostPath() string {
	return os.Getenv("PATH") //nolint:forbidigo // os/exec finds the program by it in any case
}

func runUnconfined(ctx context.Context, plan *confine.Plan, stdout, stderr io.Writer) (int, error) {
	cmd := exec.Command(plan.Argv[0], plan.Argv[1:]...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = plan.Env, plan.Dir, stdout, stderr
	cmd.WaitDelay = 200 * time.Millisecond // a process that left the group may hold the streams
	tree, err := proctree.Start(cmd)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return -1, fmt.Errorf("%w: %s", ErrNotFound, plan.Argv[0])
	} else if err != nil {
		return -1, fmt.Errorf("%w: %w", ErrCannotRun, err)
	}
	select {
	case <-tree.Done():
	case <-ctx.Done():
		tree.Stop(0)
		return -1, ctx.Err()
	}
	if err := tree.Wait(); cmd.ProcessState == nil {
		return -1, err
	}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}
