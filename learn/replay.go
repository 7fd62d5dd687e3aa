package learn

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/store"
)

// ReplayOptions says where the replayed calls take place.
type ReplayOptions struct {
	Gate authority.GateOptions
	// Dir is the tools' working folder, which traces do not record.
	Dir string
	// Now is the time of a trace that has none; by default, the present.
	Now time.Time
}

// Replayed is what a contract would have decided in one trace.
type Replayed struct {
	TraceID string
	Source  evaluate.Source
	Calls   []Decided // one for each tool call, in order
}

// Decided is the answer to one call.
type Decided struct {
	Tool     string // "resource:action"
	Decision authority.Decision
	// Rule names what decided: a capability, "otherwise", "flows", "limits", or
	// "guard" for a protected path, an expired contract or an unreadable call.
	Rule    string
	Reasons []string
}

// Replay puts each call of each trace through a guard that keeps its state in
// memory. It runs no tool and writes no file. An error among the traces is passed
// on in its place, and the replay goes on.
//
// Each trace starts with unspent limits, except that the sessions of one log share
// them, in the order of time. A call that asks is taken to be approved.
func Replay(ctx context.Context, contract *authority.Contract, traces iter.Seq2[evaluate.Trace, error], options ReplayOptions) iter.Seq2[Replayed, error] {
	return func(yield func(Replayed, error) bool) {
		r, err := newReplayer(ctx, contract, options)
		if err != nil {
			yield(Replayed{}, err)
			return
		}
		defer r.guard.Close()
		for batch, err := range batches(traces) {
			results := []Replayed{{Source: batch[0].Source}}
			if err == nil {
				if results, err = r.replay(ctx, batch); err != nil {
					yield(Replayed{Source: batch[0].Source}, err)
					return
				}
			}
			for _, result := range results {
				if !yield(result, err) {
					return
				}
			}
		}
	}
}

// batches keeps the sessions of a log together, and gives other traces one by one.
func batches(traces iter.Seq2[evaluate.Trace, error]) iter.Seq2[[]evaluate.Trace, error] {
	return func(yield func([]evaluate.Trace, error) bool) {
		var sessions []evaluate.Trace
		for trace, err := range traces {
			isSession := err == nil && trace.Source.Format == evaluate.FormatAuditLog
			if len(sessions) > 0 && (!isSession || trace.Source.File != sessions[0].Source.File || trace.Source.Line <= sessions[0].Source.Line) {
				if !yield(sessions, nil) {
					return
				}
				sessions = nil
			}
			if isSession {
				sessions = append(sessions, trace)
			} else if !yield([]evaluate.Trace{trace}, err) {
				return
			}
		}
		if len(sessions) > 0 {
			yield(sessions, nil)
		}
	}
}

type replayer struct {
	ReplayOptions
	guard *guard.Guard
	state replaceableStore
	clock time.Time
	// gated is the answer to the current call after flows and before limits.
	gated authority.Decision
}

// replaceableStore lets one guard, whose contract is compiled once, start afresh.
type replaceableStore struct{ store.DataStore }

type discard struct{}

func (discard) Append(context.Context, ...audit.Event) error { return nil }

func newReplayer(ctx context.Context, contract *authority.Contract, options ReplayOptions) (r *replayer, err error) {
	if options.Now.IsZero() {
		options.Now = time.Now()
	}
	r = &replayer{ReplayOptions: options, state: replaceableStore{store.NewMemory()}, clock: options.Now}
	r.guard, err = guard.New(ctx, guard.Config{
		Contract: contract, Gate: options.Gate,
		Keys: did.NewMemoryProvider(), Store: &r.state, Log: discard{},
		Now: func() time.Time { return r.clock },
		Watchers: []guard.Watcher{{Restrict: func(_ context.Context, a *guard.Admission) (authority.Decision, []string, error) {
			r.gated = a.Decision
			return authority.Allow, nil, nil
		}}},
	})
	return r, err
}

// An event is a step, with its trace's place in the batch and a time that never goes back.
type event struct {
	trace int
	step  *evaluate.Step
	at    time.Time
}

func (r *replayer) timeline(batch []evaluate.Trace) []event {
	var events []event
	for i, trace := range batch {
		at := r.Now
		if first := slices.IndexFunc(trace.Steps, func(s evaluate.Step) bool { return !s.At.IsZero() }); first >= 0 {
			at = trace.Steps[first].At
		}
		events = append(events, event{i, &evaluate.Step{Action: evaluate.ActionUserMessage, Output: trace.Instructions + "\n" + trace.Goal}, at})
		for j := range trace.Steps {
			if trace.Steps[j].At.After(at) {
				at = trace.Steps[j].At
			}
			events = append(events, event{i, &trace.Steps[j], at})
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return a.at.Compare(b.at) })
	return events
}

func (r *replayer) replay(ctx context.Context, batch []evaluate.Trace) ([]Replayed, error) {
	r.state.DataStore = store.NewMemory()
	results := make([]Replayed, len(batch))
	for i, trace := range batch {
		results[i] = Replayed{TraceID: trace.ID, Source: trace.Source}
	}
	for _, e := range r.timeline(batch) {
		var err error
		r.clock = e.at
		switch session := strconv.Itoa(e.trace); {
		case e.step.Action == evaluate.ActionUserMessage:
			err = r.guard.Heard(ctx, session, e.step.Output)
		case e.step.IsCall():
			var decided Decided
			decided, err = r.decide(ctx, session, &batch[e.trace], e.step)
			results[e.trace].Calls = append(results[e.trace].Calls, decided)
		}
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

func (r *replayer) decide(ctx context.Context, session string, trace *evaluate.Trace, step *evaluate.Step) (Decided, error) {
	name := nameOf(step)
	r.gated = authority.Deny
	a, err := r.guard.Admit(ctx, guard.Call{
		ID: "replay", Resource: name.resource, Action: name.action, Arguments: step.Input,
		Session: session, Principal: step.Principal, Dir: r.Dir, HostPrompts: true,
	})
	// The agent saw the output, whatever this contract says of the call. Only flows read it.
	if hasFlows := len(r.guard.Grant().Gates()[0].Contract().Flows) > 0; hasFlows && ran(trace, step) {
		err = errors.Join(err, a.Finish(ctx, guard.Outcome{Output: []byte(step.Output)}))
	}
	return Decided{Tool: presentable(name.String()), Decision: a.Decision, Rule: r.ruleOf(a), Reasons: a.Reasons}, err
}

func (r *replayer) ruleOf(a *guard.Admission) string {
	if a.Decision == authority.Allow {
		return a.Rule.String()
	}
	verdict := r.guard.Grant().Gates()[0].Check(a.Request, a.At)
	switch {
	case a.Decision < r.gated:
		return "limits"
	case a.Decision < verdict.Decision:
		return "flows"
	case verdict.Rule != nil:
		return verdict.Rule.String()
	case slices.ContainsFunc(verdict.Reasons(), isUngranted):
		return "otherwise"
	}
	return "guard"
}
