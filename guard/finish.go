package guard

import (
	"context"
	"errors"
	"time"

	"github.com/ambit/ambit/audit"
)

// Outcome is how a tool's run ended.
type Outcome struct {
	Output []byte // JSON or text: all that the agent gets to see
	// Err is why it failed, if it did. context.DeadlineExceeded makes it a
	// time-out and context.Canceled a cancellation.
	Err error
	// Took is the tool's running time; by default, the time since the decision.
	Took time.Duration
	// ApprovedVia names the host at whose own prompt a person said yes, if one did.
	ApprovedVia string
}

// Status is one of the Status constants of package audit.
func (o Outcome) Status() string {
	switch {
	case o.Err == nil:
		return audit.StatusOK
	case errors.Is(o.Err, context.DeadlineExceeded):
		return audit.StatusTimeout
	case errors.Is(o.Err, context.Canceled):
		return audit.StatusCancelled
	}
	return audit.StatusError
}

// text is the output or, if there is none, the error.
func (o Outcome) text() []byte {
	if len(o.Output) == 0 && o.Err != nil {
		return []byte(o.Err.Error())
	}
	return o.Output
}

// Finish logs the outcome of a call that ran, even if ctx is cancelled. Call it
// before the agent sees the output, and withhold the output if it fails.
func (a *Admission) Finish(ctx context.Context, outcome Outcome) error {
	g, now, text := a.guard, a.guard.now(), outcome.text()
	ctx = context.WithoutCancel(ctx)
	if outcome.Took == 0 {
		outcome.Took = now.Sub(a.At)
	}
	digest, err := g.keyedDigest(ctx, text)
	record := audit.CallFinished{
		CallID: loggable(a.Call.ID), Status: outcome.Status(), Excerpt: excerpt(text, a.withheld()), Bytes: len(text),
		Digest: digest, Microseconds: outcome.Took.Microseconds(), ApprovedVia: loggable(outcome.ApprovedVia),
	}
	events := make([]audit.Event, 1)
	for _, watcher := range g.watchers {
		if watcher.Finished != nil {
			more, watchErr := watcher.Finished(ctx, a, outcome)
			events, err = append(events, more...), errors.Join(err, watchErr)
		}
	}
	summary := record.Status + " " + loggable(a.Call.Resource) + ":" + loggable(a.Call.Action)
	var logErr error
	if events[0], logErr = newEvent(audit.EventCallFinished, loggable(a.Call.Session), summary, now, &record); logErr == nil {
		logErr = g.log.Append(ctx, events...)
	}
	return errors.Join(err, logErr)
}
