package coherence

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"time"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/internal/strictjson"
)

// The message_type of each message.
const (
	TypeRequest  = "alignment_card_request"
	TypeResponse = "alignment_card_response"
	TypeProposal = "value_coherence_check"
	TypeVerdict  = "coherence_result"
)

// ErrMessage reports a message that is malformed, or answers something else.
var ErrMessage = errors.New("invalid coherence message")

// Header starts every message. A reply echoes the RequestID.
type Header struct {
	Type      string    `json:"message_type"`
	RequestID string    `json:"request_id"`
	Timestamp time.Time `json:"timestamp,omitzero"`
}

// Message is a *Request, *Response, *Proposal or *Verdict.
type Message interface {
	// missing names a required member that is absent, if any.
	missing(written strictjson.Value) jsontext.Pointer
}

// Request asks for an agent's card.
type Request struct {
	Header
	Requester Requester `json:"requester"`
	Task      *Task     `json:"task_context,omitzero"`
}

// Requester is who asks.
type Requester struct {
	AgentID string `json:"agent_id"`
	CardID  string `json:"card_id"`
}

// Task is what the requester has in mind.
type Task struct {
	Type           string   `json:"task_type"`
	ValuesRequired []string `json:"values_required,omitempty"`
	DataCategories []string `json:"data_categories,omitempty"`
}

// Response carries the responder's card.
type Response struct {
	Header
	Card      *card.Card `json:"alignment_card"`
	Signature *Signature `json:"signature,omitzero"`
}

// Signature is the card's signature; see [card.Card.Sign].
type Signature struct {
	Algorithm string `json:"algorithm"`
	Value     string `json:"value"`
	KeyID     string `json:"key_id"` // a hint, and no reason to trust that key
}

// Proposal asks the responder to check a collaboration.
type Proposal struct {
	Header
	InitiatorCardID string        `json:"initiator_card_id"`
	ResponderCardID string        `json:"responder_card_id"`
	Collaboration   Collaboration `json:"proposed_collaboration"`
}

// Collaboration is the work proposed.
type Collaboration struct {
	TaskType           string         `json:"task_type"`
	ValuesIntersection []string       `json:"values_intersection,omitempty"`
	DataSharing        *DataSharing   `json:"data_sharing,omitzero"`
	AutonomyScope      *AutonomyScope `json:"autonomy_scope,omitzero"`
}

// DataSharing lists the kinds of data that each side would give.
type DataSharing struct {
	FromInitiator []string `json:"from_initiator"`
	FromResponder []string `json:"from_responder"`
}

// AutonomyScope lists the actions that each side would take.
type AutonomyScope struct {
	InitiatorActions []string `json:"initiator_actions"`
	ResponderActions []string `json:"responder_actions"`
}

// Verdict answers a Proposal.
type Verdict struct {
	Header
	Coherence  Coherence   `json:"coherence"`
	Proceed    bool        `json:"proceed"`
	Conditions []string    `json:"conditions,omitempty"`
	Resolution *Resolution `json:"proposed_resolution,omitzero"`
}

// Coherence is the measured part of a Verdict.
type Coherence struct {
	Compatible bool           `json:"compatible"`
	Score      float64        `json:"score"`
	Values     ValueAlignment `json:"value_alignment"`
}

// ParseMessage reads any of the four messages. The timestamp may be absent.
func ParseMessage(data []byte) (Message, error) {
	written, err := strictjson.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrMessage, err)
	}
	refuse := func(pointer jsontext.Pointer, problem string) error {
		return fmt.Errorf("%w: %w", ErrMessage, strictjson.ErrorAtMember(data, pointer, errors.New(problem)))
	}
	message := map[string]Message{
		TypeRequest: new(Request), TypeResponse: new(Response), TypeProposal: new(Proposal), TypeVerdict: new(Verdict),
	}[written.Get("message_type").Text()]
	if message == nil {
		return nil, refuse("/message_type", "is not one of the handshake's four")
	}
	if err := strictjson.Unmarshal(data, message); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrMessage, err)
	}
	if pointer := message.missing(written); pointer != "" {
		return nil, refuse(pointer, "is required")
	}
	if v, ok := message.(*Verdict); ok && (v.Coherence.Score < 0 || v.Coherence.Score > 1) {
		return nil, refuse("/coherence/score", "want a number from 0 to 1")
	}
	return message, nil
}

func (r *Request) missing(written strictjson.Value) jsontext.Pointer {
	if r.Task != nil && r.Task.Type == "" {
		return "/task_context/task_type"
	}
	return firstAbsent(written, "/request_id", "/requester/agent_id", "/requester/card_id")
}

func (*Response) missing(written strictjson.Value) jsontext.Pointer {
	return firstAbsent(written, "/request_id", "/alignment_card")
}

func (*Proposal) missing(written strictjson.Value) jsontext.Pointer {
	return firstAbsent(written, "/request_id", "/initiator_card_id", "/responder_card_id", "/proposed_collaboration/task_type")
}

func (*Verdict) missing(written strictjson.Value) jsontext.Pointer {
	return firstAbsent(written, "/request_id", "/proceed", "/coherence/compatible", "/coherence/score", "/coherence/value_alignment")
}

func firstAbsent(written strictjson.Value, pointers ...jsontext.Pointer) jsontext.Pointer {
	for _, pointer := range pointers {
		value := written
		for name := range pointer.Tokens() {
			value = value.Get(name)
		}
		if value.Kind() == strictjson.Null || value.Text() == "" {
			return pointer
		}
	}
	return ""
}
