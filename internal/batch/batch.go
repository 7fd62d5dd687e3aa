// Package batch gathers the work of concurrent callers, so that one flush
// serves them all. Nobody waits for a timer: a batch is whatever arrived while
// the one before it was being flushed.
package batch

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
)

// Queue hands items to a flush function, in order and one batch at a time. It
// holds a goroutine only while there is work.
type Queue[T any] struct {
	limit int
	flush func(context.Context, []T)

	mu      sync.Mutex
	waiting []*ticket[T]
	running bool
}

type ticket[T any] struct {
	ctx  context.Context
	item T
	done chan struct{}
}

// New makes a queue with batches of at most limit items. flush leaves each
// result in its item; its context ends when those of all its callers have.
func New[T any](limit int, flush func(context.Context, []T)) *Queue[T] {
	return &Queue[T]{limit: limit, flush: flush}
}

// Do returns once item has been flushed. An error means that ctx ended first,
// and that item never will be.
func (q *Queue[T]) Do(ctx context.Context, item T) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	t := &ticket[T]{ctx, item, make(chan struct{})}
	q.mu.Lock()
	q.waiting = append(q.waiting, t)
	if !q.running {
		q.running = true
		go q.drain()
	}
	q.mu.Unlock()

	select {
	case <-t.done:
	case <-ctx.Done():
		if q.withdraw(t) {
			return ctx.Err()
		}
		<-t.done
	}
	return nil
}

func (q *Queue[T]) withdraw(t *ticket[T]) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.Index(q.waiting, t)
	if i >= 0 {
		q.waiting = slices.Delete(q.waiting, i, i+1)
	}
	return i >= 0
}

func (q *Queue[T]) drain() {
	for tickets := q.take(); len(tickets) > 0; tickets = q.take() {
		q.serve(tickets)
	}
}

func (q *Queue[T]) take() []*ticket[T] {
	q.mu.Lock()
	defer q.mu.Unlock()
	n := min(len(q.waiting), q.limit)
	tickets := slices.Clone(q.waiting[:n])
	q.waiting = slices.Delete(q.waiting, 0, n)
	q.running = n > 0
	return tickets
}

func (q *Queue[T]) serve(tickets []*ticket[T]) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var gone atomic.Int64
	leave := func() {
		if gone.Add(1) == int64(len(tickets)) {
			cancel()
		}
	}
	items := make([]T, len(tickets))
	for i, t := range tickets {
		items[i] = t.item
		defer context.AfterFunc(t.ctx, leave)()
	}
	q.flush(ctx, items)
	for _, t := range tickets {
		close(t.done)
	}
}
