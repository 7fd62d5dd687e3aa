package guard

import (
	"context"
	"errors"
	"fmt"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
)

// Admit decides a call, spends what it costs and logs the decision. When it
// returns, the decision is on disk. The Admission is never nil: an error means
// that the guard itself failed, and comes with a denial.
func (g *Guard) Admit(ctx context.Context, call Call) (*Admission, error) {
	return g.admit(ctx, call, audit.EventCallDecided, g.settle)
}

// Resume admits the next round of a call that was admitted under call.ID, and
// that its protocol now repeats, as when a server has asked the user something.
// Nothing is asked or spent again, but a revocation holds. The adapter must know
// that this is the same call, with the same arguments.
func (g *Guard) Resume(ctx context.Context, call Call) (*Admission, error) {
	return g.admit(ctx, call, audit.EventCallResumed, func(_ context.Context, _ *Admission, ruling authority.Ruling) (authority.Ruling, error) {
		if ruling.Decision == authority.Ask {
			ruling.Decision = authority.Allow
		}
		return ruling, nil
	})
}

// Rejoin returns the Admission on which to Finish a call that another process
// admitted under call.ID. It decides nothing, and its Err is not nil.
func (g *Guard) Rejoin(call Call) *Admission {
	a, _ := g.begin(call)
	return a
}

type settler func(context.Context, *Admission, authority.Ruling) (authority.Ruling, error)

func (g *Guard) admit(ctx context.Context, call Call, event string, settle settler) (*Admission, error) {
	a, unreadable := g.begin(call)
	a.Resumed = event == audit.EventCallResumed
	err := g.describe(ctx, a)
	switch {
	case err != nil:
	case g.closed.Load():
		err = errors.New("the guard is closed")
	case unreadable != nil:
		a.deny(fmt.Sprintf("The call cannot be read: %v.", unreadable))
	default:
		err = g.decide(ctx, a, settle)
	}
	if err != nil {
		a.deny("The guard could not decide the call, so it allows nothing. Tell the user.")
	}
	if logErr := g.logDecision(ctx, a, event); logErr != nil {
		a.deny("The guard could not record the call, so it allows nothing. Tell the user.")
		err = errors.Join(err, logErr)
	}
	return a, err
}

func (g *Guard) begin(call Call) (*Admission, error) {
	if call.ID == "" {
		call.ID = authority.NewID("event")
	}
	input, err := authority.ParseArguments(call.Arguments)
	request := authority.Request{AgentID: g.agentID, Resource: call.Resource, Action: call.Action, Input: input, Dir: call.Dir}
	return &Admission{Call: call, Request: request, At: g.now(), guard: g, grant: g.grant}, err
}

func (g *Guard) decide(ctx context.Context, a *Admission, settle settler) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("a rule panicked: %v", fault)
		}
	}()
	ruling, err := g.rule(ctx, a)
	if err != nil {
		return err
	}
	if !ruling.Revoked {
		if err := g.restrict(ctx, a, &ruling); err != nil {
			return err
		}
		if ruling, err = settle(ctx, a, ruling); err != nil {
			return err
		}
	}
	a.adopt(ruling)
	if g.config.Observe && a.Decision != authority.Allow && !ruling.Revoked {
		own := g.ownFiles.Check(a.Request, a.At)
		if a.Observed = own.Decision == authority.Allow; !a.Observed {
			a.Decision, a.Reasons, a.Rule = authority.Deny, own.Reasons(), nil
		}
	}
	return nil
}

// rule asks the guard's own grant and, if the caller brought one, that too.
func (g *Guard) rule(ctx context.Context, a *Admission) (authority.Ruling, error) {
	ruling, err := g.state.Check(ctx, g.grant, a.Request, a.At)
	if err == nil && !ruling.Revoked && a.Call.Credentials != nil {
		var callers authority.Ruling
		callers, err = g.ruleOnCredentials(ctx, a)
		ruling = callers.And(ruling)
	}
	if err != nil || ruling.Revoked || g.homeState == nil {
		return ruling, err
	}
	for _, grant := range []*authority.Grant{g.grant, a.grant} {
		if local, err := g.homeState.CheckRevoked(ctx, grant, a.Request.AgentID, a.At); err != nil || local.Revoked {
			return local, err
		}
	}
	return ruling, nil
}

func (g *Guard) restrict(ctx context.Context, a *Admission, ruling *authority.Ruling) error {
	if a.Call.Caution != "" {
		ruling.Restrict(authority.Ask, a.Call.Caution)
	}
	for _, watcher := range g.watchers {
		if watcher.Restrict == nil {
			continue
		}
		a.adopt(*ruling)
		decision, reasons, err := watcher.Restrict(ctx, a)
		if err != nil {
			return err
		}
		ruling.Restrict(decision, reasons...)
	}
	return nil
}

// settle turns an ask into its approval's answer, and pays for a call that runs.
func (g *Guard) settle(ctx context.Context, a *Admission, ruling authority.Ruling) (_ authority.Ruling, err error) {
	if ruling.Decision == authority.Ask && !a.Call.HostPrompts && !g.config.Observe {
		// Nobody is asked about a call that its limits rule out.
		if ruling, err = g.state.Afford(ctx, ruling, a.At); err != nil || ruling.Decision != authority.Ask {
			return ruling, err
		}
		if ruling, err = g.consultApproval(ctx, a, ruling); err != nil {
			return ruling, err
		}
	}
	if ruling.Decision == authority.Allow || ruling.Decision == authority.Ask && a.ApprovalID == "" {
		return g.state.Spend(ctx, ruling, a.At)
	}
	return ruling, nil
}
