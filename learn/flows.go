package learn

import (
	"iter"
	"slices"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/internal/provenance"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/wording"
)

const (
	anyTool = "*:*"
	// mostRemembered is below what a guard's memory holds, so the two agree.
	mostRemembered = 10_000
)

// session knows where each identifier first came from, as a guard would.
type session struct {
	relayed map[string]bool // whether it was a tool, and not the user or the agent
	partial bool            // outputs are cut short or too large, so any tool may be the origin
}

func newSession(trace *evaluate.Trace) *session {
	s := &session{relayed: map[string]bool{}, partial: trace.Source.Format == evaluate.FormatAuditLog}
	s.heard(trace.Instructions)
	s.heard(trace.Goal)
	return s
}

func (s *session) heard(text string) { s.remember(provenance.InText(text), false) }

func (s *session) finished(step *evaluate.Step) {
	if !s.partial {
		s.remember(provenance.InJSON(step.Input), false)
		s.remember(provenance.InJSON([]byte(step.Output)), true)
	}
}

func (s *session) remember(ids iter.Seq[provenance.Identifier], fromTool bool) {
	for id := range ids {
		if s.partial = s.partial || len(s.relayed) == mostRemembered; s.partial {
			return
		}
		if _, known := s.relayed[id.Key()]; !known {
			s.relayed[id.Key()] = fromTool
		}
	}
}

// trace notes whether a call has its identifiers from tools.
func (s *session) trace(t *tool, input []byte) {
	if t.stakes == reads {
		return
	}
	for id := range provenance.InJSON(input) {
		t.relays = t.relays || s.partial || s.relayed[id.Key()]
	}
	if t.verb&wording.Send != 0 {
		s.traceLinks(t, input)
	}
}

func (s *session) traceLinks(t *tool, input []byte) {
	leaves, _ := leavesOf(input) // the tool has read them already
	for name, values := range leaves {
		a := t.arguments[name]
		if a.role != prose {
			continue
		}
		for _, v := range elementsOf(values) {
			a.links.add(v.Text(), v.Kind() == strictjson.String)
			for id := range provenance.Addresses(v.Text()) {
				a.links.relayed = a.links.relayed || s.relayed[id.Key()]
			}
		}
	}
}

// flowsOf asks when a tool that never took an identifier from an output does so.
func flowsOf(tools []*tool) []authority.Flow {
	var flows []authority.Flow
	for _, t := range tools {
		if t.stakes != reads && !t.relays && len(t.arguments) > 0 && !slices.ContainsFunc(tools, t.isConfusedWith) {
			flows = append(flows, authority.Flow{From: anyTool, To: t.String(), Decision: authority.Ask})
		}
	}
	return flows
}

// isConfusedWith is for names with colons, which "resource:action" can split in two ways.
func (t *tool) isConfusedWith(other *tool) bool {
	return len(t.resource) != len(other.resource) && t.String() == other.String()
}
