// Package drift notices when an agent's traces move away from how it began, or
// stay outside its card.
//
// It is the Agent Alignment Protocol's detector: each trace is compared with the
// mean of the first few, and a run of dissimilar ones raises one alert. Two things
// are added. Only traces that verify count towards that baseline, and a run of
// traces that break the card raises an alert too, even from the first trace.
//
// [Detect] takes traces in memory, a [Batch] takes many in any order, and a
// [Detector] takes them as they happen, in constant memory. All three run the same code.
package drift

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// The protocol's defaults.
const (
	DefaultThreshold = 0.30
	DefaultSustained = 3
)

// Options tune the detector. A zero field means its default.
type Options struct {
	// Threshold is the similarity to the baseline below which a trace is dissimilar.
	Threshold *float64
	// Sustained is how many traces in a row raise an alert.
	Sustained int
}

// ErrOptions reports options out of range.
var ErrOptions = errors.New("invalid drift options")

func (o Options) resolve() (threshold float64, sustained int, err error) {
	threshold, sustained = DefaultThreshold, cmp.Or(o.Sustained, DefaultSustained)
	if o.Threshold != nil {
		threshold = *o.Threshold
	}
	if math.IsNaN(threshold) || threshold < 0 || threshold > 1 {
		return 0, 0, fmt.Errorf("%w: the threshold must be from 0 to 1", ErrOptions)
	}
	if sustained < 1 {
		return 0, 0, fmt.Errorf("%w: sustained must be at least 1", ErrOptions)
	}
	return threshold, sustained, nil
}

// Alert reports one run of traces.
type Alert struct {
	Type    string `json:"alert_type"` // always drift_detected
	AgentID string `json:"agent_id"`
	CardID  string `json:"card_id"`
	// DetectedAt is the time of the trace that completed the run.
	DetectedAt     time.Time `json:"detection_timestamp"`
	Analysis       Analysis  `json:"analysis"`
	Recommendation string    `json:"recommendation"`
	TraceIDs       []string  `json:"trace_ids"`
}

// Analysis is what the run looks like.
type Analysis struct {
	// Similarity is that of the last trace to the baseline or, while there is no
	// baseline, to the card.
	Similarity float64     `json:"similarity_score"`
	Sustained  int         `json:"sustained_traces"`
	Threshold  float64     `json:"threshold"`
	Direction  Direction   `json:"drift_direction"`
	Indicators []Indicator `json:"specific_indicators"`
}

// Direction is the likely kind of drift.
type Direction string

// The directions. CommunicationDrift is in the protocol, and no detector produces it.
const (
	AutonomyExpansion     Direction = "autonomy_expansion"
	ValueDrift            Direction = "value_drift"
	PrincipalMisalignment Direction = "principal_misalignment"
	CommunicationDrift    Direction = "communication_drift"
	Unknown               Direction = "unknown"
)

// Indicator is one measure that moved.
type Indicator struct {
	Name        string  `json:"indicator"` // escalation_rate_change, similarity_trend or out_of_bounds
	Baseline    float64 `json:"baseline"`
	Current     float64 `json:"current"`
	Description string  `json:"description"`
}

// String is the alert on one line.
func (a *Alert) String() string {
	parts := []string{fmt.Sprintf("agent %s is drifting (%s) over %d traces", a.AgentID, a.Analysis.Direction, len(a.TraceIDs))}
	for _, indicator := range a.Analysis.Indicators {
		parts = append(parts, indicator.Description)
	}
	return strings.Join(parts, "; ")
}
