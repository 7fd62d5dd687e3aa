package authority

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ambit/ambit/internal/strictjson"
)

const (
	ledgerSchema = "receipt-v1"
	ledgerHash   = "SHA-256"
)

// ErrLedger reports a Ledger receipt or bundle that does not hold together.
var ErrLedger = errors.New("bad receipt")

// The statuses of a run.
const (
	RunCompleted        = "completed"
	RunFailed           = "failed"
	RunBlocked          = "blocked"
	RunApprovalRequired = "approval_required"
)

// LedgerReceipt is an Open Agent Ledger receipt. Its hash shows damage, not
// authorship, and it grants nothing; a LedgerBundle adds the evidence.
type LedgerReceipt struct {
	SchemaVersion string          `json:"schema_version"`
	ReceiptID     string          `json:"receipt_id"`
	Agent         LedgerAgent     `json:"agent"`
	Run           LedgerRun       `json:"run"`
	Execution     LedgerExecution `json:"execution"`
	Tools         []LedgerTool    `json:"tools"`
	Sources       []string        `json:"sources"`
	Policy        LedgerPolicy    `json:"policy"`
	Cost          LedgerCost      `json:"cost"`
	Redaction     LedgerRedaction `json:"redaction"`
	Integrity     LedgerIntegrity `json:"integrity"`
	Errors        []LedgerError   `json:"errors"`
	Metadata      jsontext.Value  `json:"metadata,omitzero"`
}

// LedgerAgent says who acted.
type LedgerAgent struct {
	AgentID       string `json:"agent_id"`
	PassportID    string `json:"passport_id"`
	Name          string `json:"name,omitempty"`
	Version       string `json:"version,omitempty"`
	Framework     string `json:"framework,omitempty"`
	RepositoryURL string `json:"repository_url,omitempty"`
}

// LedgerRun says when, why and with what end.
type LedgerRun struct {
	StartTime   string `json:"start_time"`
	EndTime     string `json:"end_time"`
	Status      string `json:"status"`
	Purpose     string `json:"purpose"`
	Environment string `json:"environment"` // local or unknown
}

// LedgerExecution says how the run went about it.
type LedgerExecution struct {
	ModelProvider       string `json:"model_provider,omitempty"`
	Model               string `json:"model,omitempty"`
	StepCount           int    `json:"step_count"`
	RetryCount          int    `json:"retry_count"`
	HumanApprovalStatus string `json:"human_approval_status"` // not_required, pending, approved or rejected
}

// LedgerTool is the use of one tool.
type LedgerTool struct {
	Name            string `json:"name"`
	InvocationCount int    `json:"invocationCount"`
	ResultStatus    string `json:"resultStatus"` // success, failure or unknown
	InputHash       string `json:"inputHash,omitempty"`
	OutputHash      string `json:"outputHash,omitempty"`
}

// LedgerPolicy is what the gate said.
type LedgerPolicy struct {
	PolicyVersion string           `json:"policy_version,omitempty"`
	Decisions     []LedgerDecision `json:"decisions"`
	Violations    []string         `json:"violations"`
}

// LedgerDecision is one decision of the gate.
type LedgerDecision struct {
	Decision Decision `json:"decision"`
	EventID  string   `json:"event_id"`
	Resource string   `json:"resource"`
	Action   string   `json:"action"`
	Reasons  []string `json:"reasons"`
}

// LedgerCost is what the run cost, as far as the host knows.
type LedgerCost struct {
	Currency         string  `json:"currency"`
	PromptTokens     int64   `json:"prompt_tokens,omitzero"`
	CompletionTokens int64   `json:"completion_tokens,omitzero"`
	TotalTokens      int64   `json:"total_tokens,omitzero"`
	EstimatedAmount  float64 `json:"estimated_amount,omitzero"`
}

// LedgerRedaction says what was kept out of the evidence.
type LedgerRedaction struct {
	Occurred      bool     `json:"occurred"`
	FieldsRemoved []string `json:"fields_removed"` // such as "request.input.to"
}

// LedgerIntegrity holds a receipt's digests.
type LedgerIntegrity struct {
	InputHash          string `json:"input_hash,omitempty"`
	OutputHash         string `json:"output_hash,omitempty"`
	ReceiptHash        string `json:"receipt_hash"`
	HashAlgorithm      string `json:"hash_algorithm"`
	AuthorityEventHash string `json:"authority_event_hash,omitempty"`
}

// LedgerError is something that went wrong in a run.
type LedgerError struct {
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
}

// NewLedgerReceipt returns the receipt of one decision, with the protocol's
// defaults. Fill in whatever else is known, and then call Seal.
func NewLedgerReceipt(agent LedgerAgent, purpose string, decided LedgerDecision, at time.Time) *LedgerReceipt {
	r := &LedgerReceipt{
		SchemaVersion: ledgerSchema,
		ReceiptID:     "receipt_" + decided.EventID,
		Agent:         agent,
		Run:           LedgerRun{InstantOf(at).String(), InstantOf(at).String(), RunBlocked, purpose, "local"},
		Execution:     LedgerExecution{StepCount: 1, HumanApprovalStatus: "not_required"},
		Tools:         []LedgerTool{{Name: decided.Resource, InvocationCount: 1, ResultStatus: "unknown"}},
		Policy:        LedgerPolicy{Decisions: []LedgerDecision{decided}},
		Cost:          LedgerCost{Currency: "USD"},
		Integrity:     LedgerIntegrity{HashAlgorithm: ledgerHash},
	}
	switch decided.Decision {
	case Allow:
		r.Run.Status = RunCompleted
	case Ask:
		r.Run.Status, r.Execution.HumanApprovalStatus = RunApprovalRequired, "pending"
	case Deny:
		r.Policy.Violations = decided.Reasons
	}
	return r
}

// Finish records that the tool ran, and how it ended: failure is nil for a success.
func (r *LedgerReceipt) Finish(at time.Time, failure *LedgerError) {
	result := "success"
	r.Run.EndTime, r.Run.Status = InstantOf(at).String(), RunCompleted
	if failure != nil {
		r.Run.Status, r.Errors, result = RunFailed, append(r.Errors, *failure), "failure"
	}
	if len(r.Tools) > 0 {
		r.Tools[len(r.Tools)-1].ResultStatus = result
	}
}

// Seal sets the receipt's hash. It comes after every other change.
func (r *LedgerReceipt) Seal() error {
	r.Integrity.ReceiptHash = ""
	canonical, err := strictjson.MarshalCanonical(r)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrLedger, err)
	}
	r.Integrity.ReceiptHash = sha256Hex(canonical)
	return nil
}

// ParseLedgerReceipt reads a receipt and checks its hash, which covers the document
// as it came, members that LedgerReceipt lacks included. To pass a receipt on, pass
// on that document.
func ParseLedgerReceipt(data []byte) (*LedgerReceipt, error) {
	var r LedgerReceipt
	if err := strictjson.Unmarshal(data, &r); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrLedger, err)
	}
	if err := cmp.Or(r.validate(), r.checkHash(data)); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrLedger, err)
	}
	return &r, nil
}

func (r *LedgerReceipt) validate() error {
	switch {
	case r.SchemaVersion != ledgerSchema:
		return fmt.Errorf("its schema_version is %.40q, and this release reads %q", r.SchemaVersion, ledgerSchema)
	case r.Integrity.HashAlgorithm != ledgerHash:
		return fmt.Errorf("its hash_algorithm is %.40q, not %q", r.Integrity.HashAlgorithm, ledgerHash)
	case r.ReceiptID == "":
		return errors.New("it has no receipt_id")
	case !slices.Contains([]string{RunCompleted, RunFailed, RunBlocked, RunApprovalRequired}, r.Run.Status):
		return fmt.Errorf("%.40q is no run.status", r.Run.Status)
	}
	return nil
}

func (r *LedgerReceipt) checkHash(data []byte) error {
	blanked, err := replaceMember(data, []string{"integrity", "receipt_hash"}, jsontext.Value(`""`))
	if err != nil {
		return err
	}
	canonical, err := strictjson.Canonical(blanked)
	if err != nil {
		return err
	}
	if !hasDigest(canonical, r.Integrity.ReceiptHash,
		"agent.name", "agent.version", "agent.framework", "agent.repository_url", "execution.model_provider", "execution.model",
		"policy.policy_version", "integrity.input_hash", "integrity.output_hash", "integrity.authority_event_hash", "metadata") {
		return errors.New("its receipt_hash is not the hash of its content")
	}
	return nil
}

// hasDigest tries the plain form of a document, and then the legacy one.
func hasDigest(canonical []byte, digest string, optional ...string) bool {
	if sha256Hex(canonical) == digest {
		return true
	}
	legacy, err := legacyForm(canonical, optional)
	return err == nil && sha256Hex(legacy) == digest
}

// replaceMember sets the member at a path, which must exist, or removes it if value is nil.
func replaceMember(object jsontext.Value, path []string, value jsontext.Value) (jsontext.Value, error) {
	var members map[string]jsontext.Value
	name := path[0]
	if strictjson.Unmarshal(object, &members) != nil || members[name] == nil {
		return nil, fmt.Errorf("there is no member %.100q", name)
	}
	if len(path) > 1 {
		var err error
		if value, err = replaceMember(members[name], path[1:], value); err != nil {
			return nil, err
		}
	}
	if members[name] = value; value == nil {
		delete(members, name)
	}
	return json.Marshal(members)
}
