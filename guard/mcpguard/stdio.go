package mcpguard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/ambit/ambit/internal/mcpwire"
	"github.com/ambit/ambit/internal/strictjson"
)

// drainLimit is how long the proxy waits for the next response once its client
// has closed its input, as a shell pipeline does after its last request.
const drainLimit = 5 * time.Second

// ServeStdio serves one client until it closes in, ctx ends or the server is
// gone. By then each request has its response and the server has been stopped.
func (p *Proxy) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c := &stdioClient{out: out, fail: stop, slots: make(chan struct{}, 2*maxInFlight), progress: make(chan struct{}, 1)}
	server, err := p.relay.connect(c.send)
	if err != nil {
		return err
	}
	c.workers = startWorkers(ctx)
	inputClosed := make(chan struct{})
	c.session = p.newSession(server, p.judge.options.Prompts != PromptsNever)
	c.session.silent = inputClosed
	go func() {
		defer close(inputClosed)
		c.read(ctx, in)
	}()
	select {
	case <-inputClosed:
		c.drain(ctx)
	case <-server.gone():
		err = server.cause()
		waitFor(inputClosed, 100*time.Millisecond) // requests already written get an error, not silence
	case <-ctx.Done():
	}
	if broken, ok := errors.AsType[*streamError](context.Cause(ctx)); ok {
		err = broken
	}
	return errors.Join(err, c.close(stop, server, err))
}

// streamError is a failure to read from the client or write to it.
type streamError struct{ error }

func (e *streamError) Unwrap() error { return e.error }

type stdioClient struct {
	session  *session
	workers  workers
	fail     context.CancelCauseFunc
	slots    chan struct{} // one for each message being handled
	progress chan struct{} // signalled as each is done

	mu            sync.Mutex
	closed        bool
	subscriptions int // being handled; they end only when cancelled
	failure       error

	writing sync.Mutex
	out     io.Writer
}

func (c *stdioClient) begin(http.Header, bool) {}

func (c *stdioClient) send(message []byte) {
	line := mcpwire.Line(message)
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err := c.out.Write(line); err != nil {
		c.fail(&streamError{fmt.Errorf("cannot write to the client: %w", err)})
	}
}

func (c *stdioClient) read(ctx context.Context, in io.Reader) {
	for lines := mcpwire.NewLines(in); ctx.Err() == nil; {
		line, err := lines.Next()
		switch {
		case errors.Is(err, mcpwire.ErrTooLarge):
			c.send(mcpwire.Refusal(line, lines.Skip(), err))
		case errors.Is(err, io.EOF):
			return
		case err != nil:
			c.fail(&streamError{fmt.Errorf("cannot read from the client: %w", err)})
		default:
			if m, err := mcpwire.Parse(line); err != nil {
				c.send(mcpwire.Refusal(line, line, err))
			} else {
				c.handle(ctx, &exchange{Message: m, client: c})
			}
		}
	}
}

func (c *stdioClient) handle(ctx context.Context, x *exchange) {
	c.slots <- struct{}{}
	if !c.track(x, +1) {
		<-c.slots
		return
	}
	if x.IsRequest() && !isJudged(x.Method, x.Params) {
		x.written = make(chan struct{})
	}
	run := c.session.receive(ctx, x)
	c.workers.do(func() {
		response, err := run()
		c.respond(x, response, err)
		if x.written != nil {
			close(x.written)
		}
		c.track(x, -1)
		<-c.slots
		select {
		case c.progress <- struct{}{}:
		default:
		}
	})
}

// workers are goroutines whose stacks have grown already. Growing a new one
// costs more than judging a call.
type workers chan func()

func startWorkers(ctx context.Context) workers {
	w := make(workers)
	for range 2 {
		go func() {
			for {
				select {
				case work := <-w:
					work()
				case <-ctx.Done():
					return
				}
			}
		}()
	}
	return w
}

func (w workers) do(work func()) {
	select {
	case w <- work:
	default:
		go work()
	}
}

func (c *stdioClient) track(x *exchange, change int) (open bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if x.Method == methodListen {
		c.subscriptions += change
	}
	return !c.closed
}

func (c *stdioClient) respond(x *exchange, response []byte, err error) {
	_, refused := errors.AsType[*mcpwire.Error](err)
	switch {
	case response != nil:
		c.send(response)
	case err != nil && (x.IsRequest() || refused && !errors.Is(err, context.DeadlineExceeded)):
		c.send(failure(x.ID, err))
		if errors.Is(err, ErrServerGone) {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.failure = err
		}
	}
}

// failure words err for a client that cannot be given an HTTP status.
func failure(id strictjson.Value, err error) []byte {
	if refusal, ok := errors.AsType[*httpError](err); ok {
		if m, err := mcpwire.ParseReply(refusal.body); err == nil && m.Error.Kind() == strictjson.Object {
			return []byte(mcpwire.Set(m.Body, id.Raw(), "id"))
		}
	}
	return mcpwire.Failure(id, err)
}

// drain waits for the messages being handled, for as long as they keep finishing.
func (c *stdioClient) drain(ctx context.Context) {
	for c.busy(false) {
		select {
		case <-c.progress:
		case <-ctx.Done():
			return
		case <-time.After(drainLimit):
			return
		}
	}
}

func (c *stdioClient) busy(countSubscriptions bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.slots) > c.subscriptions || countSubscriptions && len(c.slots) > 0
}

// close ends what is left. It reports a server's death that failed a request,
// unless that is known already.
func (c *stdioClient) close(stop context.CancelCauseFunc, server link, known error) error {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	if errors.Is(known, ErrServerGone) {
		stop(known)
	}
	stop(errStopping)
	for giveUp := time.Now().Add(farewellLimit + exitGrace); c.busy(true) && time.Now().Before(giveUp); {
		waitFor(c.progress, exitGrace) // a client that does not read must not keep the server alive
	}
	server.stop()
	c.mu.Lock()
	defer c.mu.Unlock()
	if known != nil {
		return nil
	}
	return c.failure
}
