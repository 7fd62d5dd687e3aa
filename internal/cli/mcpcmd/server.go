package mcpcmd

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/guard/mcpguard"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/textfile"
)

// serverFlags name an MCP server, together with the arguments after "--".
type serverFlags struct {
	url     string
	headers []string
}

func (f *serverFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.SetInterspersed(false) // what follows the server's program is the server's
	flags.StringVar(&f.url, "url", "", "the `URL` of a server on streamable HTTP, in place of a command")
	flags.StringArrayVar(&f.headers, "header", nil, "a `header` for --url: 'Name: value', in which ${VAR} comes from the environment, or @FILE with one a line")
}

func (f *serverFlags) server(c *console.Console, args []string) (mcpguard.Server, error) {
	switch {
	case (f.url == "") == (len(args) == 0):
		return mcpguard.Server{}, console.Usagef("name one server: its command line after --, or --url")
	case f.url != "":
		header, err := f.header()
		transport := http.DefaultTransport.(*http.Transport).Clone() // which obeys HTTPS_PROXY
		transport.MaxIdleConnsPerHost = transport.MaxIdleConns
		return mcpguard.Server{URL: f.url, Header: header, Transport: transport}, err
	case len(f.headers) > 0:
		return mcpguard.Server{}, console.Usagef("--header needs --url")
	}
	if _, err := exec.LookPath(args[0]); err != nil {
		return mcpguard.Server{}, fmt.Errorf("cannot start the server: %w", err)
	}
	return mcpguard.Server{Command: func() *exec.Cmd {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Stderr = c.Err
		return cmd
	}}, nil
}

// header never quotes a flag in an error, since it may hold a secret.
func (f *serverFlags) header() (http.Header, error) {
	header := http.Header{}
	for i, flag := range f.headers {
		text, err := headerText(flag)
		if err != nil {
			return nil, fmt.Errorf("--header number %d: %w", i+1, err)
		}
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line == "" {
				continue
			}
			name, value, found := strings.Cut(line, ":")
			if !found {
				return nil, console.Usagef("--header number %d: write it as 'Name: value'", i+1)
			}
			header.Add(name, strings.TrimSpace(value))
		}
	}
	return header, nil
}

func headerText(flag string) (string, error) {
	if path, isFile := strings.CutPrefix(flag, "@"); isFile {
		text, err := textfile.Read(path)
		return string(text), err
	}
	var err error
	text := os.Expand(flag, func(name string) string {
		value := strings.TrimSpace(os.Getenv(name))
		if value == "" || strings.ContainsAny(value, "\r\n") {
			err = fmt.Errorf("the environment variable %s must hold one line", name)
		}
		return value
	})
	return text, err
}

func readToken(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	token, err := textfile.Read(path)
	if token = bytes.TrimSpace(token); err == nil && len(token) == 0 {
		err = fmt.Errorf("%s: the token is empty", path)
	}
	return string(token), err
}

// untilSignalled ends on the signals that would otherwise kill this process
// before it has stopped its server and recorded the calls under way.
func untilSignalled(ctx context.Context) (context.Context, context.CancelFunc) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a write to a closed pipe then fails instead
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}
