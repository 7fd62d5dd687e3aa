// Package cli assembles the ambit command. Each group of commands has a package
// below this one, which holds flags and printing and no logic.
package cli

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/internal/cli/console"
)

// Main runs the command on the process's arguments and returns its exit status.
func Main() int {
	c := &console.Console{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	root := newRoot(c)
	started := false
	prepare(root, &started)
	command, err := root.ExecuteContextC(context.Background())
	if err != nil && !started {
		err = console.Usagef("%w\nRun '%s --help' for usage.", err, command.CommandPath())
	}
	return c.Report(err)
}

func newRoot(c *console.Console) *cobra.Command {
	root := &cobra.Command{
		Use:   "ambit",
		Short: "Hand real tools to AI agents: contracts, approvals and signed evidence",
		Example: `  ambit demo
  ambit mcp --contract contract.json --name fs -- npx -y @modelcontextprotocol/server-filesystem /srv/books
  ambit log verify`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVar(&c.HomeFlag, "home", "", "`folder` for keys, log and state (default $AMBIT_HOME, else ambit in the user's configuration folder)")
	root.AddCommand(commands(c)...)
	return root
}

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return build.Main.Version
	}
	return "(devel)"
}

// prepare makes a group refuse unknown subcommands, and notes when a command
// starts: any error before that is wrong usage.
func prepare(command *cobra.Command, started *bool) {
	for _, child := range command.Commands() {
		prepare(child, started)
	}
	run := command.RunE
	if run == nil {
		command.Args = cobra.ArbitraryArgs
		command.RunE = runGroup
		return
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		*started = true
		return run(command, args)
	}
}

func runGroup(group *cobra.Command, args []string) error {
	if len(args) == 0 {
		return group.Help()
	}
	group.SuggestionsMinimumDistance = 2
	if near := group.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %s?", args[0], strings.Join(near, " or "))
	}
	return fmt.Errorf("unknown command %q", args[0])
}
