package mcpguard

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/ambit/ambit/internal/mcpwire"
	"github.com/ambit/ambit/internal/strictjson"
)

// sharedProcess is one stdio server for every stateless HTTP client. Their ids
// and progress tokens would collide, so each request travels under a number of
// its own. The server starts on first use, and again after it dies.
type sharedProcess struct {
	relay   *relay
	numbers atomic.Int64

	mu      sync.Mutex
	current *process
	stopped bool
}

func (s *sharedProcess) running() (*process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return nil, errStopping
	}
	if s.current == nil || isClosed(s.current.done) {
		started, err := s.relay.start(newWaitlist(true), func([]byte) {})
		if err != nil {
			return nil, err
		}
		s.current = started
	}
	return s.current, nil
}

func (s *sharedProcess) call(ctx context.Context, x *exchange) (*mcpwire.Message, error) {
	server, err := s.running()
	if err != nil {
		return nil, err
	}
	number, token := strconv.FormatInt(s.numbers.Add(1), 10), x.Meta("progressToken")
	m, err := x.With(number, "id")
	if err == nil && token.Kind() != strictjson.Absent {
		m, err = m.With(number, "params", "_meta", "progressToken")
	}
	if err != nil {
		return nil, err
	}
	numbered := x.with(m)
	if x.client != nil {
		numbered.client = renumbered{x.client, x.ID, token}
	}
	response, err := server.call(ctx, numbered)
	if err == nil && x.Method == methodListen && response.Result.Get("_meta").Get(mcpwire.MetaSubscription).Raw() != "" {
		response, err = response.With(x.ID.Raw(), "result", "_meta", mcpwire.MetaSubscription)
	}
	if err != nil {
		return nil, err
	}
	return response.With(x.ID.Raw(), "id")
}

// tell drops what names a request by id, which could be another client's. A
// stateless client cancels by closing its stream.
func (s *sharedProcess) tell(ctx context.Context, x *exchange) error {
	if x.IsResponse() || x.Method == methodCancelled {
		return nil
	}
	server, err := s.running()
	if err != nil {
		return err
	}
	return server.tell(ctx, x)
}

func (s *sharedProcess) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped = true; s.current != nil {
		s.current.stop()
	}
}

// renumbered gives a client back its own id and progress token.
type renumbered struct {
	client
	id, token strictjson.Value
}

func (r renumbered) send(message []byte) {
	m, err := mcpwire.ParseReply(message)
	switch {
	case err != nil:
	case m.Meta(mcpwire.MetaSubscription).Kind() != strictjson.Absent:
		m, err = m.With(r.id.Raw(), "params", "_meta", mcpwire.MetaSubscription)
	case m.Method == "notifications/progress":
		m, err = m.With(r.token.Raw(), "params", "progressToken")
	}
	if err == nil {
		r.client.send(m.Raw)
	}
}
