package mcpguard

import (
	"sync"

	"github.com/ambit/ambit/internal/mcpwire"
	"github.com/ambit/ambit/internal/strictjson"
)

// waitlist pairs what a stdio server writes with the requests that it was sent.
type waitlist struct {
	// manyClients stops guessing whose a message is, since a wrong guess leaks it.
	manyClients bool

	mu        sync.Mutex
	waiting   map[string]*waiter
	byToken   map[string]*waiter
	abandoned map[string]bool // ids that the server may yet answer
	count     uint64
}

type waiter struct {
	*exchange
	answered chan outcome
	token    string
	order    uint64
}

type outcome struct {
	response *mcpwire.Message
	err      error
}

func newWaitlist(manyClients bool) *waitlist {
	return &waitlist{manyClients: manyClients, waiting: map[string]*waiter{}, byToken: map[string]*waiter{}, abandoned: map[string]bool{}}
}

func (l *waitlist) add(x *exchange) (<-chan outcome, error) {
	key := mcpwire.Key(x.ID)
	w := &waiter{exchange: x, answered: make(chan outcome, 1), token: mcpwire.Key(x.Meta("progressToken"))}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting[key] != nil || l.abandoned[key] {
		return nil, errReusedID
	}
	l.count++
	w.order, l.waiting[key] = l.count, w
	if w.token != "" {
		l.byToken[w.token] = w
	}
	return w.answered, nil
}

// remove reports whether x was still waiting.
func (l *waitlist) remove(x *exchange, mayBeAnswered bool) bool {
	key := mcpwire.Key(x.ID)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.take(key) == nil {
		return false
	}
	if mayBeAnswered {
		l.abandon(key)
	}
	return true
}

func (l *waitlist) abandon(key string) {
	if len(l.abandoned) >= maxInFlight {
		clear(l.abandoned)
	}
	l.abandoned[key] = true
}

func (l *waitlist) take(key string) *waiter {
	w := l.waiting[key]
	if w != nil {
		delete(l.waiting, key)
		delete(l.byToken, w.token)
	}
	return w
}

// answer ends a wait. A response that nobody awaits is dropped: it is late, or
// it answers a call that the server was never sent.
func (l *waitlist) answer(id strictjson.Value, got outcome) *exchange {
	key := mcpwire.Key(id)
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.abandoned, key)
	w := l.take(key)
	if w == nil {
		return nil
	}
	w.answered <- got
	return w.exchange
}

func (l *waitlist) failAll(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, w := range l.waiting {
		if w.Method != methodListen {
			l.take(key).answered <- outcome{err: err}
			l.abandon(key)
		}
	}
}

// addressee is the client of the request that m belongs to, or nil. On stdio
// only progress and subscriptions say which that is; a log line or a question
// goes with the latest request.
func (l *waitlist) addressee(m *mcpwire.Message) client {
	l.mu.Lock()
	defer l.mu.Unlock()
	var w *waiter
	switch subscription := mcpwire.Key(m.Meta(mcpwire.MetaSubscription)); {
	case subscription != "":
		w = l.waiting[subscription]
	case m.Method == "notifications/progress":
		w = l.byToken[mcpwire.Key(m.Params.Get("progressToken"))]
	case m.Method == "notifications/message" || m.IsRequest():
		w = l.latest()
	}
	if w == nil {
		return nil
	}
	return w.client
}

func (l *waitlist) latest() (latest *waiter) {
	for _, w := range l.waiting {
		if w.client == nil || w.Method == methodListen {
			continue
		}
		if latest != nil && l.manyClients {
			return nil
		}
		if latest == nil || w.order > latest.order {
			latest = w
		}
	}
	return latest
}
