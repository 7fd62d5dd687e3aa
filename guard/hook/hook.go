// Package hook puts a guard in front of the tools of Claude Code.
//
// The host starts a process for each event. Parse reads the event, Handle takes
// it through a guard, and the Answer is what the process prints. On any error
// the process must exit with status 2, the only one that blocks the call.
//
// An Installation adds the hook to the host's settings.
package hook

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/store"
)

// Answer is the hook's word on a call. A nil Answer is no objection, and leaves
// the call to the host's own permissions.
type Answer struct {
	Output Permission `json:"hookSpecificOutput"`
}

// Permission is a decision in the host's terms. Allow skips the host's prompt.
type Permission struct {
	Event    string             `json:"hookEventName"`
	Decision authority.Decision `json:"permissionDecision"`
	Reason   string             `json:"permissionDecisionReason"`
}

// Handle decides a call, records its outcome, or notes what the user said.
func Handle(ctx context.Context, g *guard.Guard, event *Event) (*Answer, error) {
	if err := event.validate(); err != nil {
		return nil, err
	}
	if event.Name == UserPromptSubmit {
		return nil, g.Heard(ctx, event.Session, event.Prompt)
	}
	call, err := event.call(g.Grant())
	if err != nil {
		return nil, err
	}
	if event.Name == PreToolUse {
		return decide(ctx, g, event, call)
	}
	return nil, finish(ctx, g, event, call)
}

func decide(ctx context.Context, g *guard.Guard, event *Event, call guard.Call) (*Answer, error) {
	a, err := g.Admit(ctx, call)
	if err != nil {
		return nil, err
	}
	reasons := "Ambit: " + strings.Join(a.Reasons, " ")
	switch {
	case a.Observed:
		return nil, nil
	case a.Decision == authority.Ask && call.HostPrompts:
		return answer(authority.Ask, reasons), noteAsked(ctx, g, call)
	case a.Err() != nil:
		return answer(authority.Deny, a.Err().Error()), nil
	case g.Observing() || !grantedNarrowly(a) || event.leavesSandbox():
		return nil, nil
	}
	return answer(authority.Allow, reasons), nil
}

func answer(decision authority.Decision, reason string) *Answer {
	return &Answer{Permission{PreToolUse, decision, reason}}
}

// grantedNarrowly reports whether the contract looked at the call's arguments.
func grantedNarrowly(a *guard.Admission) bool {
	return a.Rule != nil && a.Rule.Capability.Decision == authority.Allow && len(a.Rule.Capability.Where) > 0
}

// askedKey marks a call that the host was told to ask about. The host never
// reports the answer, but it reports an outcome only after a yes.
func askedKey(call guard.Call) store.Key {
	return store.Key{Space: "hook/1/asked", Name: call.ID}
}

func noteAsked(ctx context.Context, g *guard.Guard, call guard.Call) error {
	const longestWait = 7 * 24 * time.Hour
	if call.ID == "" {
		return nil
	}
	now := g.Now()
	return g.Store().Commit(ctx, now, store.Put{Key: askedKey(call), Expires: now.Add(longestWait)})
}

func finish(ctx context.Context, g *guard.Guard, event *Event, call guard.Call) (err error) {
	outcome := event.outcome()
	if call.ID != "" {
		var asked []store.Record
		if asked, err = g.Store().Get(ctx, g.Now(), askedKey(call)); len(asked) > 0 {
			outcome.ApprovedVia = Resource
		}
	}
	return errors.Join(err, g.Rejoin(call).Finish(ctx, outcome))
}
