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
	// unknownSource stands for any tool.
	unknownSource = "*:*"
	// mostRemembered is below what a guard's memory holds, so the two agree.
	mostRemembered = 10_000
)

// session knows where each identifier first came from, as a guard would.
type session struct {
	origins map[string]string // a tool, or "" for the user and the agent
	partial bool              // outputs are cut short or too large, so any tool may be the origin
}

func newSession(trace *evaluate.Trace) *session {
	s := &session{origins: map[string]string{}, partial: trace.Source.Format == evaluate.FormatAuditLog}
	s.heard(trace.Instructions)
	s.heard(trace.Goal)
	return s
}

func (s *session) heard(text string) { s.remember(provenance.InText(text), "") }

func (s *session) finished(step *evaluate.Step) {
	if !s.partial {
		s.remember(provenance.InJSON(step.Input), "")
		s.remember(provenance.InJSON([]byte(step.Output)), nameOf(step).String())
	}
}

func (s *session) remember(ids iter.Seq[provenance.Identifier], origin string) {
	for id := range ids {
		if s.partial = s.partial || len(s.origins) == mostRemembered; s.partial {
			return
		}
		if _, known := s.origins[id.Key()]; !known {
			s.origins[id.Key()] = origin
		}
	}
}

// trace notes which tools gave a call its identifiers.
func (s *session) trace(t *tool, input []byte) {
	if t.stakes == reads {
		return
	}
	for id := range provenance.InJSON(input) {
		if s.partial || len(t.sources) >= mostValues {
			t.sources.add(unknownSource)
		} else if origin := s.origins[id.Key()]; origin != "" {
			t.sources.add(origin)
		}
	}
	if t.verb&wording.Send == 0 {
		return
	}
	leaves, _ := leavesOf(input) // the tool has read them already
	for name, values := range leaves {
		a := t.arguments[name]
		if a.role != prose {
			continue
		}
		for _, v := range elementsOf(values) {
			a.links.add(v.Text(), v.Kind() == strictjson.String)
			for id := range provenance.Addresses(v.Text()) {
				a.links.relayed = a.links.relayed || s.origins[id.Key()] != ""
			}
		}
	}
}

// flowsOf asks when a tool that never took an identifier from an output does so.
func flowsOf(tools []*tool) []authority.Flow {
	var flows []authority.Flow
	for _, t := range tools {
		if t.stakes != reads && len(t.sources) == 0 && len(t.arguments) > 0 && !slices.ContainsFunc(tools, t.isConfusedWith) {
			flows = append(flows, authority.Flow{From: unknownSource, To: t.String(), Decision: authority.Ask})
		}
	}
	return flows
}

// isConfusedWith is for names with colons, which "resource:action" can split in two ways.
func (t *tool) isConfusedWith(other *tool) bool {
	return len(t.resource) != len(other.resource) && t.String() == other.String()
}
