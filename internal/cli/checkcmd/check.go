// Package checkcmd is "ambit check".
package checkcmd

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/cli/guardflags"
	"github.com/ambit/ambit/internal/safetext"
)

type flags struct {
	contract     *guardflags.Contract
	store        *guardflags.Store
	at, dir      string
	remote, json bool
}

// New returns the command.
func New(c *console.Console) *cobra.Command {
	var f flags
	check := &cobra.Command{
		Use:   "check --contract FILE REQUEST",
		Short: "Decide one call, and change nothing",
		Long: `Decide one call against a contract. Nothing runs, and nothing is logged or spent. The home's revocations count,
and so does what its limits have spent, unless you give --at.

REQUEST is a file, or - for standard input, that holds {"resource", "action", "input", "agentId"?}.
The exit status is 0 for allow, 1 for deny, 3 for ask and 4 for simulate.`,
		Example: `  echo '{"resource": "fs", "action": "read_text_file", "input": {"path": "/srv/books/a.txt"}}' |
    ambit check --contract contract.json -
  ambit check --contract contract.json --at 2026-09-15T12:00:00Z --json request.json`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return f.run(command.Context(), c, args[0]) },
	}
	f.contract, f.store = guardflags.AddContract(check, c), guardflags.AddStore(check, c)
	check.Flags().StringVar(&f.at, "at", "", "decide at this RFC 3339 `time` (default now)")
	check.Flags().StringVar(&f.dir, "dir", "", "the tool's working `folder`, where relative paths start (default unknown)")
	check.Flags().BoolVar(&f.remote, "other-disk", false, "the tool's files are on another machine, so follow no links")
	check.Flags().BoolVar(&f.json, "json", false, "print JSON")
	return check
}

func (f *flags) run(ctx context.Context, c *console.Console, requestFile string) error {
	verdict, err := f.decide(ctx, c, requestFile)
	if err != nil {
		return err
	}
	if err := f.print(c, verdict); err != nil || verdict.Decision == authority.Allow {
		return err
	}
	return console.Exit([...]int{authority.Deny: console.StatusFailure, authority.Ask: 3, authority.Simulate: 4}[verdict.Decision])
}

func (f *flags) decide(ctx context.Context, c *console.Console, requestFile string) (denied authority.Verdict, err error) {
	var at time.Time
	if f.at != "" {
		if at, err = console.TimeFlag("at", f.at); err != nil {
			return denied, err
		}
	}
	h, err := c.Home()
	if err != nil {
		return denied, err
	}
	config := guard.Config{Gate: authority.GateOptions{RemoteDisk: f.remote}}
	if err := f.contract.Load(&config); err != nil {
		return denied, err
	}
	request, err := f.request(c, requestFile)
	if err != nil {
		return denied, err
	}
	disconnect, err := f.store.Connect(ctx, &config)
	if err != nil {
		return denied, err
	}
	verdict, err := guard.Preview(ctx, h.Dir, config, request, at)
	return verdict, errors.Join(err, disconnect())
}

func (f *flags) request(c *console.Console, path string) (request authority.Request, err error) {
	data, err := c.Read(path)
	if err != nil {
		return request, err
	}
	if request, err = authority.ParseRequest(data); err != nil {
		return request, console.InFile(path, err)
	}
	if f.dir != "" {
		request.Dir, err = filepath.Abs(f.dir)
	}
	return request, err
}

type report struct {
	Decision   authority.Decision    `json:"decision"`
	Reasons    []string              `json:"reasons"`
	Argument   string                `json:"argument,omitzero"`
	Capability *authority.Capability `json:"matchedCapability,omitzero"`
	Line       int                   `json:"line,omitzero"`
}

func (f *flags) print(c *console.Console, v authority.Verdict) error {
	if f.json {
		r := report{Decision: v.Decision, Reasons: v.Reasons(), Argument: v.Argument}
		if v.Rule != nil {
			r.Capability, r.Line = &v.Rule.Capability, v.Rule.Line
		}
		return c.JSON(r)
	}
	colour := [...]console.Colour{authority.Deny: console.Red, authority.Simulate: console.Cyan, authority.Ask: console.Yellow, authority.Allow: console.Green}
	c.Printf("%s\n", c.Paint(colour[v.Decision], v.Decision.String()))
	for _, reason := range v.Reasons() {
		c.Printf("  %s\n", safetext.Line(reason))
	}
	return nil
}
