package box

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/confine"
)

// Command is a program to run, with no shell and no input.
type Command struct {
	Name string
	Args []string
	// Dir is where it starts: the workspace, or a folder in it.
	Dir string
}

// Output is what a process left.
type Output struct {
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`
	// Code is the exit status, 128 plus the signal that ended the process, or -1 if the box did.
	Code int `json:"code"`
	// Truncated says that a stream passed Config.MaxOutput, and the rest was dropped.
	Truncated bool `json:"truncated,omitzero"`
}

// Run asks the guard for process:execute, and then runs the command in the box. When it
// returns, the outcome is logged, and nothing that a confined process started is alive.
// The error is nil only if the Result's status is completed, which takes exit status 0.
func (b *Box) Run(ctx context.Context, command Command) (Result, error) {
	command.Args = slices.Clone(command.Args)
	workspace, err := b.Workspace()
	dir, dirErr := startingFolder(workspace, command.Dir)
	judged := b.judgedFolder(workspace, dir)
	input, inputErr := b.inputOf(command, judged)
	return b.perform(ctx, task{
		Action:  Action{Process, "process", "execute", input},
		dir:     judged,
		refusal: cmp.Or(err, dirErr, inputErr, b.confinable()),
		run: func(ctx context.Context, result *Result) (outcome guard.Outcome) {
			plan := &confine.Plan{Argv: append([]string{command.Name}, command.Args...), Env: b.environment(workspace), Dir: dir}
			if result.Output, outcome.Err = b.launch(ctx, workspace, plan); result.Output != nil {
				outcome.Output = []byte(result.Output.Stdout + result.Output.Stderr)
			}
			return outcome
		},
	})
}

// judgedFolder gives all empty temporary workspaces one name. An approval is bound
// to its folder, and the run that repeats the call may be in a new box.
func (b *Box) judgedFolder(workspace, dir string) string {
	if b.config.Workspace == "" {
		if entries, err := os.ReadDir(workspace); err == nil && len(entries) == 0 {
			return filepath.Join(filepath.Dir(workspace), "ambit-box-empty")
		}
	}
	return dir
}

func (b *Box) confinable() error {
	switch {
	case !b.config.Unconfined:
		return confine.Available()
	case b.config.Offline:
		return fmt.Errorf("%w: an unconfined process cannot be kept offline", ErrBoundary)
	}
	return nil
}

func startingFolder(workspace, dir string) (string, error) {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(workspace, dir)
	}
	resolved, err := realFolder(dir)
	if err != nil || workspace == "" || !within(resolved, workspace) {
		return "", fmt.Errorf("%q is no folder inside the workspace", dir)
	}
	return resolved, nil
}

func (b *Box) environment(workspace string) (env []string) {
	values := map[string]string{"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME": workspace, "TMPDIR": confine.Scratch}
	if b.config.Unconfined {
		values["PATH"], values["TMPDIR"] = hostPath(), workspace
	}
	maps.Copy(values, b.config.Env)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		env = append(env, name+"="+values[name])
	}
	return env
}

func (b *Box) launch(ctx context.Context, workspace string, plan *confine.Plan) (*Output, error) {
	run, sweep := runUnconfined, func() error { return nil }
	if !b.config.Unconfined {
		boundary, err := b.survey(ctx, workspace, plan)
		if err != nil {
			return nil, err
		}
		deadline, _ := ctx.Deadline()
		run, sweep, plan.Lifetime = confine.Run, boundary.sweep, max(time.Until(deadline), time.Until(deadline)+time.Second)
	}
	stdout, stderr := &capped{room: b.config.MaxOutput}, &capped{room: b.config.MaxOutput}
	code, err := run(ctx, plan, stdout, stderr)
	if errors.Is(err, ErrNotFound) || errors.Is(err, ErrCannotRun) || errors.Is(err, ErrNoConfinement) {
		return nil, err
	}
	if err = errors.Join(err, sweep()); err == nil && code != 0 {
		err = fmt.Errorf("%w with exit status %d", ErrExit, code)
	}
	return &Output{string(stdout.kept), string(stderr.kept), code, stdout.dropped || stderr.dropped}, err
}

// capped keeps the start of a stream. It takes the rest too, so that the writer goes on.
type capped struct {
	kept    []byte
	room    int
	dropped bool
}

func (c *capped) Write(data []byte) (int, error) {
	n := min(len(data), c.room)
	c.kept, c.room, c.dropped = append(c.kept, data[:n]...), c.room-n, c.dropped || n < len(data)
	return len(data), nil
}
