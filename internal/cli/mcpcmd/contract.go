package mcpcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard/mcpguard"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safefile"
)

type contractFlags struct {
	serverFlags
	name, output string
	force        bool
	timeout      time.Duration
}

// NewContract returns "ambit contract new".
func NewContract(c *console.Console) *cobra.Command {
	var f contractFlags
	command := &cobra.Command{
		Use:   "new [flags] [-- SERVER...]",
		Short: "Draft a cautious contract from an MCP server's tools",
		Long: `Draft a cautious contract from an MCP server's list of tools, calling none of them.

Tools that only read are allowed, with their paths held under the folders on the
server's command line. The rest ask. A server describes its own tools, so read
the draft before you use it. With no server, the draft is a small starter.`,
		Example: `  ambit contract new --name fs -o contract.json -- npx -y @modelcontextprotocol/server-filesystem /srv/books
  ambit contract new --name docs --url https://mcp.acme.example/mcp
  ambit contract new > contract.json`,
		RunE: func(command *cobra.Command, args []string) error { return f.run(command.Context(), c, args) },
	}
	f.add(command)
	flags := command.Flags()
	flags.StringVar(&f.name, "name", "", "the server's `resource` name in the contract (default: from its own name)")
	flags.StringVarP(&f.output, "output", "o", "-", "the `file` to create; - is standard output")
	flags.BoolVar(&f.force, "force", false, "replace the file if it exists")
	flags.DurationVar(&f.timeout, "timeout", time.Minute, "how long the server may take to start and list its tools")
	flags.Bool("json", true, "print JSON, as a contract always is")
	return command
}

func (f *contractFlags) run(ctx context.Context, c *console.Console, args []string) error {
	contract, err := f.draft(ctx, c, args)
	if err != nil {
		return err
	}
	text, err := contract.Format()
	if err != nil {
		return err
	}
	switch {
	case f.output == "-":
		_, err = c.Out.Write(text)
	case f.force:
		err = safefile.Replace(f.output, text)
	default:
		if err = safefile.Create(f.output, text); errors.Is(err, fs.ErrExist) {
			err = fmt.Errorf("%s exists and is kept; give --force to replace it", f.output)
		}
	}
	if err == nil {
		c.Notef("read the draft, then use it with: ambit mcp --contract FILE --name %s", contract.Capabilities[0].Resource)
	}
	return err
}

func (f *contractFlags) draft(ctx context.Context, c *console.Console, args []string) (*authority.Contract, error) {
	if f.url == "" && len(args) == 0 && len(f.headers) == 0 {
		here, err := os.Getwd()
		starter := mcpguard.StarterContract(cmp.Or(f.name, "fs"), here)
		return starter, cmp.Or(err, starter.Validate())
	}
	server, err := f.server(c, args)
	if err != nil {
		return nil, err
	}
	ctx, stop := untilSignalled(ctx)
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, f.timeout, fmt.Errorf("the server did not answer within %s", f.timeout))
	defer cancel()
	draft, err := mcpguard.DraftContract(ctx, server, f.name)
	if err != nil {
		return nil, err
	}
	c.Notef("of %d actions, %d are allowed as reads and %d ask", len(draft.Allowed)+len(draft.Asking), len(draft.Allowed), len(draft.Asking))
	return draft.Contract, nil
}
