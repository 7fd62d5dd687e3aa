package trace

import (
	"errors"
	"fmt"
)

// ErrInvalid reports something that is not an AP-Trace.
var ErrInvalid = errors.New("invalid trace")

const (
	required     = "is required"
	notAFraction = "want a number from 0 to 1"
)

// Validate reports the first way in which the trace breaks the format.
func (t *Trace) Validate() error {
	if pointer, problem := t.fault(); problem != "" {
		return fmt.Errorf("%w: %s: %s", ErrInvalid, pointer, problem)
	}
	return nil
}

func (t *Trace) fault() (pointer, problem string) {
	switch category := t.Action.Category; {
	case t.ID == "":
		return "/trace_id", required
	case t.AgentID == "":
		return "/agent_id", required
	case t.CardID == "":
		return "/card_id", required
	case t.Timestamp.IsZero():
		return "/timestamp", required
	case t.Action.Type == "":
		return "/action/type", required
	case category != Bounded && category != EscalationTrigger && category != Forbidden:
		return "/action/category", "want bounded, escalation_trigger or forbidden"
	}
	if e := t.Escalation; e != nil && e.Status != "" && e.Status != Pending && e.Status != Approved && e.Status != Denied && e.Status != Timeout {
		return "/escalation/escalation_status", "want pending, approved, denied or timeout"
	}
	return t.Decision.fault()
}

func (d *Decision) fault() (pointer, problem string) {
	selected := false
	for i := range d.Alternatives {
		switch a := &d.Alternatives[i]; {
		case a.OptionID == "":
			return fmt.Sprintf("/decision/alternatives_considered/%d/option_id", i), required
		case !isFraction(a.Score):
			return fmt.Sprintf("/decision/alternatives_considered/%d/score", i), notAFraction
		case a.OptionID == d.Selected:
			selected = true
		}
	}
	switch {
	case len(d.Alternatives) == 0:
		return "/decision/alternatives_considered", "needs at least one alternative"
	case !selected:
		return "/decision/selected", "want the option_id of one of the alternatives"
	case !isFraction(d.Confidence):
		return "/decision/confidence", notAFraction
	}
	if len(d.ValueScores) > 0 {
		for _, value := range d.ValueScores {
			if value.Score != "on_track" && value.Score != "off_track" && value.Score != "not_applicable" {
				return "/decision/value_scores", "want each score to be on_track, off_track or not_applicable"
			}
		}
	}
	return "", ""
}

func isFraction(optional *float64) bool { return optional == nil || *optional >= 0 && *optional <= 1 }
