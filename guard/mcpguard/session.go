package mcpguard

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/ambit/ambit/internal/mcpwire"
	"github.com/ambit/ambit/internal/strictjson"
)

// maxInFlight is how many requests of one session may wait at once.
const maxInFlight = 16384

var (
	errReusedID = mcpwire.Errorf(mcpwire.CodeInvalidRequest, "the id belongs to a request that the server has not answered yet")
	errBusy     = mcpwire.Errorf(mcpwire.CodeRefused, "more than the limit of %d requests are waiting", maxInFlight)

	errSessionEnded = errors.New("the session has ended")
)

// session is one client's conversation, whatever the transport on either side.
type session struct {
	proxy     *Proxy
	server    upstream
	mayPrompt bool            // whether this client's word counts as a person's
	silent    <-chan struct{} // closed once the client can answer no more

	mu           sync.Mutex
	inFlight     map[string]context.CancelCauseFunc
	prompts      map[string]chan *mcpwire.Message
	capabilities strictjson.Value // from initialize
	lastTurn     chan struct{}
}

func (p *Proxy) newSession(server upstream, mayPrompt bool) *session {
	return &session{
		proxy: p, server: server, mayPrompt: mayPrompt,
		inFlight: map[string]context.CancelCauseFunc{}, prompts: map[string]chan *mcpwire.Message{},
	}
}

// job is the part of handling a message that may block. It returns the
// response, which is nil for a message that has none.
type job func() (response []byte, err error)

func settled(err error) job { return func() ([]byte, error) { return nil, err } }

// receive must be called in the order in which messages arrive. It does not block.
func (s *session) receive(ctx context.Context, x *exchange) job {
	if err := checkMethod(x.Message); err != nil {
		return settled(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case x.IsRequest():
		return s.receiveRequest(ctx, x)
	case x.IsResponse() && strings.HasPrefix(x.ID.Text(), s.proxy.relay.idPrefix):
		if answered := s.prompts[x.ID.Text()]; answered != nil {
			delete(s.prompts, x.ID.Text())
			answered <- x.Message
		}
		return settled(nil)
	case x.Method == methodCancelled:
		if cancel := s.inFlight[mcpwire.Key(x.Params.Get("requestId"))]; cancel != nil {
			cancel(&cancellation{x.Message})
			return settled(nil)
		}
	}
	if !x.IsResponse() { // the server may need a response before it can take the messages ahead of it
		x.turn = s.nextTurn()
	}
	return func() ([]byte, error) {
		defer x.turn.pass()
		ctx, cancel := s.proxy.withTimeout(ctx, x)
		defer cancel()
		if err := x.turn.wait(ctx); err != nil {
			return nil, err
		}
		return nil, s.server.tell(ctx, x)
	}
}

func (s *session) receiveRequest(ctx context.Context, x *exchange) job {
	key := mcpwire.Key(x.ID)
	if s.inFlight[key] != nil {
		return settled(errReusedID)
	}
	if len(s.inFlight) >= maxInFlight {
		return settled(errBusy)
	}
	if x.Method == methodInitialize {
		s.capabilities = x.Params.Get("capabilities")
	}
	ctx, cancel := context.WithCancelCause(ctx)
	s.inFlight[key], x.turn = cancel, s.nextTurn()
	return func() ([]byte, error) {
		defer cancel(nil)
		response, err := s.serve(ctx, x)
		x.turn.pass()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.inFlight, key)
		if _, cancelled := errors.AsType[*cancellation](context.Cause(ctx)); cancelled {
			return nil, nil
		}
		return response, err
	}
}

func (s *session) nextTurn() *turn {
	t := &turn{previous: s.lastTurn, over: make(chan struct{})}
	s.lastTurn = t.over
	return t
}

func (s *session) serve(ctx context.Context, x *exchange) ([]byte, error) {
	switch {
	case x.Method == methodListTools:
		return s.listTools(ctx, x)
	case isJudged(x.Method, x.Params):
		return s.judged(ctx, x)
	}
	response, err := s.forward(ctx, x)
	if err == nil {
		err = s.proxy.judge.finishTask(ctx, x.Message, response)
	}
	if err != nil {
		return nil, err
	}
	return response.Raw, nil
}

func (s *session) forward(ctx context.Context, x *exchange) (*mcpwire.Message, error) {
	ctx, cancel := s.proxy.withTimeout(ctx, x)
	defer cancel()
	if err := x.turn.wait(ctx); err != nil {
		return nil, err
	}
	return s.server.call(ctx, x)
}

// elicit puts a question to a client of the revisions before 2026-07-28.
func (s *session) elicit(ctx context.Context, x *exchange, params string) (action string) {
	x.turn.pass()
	id, answered := s.proxy.relay.newID(), make(chan *mcpwire.Message, 1)
	s.mu.Lock()
	s.prompts[id] = answered
	s.mu.Unlock()
	x.client.send(mcpwire.Request(id, "elicitation/create", params))
	select {
	case answer := <-answered:
		return answer.Result.Get("action").Text()
	case <-ctx.Done():
	case <-s.silent:
	}
	s.mu.Lock()
	delete(s.prompts, id)
	s.mu.Unlock()
	if len(answered) > 0 && ctx.Err() == nil {
		return (<-answered).Result.Get("action").Text()
	}
	x.client.send(mcpwire.Cancellation(mcpwire.Quote(id), "the call no longer waits for an answer"))
	return ""
}

// canPrompt reports whether the client may, and can, show a person a form.
func (s *session) canPrompt(x *exchange) bool {
	s.mu.Lock()
	capabilities := s.capabilities
	s.mu.Unlock()
	if x.isStateless() {
		capabilities = x.Meta(mcpwire.MetaCapabilities)
	}
	modes := capabilities.Get("elicitation")
	return s.mayPrompt && modes.Kind() == strictjson.Object &&
		(modes.Get("form").Kind() == strictjson.Object || modes.Get("url").Kind() != strictjson.Object)
}

func (s *session) cancelAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, cancel := range s.inFlight {
		cancel(errSessionEnded)
	}
}
