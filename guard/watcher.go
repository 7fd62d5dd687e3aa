package guard

import (
	"context"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
)

// Watcher follows calls through a guard: the seam for alignment cards, friction
// reports, tracing and a host's own rules. Any function may be nil, and each is
// called from many goroutines at once.
type Watcher struct {
	// Restrict sees the answer so far and may make it stricter. It returns Allow
	// for no objection. An error denies the call.
	Restrict func(context.Context, *Admission) (authority.Decision, []string, error)

	// Decided sees the final answer just before it is logged. It may add to the
	// record, and return events to log with it. An error denies the call.
	Decided func(context.Context, *Admission, *audit.CallDecided) ([]audit.Event, error)

	// Finished sees the outcome of a call that ran, and may return events to log
	// with it. An error withholds the output from the agent.
	Finished func(context.Context, *Admission, Outcome) ([]audit.Event, error)
}
