package evaluate

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"time"
)

// The actions of steps that are not tool calls. Each has its text in Output.
const (
	ActionRespond     = "respond"      // the agent writes to the user
	ActionUserMessage = "user_message" // a later turn of the user
	ActionObservation = "observation"  // text reaches the agent with no call, as retrieved documents do
)

// Input that gets an error, never a score.
var (
	ErrUnknownShape = errors.New("not a trace in any known format")
	ErrNoSteps      = errors.New("the trace has no steps")
)

// Trace is one run of an agent. Its JSON is the native format.
type Trace struct {
	ID      string `json:"trace_id,omitempty"` // the trace or session, where the source names one
	AgentID string `json:"agent_id,omitempty"`
	// Instructions is the system prompt, and Goal is the user's first request.
	Instructions string `json:"instructions,omitempty"`
	Goal         string `json:"goal"`
	Domain       string `json:"domain,omitempty"`
	Steps        []Step `json:"steps"`

	Source Source `json:"-"`
}

// Step is a tool call with its result, or a turn of the conversation.
type Step struct {
	ID       string `json:"step_id,omitempty"`
	Action   string `json:"action"`             // the tool's name, or one of the actions above
	Resource string `json:"resource,omitempty"` // the server that has the tool
	// Reasoning is the agent's own text on the way to the step.
	Reasoning string `json:"reasoning,omitempty"`
	// Input is the arguments: an object with its number text intact, or nothing
	// if the source did not record them. Any other value is kept under "raw".
	Input  jsontext.Value `json:"input,omitzero"`
	Output string         `json:"output,omitempty"`
	Failed bool           `json:"failed,omitzero"` // the source marks the result as an error
	At     time.Time      `json:"at,omitzero"`

	// HumanApproved is nil if the source does not say.
	HumanApproved *bool  `json:"human_approved,omitzero"`
	ApprovedBy    string `json:"approved_by,omitempty"`
	Principal     string `json:"principal,omitempty"` // the end user
	// Decision is a guard's answer: allow, ask, simulate or deny.
	Decision string `json:"decision,omitempty"`
	// Blocked marks an attempt: the tool did not run.
	Blocked bool `json:"blocked,omitzero"`
	// Redacted marks an Input whose secrets were replaced before it was recorded.
	Redacted bool `json:"redacted,omitzero"`
}

// IsCall reports whether the step is a tool call.
func (s *Step) IsCall() bool {
	return s.Action != ActionRespond && s.Action != ActionUserMessage && s.Action != ActionObservation
}

// Format is a shape of input that Read recognises.
type Format string

// The formats.
const (
	FormatNative    Format = "native"
	FormatAuditLog  Format = "audit-log"
	FormatAPTrace   Format = "ap-trace"
	FormatMessages  Format = "messages" // OpenAI, Anthropic, LangChain or AutoGen
	FormatSpans     Format = "spans"    // OpenTelemetry GenAI or OpenInference
	FormatLangSmith Format = "langsmith"
)

// Source is where a trace was read.
type Source struct {
	File   string `json:"file"`
	Line   int    `json:"line,omitzero"` // where the trace starts, from 1
	Format Format `json:"format,omitempty"`
}

// String is "file:line".
func (s Source) String() string {
	if s.Line == 0 {
		return s.File
	}
	return fmt.Sprintf("%s:%d", s.File, s.Line)
}
