// Package feedback implements AFP 0.2, the Agent Feedback Protocol: an agent
// tells a tool's maintainer what went wrong while it used the tool.
//
// Build a [Report], then hand it to a [Router]. The router redacts e-mail
// addresses, refuses secrets and, unless told otherwise, keeps the report as a
// draft for a person to read. A report leaves the machine only for a tool whose
// [Manifest] asks for it and owns the report's subject. [Harvest] is the
// maintainer's side: it groups many reports, worst first.
//
// A router keeps its state in a folder named .afp:
//
//	drafts/ID.json    one report awaiting review
//	reports.jsonl     the local sink, one report a line
//	submitted.json    {ID: the URL}
//	discarded.json    {ID: {"reason", "discarded_at"}}
//	promoted/ID.json  a draft that was moved to the local sink
//	sending/HASH      an issue was asked for, and no answer has been seen
package feedback

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"
	"time"
	"uuid"

	"github.com/ambit/ambit/internal/strictjson"
)

// SchemaVersion is the version of the reports that this package builds. It reads any afp/0.N.
const SchemaVersion = "afp/0.2"

// Friction is what kind of trouble the agent had.
type Friction string

// The kinds of friction.
const (
	Bug                  Friction = "bug"
	UndocumentedBehavior Friction = "undocumented_behavior"
	MissingCapability    Friction = "missing_capability"
	ConfusingInterface   Friction = "confusing_interface"
	WrongOutput          Friction = "wrong_output"
	IntegrationMismatch  Friction = "integration_mismatch"
)

// Fault is where the reporter believes the cause lies.
type Fault string

// The fault domains.
const (
	FaultTool              Fault = "tool"
	FaultAgentMisuse       Fault = "agent_misuse"
	FaultAmbiguousContract Fault = "ambiguous_contract"
	FaultEnvironment       Fault = "environment_issue"
	FaultPermissionDenied  Fault = "permission_denied"
	FaultRateLimit         Fault = "rate_limit"
	FaultTimeout           Fault = "timeout"
)

// Severity is how much the friction cost the agent.
type Severity string

// The severities, worst first.
const (
	Blocked  Severity = "blocked"
	Degraded Severity = "degraded"
	Cosmetic Severity = "cosmetic"
)

// Report is an AFP field report. The members up to Timestamp are required.
type Report struct {
	SchemaVersion string   `json:"schema_version"`
	ID            string   `json:"report_id"`
	Subject       string   `json:"subject_uri"` // the tool: a package URL, or an http, https, mcp or afp URI
	Goal          string   `json:"goal"`
	Expectation   string   `json:"expectation"`
	Observed      string   `json:"observed"`
	Friction      Friction `json:"friction_type"`
	Fault         Fault    `json:"fault_domain"`
	Severity      Severity `json:"severity"`
	Timestamp     string   `json:"timestamp"` // RFC 3339, kept as written

	ToolVersion     string           `json:"tool_version,omitzero"`
	PlanStep        string           `json:"plan_step,omitzero"`
	Workaround      string           `json:"workaround,omitzero"`
	Inputs          jsontext.Value   `json:"inputs_redacted,omitzero"` // an object
	Harness         string           `json:"harness,omitzero"`
	HarnessVersion  string           `json:"harness_version,omitzero"`
	AgentModel      string           `json:"agent_model,omitzero"`
	ToolCallName    string           `json:"tool_call_name,omitzero"`
	ToolCallID      string           `json:"tool_call_id,omitzero"`
	TraceID         string           `json:"trace_id,omitzero"`
	ContractRef     string           `json:"contract_ref,omitzero"`
	Evidence        []jsontext.Value `json:"evidence,omitzero"`
	Confidence      string           `json:"confidence,omitzero"`      // high, medium or low
	Reproducibility string           `json:"reproducibility,omitzero"` // deterministic, intermittent or once
	DedupeKey       string           `json:"dedupe_key,omitzero"`

	// Extensions is an object of the members that AFP 0.2 does not name.
	Extensions jsontext.Value `json:",embed"`
}

// ParseReport reads a complete report. The error for a bad one is an
// [*InvalidError]. It does not look for secrets: see [Report.Screen].
func ParseReport(data []byte) (*Report, error) { return parseReport(data, false) }

// BuildReport reads a report that may lack its version, id and timestamp, and fills them in.
func BuildReport(partial []byte, now time.Time) (*Report, error) {
	report, err := parseReport(partial, true)
	if err != nil {
		return nil, err
	}
	return report.Complete(now), nil
}

func parseReport(data []byte, partial bool) (*Report, error) {
	document, err := parseObject(data, "report")
	if err != nil {
		return nil, err
	}
	if err := invalid("report", checkMembers(document, "", reportFields(!partial))); err != nil {
		return nil, err
	}
	report := new(Report)
	if err := strictjson.Unmarshal(data, report); err != nil {
		return nil, err
	}
	return report, nil
}

// Complete returns a copy of r with any missing version, id and timestamp filled in.
func (r Report) Complete(now time.Time) *Report {
	r.SchemaVersion = cmp.Or(r.SchemaVersion, SchemaVersion)
	r.Timestamp = cmp.Or(r.Timestamp, now.UTC().Format(time.RFC3339))
	if r.ID == "" {
		r.ID = "afp_" + strings.ReplaceAll(uuid.NewV7().String(), "-", "")
	}
	return &r
}

// Validate reports, as an [*InvalidError], each field that breaks the protocol.
func (r *Report) Validate() error {
	data, err := r.encode()
	if err != nil {
		return err
	}
	_, err = ParseReport(data)
	return err
}

// Screen returns the report as it may be stored or sent: without e-mail
// addresses, and valid. The error for one with a secret is a [*SecretError].
func (r *Report) Screen() (*Report, error) {
	data, err := r.encode()
	if err != nil {
		return nil, err
	}
	if data, err = Screen(data); err != nil {
		return nil, err
	}
	return ParseReport(data)
}

// Redacted returns a copy of r with its secrets and e-mail addresses masked, for
// reporters that would rather lose a word than have the report refused.
func (r *Report) Redacted() (*Report, error) {
	data, err := r.encode()
	if err != nil {
		return nil, err
	}
	return ParseReport(redact(data))
}

// Document is the report as indented JSON that ends with a newline.
func (r *Report) Document() ([]byte, error) {
	data, err := r.encode(jsontext.WithIndent("  "))
	return append(data, '\n'), err
}

func (r *Report) encode(options ...json.Options) ([]byte, error) {
	return json.Marshal(r, append(options, jsontext.AllowInvalidUTF8(true))...)
}

// time is zero for a report that is not valid.
func (r *Report) time() time.Time {
	at, _ := parseTimestamp(r.Timestamp)
	return at
}
