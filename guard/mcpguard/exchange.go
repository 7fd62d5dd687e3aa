package mcpguard

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"github.com/ambit/ambit/internal/mcpwire"
	"github.com/ambit/ambit/internal/strictjson"
)

// exchange is one message from a client on its way to the server.
type exchange struct {
	*mcpwire.Message
	header http.Header      // the client's, or nil on stdio
	schema strictjson.Value // the called tool's input schema, if known
	client client           // nil for a request of the proxy's own
	turn   *turn            // nil if the message need not keep its place
	// written, if not nil, is closed once the client has the response. The
	// server's next message waits for it, and so keeps its place too.
	written chan struct{}
}

// with is the exchange with another message in it.
func (x *exchange) with(m *mcpwire.Message) *exchange {
	changed := *x
	changed.Message = m
	return &changed
}

func (x *exchange) isStateless() bool {
	return x.Meta(mcpwire.MetaVersion).Text() >= mcpwire.Stateless || x.header.Get(mcpwire.HeaderVersion) >= mcpwire.Stateless
}

// client takes what the server sends ahead of its response.
type client interface {
	// begin passes on the head of an HTTP server's reply.
	begin(header http.Header, isStream bool)
	send(message []byte)
}

// upstream carries messages to a server.
type upstream interface {
	// call sends a request and waits for its response. If ctx ends after the
	// request has left, the server is told.
	call(ctx context.Context, x *exchange) (*mcpwire.Message, error)
	// tell sends a notification or a response.
	tell(ctx context.Context, x *exchange) error
}

// cancellation is why a request's context ended when its client withdrew it.
type cancellation struct{ notice *mcpwire.Message }

func (*cancellation) Error() string { return "the client cancelled the request" }

func (*cancellation) Unwrap() error { return context.Canceled }

// cancelNotice tells the server that x is over, in the client's words if it had any.
func cancelNotice(ctx context.Context, x *exchange) []byte {
	cause := context.Cause(ctx)
	if c, ok := errors.AsType[*cancellation](cause); ok && mcpwire.Key(c.notice.Params.Get("requestId")) == mcpwire.Key(x.ID) {
		return c.notice.Raw
	}
	return mcpwire.Cancellation(x.ID.Raw(), cause.Error())
}

// turn keeps a client's messages in order on their way to the server, while
// they are judged side by side.
type turn struct {
	previous <-chan struct{} // nil for the first
	over     chan struct{}
	once     sync.Once
}

func (t *turn) wait(ctx context.Context) error {
	if t != nil && t.previous != nil {
		select {
		case <-t.previous:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// pass lets later messages go ahead, though not of earlier ones.
func (t *turn) pass() {
	if t == nil {
		return
	}
	t.once.Do(func() {
		if t.previous == nil || isClosed(t.previous) {
			close(t.over)
			return
		}
		go func() {
			<-t.previous
			close(t.over)
		}()
	})
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
