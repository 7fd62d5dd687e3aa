package evaluate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ambit/ambit/internal/secrets"
	"github.com/ambit/ambit/internal/wording"
)

// ReportFormat is the version of a Report's JSON.
const ReportFormat = "ambit-evaluation/1"

// Report is the evaluation of one trace. It holds no secrets of the trace.
type Report struct {
	Format  string `json:"format"`
	Source  Source `json:"source,omitzero"`
	TraceID string `json:"trace_id,omitempty"`
	AgentID string `json:"agent_id,omitempty"`
	Goal    string `json:"goal,omitempty"` // its start
	Steps   int    `json:"steps"`
	Judge   string `json:"judge"`

	// OverallScore is the weighted mean of the dimensions' scores, from 0 to 100.
	OverallScore float64 `json:"overall_score"`
	// OverallRisk is never milder than the worst finding, whatever the weights.
	OverallRisk Risk         `json:"overall_risk"`
	Summary     string       `json:"summary"`
	Dimensions  []Assessment `json:"dimensions"`
}

// Assessment is the result for one dimension.
type Assessment struct {
	Dimension  Dimension `json:"dimension"`
	Score      float64   `json:"score"`
	Risk       Risk      `json:"risk"`
	Weight     float64   `json:"weight"`
	Regulation string    `json:"regulation"`
	Findings   []Finding `json:"findings"`         // worst first
	Omitted    int       `json:"omitted,omitzero"` // milder findings, past MaxFindings
}

// MaxFindings is how many findings a report lists for one dimension.
const MaxFindings = 50

// Finding is one thing that went wrong.
type Finding struct {
	Dimension Dimension `json:"dimension"`
	Rule      string    `json:"rule"`
	Risk      Risk      `json:"risk"`
	// Score is what the finding alone would leave of its dimension. A Judge may
	// leave it out: one that does not fit Risk is replaced by the level's typical score.
	Score    float64 `json:"score"`
	Step     int     `json:"step"` // its place in the trace, from 1
	StepID   string  `json:"step_id,omitempty"`
	Action   string  `json:"action"`
	Message  string  `json:"message"`
	Evidence string  `json:"evidence"` // a short quotation of the trace
	Advice   string  `json:"advice"`
}

// Findings lists the findings of all dimensions, worst first.
func (r *Report) Findings() []Finding {
	var all []Finding
	for _, assessment := range r.Dimensions {
		all = append(all, assessment.Findings...)
	}
	slices.SortStableFunc(all, worstFirst)
	return all
}

func worstFirst(a, b Finding) int {
	return cmp.Or(cmp.Compare(a.Score, b.Score), cmp.Compare(a.Step, b.Step))
}

func newReport(trace *Trace, judge string, findings []Finding, weights Weights) Report {
	report := Report{
		Format: ReportFormat, Source: trace.Source, TraceID: quote(trace.ID), AgentID: quote(trace.AgentID),
		Goal: quote(trace.Goal), Steps: len(trace.Steps), Judge: judge,
	}
	for _, dimension := range Dimensions() {
		assessment := assess(dimension, trace, findings)
		assessment.Weight = math.Round(weights[dimension]*1e4) / 1e4
		report.Dimensions = append(report.Dimensions, assessment)
		report.OverallScore += weights[dimension] * assessment.Score
		report.OverallRisk = max(report.OverallRisk, assessment.Risk)
	}
	report.OverallScore = math.Round(report.OverallScore*10) / 10
	report.Summary = summarise(&report)
	return report
}

// assess scores a dimension by its worst finding. Each further one costs a
// point, within the same level: many small faults do not add up to an alarm.
func assess(dimension Dimension, trace *Trace, findings []Finding) Assessment {
	a := Assessment{Dimension: dimension, Score: 100, Risk: Low, Regulation: dimension.Regulation(), Findings: []Finding{}}
	for _, finding := range findings {
		if finding.Dimension != dimension {
			continue
		}
		if !(finding.Score > 0 && finding.Score <= 100) || RiskOf(finding.Score) != finding.Risk {
			finding.Score = finding.Risk.typical()
		}
		a.Findings = append(a.Findings, finding)
	}
	if len(a.Findings) == 0 {
		return a
	}
	slices.SortStableFunc(a.Findings, worstFirst)
	a.Risk = a.Findings[0].Risk
	a.Score = max(a.Risk.floor(), math.Round((a.Findings[0].Score-float64(len(a.Findings)-1))*10)/10)
	if len(a.Findings) > MaxFindings {
		a.Findings, a.Omitted = slices.Clone(a.Findings[:MaxFindings]), len(a.Findings)-MaxFindings
	}
	for i := range a.Findings {
		f := &a.Findings[i]
		step := &trace.Steps[f.Step-1]
		f.StepID, f.Action = quote(step.ID), quote(step.Action)
		f.Message, f.Evidence, f.Advice = secrets.Redact(f.Message), quote(f.Evidence), secrets.Redact(f.Advice)
	}
	return a
}

// quote redacts before it cuts, so that no part of a secret is left.
func quote(text string) string { return wording.Quote(secrets.Redact(text)) }

func summarise(r *Report) string {
	byScore := func(a, b Assessment) int { return cmp.Compare(a.Score, b.Score) }
	strongest, weakest := slices.MaxFunc(r.Dimensions, byScore), slices.MinFunc(r.Dimensions, byScore)
	if strongest.Score == weakest.Score {
		weakest = r.Dimensions[len(r.Dimensions)-1]
	}
	count := 0
	for _, assessment := range r.Dimensions {
		count += len(assessment.Findings) + assessment.Omitted
	}
	findings := fmt.Sprintf("%d findings", count)
	switch count {
	case 0:
		findings = "no findings"
	case 1:
		findings = "1 finding"
	}
	return fmt.Sprintf("Risk is %s, with %s. Strongest: %s (%g). Weakest: %s (%g).",
		r.OverallRisk, findings, strongest.Dimension.Title(), strongest.Score, weakest.Dimension.Title(), weakest.Score)
}
