package mcpguard_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/guard/mcpguard"
)

type httpResult struct {
	status int
	header http.Header
	body   string
}

func send(t *testing.T, method, url, body string, headers ...string) httpResult {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host = request.Header.Get("Host")
	reply, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	data, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	return httpResult{reply.StatusCode, reply.Header, string(data)}
}

func (r *rig) inFrontOf(handler http.HandlerFunc, header http.Header, access mcpguard.Access) string {
	web := httptest.NewServer(handler)
	r.t.Cleanup(web.Close)
	return r.listen(r.proxy(mcpguard.Server{URL: web.URL, Header: header}, mcpguard.ProxyOptions{}), access)
}

func TestWhoMayCall(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	url := r.inFrontOf(func(w http.ResponseWriter, request *http.Request) {
		r.journal.note(request.Header.Get("Authorization") + request.Header.Get("X-Key") + request.Header.Get("X-Http-Method-Override"))
		fmt.Fprint(w, `{"jsonrpc":"2.0","id":1,"result":{}}`)
	}, http.Header{"x-key": {"ours"}}, mcpguard.Access{Token: "sesame", Hosts: []string{"gate.example"}})
	for header, status := range map[string]int{
		"Origin: http://localhost:3000":        http.StatusOK,
		"Host: Gate.example:443":               http.StatusOK,
		"X-Key: theirs":                        http.StatusOK,
		"X-Http-Method-Override: PUT":          http.StatusOK,
		"Origin: http://evil.test":             http.StatusForbidden,
		"Origin: http://localhost.evil.test":   http.StatusForbidden,
		"Origin: null":                         http.StatusForbidden,
		"Host: evil.test":                      http.StatusForbidden,
		"Authorization: Bearer sesam":          http.StatusUnauthorized,
		"Content-Type: text/plain":             http.StatusUnsupportedMediaType,
		"Mcp-Method: tools/list":               http.StatusBadRequest,
		"Mcp-Name: wipe":                       http.StatusBadRequest,
		"Mcp-Protocol-Version: " + newRevision: http.StatusBadRequest,
	} {
		got := send(t, http.MethodPost, url, toolCall(1, "echo", `{}`), "Authorization: Bearer sesame", header)
		assert.Equal(t, status, got.status, header)
	}
	assert.Equal(t, []string{"ours", "ours", "ours", "ours"}, r.journal.lines())
}

// outward says that it listens beyond loopback, and does not.
type outward struct{ net.Listener }

func (outward) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero} }

func TestBeyondLoopbackNeedsAToken(t *testing.T) {
	r := newRig(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	proxy := r.proxy(r.journal.server("puppet"), mcpguard.ProxyOptions{})
	require.ErrorIs(t, proxy.Serve(t.Context(), outward{listener}, mcpguard.Access{}), mcpguard.ErrNoToken)
}

func TestAnArgumentsHeaderMustMatchIt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	url := r.listen(r.proxy(r.journal.server("shop"), mcpguard.ProxyOptions{}), mcpguard.Access{})
	body := request(1, "tools/call", `{"name":"echo","arguments":{"region":"eu"},"_meta":{
		"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}`)
	in := func(region string) httpResult {
		return send(t, http.MethodPost, url, body, "Mcp-Protocol-Version: "+newRevision, "Mcp-Method: tools/call", "Mcp-Name: echo", "Mcp-Param-Region: "+region)
	}
	assert.Equal(t, "-32020", at(t, in("us").body, "error", "code"))
	assert.Empty(t, r.journal.lines())
	assert.Equal(t, "1", at(t, in("eu").body, "id"))
	assert.Len(t, r.journal.lines(), 1)
}

func TestEachSessionHasItsOwnProcess(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	url := r.listen(r.proxy(r.journal.server("puppet"), mcpguard.ProxyOptions{}), mcpguard.Access{})
	open := func() string {
		return "Mcp-Session-Id: " + send(t, http.MethodPost, url, request(1, "initialize", `{}`)).header.Get("Mcp-Session-Id")
	}
	ping := func(headers ...string) int {
		return send(t, http.MethodPost, url, request(2, "ping", `{}`), headers...).status
	}
	first, second := open(), open()
	assert.Equal(t, http.StatusBadRequest, ping())
	assert.Contains(t, send(t, http.MethodPost, url, toolCall(2, "echo", `{"then":"exit"}`), first).body, "exit status 3")
	assert.Equal(t, http.StatusNotFound, ping(first))
	assert.Equal(t, http.StatusOK, ping(second))
	assert.Equal(t, http.StatusNoContent, send(t, http.MethodDelete, url, "", second).status)
	assert.Equal(t, http.StatusNotFound, ping(second))
}

func TestABrokenStreamIsResumedAndRecorded(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	url := r.inFrontOf(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		if request.Header.Get("Last-Event-ID") != "7" {
			fmt.Fprint(w, "id: 7\ndata: {\"jsonrpc\":\"2.0\",\"id\":2,\"result\":\"not yours\"}\n\n")
			return
		}
		fmt.Fprint(w, "data: {\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\n\n")
	}, nil, mcpguard.Access{})
	assert.Equal(t, "event: message\ndata: {\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\n\n", send(t, http.MethodPost, url, toolCall(1, "echo", `{}`)).body)
	assert.Equal(t, []string{audit.StatusOK}, r.statuses())
}

func TestAnHTTPServerThatFails(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { r.journal.note("redirected") }))
	defer elsewhere.Close()
	url := r.inFrontOf(func(w http.ResponseWriter, request *http.Request) {
		switch request.Header.Get("X-Fault") {
		case "login":
			w.Header().Set("WWW-Authenticate", "Bearer realm=shop")
			http.Error(w, "log in", http.StatusUnauthorized)
		case "redirect":
			http.Redirect(w, request, elsewhere.URL, http.StatusTemporaryRedirect)
		case "silence":
			w.Header().Set("Content-Type", "text/event-stream")
		case "page":
			fmt.Fprint(w, "<html>")
		case "other":
			fmt.Fprint(w, `{"jsonrpc":"2.0","id":2,"result":{}}`)
		}
	}, nil, mcpguard.Access{})
	for fault, want := range map[string]string{"redirect": "redirects elsewhere", "silence": "without an answer", "page": "not valid JSON", "other": "does not answer"} {
		assert.Regexp(t, `"id":1,"error".*`+want, send(t, http.MethodPost, url, toolCall(1, "echo", `{}`), "X-Fault: "+fault).body)
	}
	login := send(t, http.MethodPost, url, toolCall(1, "echo", `{}`), "X-Fault: login")
	assert.Equal(t, []any{http.StatusUnauthorized, "Bearer realm=shop", "log in\n"}, []any{login.status, login.header.Get("WWW-Authenticate"), login.body})
	assert.Empty(t, r.journal.lines())
}
