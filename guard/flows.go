package guard

import (
	"context"
	"fmt"
	"slices"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/internal/provenance"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/store"
)

// flowsInUse marks a store in which some contract has flows. Every guard then
// remembers what its tools return, since a flow may start at another's tool.
func flowsInUse() store.Key { return store.Key{Space: "guard/1", Name: "flows-in-use"} }

func hasFlows(grant *authority.Grant) bool {
	return slices.ContainsFunc(grant.Gates(), func(gate *authority.Gate) bool { return len(gate.Contract().Flows) > 0 })
}

func (g *Guard) announceFlows(ctx context.Context, grant *authority.Grant) error {
	if !hasFlows(grant) {
		return nil
	}
	if on, err := g.remembering(ctx); on || err != nil {
		return err
	}
	err := g.store.Commit(ctx, g.now(), store.Put{Key: flowsInUse()})
	g.flowsSeen.CompareAndSwap(false, err == nil)
	return err
}

func (g *Guard) remembering(ctx context.Context) (bool, error) {
	if g.flowsSeen.Load() {
		return true, nil
	}
	marks, err := g.store.Get(ctx, g.now(), flowsInUse())
	if len(marks) > 0 {
		g.flowsSeen.Store(true)
	}
	return len(marks) > 0, err
}

// Heard tells the guard what the user said in a session. An identifier that the
// user gave first trips no flow, wherever it turns up later.
func (g *Guard) Heard(ctx context.Context, session, text string) error {
	if on, err := g.remembering(ctx); !on {
		return err
	}
	return g.memoryOf(session).remember(ctx, provenance.InText(text), origin{})
}

// flowWatcher enforces the contract's flows.
func (g *Guard) flowWatcher() Watcher {
	return Watcher{Restrict: g.restrictFlows, Finished: g.rememberOutput}
}

func (g *Guard) rememberOutput(ctx context.Context, a *Admission, outcome Outcome) ([]audit.Event, error) {
	if on, err := g.remembering(ctx); !on {
		return nil, err
	}
	memory, from := g.memoryOf(a.Call.Session), origin{a.Call.Resource, a.Call.Action}
	err := memory.remember(ctx, provenance.InJSON(outcome.text()), from)
	if err == nil && outcome.Err != nil && len(outcome.Output) > 0 { // the agent may be shown both
		err = memory.remember(ctx, provenance.InText(outcome.Err.Error()), from)
	}
	return nil, err
}

func (g *Guard) restrictFlows(ctx context.Context, a *Admission) (decision authority.Decision, reasons []string, err error) {
	if !g.flowsSeen.Load() || a.Decision == authority.Deny && !g.config.Observe {
		return authority.Allow, nil, nil
	}
	decision = authority.Allow
	memory, carried := g.memoryOf(a.Call.Session), provenance.InJSON(a.Request.Input.JSON())
	gates := slices.DeleteFunc(slices.Concat(g.grant.Gates(), a.grant.Gates()), func(gate *authority.Gate) bool {
		return len(gate.FlowsTo(a.Call.Resource, a.Call.Action)) == 0
	})
	if len(gates) > 0 {
		err = memory.recall(ctx, carried, func(id provenance.Identifier, from origin) {
			if flow, ok := strictestFlow(gates, from, a.Call); ok && flow.Decision < decision {
				decision, reasons = flow.Decision, []string{flowReason(flow, id, from)}
			}
		})
	}
	if err == nil {
		// What the agent brings along itself did not come from a later output.
		err = memory.remember(ctx, carried, origin{})
	}
	return decision, reasons, err
}

func strictestFlow(gates []*authority.Gate, from origin, to Call) (strictest authority.Flow, found bool) {
	for _, gate := range gates {
		starting := gate.FlowsFrom(from.Resource, from.Action)
		for _, flow := range gate.FlowsTo(to.Resource, to.Action) {
			if slices.Contains(starting, flow) && (!found || flow.Decision < strictest.Decision) {
				strictest, found = flow, true
			}
		}
	}
	return strictest, found
}

func flowReason(flow authority.Flow, id provenance.Identifier, from origin) string {
	const longest = 120
	return fmt.Sprintf("The flow from %s to %s says %s: the call carries %s, which came from the output of %s:%s and not from the user.",
		flow.From, flow.To, flow.Decision, safetext.Line(safetext.Shorten(id.String(), longest)), loggable(from.Resource), loggable(from.Action))
}
