package mcpguard

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ambit/ambit/internal/mcpwire"
	"github.com/ambit/ambit/internal/strictjson"
)

// Access says who may use a proxy over HTTP.
type Access struct {
	// Token, if set, must be each request's bearer token. It is not passed on.
	Token string
	// Hosts are the names, besides loopback's, that a request's Host and Origin
	// may have. Refusing others keeps web pages from reaching the proxy.
	Hosts []string
}

// ErrNoToken refuses to lend the server to a whole network.
var ErrNoToken = errors.New("listening beyond loopback needs a token")

// CheckAccess is the check with which Serve begins. Beyond loopback a token is
// required, unless the server is on the network too and the proxy holds no
// credentials for it, so that it authenticates each client itself.
func (p *Proxy) CheckAccess(address net.Addr, access Access) error {
	lendsAuthority := !p.relay.server.IsRemote() || len(p.relay.server.Header) > 0 || strings.ContainsAny(p.relay.server.URL, "@?")
	if tcp, ok := address.(*net.TCPAddr); ok && !tcp.IP.IsLoopback() && lendsAuthority && access.Token == "" {
		return ErrNoToken
	}
	return nil
}

// Serve serves streamable HTTP at / and /mcp until ctx ends, then closes the
// listener and stops every server that it started.
func (p *Proxy) Serve(ctx context.Context, listener net.Listener, access Access) error {
	if err := p.CheckAccess(listener.Addr(), access); err != nil {
		return errors.Join(err, listener.Close())
	}
	requests, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	front := &httpFront{proxy: p, access: access, sessions: newSessionTable(p)}
	server := &http.Server{
		Handler:           front,
		BaseContext:       func(net.Listener) context.Context { return requests },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	stop(errStopping)
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewellLimit+exitGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close()
	}
	front.sessions.close()
	return err
}

type httpFront struct {
	proxy    *Proxy
	access   Access
	sessions *sessionTable
}

func (f *httpFront) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case !f.access.knowsHost(r.Host) && (f.access.Token == "" || arrivedOnLoopback(r)):
		refuse(w, http.StatusForbidden, "the Host header names a host that is not allowed")
	case slices.ContainsFunc(r.Header.Values("Origin"), f.access.isForeign):
		refuse(w, http.StatusForbidden, "the Origin header names a site that is not allowed")
	case !f.access.admits(r):
		w.Header().Set("WWW-Authenticate", "Bearer")
		refuse(w, http.StatusUnauthorized, "the bearer token is missing or wrong")
	case !slices.Contains([]string{"/", "/mcp", "/mcp/"}, r.URL.Path):
		refuse(w, http.StatusNotFound, "MCP is served at /mcp")
	case r.Method == http.MethodPost:
		f.post(w, r)
	case r.Method == http.MethodGet:
		f.sessions.listen(r.Context(), f.forwarded(r), w)
	case r.Method == http.MethodDelete:
		f.sessions.delete(r.Context(), f.forwarded(r), w)
	default:
		w.Header().Set("Allow", "GET, POST, DELETE")
		refuse(w, http.StatusMethodNotAllowed, "use GET, POST or DELETE")
	}
}

func (f *httpFront) forwarded(r *http.Request) http.Header {
	header := endToEnd(r.Header)
	if f.access.Token != "" {
		header.Del("Authorization")
	}
	return header
}

func (f *httpFront) post(w http.ResponseWriter, r *http.Request) {
	m := readMessage(w, r)
	if m == nil {
		return
	}
	reply := &httpReply{w: w}
	x := &exchange{Message: m, header: f.forwarded(r), client: reply}
	if err := mcpwire.CheckHeaders(x.header, m); err != nil {
		reply.end(x, nil, err)
		return
	}
	response, err := f.sessions.handle(r.Context(), x, reply)
	reply.end(x, response, err)
}

// readMessage returns nil once it has refused the request.
func readMessage(w http.ResponseWriter, r *http.Request) *mcpwire.Message {
	if mediaType(r.Header) != typeJSON || r.Header.Get("Content-Encoding") != "" {
		refuse(w, http.StatusUnsupportedMediaType, "the body must be uncompressed "+typeJSON)
		return nil
	}
	if r.ContentLength > strictjson.MaxSize {
		refuse(w, http.StatusRequestEntityTooLarge, mcpwire.ErrTooLarge.Message)
		return nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, strictjson.MaxSize))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		writeJSON(w, http.StatusRequestEntityTooLarge, mcpwire.Refusal(body, nil, mcpwire.ErrTooLarge))
		return nil
	}
	var m *mcpwire.Message
	if err == nil {
		m, err = mcpwire.Parse(body)
	}
	if err != nil {
		writeJSON(w, http.StatusBadRequest, mcpwire.Refusal(body, body, err))
	}
	return m
}

func refuse(w http.ResponseWriter, status int, why string) {
	writeJSON(w, status, mcpwire.Failure(strictjson.Value{}, mcpwire.Errorf(mcpwire.CodeInvalidRequest, "%s", why)))
}

func (a Access) admits(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got, want := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(a.Token))
	return a.Token == "" || strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

func (a Access) knowsHost(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	return isLoopback(host) || slices.ContainsFunc(a.Hosts, func(allowed string) bool { return strings.EqualFold(allowed, host) })
}

func (a Access) isForeign(origin string) bool {
	u, err := url.Parse(origin)
	return err != nil || !a.knowsHost(u.Host)
}

func arrivedOnLoopback(r *http.Request) bool {
	address, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return ok && address.IP.IsLoopback()
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
