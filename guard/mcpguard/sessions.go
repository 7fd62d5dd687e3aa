package mcpguard

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"
	"time"

	"github.com/ambit/ambit/internal/mcpwire"
	"github.com/ambit/ambit/internal/strictjson"
)

// Limits on the sessions of HTTP clients. At a limit, the session that has been
// idle longest makes way, and its client gets the 404 that tells it to start anew.
const (
	maxSessions  = 10000
	maxProcesses = 64
	sessionIdle  = time.Hour
	mailboxSize  = 256
)

var errNoRoom = mcpwire.Errorf(mcpwire.CodeRefused, "too many sessions are in use; try again later")

// sessionTable holds the sessions of HTTP clients. With a server on HTTP they
// are the server's, and the table only follows them. With a server on stdio
// each is a process.
type sessionTable struct {
	proxy    *Proxy
	shared   *sharedProcess
	limit    int
	stopping sync.WaitGroup

	mu     sync.Mutex
	byID   map[string]*httpSession
	closed bool
}

type httpSession struct {
	*session
	id      string
	process *process    // nil with a server on HTTP
	mailbox chan []byte // what the process says unprompted
	users   int
	used    time.Time
	expiry  *time.Timer
}

func newSessionTable(p *Proxy) *sessionTable {
	t := &sessionTable{proxy: p, limit: maxSessions, byID: map[string]*httpSession{}}
	if p.relay.remote == nil {
		t.shared, t.limit = &sharedProcess{relay: p.relay}, maxProcesses
	}
	return t
}

func (t *sessionTable) newSession(server upstream) *session {
	return t.proxy.newSession(server, t.proxy.judge.options.Prompts == PromptsAlways)
}

func (t *sessionTable) handle(ctx context.Context, x *exchange, reply *httpReply) ([]byte, error) {
	id := x.header.Get(mcpwire.HeaderSession)
	if s := t.acquire(id); s != nil {
		defer t.release(s)
		return s.receive(ctx, x)()
	}
	switch {
	case t.shared == nil:
		return t.follow(ctx, x, reply)
	case x.isStateless() && x.IsRequest() && x.Meta(mcpwire.MetaVersion).Kind() != strictjson.String:
		return nil, invalidParams("_meta lacks %s", mcpwire.MetaVersion) // on stdio, nothing else tells the server
	case x.isStateless():
		return t.newSession(t.shared).receive(ctx, x)()
	case id != "":
		return nil, refusalOf(http.StatusNotFound, x.ID, "the session has ended; initialize a new one")
	case x.Method != methodInitialize || !x.IsRequest():
		return nil, refusalOf(http.StatusBadRequest, x.ID, "the request needs the "+mcpwire.HeaderSession+" that initialize returns")
	}
	return t.open(ctx, x, reply)
}

func refusalOf(status int, id strictjson.Value, why string) error {
	return &httpError{status, http.Header{"Content-Type": {typeJSON}}, mcpwire.Failure(id, mcpwire.Errorf(mcpwire.CodeInvalidRequest, "%s", why))}
}

// follow handles a message of a session that the table does not know, and notes
// the session if the server starts it or, after a restart of the proxy, may still have it.
func (t *sessionTable) follow(ctx context.Context, x *exchange, reply *httpReply) ([]byte, error) {
	s := &httpSession{session: t.newSession(t.proxy.relay.remote), id: x.header.Get(mcpwire.HeaderSession)}
	if s.id != "" && t.add(s) {
		defer t.release(s)
	}
	response, err := s.receive(ctx, x)()
	if s.id == "" && x.Method == methodInitialize {
		if s.id = reply.w.Header().Get(mcpwire.HeaderSession); s.id != "" && t.add(s) {
			t.release(s)
		}
	}
	return response, err
}

// open starts a process for the session that x initializes.
func (t *sessionTable) open(ctx context.Context, x *exchange, reply *httpReply) ([]byte, error) {
	s := &httpSession{id: rand.Text(), mailbox: make(chan []byte, mailboxSize)}
	var err error
	if s.process, err = t.proxy.relay.start(newWaitlist(false), s.post); err != nil {
		return nil, err
	}
	if s.session = t.newSession(s.process); !t.add(s) {
		s.process.stop()
		return nil, errNoRoom
	}
	defer t.release(s)
	reply.begin(http.Header{mcpwire.HeaderSession: {s.id}}, false)
	response, err := s.receive(ctx, x)()
	if m, failure := mcpwire.ParseReply(response); failure != nil || m.Result.Kind() != strictjson.Object {
		t.drop(s)
	}
	return response, err
}

// post keeps a message for the session's stream, and drops it if no client has
// been reading that.
func (s *httpSession) post(message []byte) {
	select {
	case s.mailbox <- message:
	default:
	}
}

func (t *sessionTable) listen(ctx context.Context, header http.Header, w http.ResponseWriter) {
	reply, get := &httpReply{w: w}, &exchange{Message: &mcpwire.Message{}}
	s := t.acquire(header.Get(mcpwire.HeaderSession))
	if s != nil {
		defer t.release(s)
	}
	if t.shared == nil {
		reply.end(get, nil, t.proxy.relay.remote.listen(ctx, header, reply))
		return
	}
	if s == nil {
		refuseWithoutSession(w, header)
		return
	}
	for reply.begin(nil, true); ; {
		select {
		case message := <-s.mailbox:
			reply.send(message)
		case <-s.process.done:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (t *sessionTable) delete(ctx context.Context, header http.Header, w http.ResponseWriter) {
	s := t.acquire(header.Get(mcpwire.HeaderSession))
	if s != nil {
		defer t.release(s)
	}
	status := http.StatusNoContent
	if t.shared == nil {
		ctx, cancel := context.WithTimeout(ctx, t.proxy.timeout)
		defer cancel()
		reply, err := t.proxy.relay.remote.do(ctx, http.MethodDelete, header, nil)
		if err != nil {
			(&httpReply{w: w}).end(&exchange{Message: &mcpwire.Message{}}, nil, err)
			return
		}
		status, _ = reply.StatusCode, reply.Body.Close()
	} else if s == nil {
		refuseWithoutSession(w, header)
		return
	}
	if s != nil {
		t.drop(s)
	}
	w.WriteHeader(status)
}

func refuseWithoutSession(w http.ResponseWriter, header http.Header) {
	if header.Get(mcpwire.HeaderSession) != "" {
		refuse(w, http.StatusNotFound, "the session has ended; initialize a new one")
		return
	}
	w.Header().Set("Allow", "POST")
	refuse(w, http.StatusMethodNotAllowed, "without a session, only POST is served")
}

// add puts s in the table, acquired, if there is room.
func (t *sessionTable) add(s *httpSession) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed || t.byID[s.id] != nil || len(t.byID) >= t.limit && !t.evict() {
		return false
	}
	t.byID[s.id], s.users = s, 1
	s.expiry = time.AfterFunc(sessionIdle, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if s.users == 0 {
			t.remove(s)
		}
	})
	return true
}

func (t *sessionTable) evict() bool {
	var idlest *httpSession
	for _, s := range t.byID {
		if s.users == 0 && (idlest == nil || s.used.Before(idlest.used)) {
			idlest = s
		}
	}
	if idlest != nil {
		t.remove(idlest)
	}
	return idlest != nil
}

func (t *sessionTable) acquire(id string) *httpSession {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.byID[id]
	if s == nil {
		return nil
	}
	if s.process != nil && isClosed(s.process.done) {
		t.remove(s)
		return nil
	}
	s.users++
	return s
}

func (t *sessionTable) release(s *httpSession) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s.users--; t.byID[s.id] == s {
		s.used = time.Now()
		s.expiry.Reset(sessionIdle)
	}
}

func (t *sessionTable) drop(s *httpSession) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.remove(s)
}

func (t *sessionTable) remove(s *httpSession) {
	if t.byID[s.id] != s {
		return
	}
	delete(t.byID, s.id)
	s.expiry.Stop()
	s.cancelAll()
	if s.process != nil {
		t.stopping.Go(s.process.stop)
	}
}

func (t *sessionTable) close() {
	t.mu.Lock()
	t.closed = true
	for _, s := range t.byID {
		t.remove(s)
	}
	t.mu.Unlock()
	if t.shared != nil {
		t.shared.stop()
	}
	t.stopping.Wait()
}
