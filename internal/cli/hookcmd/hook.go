// Package hookcmd is "ambit hook".
package hookcmd

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard/hook"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/cli/guardflags"
)

// statusBlock is the only failure that the host does not take for consent.
const statusBlock = 2

// New returns the command.
func New(c *console.Console) *cobra.Command {
	command := &cobra.Command{
		Use:   "hook --contract FILE",
		Short: "Guard the tools of Claude Code",
		Long: `Read one event of Claude Code from standard input. Before a tool runs, decide the
call and log it; afterwards, log its outcome. Any failure exits with status 2,
which blocks the call. "ambit hook install" sets this up.`,
		Example: `  ambit hook install
  ambit hook --contract .claude/ambit.json < event.json`,
		Args: cobra.NoArgs,
	}
	flags := guardflags.Add(command, c)
	deadline := command.Flags().Duration("deadline", hook.Deadline, "block the call after this long; keep it under the host's time-out")
	command.RunE = func(command *cobra.Command, _ []string) error {
		answer, err := within(command.Context(), *deadline, func(ctx context.Context) (*hook.Answer, error) { return handle(ctx, c, flags) })
		if err == nil && answer != nil {
			err = c.JSONLine(answer)
		}
		if err != nil {
			return &console.ExitError{Status: statusBlock, Err: err}
		}
		return nil
	}
	command.AddCommand(newInstall(c), newUninstall(c))
	return command
}

func handle(ctx context.Context, c *console.Console, flags *guardflags.Flags) (*hook.Answer, error) {
	data, err := c.Read("-")
	if err != nil {
		return nil, err
	}
	if len(data) < 1<<20 {
		debug.SetGCPercent(400) // the process is over before it needs a collection, which costs a fifth of its time
	}
	event, err := hook.Parse(data)
	if err != nil {
		return nil, console.InFile("-", err)
	}
	g, release, err := flags.Open(ctx, authority.GateOptions{})
	if err != nil {
		return nil, err
	}
	answer, err := hook.Handle(ctx, g, event)
	return answer, errors.Join(err, release())
}

// within gives up on work that cannot be interrupted, such as a read. A panic
// needs no handler: Go then exits with status 2 as well.
func within(ctx context.Context, deadline time.Duration, work func(context.Context) (*hook.Answer, error)) (*hook.Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	var answer *hook.Answer
	done := make(chan error, 1)
	go func() {
		var err error
		answer, err = work(ctx)
		done <- err
	}()
	select {
	case err := <-done:
		return answer, err
	case <-ctx.Done():
		return nil, fmt.Errorf("no decision within %v, so the call is blocked", deadline)
	}
}
