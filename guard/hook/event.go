package hook

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/strictjson"
)

// The events that the hook handles.
const (
	PreToolUse         = "PreToolUse"
	PostToolUse        = "PostToolUse"
	PostToolUseFailure = "PostToolUseFailure"
	UserPromptSubmit   = "UserPromptSubmit"
)

// ErrBadEvent is input that is no event that the hook handles.
var ErrBadEvent = errors.New("bad hook event")

// Event is what the host sends, less the members that the hook has no use for.
type Event struct {
	Name           string `json:"hook_event_name"`
	Session        string `json:"session_id"`
	Dir            string `json:"cwd"`
	PermissionMode string `json:"permission_mode"`
	Prompt         string `json:"prompt"`

	Tool   string         `json:"tool_name"`
	Input  jsontext.Value `json:"tool_input,omitzero"`
	CallID string         `json:"tool_use_id"`
	Server struct {
		Name string `json:"name"`
	} `json:"mcp_server"`

	Response     jsontext.Value `json:"tool_response,omitzero"`
	Error        string         `json:"error"`
	Interrupted  bool           `json:"is_interrupt"`
	Milliseconds float64        `json:"duration_ms"`
}

// Parse reads one event.
func Parse(data []byte) (*Event, error) {
	var event Event
	if err := strictjson.Unmarshal(data, &event); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadEvent, err)
	}
	if err := event.validate(); err != nil {
		return nil, err
	}
	return &event, nil
}

func (e *Event) validate() error {
	switch {
	case e.Name == UserPromptSubmit:
	case e.Name != PreToolUse && e.Name != PostToolUse && e.Name != PostToolUseFailure:
		return fmt.Errorf("%w: hook_event_name is %.40q; want %s, %s, %s or %s", ErrBadEvent, e.Name, PreToolUse, PostToolUse, PostToolUseFailure, UserPromptSubmit)
	case e.Tool == "":
		return fmt.Errorf("%w: tool_name is missing", ErrBadEvent)
	case e.Name == PreToolUse && e.Input.Kind() != '{':
		return fmt.Errorf("%w: tool_input must be an object", ErrBadEvent)
	case e.Dir != "" && !filepath.IsAbs(e.Dir):
		return fmt.Errorf("%w: cwd must be an absolute path", ErrBadEvent)
	}
	return nil
}

// promptIsCertain lists the modes in which an ask reaches a person. In others,
// some versions of the host answer it themselves.
func (e *Event) promptIsCertain() bool {
	return e.PermissionMode == "default" || e.PermissionMode == "acceptEdits" || e.PermissionMode == "plan"
}

func (e *Event) leavesSandbox() bool {
	input, err := strictjson.Parse(e.Input)
	flag := input.Get("dangerouslyDisableSandbox")
	return err != nil || flag.Kind() != strictjson.Absent && flag.Raw() != "false"
}

func (e *Event) outcome() guard.Outcome {
	outcome := guard.Outcome{Output: e.Response, Took: time.Duration(max(e.Milliseconds, 0) * float64(time.Millisecond))}
	if e.Name == PostToolUseFailure {
		outcome.Output, outcome.Err = []byte(e.Error), errors.New(cmp.Or(e.Error, "the tool failed"))
		if e.Interrupted {
			outcome.Err = context.Canceled
		}
	}
	return outcome
}
