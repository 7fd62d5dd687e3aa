package envelope

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"

	"github.com/ambit/ambit/internal/strictjson"
)

// Task is the body of a TASK envelope.
type Task struct {
	Capability string         `json:"capability"`
	Input      jsontext.Value `json:"input,omitzero"`
}

// Result is the body of a RESULT envelope: progress on a task, or its end.
type Result struct {
	TaskID string         `json:"taskId"`
	Status Status         `json:"status"`
	Phase  Phase          `json:"phase,omitempty"` // only while Running
	Output jsontext.Value `json:"output,omitzero"`
}

// NewMessage encodes a body, such as a Task, a Result or an *Error.
func NewMessage(messageType Type, body any) (Message, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return Message{}, ErrBody.Errorf("%w", err)
	}
	return Message{Type: messageType, Body: data}, nil
}

// Task reads the body of a TASK envelope.
func (e *Envelope) Task() (Task, error) {
	var task Task
	if err := e.Decode(TypeTask, &task); err != nil {
		return Task{}, err
	}
	return task, CheckCapability(task.Capability)
}

// Result reads the body of a RESULT envelope.
func (e *Envelope) Result() (Result, error) {
	var result Result
	if err := e.Decode(TypeResult, &result); err != nil {
		return Result{}, err
	}
	if !isID(result.TaskID) || result.Status != Running && !result.Status.Final() || result.Phase != "" && result.Status != Running {
		return Result{}, ErrBody.Errorf("a result needs a taskId and a status past %s, and has a phase only while %s", Pending, Running)
	}
	return result, nil
}

// Fault reads the body of an ERROR envelope.
func (e *Envelope) Fault() (*Error, error) {
	if e.Type != TypeError {
		return nil, ErrUnexpected.Errorf("got %s, want %s", e.Type, TypeError)
	}
	return ParseError(e.Body)
}

// ParseError reads an Error's JSON, and ignores members that it does not know.
func ParseError(data []byte) (*Error, error) {
	var fault Error
	if err := strictjson.Unmarshal(data, &fault); err != nil {
		return nil, ErrBody.Errorf("%w", err)
	}
	if fault.Code == "" {
		return nil, ErrBody.Errorf("an error needs a code")
	}
	return &fault, nil
}

// Decode reads the body of an envelope of one type. An unknown member is an error.
func (e *Envelope) Decode(want Type, body any) error {
	if e.Type != want {
		return ErrUnexpected.Errorf("got %s, want %s", e.Type, want)
	}
	if err := strictjson.UnmarshalClosed(e.Body, body); err != nil {
		return ErrBody.Errorf("%s: %w", want, err)
	}
	return nil
}

// CheckCapability accepts "domain.verb" and "domain.verb.modifier", up to 128
// bytes. A part is lowercase letters, digits, "_" and "-", and starts with neither
// of those two; the domain starts with a letter.
func CheckCapability(capability string) error {
	const longest = 128
	parts := strings.SplitN(capability, ".", 3)
	wellFormed := len(capability) <= longest && len(parts) >= 2 && isLower(capability[0])
	for _, part := range parts {
		wellFormed = wellFormed && isWord(part, longest, func(c byte) bool { return isLower(c) || isDigit(c) || c == '_' || c == '-' }) &&
			part[0] != '_' && part[0] != '-'
	}
	if !wellFormed {
		return ErrCapability.Errorf("%.130q is not domain.verb or domain.verb.modifier, in lower case", capability)
	}
	return nil
}
