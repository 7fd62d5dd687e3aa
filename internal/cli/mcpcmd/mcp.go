// Package mcpcmd is "ambit mcp" and "ambit contract new".
package mcpcmd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/guard/mcpguard"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/cli/guardflags"
)

type proxyFlags struct {
	serverFlags
	subjects                   func() []string
	guard                      *guardflags.Flags
	options                    mcpguard.ProxyOptions
	access                     mcpguard.Access
	listen, tokenFile, prompts string
	friction, otherDisk        bool
}

// New returns "ambit mcp".
func New(c *console.Console) *cobra.Command {
	var f proxyFlags
	command := &cobra.Command{
		Use:   "mcp --contract FILE --name RESOURCE [flags] (-- SERVER... | --url URL)",
		Short: "Guard an MCP server",
		Long: `Stand between an MCP client and a server, and decide each call by the contract.

A tool call's action is the tool's name. Resources and prompts are the actions
resources/read, resources/subscribe and prompts/get. All else is relayed as it is.

A call that needs approval goes to the client's own prompt if it has one. If not,
the agent is given an id, and the call runs once after "ambit approvals approve ID".`,
		Example: `  ambit mcp --contract contract.json --name fs -- npx -y @modelcontextprotocol/server-filesystem /srv/books
  ambit mcp --contract contract.json --name docs --url https://mcp.acme.example/mcp --header 'Authorization: Bearer ${DOCS_TOKEN}'
  ambit mcp --contract contract.json --name shop --listen 8080 -- ./shop-server`,
		RunE: func(command *cobra.Command, args []string) error { return f.run(command.Context(), c, args) },
	}
	f.add(command)
	f.guard = guardflags.Add(command, c)
	flags := command.Flags()
	f.subjects = flags.Lookup("afp-subject").Value.(interface{ GetSlice() []string }).GetSlice
	flags.StringVar(&f.options.Resource, "name", "", "the server's `resource` name in the contract")
	flags.DurationVar(&f.options.Timeout, "timeout", mcpguard.DefaultTimeout, "how long the server may take over one request")
	flags.StringVar(&f.prompts, "prompts", "stdio", "`when` the client's own prompt may approve a call: stdio, always or never")
	flags.StringVar(&f.options.Principal, "principal", "", "the end `user` that calls are made for, logged with each")
	flags.BoolVar(&f.friction, "friction-tool", false, "offer the agent a tool with which to draft a friction report")
	flags.BoolVar(&f.otherDisk, "other-disk", false, "the server's files are not this machine's, as in a container; implied by a --url beyond loopback")
	flags.StringVar(&f.listen, "listen", "", "serve streamable HTTP at this `address`, not stdio; a bare port is on loopback")
	flags.StringVar(&f.tokenFile, "token-file", "", "a `file` with the bearer token that --listen requires of clients")
	flags.StringArrayVar(&f.access.Hosts, "allow-host", nil, "a `host` name, besides loopback's, that --listen accepts in Host and Origin")
	_ = command.MarkFlagRequired("name")
	_ = command.RegisterFlagCompletionFunc("prompts", cobra.FixedCompletions([]string{"stdio", "always", "never"}, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func (f *proxyFlags) run(ctx context.Context, c *console.Console, args []string) (err error) {
	if err := f.settle(c); err != nil {
		return err
	}
	server, err := f.server(c, args)
	if err != nil {
		return err
	}
	ctx, stop := untilSignalled(ctx)
	defer stop()
	g, release, err := f.guard.Open(ctx, authority.GateOptions{RemoteDisk: f.otherDisk || server.IsRemote(), Protect: f.secretFiles()})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	proxy, err := mcpguard.NewProxy(g, server, f.options)
	if err != nil {
		return err
	}
	if f.guard.Observing() {
		c.Notef("observing: calls are logged, and the contract blocks none")
	} else if !g.Grant().Covers(f.options.Resource) {
		c.Notef("the contract has no capability for the resource %q, so it grants no call; check --name", f.options.Resource)
	}
	if f.listen == "" {
		return proxy.ServeStdio(ctx, c.In, c.Out)
	}
	return f.serve(ctx, c, proxy)
}

// settle checks the flags, and completes the options from them.
func (f *proxyFlags) settle(c *console.Console) (err error) {
	var known bool
	f.options.Prompts, known = map[string]mcpguard.Prompts{"stdio": mcpguard.PromptsOnStdio, "always": mcpguard.PromptsAlways, "never": mcpguard.PromptsNever}[f.prompts]
	switch {
	case !known:
		return console.Usagef("--prompts is stdio, always or never, not %q", f.prompts)
	case f.options.Resource == "":
		return console.Usagef("--name must not be empty")
	case f.options.Timeout <= 0:
		return console.Usagef("--timeout must be more than 0")
	case f.listen == "" && (f.tokenFile != "" || len(f.access.Hosts) > 0):
		return console.Usagef("--token-file and --allow-host need --listen")
	}
	f.options.Warn = func(message string) { c.Notef("%s", message) }
	if f.friction {
		h, err := c.Home()
		if err != nil {
			return err
		}
		f.options.Friction = &mcpguard.Friction{Router: feedback.Router{Dir: h.Dir}, Subject: f.subject()}
	}
	f.access.Token, err = readToken(f.tokenFile)
	return err
}

// subject is the last --afp-subject that names this resource, or names none.
func (f *proxyFlags) subject() (subject string) {
	for _, entry := range f.subjects() {
		if uri := strings.TrimPrefix(entry, f.options.Resource+"="); feedback.ValidateSubject(uri) == nil {
			subject = uri
		}
	}
	return subject
}

func (f *proxyFlags) serve(ctx context.Context, c *console.Console, proxy *mcpguard.Proxy) error {
	address := f.listen
	if port := strings.TrimPrefix(address, ":"); !strings.Contains(port, ":") {
		address = "127.0.0.1:" + port
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	if err := proxy.CheckAccess(listener.Addr(), f.access); err != nil {
		return errors.Join(fmt.Errorf("%w; give --token-file", err), listener.Close())
	}
	c.Notef("listening on http://%s/mcp", listener.Addr())
	return proxy.Serve(ctx, listener, f.access)
}

// secretFiles are the files of credentials that the flags name, which the agent must not read.
func (f *proxyFlags) secretFiles() (paths []string) {
	for _, flag := range append([]string{"@" + f.tokenFile}, f.headers...) {
		if path, isFile := strings.CutPrefix(flag, "@"); isFile && path != "" {
			if path, err := filepath.Abs(path); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
