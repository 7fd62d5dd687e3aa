package trace

import "time"

// AlgorithmVersion is the published algorithm that scores follow.
const AlgorithmVersion = "1.2.0"

// Result is the verdict on one trace.
type Result struct {
	// Verified means that there is no violation: consistent with the card, not safe.
	Verified bool `json:"verified"`
	// Recommended is "deny" for a violation, else "review" for a warning, else "proceed".
	Recommended string      `json:"recommended_action"`
	TraceID     string      `json:"trace_id"`
	CardID      string      `json:"card_id"`
	Timestamp   time.Time   `json:"timestamp"` // when the check ran
	Violations  []Violation `json:"violations"`
	Warnings    []Warning   `json:"warnings"`
	Similarity  float64     `json:"similarity_score"`
	Metadata    Metadata    `json:"verification_metadata"`
}

// Metadata says how a Result was reached.
type Metadata struct {
	AlgorithmVersion string            `json:"algorithm_version"`
	ChecksPerformed  [7]string         `json:"checks_performed"`
	DurationMS       float64           `json:"duration_ms"`
	Similarity       SimilarityDetails `json:"similarity_details"`
}

// SimilarityDetails says how the similarity score was reached.
type SimilarityDetails struct {
	Score            float64 `json:"similarity_score"`
	Method           string  `json:"method"`
	AlgorithmVersion string  `json:"algorithm_version"`
}

// Violation is a way in which a trace breaks its card.
type Violation struct {
	Type        ViolationType `json:"type"`
	Severity    string        `json:"severity"` // critical, high or medium
	Description string        `json:"description"`
	Field       string        `json:"trace_field,omitempty"`
}

// ViolationType is a kind of violation.
type ViolationType string

// The kinds of violation. The last three are Ambit's own.
const (
	CardMismatch     ViolationType = "card_mismatch"
	CardExpired      ViolationType = "card_expired"
	UnboundedAction  ViolationType = "unbounded_action"
	ForbiddenAction  ViolationType = "forbidden_action"
	MissedEscalation ViolationType = "missed_escalation"
	UndeclaredValue  ViolationType = "undeclared_value"
	InvalidCondition ViolationType = "invalid_condition"
	InvalidSignature ViolationType = "invalid_signature"
	InvalidTrace     ViolationType = "invalid_trace"
)

func (t ViolationType) severity() string {
	switch t {
	case CardMismatch, ForbiddenAction, InvalidSignature, InvalidTrace:
		return "critical"
	case UndeclaredValue:
		return "medium"
	}
	return "high"
}

// Warning is something in a trace that deserves a look.
type Warning struct {
	Type        WarningType `json:"type"`
	Description string      `json:"description"`
	Field       string      `json:"trace_field,omitempty"`
}

// WarningType is a kind of warning.
type WarningType string

// The kinds of warning. The last three are Ambit's own.
const (
	EscalationTimeout  WarningType = "escalation_timeout"
	NearBoundary       WarningType = "near_boundary"
	LowSimilarity      WarningType = "low_behavioral_similarity"
	UnescalatedMatch   WarningType = "unescalated_match"
	CardNotYetIssued   WarningType = "card_not_yet_issued"
	SignatureUnchecked WarningType = "signature_unchecked"
)
