package mcpguard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/ambit/ambit/internal/mcpwire"
	"github.com/ambit/ambit/internal/proctree"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/secrets"
)

// exitGrace is how long a server gets at each step of stopping it. Both steps
// fit in the two seconds that clients give the proxy itself.
const exitGrace = 750 * time.Millisecond

// ErrServerGone is why requests fail, and ServeStdio returns, once the server
// has exited or ended its session.
var ErrServerGone = errors.New("the server is gone")

// process is a server that speaks on its standard input and output.
type process struct {
	relay  *relay
	tree   *proctree.Tree
	stdin  io.Closer
	outbox chan []byte
	calls  *waitlist
	// unprompted takes the messages that belong to no request.
	unprompted func(message []byte)
	noteJunk   sync.Once

	done chan struct{}
	err  error // why done is closed
}

func (r *relay) start(calls *waitlist, unprompted func([]byte)) (*process, error) {
	cmd := r.server.Command()
	serverIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer serverIn.Close()
	stdout, serverOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer serverOut.Close()
	cmd.Stdin, cmd.Stdout = serverIn, serverOut
	tree, err := proctree.Start(cmd)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start the server: %w", err), stdin.Close(), stdout.Close())
	}
	r.toolsMayHaveChanged()
	p := &process{
		relay: r, tree: tree, stdin: stdin, calls: calls, unprompted: unprompted,
		outbox: make(chan []byte), done: make(chan struct{}),
	}
	go p.write(stdin)
	go p.supervise(stdout)
	return p, nil
}

// write has a goroutine to itself so that a server that stops reading blocks no caller.
func (p *process) write(stdin io.Writer) {
	for {
		select {
		case message := <-p.outbox:
			if message == nil {
				continue
			}
			if _, err := stdin.Write(mcpwire.Line(message)); err != nil {
				go p.stop()
			}
		case <-p.done:
			return
		}
	}
}

func (p *process) supervise(stdout io.ReadCloser) {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		p.read(stdout)
	}()
	select {
	case <-drained:
		p.endTree()
	case <-p.tree.Done():
		waitFor(drained, 4*exitGrace) // a process that left the group may hold the pipe
	}
	_, _ = stdout.Close(), p.stdin.Close()
	p.err = fmt.Errorf("%w: it exited", ErrServerGone)
	if err := p.tree.Wait(); err != nil {
		p.err = fmt.Errorf("%w: %w", ErrServerGone, err)
	}
	close(p.done)
}

func (p *process) read(stdout io.Reader) {
	for lines := mcpwire.NewLines(stdout); ; {
		line, err := lines.Next()
		if errors.Is(err, mcpwire.ErrTooLarge) {
			p.unreadable(line, nil, err)
			continue
		}
		if err != nil {
			return
		}
		m, err := p.relay.read(line)
		switch {
		case err != nil:
			p.unreadable(line, line, err)
		case m.IsResponse() && mcpwire.Key(m.ID) != "":
			if x := p.calls.answer(m.ID, outcome{response: m}); x != nil && x.written != nil {
				<-x.written
			}
		default:
			p.route(m)
		}
	}
}

func (p *process) route(m *mcpwire.Message) {
	if to := p.calls.addressee(m); to != nil {
		to.send(m.Raw)
	} else {
		p.unprompted(m.Raw)
	}
}

// unreadable fails whoever may be waiting for a line that cannot be relayed.
func (p *process) unreadable(head, tail []byte, cause error) {
	failure := outcome{err: badReply(cause)}
	switch remains := mcpwire.Salvage(head, tail); {
	case remains.HasMethod && remains.ID.Raw() != "":
		go p.sendSoon(mcpwire.Failure(remains.ID, cause))
	case remains.HasMethod:
	case remains.ID.Raw() != "" && (remains.HasAnswer || bytes.Contains(head, []byte(`"jsonrpc"`))):
		p.calls.answer(remains.ID, failure)
	case remains.HasAnswer && bytes.Contains(head, []byte(`"jsonrpc"`)) || errors.Is(cause, mcpwire.ErrTooLarge):
		p.calls.failAll(failure.err)
	}
	p.noteJunk.Do(func() {
		start := secrets.Redact(string(head[:min(len(head), 4096)]))
		p.relay.warn("dropping the server's output that is not MCP, such as: " + safetext.Line(safetext.Shorten(start, 100)))
	})
}

func badReply(cause error) error {
	return mcpwire.Errorf(mcpwire.CodeInternal, "the server's reply cannot be relayed: %v", cause)
}

func (p *process) call(ctx context.Context, x *exchange) (*mcpwire.Message, error) {
	answered, err := p.calls.add(x)
	if err != nil {
		return nil, err
	}
	if err := p.tell(ctx, x); err != nil {
		p.calls.remove(x, false)
		return nil, err
	}
	select {
	case got := <-answered:
		return got.response, got.err
	case <-ctx.Done():
		if p.calls.remove(x, true) && x.Method != methodInitialize {
			p.sendSoon(cancelNotice(ctx, x))
		}
		return nil, context.Cause(ctx)
	case <-p.done:
		if p.calls.remove(x, false) {
			return nil, p.err
		}
		got := <-answered
		return got.response, got.err
	}
}

func (p *process) tell(ctx context.Context, x *exchange) error {
	defer x.turn.pass()
	return p.send(ctx, x.Raw)
}

func (p *process) send(ctx context.Context, message []byte) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	select {
	case p.outbox <- message:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-p.done:
		return p.err
	}
}

// sendSoon gives up on a server that is not reading.
func (p *process) sendSoon(message []byte) {
	ctx, cancel := context.WithTimeout(context.Background(), exitGrace)
	defer cancel()
	_ = p.send(ctx, message)
}

// stop ends the server and returns when all of it is gone.
func (p *process) stop() {
	p.sendSoon(nil) // taken only once the message before it is written
	p.endTree()
	<-p.done
}

// endTree closes the server's input, then asks it to end, then kills it.
func (p *process) endTree() {
	_ = p.stdin.Close()
	waitFor(p.tree.Done(), exitGrace)
	p.tree.Stop(exitGrace)
}

func waitFor(done <-chan struct{}, limit time.Duration) {
	select {
	case <-done:
	case <-time.After(limit):
	}
}

func (p *process) gone() <-chan struct{} { return p.done }

func (p *process) cause() error { return p.err }
