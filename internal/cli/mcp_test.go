package cli_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/testenv"
)

const mcpAllowAll = `{"version":"ambit/1","capabilities":[{"resource":"s","actions":["*"]}]}`

// mcpHome is a home and a contract for the resource "s".
type mcpHome struct {
	t              *testing.T
	home, contract string
}

func newMCPHome(t *testing.T, contract string) mcpHome {
	dir := t.TempDir()
	h := mcpHome{t, filepath.Join(dir, "home"), filepath.Join(dir, "contract.json")}
	require.NoError(t, os.WriteFile(h.contract, []byte(contract), 0o600))
	return h
}

func (h mcpHome) command(args ...string) *exec.Cmd {
	cmd := exec.Command("ambit", args...)
	cmd.Env = append(os.Environ(), "AMBIT_HOME="+h.home, "GORACE=atexit_sleep_ms=0")
	return cmd
}

func (h mcpHome) run(args ...string) string {
	h.t.Helper()
	var complaints bytes.Buffer
	cmd := h.command(args...)
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	require.NoError(h.t, err, complaints.String())
	return string(out)
}

func (h mcpHome) proxy(args ...string) *exec.Cmd {
	return h.command(append([]string{"mcp", "--contract", h.contract, "--name", "s"}, args...)...)
}

func mcpNodeServer(t *testing.T, name string, args ...string) []string {
	return append([]string{"node", filepath.Join(testenv.NodePackage(t, "@modelcontextprotocol/"+name), "dist", "index.js")}, args...)
}

func mcpConnect(t *testing.T, cmd *exec.Cmd, options *mcp.ClientOptions) *mcp.ClientSession {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	require.NoError(t, err)
	t.Cleanup(func() { session.Close() })
	return session
}

func TestMCPGuardsTheFilesystemServer(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	books, outside := filepath.Join(root, "books"), filepath.Join(root, "diary.txt")
	require.NoError(t, os.Mkdir(books, 0o700))
	for path, text := range map[string]string{filepath.Join(books, "a.txt"): "Call me Ishmael.", filepath.Join(books, ".env"): "private", outside: "private"} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	require.NoError(t, os.Symlink(outside, filepath.Join(books, "link")))
	h := newMCPHome(t, "")
	h.run(append([]string{"contract", "new", "--name", "s", "-o", h.contract, "--force", "--"}, mcpNodeServer(t, "server-filesystem", books)...)...)

	// The server may reach all of root, so every refusal below is Ambit's.
	session := mcpConnect(t, h.proxy(mcpNodeServer(t, "server-filesystem", root)...), nil)
	call := func(tool string, arguments map[string]any) (text string, failed bool) {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
		require.NoError(t, err)
		return result.Content[0].(*mcp.TextContent).Text, result.IsError
	}
	text, _ := call("read_text_file", map[string]any{"path": filepath.Join(books, "a.txt")})
	assert.Equal(t, "Call me Ishmael.", text)
	for _, escape := range []string{outside, books + "/../diary.txt", filepath.Join(books, "link"), filepath.Join(books, ".env")} {
		text, failed := call("read_text_file", map[string]any{"path": escape})
		assert.True(t, failed, escape)
		assert.NotEqual(t, "private", text)
	}

	note := filepath.Join(books, "note.txt")
	write := map[string]any{"path": note, "content": "Read it."}
	asked, _ := call("write_file", write)
	var pending []struct{ ID string }
	require.NoError(t, json.Unmarshal([]byte(h.run("approvals", "list", "--json")), &pending))
	require.Len(t, pending, 1)
	assert.Contains(t, asked, pending[0].ID)
	assert.NoFileExists(t, note)
	h.run("approvals", "approve", pending[0].ID)
	_, failed := call("write_file", write)
	assert.False(t, failed)
	require.NoError(t, os.Remove(note))
	_, failed = call("write_file", write)
	assert.True(t, failed)
	assert.NoFileExists(t, note)

	require.NoError(t, session.Close())
	h.run("log", "verify")
}

// mcpTour uses every kind of feature of server-everything, and returns what it saw.
func mcpTour(t *testing.T, cmd *exec.Cmd) (seen []string) {
	progress := make(chan float64, 10)
	session, ctx := mcpConnect(t, cmd, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { progress <- r.Params.Progress },
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "decline"}, nil
		},
		CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) { //nolint:staticcheck // older servers still sample
			return &mcp.CreateMessageResult{Role: "assistant", Model: "none", Content: &mcp.TextContent{Text: "sampled"}}, nil //nolint:staticcheck // as above
		},
	}), t.Context()
	see := func(result any, err error) {
		if err != nil {
			result = err.Error()
		}
		data, err := json.Marshal(result)
		require.NoError(t, err)
		seen = append(seen, string(data))
	}
	see(session.InitializeResult(), session.Ping(ctx, nil))
	see(session.ListTools(ctx, nil))
	see(session.ListPrompts(ctx, nil))
	see(session.ListResourceTemplates(ctx, nil))
	resources, err := session.ListResources(ctx, nil)
	require.NoError(t, err)
	see(resources, nil)
	see(session.ReadResource(ctx, &mcp.ReadResourceParams{URI: resources.Resources[0].URI}))
	see(session.ReadResource(ctx, &mcp.ReadResourceParams{URI: "demo://nothing"}))
	see(nil, session.Subscribe(ctx, &mcp.SubscribeParams{URI: resources.Resources[0].URI}))
	see(session.GetPrompt(ctx, &mcp.GetPromptParams{Name: "args-prompt", Arguments: map[string]string{"city": "Oslo"}}))
	see(session.Complete(ctx, &mcp.CompleteParams{Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: "completable-prompt"}, Argument: mcp.CompleteParamsArgument{Name: "department", Value: "E"}}))
	for _, call := range [][2]string{
		{"echo", `{"message":"héllo \u2028"}`}, {"get-sum", `{"a":1,"b":2.5}`}, {"get-sum", `{"a":"x"}`}, {"no-such-tool", `{}`},
		{"get-tiny-image", `{}`}, {"get-structured-content", `{"location":"Chicago"}`}, {"get-resource-links", `{"count":2}`},
		{"get-annotated-message", `{"messageType":"error","includeImage":true}`},
		{"trigger-sampling-request", `{"prompt":"hi"}`}, {"trigger-elicitation-request", `{}`}, {"trigger-long-running-operation", `{"duration":0.1,"steps":2}`},
	} {
		see(session.CallTool(ctx, &mcp.CallToolParams{Name: call[0], Arguments: json.RawMessage(call[1]), Meta: mcp.Meta{"progressToken": call[0]}}))
	}
	require.Eventually(t, func() bool { return len(progress) == 2 }, time.Minute, 10*time.Millisecond)
	return seen
}

func TestMCPLeavesServerEverythingAsItIs(t *testing.T) {
	t.Parallel()
	server := mcpNodeServer(t, "server-everything", "stdio")
	direct := mcpTour(t, exec.Command(server[0], server[1:]...))
	require.Contains(t, strings.Join(direct, ""), "sampled")
	assert.Equal(t, direct, mcpTour(t, newMCPHome(t, mcpAllowAll).proxy(server...)))
}

func TestMCPSendsHeadersFromTheEnvironmentAndFiles(t *testing.T) {
	t.Parallel()
	h, secret := newMCPHome(t, mcpAllowAll), filepath.Join(t.TempDir(), "headers")
	require.NoError(t, os.WriteFile(secret, []byte("\r\nX-Key: from-a-file\r\n"), 0o600))
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"result":{"saw":"%s, %s"}}`, r.Header.Get("Authorization"), r.Header.Get("X-Key"))
	}))
	defer web.Close()
	proxy := h.proxy("--url", web.URL, "--header", "Authorization: Bearer ${SHOP_KEY}", "--header", "@"+secret)
	proxy.Env = append(proxy.Env, "SHOP_KEY=sesame")
	path, err := json.Marshal(secret)
	require.NoError(t, err)
	proxy.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}
		{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"read","arguments":{"path":` + string(path) + `}}}`)
	out, err := proxy.Output()
	require.NoError(t, err)
	assert.Contains(t, string(out), `"saw":"Bearer sesame, from-a-file"`)
	assert.Regexp(t, `"id":2,.*denied.*protect`, string(out), "the agent cannot read the file")
}

func TestMCPLeavesNoProcessBehind(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
	for name, end := range map[string]func(*exec.Cmd, io.Closer) error{
		"input closed": func(_ *exec.Cmd, in io.Closer) error { return in.Close() },
		"terminated":   func(cmd *exec.Cmd, _ io.Closer) error { return cmd.Process.Signal(syscall.SIGTERM) },
		"killed":       func(cmd *exec.Cmd, _ io.Closer) error { return cmd.Process.Kill() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxy := newMCPHome(t, mcpAllowAll).proxy("sh", "-c", `trap "" TERM; sleep 300 & read -r line; echo ready >&2; wait`)
			in, err := proxy.StdinPipe()
			require.NoError(t, err)
			shared, w, err := os.Pipe() // which ends only when every holder is gone
			require.NoError(t, err)
			defer shared.Close()
			proxy.Stderr = w
			require.NoError(t, proxy.Start())
			require.NoError(t, w.Close())
			_, err = io.WriteString(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n")
			require.NoError(t, err)
			require.NoError(t, shared.SetReadDeadline(time.Now().Add(time.Minute)))
			mcpAwait(t, shared, "ready")
			require.NoError(t, end(proxy, in))
			_, err = io.ReadAll(shared)
			require.NoError(t, err)
			assert.Equal(t, name == "killed", proxy.Wait() != nil)
		})
	}
}

// mcpAwait reads until a line matches, and returns the match.
func mcpAwait(t *testing.T, r io.Reader, pattern string) string {
	t.Helper()
	var said []string
	for lines := bufio.NewScanner(r); lines.Scan(); said = append(said, lines.Text()) {
		if match := regexp.MustCompile(pattern).FindString(lines.Text()); match != "" {
			return match
		}
	}
	t.Fatalf("no line matches %s in %q", pattern, said)
	return ""
}

// mcpListening starts a server that announces itself on standard error.
func mcpListening(t *testing.T, cmd *exec.Cmd) (url string) {
	announcements, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	var reading sync.WaitGroup
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		reading.Wait()
		_ = cmd.Wait()
	})
	address := mcpAwait(t, announcements, `127\.0\.0\.1:\d+`)
	reading.Go(func() { _, _ = io.Copy(io.Discard, announcements) })
	return "http://" + address + "/mcp"
}
