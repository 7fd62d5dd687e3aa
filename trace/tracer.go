package trace

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/internal/safefile"
)

// Why a wrapped function fails for its card's sake.
var (
	ErrRefused   = errors.New("refused before it ran")
	ErrViolation = errors.New("it ran, and its trace breaks the card")
)

// Sink takes each trace and the verdict on it. It may be called from many goroutines.
type Sink func(ctx context.Context, t *Trace, result Result) error

// Folder is a Sink that writes TRACE_ID.json, private to the user, and overwrites nothing.
func Folder(path string) Sink {
	return func(_ context.Context, t *Trace, _ Result) error {
		data, err := json.Marshal(t, jsontext.WithIndent("  "))
		if err != nil {
			return err
		}
		if err := os.MkdirAll(path, 0o700); err != nil {
			return err
		}
		return safefile.Create(filepath.Join(path, url.PathEscape(t.ID)+".json"), append(data, '\n'))
	}
}

// TracerOptions say what wrapped functions record and refuse.
type TracerOptions struct {
	SessionID string
	// DefaultValues are the values applied, for a call that does not [Explain] itself.
	DefaultValues []string
	// IncludeArguments makes [Tracer.Wrap] record arguments, as [Tracer.WrapTool] always does.
	// Triggers see them either way.
	IncludeArguments bool
	// IncludeResult records up to 500 bytes of the result, as metadata.return_repr.
	IncludeResult bool
	// Enforce blocks calls even if the card's autonomy_mode is not enforce.
	Enforce bool
	// Approve asks the principal about a call that the card escalates. Without it,
	// an enforcing tracer refuses such a call.
	Approve func(ctx context.Context, pending *Trace) (bool, error)
	Now     func() time.Time // time.Now if nil
}

// Tracer checks wrapped functions against a card and records their calls.
type Tracer struct {
	verifier *Verifier
	sink     Sink
	options  TracerOptions
}

// NewTracer refuses a card with a condition that cannot be evaluated.
func NewTracer(c *card.Card, sink Sink, options TracerOptions) (*Tracer, error) {
	if c == nil || sink == nil {
		return nil, errors.New("a tracer needs a card and a sink")
	}
	verifier := NewVerifier(c)
	if err := verifier.rules.Err(); err != nil {
		return nil, fmt.Errorf("%w: %w", card.ErrInvalid, err)
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	options.Enforce = options.Enforce || c.AutonomyMode == card.Enforce
	return &Tracer{verifier, sink, options}, nil
}

// Func is a function that can be wrapped.
type Func[In, Out any] = func(context.Context, In) (Out, error)

// Wrap returns fn as the action called name. Each call is checked against the card
// first, and leaves a redacted trace whether it is refused, fails, panics or succeeds.
// Conditions read the JSON members of the input, or "input" if it is not an object.
//
// If the trace cannot be recorded, the call returns that error with its result.
func (t *Tracer) Wrap[In, Out any](name string, fn Func[In, Out]) Func[In, Out] {
	return wrap(call{tracer: t, name: name}, fn)
}

// WrapTool is Wrap for the handler of an MCP tool. It records the arguments, and
// marks the trace as a tool's.
func (t *Tracer) WrapTool[In, Out any](name string, fn Func[In, Out]) Func[In, Out] {
	return wrap(call{tracer: t, name: name, tool: true}, fn)
}

func wrap[In, Out any](template call, fn Func[In, Out]) Func[In, Out] {
	return func(ctx context.Context, in In) (out Out, err error) {
		c := template
		if err := c.admit(ctx, in); err != nil {
			return out, err
		}
		returned := false
		defer func() {
			if !returned {
				err = errors.New("the function panicked")
			}
			if failure := c.finish(ctx, out, err); failure != nil {
				err = errors.Join(err, failure)
			}
		}()
		out, err = fn(context.WithValue(ctx, explanationKey{}, c.explanation), in)
		returned = true
		return out, err
	}
}
