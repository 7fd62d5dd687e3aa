package mcpguard

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"strconv"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"

	"github.com/ambit/ambit/internal/mcpwire"
	"github.com/ambit/ambit/internal/strictjson"
)

// maxPages ends the listing of a server whose cursor never does.
const maxPages = 1000

var errStopping = errors.New("the proxy is stopping")

// Server says how to reach an MCP server: by Command or by URL.
type Server struct {
	// Command returns a new command, not started, for a server on stdio. Its
	// Stdin and Stdout are the proxy's to set.
	Command func() *exec.Cmd

	// URL is the endpoint of a server on streamable HTTP.
	URL string
	// Header is added to every request to URL, in place of a client's own.
	Header http.Header
	// Transport, if not nil, makes the requests to URL.
	Transport http.RoundTripper
}

// IsRemote reports whether the server is on another machine, whose files are not
// ours; see authority.GateOptions.RemoteDisk. A server on loopback is not, so
// links in its paths are followed.
func (s Server) IsRemote() bool {
	u, err := url.Parse(s.URL)
	return s.URL != "" && err == nil && !isLoopback(u.Hostname())
}

// relay is the way to a server, with no judging.
type relay struct {
	server   Server
	remote   *remote // nil for a server on stdio
	warn     func(message string)
	idPrefix string // of the proxy's own requests, in either direction
	ids      atomic.Int64
	// epoch counts the moments at which the server's tools may have changed.
	epoch atomic.Int64
}

func newRelay(server Server, warn func(string)) (*relay, error) {
	if (server.Command == nil) == (server.URL == "") {
		return nil, errors.New("a server needs either a command or a URL")
	}
	r := &relay{server: server, warn: warn, idPrefix: "ambit-" + rand.Text() + "-"}
	r.epoch.Store(1)
	if server.URL == "" {
		return r, nil
	}
	if u, err := url.Parse(server.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the server's URL must start with http:// or https:// and name a host")
	}
	r.server.Header = http.Header{}
	for name, values := range server.Header {
		for _, value := range values {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				return nil, errors.New("a header for the server has a character that HTTP does not allow")
			}
			r.server.Header.Add(name, value)
		}
	}
	r.remote = newRemote(r)
	return r, nil
}

// link is an upstream that belongs to one client.
type link interface {
	upstream
	gone() <-chan struct{}
	cause() error // once gone
	stop()
}

func (r *relay) connect(unprompted func([]byte)) (link, error) {
	if r.remote != nil {
		return newBridge(r, unprompted), nil
	}
	return r.start(newWaitlist(false), unprompted)
}

// read parses a message from the server.
func (r *relay) read(raw []byte) (*mcpwire.Message, error) {
	m, err := mcpwire.ParseReply(raw)
	if err == nil && m.Method == "notifications/tools/list_changed" {
		r.toolsMayHaveChanged()
	}
	return m, err
}

func (r *relay) toolsMayHaveChanged() { r.epoch.Add(1) }

func (r *relay) newID() string { return r.idPrefix + strconv.FormatInt(r.ids.Add(1), 10) }

// ask sends a request of the proxy's own, with a client's headers if it has any.
func (r *relay) ask(ctx context.Context, server upstream, header http.Header, method, params string) (strictjson.Value, error) {
	m, err := mcpwire.Parse(mcpwire.Request(r.newID(), method, params))
	if err != nil {
		return strictjson.Value{}, err
	}
	x := &exchange{Message: m}
	if header != nil {
		if x.header = withoutMirrors(header); x.isStateless() {
			mcpwire.SetHeaders(x.header, m, strictjson.Value{})
		}
	}
	response, err := server.call(ctx, x)
	if err != nil {
		return strictjson.Value{}, fmt.Errorf("%s: %w", method, err)
	}
	if response.Error.Kind() == strictjson.Object {
		code, _ := strconv.Atoi(response.Error.Get("code").Raw())
		return strictjson.Value{}, mcpwire.Errorf(code, "%s: the server answered: %s", method, response.Error.Get("message").Text())
	}
	return response.Result, nil
}

// listTools fetches every page of the server's tools. params is the JSON of the first request's.
func (r *relay) listTools(ctx context.Context, server upstream, header http.Header, params string) ([]strictjson.Value, error) {
	first, err := strictjson.Parse([]byte(params))
	if err != nil {
		return nil, err
	}
	var pages []strictjson.Value
	for size := 0; len(pages) < maxPages && size <= strictjson.MaxSize; {
		page, err := r.ask(ctx, server, header, methodListTools, params)
		if err != nil {
			return pages, err
		}
		pages, size = append(pages, page), size+len(page.Raw())
		if isLastPage(page) {
			return pages, nil
		}
		params = mcpwire.Set(first, page.Get("nextCursor").Raw(), "cursor")
	}
	return pages, fmt.Errorf("the server's list of tools passes the limit of %d pages or %d MiB", maxPages, strictjson.MaxSize>>20)
}

func isLastPage(page strictjson.Value) bool {
	cursor := page.Get("nextCursor")
	return cursor.Kind() != strictjson.String || cursor.Text() == ""
}
