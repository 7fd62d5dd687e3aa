// Package boxcmd is "ambit box".
package boxcmd

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/authority/box"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/cli/guardflags"
	"github.com/ambit/ambit/internal/safetext"
)

// New returns the command.
func New(c *console.Console) *cobra.Command {
	command := &cobra.Command{
		Use:     "box",
		Short:   "Run a process inside a contract",
		Example: "  ambit box run --contract contract.json --workspace . -- make test",
	}
	command.AddCommand(newRun(c))
	return command
}

type run struct {
	*console.Console
	guard        *guardflags.Flags
	config       box.Config
	env          []string
	dir, session string
	json         bool
}

func newRun(c *console.Console) *cobra.Command {
	r := &run{Console: c}
	command := &cobra.Command{
		Use:   "run --contract FILE [flags] -- PROGRAM [ARGUMENT...]",
		Short: "Run a program confined to what a contract grants",
		Long: `Run a program, if the contract grants process:execute. It sees its workspace, the
system's programs and the folders granted by filesystem:read and filesystem:write. It
has no input, a clean environment, and no network unless network:connect is granted.

Its output is passed on when it ends, and so is its exit status. Otherwise the status is
124 for a time-out, 126 or 127 for a program that cannot be run or found, and 1 if the
run is refused.`,
		Example: `  ambit box run --contract contract.json -- sh -c 'echo hello > note; cat note'
  ambit box run --contract contract.json --workspace . --timeout 10m -- make test`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return r.run(command.Context(), args) },
	}
	r.guard = guardflags.Add(command, c)
	flags := command.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&r.config.Workspace, "workspace", "", "work in this `folder` (default a temporary one, removed afterwards)")
	flags.StringVar(&r.dir, "cwd", "", "start in this `folder` of the workspace")
	flags.StringArrayVar(&r.env, "env", nil, "set `NAME=VALUE`, or pass on your own NAME")
	flags.DurationVar(&r.config.Timeout, "timeout", box.DefaultTimeout, "kill the program, and all that it started, after this long")
	flags.IntVar(&r.config.MaxOutput, "max-output", box.DefaultMaxOutput, "keep this many `bytes` of each output stream")
	flags.BoolVar(&r.config.Offline, "offline", false, "give no network, whatever the contract grants")
	flags.BoolVar(&r.config.Unconfined, "unconfined", false, "decide and log the run, but leave it all your access to files and the network")
	flags.StringVar(&r.session, "session", "", "log the run under this session `id`")
	flags.BoolVar(&r.json, "json", false, "print the result, with the output and a Ledger bundle, as JSON")
	return command
}

func (r *run) run(ctx context.Context, argv []string) error {
	if r.config.Timeout <= 0 || r.config.MaxOutput <= 0 {
		return console.Usagef("--timeout and --max-output must be more than 0")
	}
	r.config.Env = environment(r.env)
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	g, release, err := r.guard.Open(ctx, authority.GateOptions{})
	if err != nil {
		return err
	}
	defer r.tidy(release)
	b, err := box.New(g, r.config)
	if err != nil {
		return err
	}
	defer r.tidy(b.Close)
	result, err := b.Run(guard.WithCaller(ctx, guard.Caller{Session: r.session}), box.Command{Name: argv[0], Args: argv[1:], Dir: r.dir})
	if printErr := r.print(result, err); printErr != nil {
		return printErr
	}
	return exit(result, err)
}

// tidy reports a failure to clean up, and leaves the exit status to the process.
func (r *run) tidy(release func() error) {
	if err := release(); err != nil {
		r.Notef("%s", safetext.Line(err.Error()))
	}
}

func environment(entries []string) map[string]string {
	env := map[string]string{}
	for _, entry := range entries {
		name, value, set := strings.Cut(entry, "=")
		if !set {
			value, set = os.LookupEnv(name)
		}
		if set {
			env[name] = value
		}
	}
	return env
}

func (r *run) print(result box.Result, failure error) error {
	if r.json {
		report := struct {
			box.Result
			Error string `json:"error,omitempty"`
		}{Result: result}
		if failure != nil {
			report.Error = failure.Error()
		}
		document, err := json.Marshal(report, jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return err
		}
		return r.JSON(jsontext.Value(document))
	}
	if result.Output == nil {
		return nil
	}
	err := errors.Join(pass(r.Out, result.Output.Stdout), pass(r.Err, result.Output.Stderr))
	if result.Output.Truncated {
		r.Notef("the output was cut at %d bytes; --max-output keeps more", r.config.MaxOutput)
	}
	return err
}

// pass copies output exactly, except to a terminal, which would obey what it holds.
func pass(w io.Writer, output string) error {
	if console.IsTerminal(w) {
		output = safetext.Lines(output)
	}
	_, err := io.WriteString(w, output)
	return err
}

func exit(result box.Result, err error) error {
	status := console.StatusFailure
	switch {
	case err == nil:
		return nil
	case errors.Is(err, box.ErrExit):
		return console.Exit(result.Output.Code)
	case errors.Is(err, context.DeadlineExceeded):
		status = 124
	case errors.Is(err, box.ErrCannotRun):
		status = 126
	case errors.Is(err, box.ErrNotFound):
		status = 127
	case errors.Is(err, context.Canceled):
		status = 130
	case errors.Is(err, box.ErrNoConfinement):
		err = fmt.Errorf("%w (--unconfined runs it with no boundary)", err)
	}
	return &console.ExitError{Status: status, Err: errors.New(safetext.Lines(err.Error()))}
}
