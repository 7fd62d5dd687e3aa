package handshake

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"time"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/envelope"
)

// loggedStep holds no body and no purpose, which may be secret. Nor does it hold
// the envelope's random id, without which a body cannot be guessed from its hash.
type loggedStep struct {
	Peer     did.DID         `json:"peer"`
	Envelope string          `json:"envelopeHash"`
	State    State           `json:"state"`
	Code     envelope.Code   `json:"code,omitempty"`
	TaskID   string          `json:"taskId,omitempty"`
	Status   envelope.Status `json:"status,omitempty"`
	Phase    envelope.Phase  `json:"phase,omitempty"`
	Terms    *Terms          `json:"terms,omitzero"`
	Issuers  []string        `json:"issuers,omitempty"`
}

func (s *Session) log(ctx context.Context, next *step, now time.Time) error {
	if s.agent.config.Log == nil {
		return nil
	}
	var events []audit.Event
	for _, e := range next.envelopes() {
		payload, err := json.Marshal(s.describe(next, e))
		if err != nil {
			return err
		}
		event := audit.Event{Type: string(e.Type) + "_RECEIVED", Summary: fmt.Sprintf("%s from %s", e.Type, s.peer), Session: s.id, At: now, Payload: payload}
		if e == next.sent {
			event.Type, event.Summary = sentEventType(e.Type), fmt.Sprintf("%s to %s", e.Type, s.peer)
		}
		events = append(events, event)
	}
	if err := s.agent.config.Log.Append(ctx, events...); err != nil {
		return fmt.Errorf("log the step: %w", err)
	}
	return nil
}

func sentEventType(messageType envelope.Type) string {
	if messageType == envelope.TypeTask {
		return "TASK_SUBMITTED" // AIP's name
	}
	return string(messageType) + "_SENT"
}

func (s *Session) describe(next *step, e *envelope.Envelope) loggedStep {
	logged := loggedStep{Peer: s.peer, Envelope: e.Hash().String(), State: next.state}
	if next.taskID != "" {
		logged.TaskID, logged.Status, logged.Phase = next.taskID, next.workflow.Status(), next.workflow.Phase()
	}
	switch e.Type {
	case typeAccept:
		logged.Terms, logged.Issuers = &next.terms, next.issuers
	case typeReject, envelope.TypeError:
		if fault, err := envelope.ParseError(e.Body); err == nil {
			logged.Code = envelope.Code(fmt.Sprintf("%.64s", string(fault.Code)))
		}
	}
	return logged
}
