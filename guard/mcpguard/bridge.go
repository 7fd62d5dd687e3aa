package mcpguard

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/ambit/ambit/internal/mcpwire"
)

// bridge lets a stdio client reach an HTTP server. It does what an HTTP client
// would: keeps the session, writes the headers and opens the server's stream.
type bridge struct {
	remote     *remote
	unprompted func(message []byte)
	life       context.Context
	end        context.CancelCauseFunc
	listening  sync.Once

	mu               sync.Mutex
	session, version string
}

func newBridge(r *relay, unprompted func([]byte)) *bridge {
	b := &bridge{remote: r.remote, unprompted: unprompted}
	b.life, b.end = context.WithCancelCause(context.Background())
	return b
}

func (b *bridge) header() http.Header {
	b.mu.Lock()
	defer b.mu.Unlock()
	header := http.Header{"Accept": {typeJSON + ", " + typeEvents}}
	if b.session != "" {
		header.Set(mcpwire.HeaderSession, b.session)
	}
	if b.version != "" {
		header.Set(mcpwire.HeaderVersion, b.version)
	}
	return header
}

func (b *bridge) addressed(x *exchange) *exchange {
	out := x.with(x.Message)
	out.header = b.header()
	if version := x.Meta(mcpwire.MetaVersion).Text(); version >= mcpwire.Stateless {
		out.header.Set(mcpwire.HeaderVersion, version)
		mcpwire.SetHeaders(out.header, x.Message, x.schema)
	}
	return out
}

func (b *bridge) call(ctx context.Context, x *exchange) (*mcpwire.Message, error) {
	out := b.addressed(x)
	if x.Method == methodInitialize {
		out.client, out.turn = b, nil // later messages wait for the session's id
	}
	response, err := b.remote.call(ctx, out)
	if err != nil {
		return nil, b.checkSession(out, err)
	}
	if x.Method == methodInitialize {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.version = response.Result.Get("protocolVersion").Text()
	}
	return response, nil
}

func (b *bridge) tell(ctx context.Context, x *exchange) error {
	out := b.addressed(x)
	if err := b.remote.tell(ctx, out); err != nil {
		return b.checkSession(out, err)
	}
	if x.Method == "notifications/initialized" {
		b.listening.Do(b.listen)
	}
	return nil
}

// listen gives the server's stream a moment to open, so that what the next
// request makes the server say there is not lost.
func (b *bridge) listen() {
	opening, opened := context.WithTimeout(b.life, resumeDelay)
	go func() {
		defer opened()
		_ = b.remote.listen(b.life, b.header(), stream{b, opened}) // a server need not offer one
	}()
	<-opening.Done()
}

type stream struct {
	*bridge
	opened func()
}

func (s stream) begin(http.Header, bool) { s.opened() }

// checkSession ends the bridge when the server has forgotten its session. A
// stdio client knows only one way to get another: to start the proxy again.
func (b *bridge) checkSession(x *exchange, err error) error {
	refusal, ok := errors.AsType[*httpError](err)
	if ok && refusal.status == http.StatusNotFound && x.header.Get(mcpwire.HeaderSession) != "" {
		err = fmt.Errorf("%w: it ended the session", ErrServerGone)
		b.end(err)
	}
	return err
}

func (b *bridge) begin(header http.Header, _ bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.session == "" {
		b.session = header.Get(mcpwire.HeaderSession)
	}
}

func (b *bridge) send(message []byte) { b.unprompted(message) }

func (b *bridge) gone() <-chan struct{} { return b.life.Done() }

func (b *bridge) cause() error { return context.Cause(b.life) }

func (b *bridge) stop() {
	b.end(errStopping)
	if header := b.header(); header.Get(mcpwire.HeaderSession) != "" {
		b.remote.farewell(http.MethodDelete, header, nil)
	}
}
