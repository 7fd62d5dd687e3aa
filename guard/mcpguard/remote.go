package mcpguard

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"time"

	"github.com/ambit/ambit/internal/mcpwire"
	"github.com/ambit/ambit/internal/strictjson"
)

const (
	typeJSON   = "application/json"
	typeEvents = "text/event-stream"

	resumeDelay    = 250 * time.Millisecond
	resumeAttempts = 5 // in a row, with no new event
	farewellLimit  = 2 * time.Second
)

// remote is a server that speaks streamable HTTP.
type remote struct {
	relay  *relay
	client *http.Client
}

func newRemote(r *relay) *remote {
	transport := r.server.Transport
	if transport == nil {
		transport = &http.Transport{ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute, TLSHandshakeTimeout: 15 * time.Second}
	}
	return &remote{r, &http.Client{Transport: transport, CheckRedirect: sameOriginOnly}}
}

// sameOriginOnly keeps the operator's headers from following a redirect elsewhere.
func sameOriginOnly(next *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) > 3 || next.Method != first.Method || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return errors.New("it redirects elsewhere; give its final URL")
	}
	return nil
}

// httpError is an HTTP server's refusal, which an HTTP client gets as it is.
type httpError struct {
	status int
	header http.Header
	body   []byte
}

func (e *httpError) Error() string {
	return fmt.Sprintf("the server answered HTTP %d %s", e.status, http.StatusText(e.status))
}

// do returns a reply of the 2xx kind, or an error.
func (r *remote) do(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, r.relay.server.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, header)
	maps.Copy(request.Header, r.relay.server.Header)
	if body != nil {
		request.Header.Set("Content-Type", typeJSON)
	}
	reply, err := r.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok { // which quotes the URL, and that may hold a key
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("cannot reach the server: %w", failure.Err))
	}
	if err != nil || reply.StatusCode/100 == 2 {
		return reply, err
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(reply.Body, 1<<20))
	return nil, &httpError{reply.StatusCode, reply.Header, text}
}

func (r *remote) tell(ctx context.Context, x *exchange) error {
	reply, err := r.do(ctx, http.MethodPost, x.header, x.Raw)
	if err != nil {
		return err
	}
	return reply.Body.Close()
}

func (r *remote) call(ctx context.Context, x *exchange) (*mcpwire.Message, error) {
	x.turn.pass()
	// The connection outlives a finished call by a moment, to be read to its end and used again.
	connection, hangUp := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { hangUp(context.Cause(ctx)) })
	response, err := r.post(connection, x)
	stop()
	if err == nil {
		time.AfterFunc(time.Second, func() { hangUp(nil) })
		return response, nil
	}
	hangUp(nil)
	if ctx.Err() != nil && !x.isStateless() && x.Method != methodInitialize {
		r.farewell(http.MethodPost, withoutMirrors(x.header), cancelNotice(ctx, x))
	}
	return nil, cmp.Or(context.Cause(ctx), err)
}

// farewell sends a message whose failure changes nothing.
func (r *remote) farewell(method string, header http.Header, body []byte) {
	ctx, cancel := context.WithTimeout(context.Background(), farewellLimit)
	defer cancel()
	if reply, err := r.do(ctx, method, header, body); err == nil {
		_ = reply.Body.Close()
	}
}

func (r *remote) post(ctx context.Context, x *exchange) (*mcpwire.Message, error) {
	reply, err := r.do(ctx, http.MethodPost, x.header, x.Raw)
	if err != nil {
		return nil, err
	}
	isStream := mediaType(reply.Header) == typeEvents
	if x.client != nil {
		x.client.begin(reply.Header, isStream)
	}
	if isStream {
		return r.follow(ctx, x, reply)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, strictjson.MaxSize+1))
	if err != nil {
		return nil, badReply(err)
	}
	m, err := r.relay.read(body)
	if err == nil && !answers(m, x) {
		err = errors.New("it does not answer the request")
	}
	if err != nil {
		return nil, badReply(err)
	}
	return m, nil
}

func answers(m *mcpwire.Message, x *exchange) bool {
	return m.IsResponse() && mcpwire.Key(m.ID) == mcpwire.Key(x.ID)
}

// follow reads a request's stream up to its response. The proxy itself resumes
// a broken stream, so that no result reaches the client unrecorded.
func (r *remote) follow(ctx context.Context, x *exchange, reply *http.Response) (*mcpwire.Message, error) {
	var events mcpwire.Events
	for fruitless := 0; ; fruitless++ {
		before := events.LastID
		events.Read(reply.Body)
		response, err := r.relayEvents(&events, x)
		if response != nil {
			go discard(reply.Body)
			return response, nil
		}
		_ = reply.Body.Close()
		if _, unreadable := errors.AsType[*mcpwire.Error](err); unreadable {
			return nil, badReply(err)
		}
		if events.LastID != before {
			fruitless = 0
		}
		if events.LastID == "" || fruitless >= resumeAttempts {
			return nil, errors.New("the server closed the stream without an answer")
		}
		if reply, err = r.resume(ctx, &events, x.header); err != nil {
			return nil, err
		}
	}
}

// relayEvents passes on a stream's messages until the response to x, if x is a
// request. Any other response is dropped: each must come by its own request.
func (r *remote) relayEvents(events *mcpwire.Events, x *exchange) (*mcpwire.Message, error) {
	if reply, isHTTP := x.client.(*httpReply); isHTTP {
		events.Aside = reply.sendFrame
	}
	for {
		data, err := events.Next()
		if err != nil {
			return nil, err
		}
		switch m, err := r.relay.read(data); {
		case err != nil:
			if x.Message != nil && !mcpwire.Salvage(data, data).HasMethod {
				return nil, err
			}
		case x.Message != nil && answers(m, x):
			return m, nil
		case !m.IsResponse() && x.client != nil:
			x.client.send(m.Raw)
		}
	}
}

func (r *remote) resume(ctx context.Context, events *mcpwire.Events, header http.Header) (*http.Response, error) {
	waitFor(ctx.Done(), max(events.Retry, resumeDelay))
	header = withoutMirrors(header)
	header.Set("Accept", typeEvents)
	if events.LastID != "" {
		header.Set("Last-Event-Id", events.LastID)
	}
	return r.do(ctx, http.MethodGet, header, nil)
}

// listen relays the stream on which a session's server speaks unprompted, for
// as long as the server offers one.
func (r *remote) listen(ctx context.Context, header http.Header, to client) error {
	reply, err := r.do(ctx, http.MethodGet, header, nil)
	events := mcpwire.Events{Retry: time.Second}
	for first := true; err == nil; first = false {
		if mediaType(reply.Header) != typeEvents {
			return errors.Join(errors.New("the server offers no stream"), reply.Body.Close())
		}
		if first {
			to.begin(reply.Header, true)
		}
		events.Read(reply.Body)
		_, _ = r.relayEvents(&events, &exchange{client: to})
		_ = reply.Body.Close()
		r.relay.toolsMayHaveChanged() // while nobody was listening
		reply, err = r.resume(ctx, &events, header)
	}
	return err
}

func discard(body io.ReadCloser) {
	_, _ = io.Copy(io.Discard, body)
	_ = body.Close()
}

func mediaType(header http.Header) string {
	kind, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return kind
}
