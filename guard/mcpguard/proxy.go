package mcpguard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/mcpwire"
	"github.com/ambit/ambit/internal/strictjson"
)

// DefaultTimeout is how long a server may take over a request, unless told otherwise.
const DefaultTimeout = 10 * time.Minute

// listLimit is how long a call waits for the proxy to list the server's tools.
const listLimit = 10 * time.Second

// ProxyOptions configures a Proxy.
type ProxyOptions struct {
	Options
	// Timeout bounds the server's time on each request, apart from subscriptions.
	// The time that a person takes to approve does not count.
	Timeout time.Duration
	// Friction, if not nil, adds the tool FrictionTool, with which the agent
	// drafts reports.
	Friction *Friction
}

// Proxy stands between MCP clients and one server. It judges calls, and relays
// all else byte for byte.
type Proxy struct {
	judge    *judge
	relay    *relay
	pins     *pins
	friction *Friction
	drafting sync.Mutex
	timeout  time.Duration
}

// NewProxy checks its configuration. The server is started, or first reached,
// by ServeStdio or Serve.
func NewProxy(g *guard.Guard, server Server, options ProxyOptions) (*Proxy, error) {
	if options.Timeout < 0 {
		return nil, errors.New("the time-out must be positive")
	}
	j, err := newJudge(g, options.Options)
	if err != nil {
		return nil, err
	}
	r, err := newRelay(server, j.options.Warn)
	if err != nil {
		return nil, err
	}
	return &Proxy{
		judge: j, relay: r, friction: options.Friction, timeout: cmp.Or(options.Timeout, DefaultTimeout),
		pins: &pins{store: g.Store(), resource: options.Resource, now: g.Now},
	}, nil
}

// timeoutError is a deadline to the guard, and a JSON-RPC error to the client.
type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("the server did not answer within %s; it may still be acting on the request", time.Duration(e))
}

func (e timeoutError) Unwrap() []error {
	return []error{context.DeadlineExceeded, &mcpwire.Error{Code: mcpwire.CodeTimeout, Message: e.Error()}}
}

func (p *Proxy) withTimeout(ctx context.Context, x *exchange) (context.Context, context.CancelFunc) {
	if x.Method == methodListen || x.Method == methodTaskResult { // these wait by design
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, p.timeout, timeoutError(p.timeout))
}

// judged handles a request that the contract decides.
func (s *session) judged(ctx context.Context, x *exchange) ([]byte, error) {
	if x.Method == ActionSubscribe && x.isStateless() {
		return nil, mcpwire.Errorf(mcpwire.CodeNoMethod, "this revision has %s in place of %s", methodListen, x.Method)
	}
	r, err := s.proxy.judge.read(x.Method, x.Params)
	if err != nil {
		return nil, err
	}
	if r.isStateless = x.isStateless(); s.canPrompt(x) {
		r.elicit = func(ctx context.Context, params string) string { return s.elicit(ctx, x, params) }
	}
	var changed change
	if x.Method == methodCall {
		if s.proxy.friction != nil && r.call.Action == FrictionTool {
			return mcpwire.Success(x.ID, s.proxy.fileFriction(ctx, r)), nil
		}
		if changed, err = s.checkTool(ctx, x, r.call.Action); err != nil {
			return nil, err
		}
		r.call.Caution = changed.caution
	}
	ruling, err := s.proxy.judge.decide(ctx, r)
	if err != nil {
		return nil, err
	}
	if ruling.admission == nil {
		return mcpwire.Success(x.ID, ruling.result), nil
	}
	if changed.definition != nil && ruling.approved {
		if err := s.proxy.pins.accept(ctx, r.call.Action, changed.definition); err != nil {
			s.proxy.relay.warn("cannot pin the approved definition: " + err.Error())
		}
	}
	return s.run(ctx, x, r, ruling)
}

// run forwards an admitted request and records its outcome.
func (s *session) run(ctx context.Context, x *exchange, r *request, ruling ruling) ([]byte, error) {
	var response *mcpwire.Message
	var err error
	if ruling.params != "" {
		var m *mcpwire.Message
		m, err = x.With(ruling.params, "params")
		x = x.with(m)
	}
	if err == nil {
		response, err = s.forward(ctx, x)
	}
	if err != nil {
		s.proxy.judge.failed(ctx, ruling.admission, err)
		return nil, err
	}
	if isSet(response.Error) {
		outcome := guard.Outcome{Output: []byte(response.Error.Raw()), Err: errors.New(response.Error.Get("message").Text())}
		if err := s.proxy.judge.finish(ctx, ruling.admission, outcome); err != nil {
			return nil, err
		}
		return response.Raw, nil
	}
	state, err := s.proxy.judge.finished(ctx, r, ruling.admission, response.Result)
	if err == nil {
		err = s.proxy.judge.noteTask(ctx, ruling.admission, response.Result)
	}
	if err == nil && state != "" {
		response, err = response.With(mcpwire.Quote(state), "result", "requestState")
	}
	if err != nil {
		return nil, err
	}
	return response.Raw, nil
}

// checkTool holds a call against what is known of its tool's definition.
func (s *session) checkTool(ctx context.Context, x *exchange, name string) (change, error) {
	s.refreshTools(ctx, x, name)
	x.schema = s.proxy.pins.sight(name).definition.Get("inputSchema")
	if x.header != nil {
		if err := mcpwire.CheckArgumentHeaders(x.header, x.Message, x.schema); err != nil {
			return change{}, err
		}
	}
	return s.proxy.pins.check(ctx, name), nil
}

// refreshTools lists the server's tools when the client's last listing may be
// out of date, and either a pin or a header depends on it.
func (s *session) refreshTools(ctx context.Context, x *exchange, name string) {
	pins, epoch := s.proxy.pins, &s.proxy.relay.epoch
	isFresh := func() bool { return pins.sight(name).epoch == epoch.Load() }
	if isFresh() {
		return
	}
	began := epoch.Load()
	hasHeaders := x.isStateless() && (x.header != nil || s.proxy.relay.remote != nil)
	if hasHeaders || pins.isPinned(ctx, name) {
		ctx, cancel := context.WithTimeout(ctx, min(listLimit, s.proxy.timeout))
		defer cancel()
		if x.turn.wait(ctx) != nil || isFresh() {
			return
		}
		pages, err := s.proxy.relay.listTools(ctx, s.server, x.header, statelessParams(x))
		if err = errors.Join(err, pins.observe(ctx, pages, began, false)); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			return // the next call tries again
		}
	}
	pins.touch(name, began)
}

// statelessParams is the least that a request needs in x's revision.
func statelessParams(x *exchange) string {
	version, capabilities := x.Meta(mcpwire.MetaVersion), x.Meta(mcpwire.MetaCapabilities)
	if !isSet(version) {
		return "{}"
	}
	return fmt.Sprintf(`{"_meta":{%q:%s,%q:%s}}`, mcpwire.MetaVersion, version.Raw(), mcpwire.MetaCapabilities, cmp.Or(capabilities.Raw(), "{}"))
}

// listTools relays a listing once its definitions are pinned.
func (s *session) listTools(ctx context.Context, x *exchange) ([]byte, error) {
	epoch := s.proxy.relay.epoch.Load()
	response, err := s.forward(ctx, x)
	if err != nil {
		return nil, err
	}
	if err := s.proxy.pins.observe(context.WithoutCancel(ctx), []strictjson.Value{response.Result}, epoch, true); err != nil {
		s.proxy.relay.warn("cannot pin the server's tools: " + err.Error())
	}
	if s.proxy.friction != nil && response.Result.Get("tools").Kind() == strictjson.Array {
		if response, err = response.With(withFrictionTool(response.Result), "result", "tools"); err != nil {
			return nil, err
		}
	}
	return response.Raw, nil
}
