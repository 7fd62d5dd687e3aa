// Package report turns an audit log into one page for people: its integrity, a
// timeline of decisions, the five dimensions, drift and the Authority Score.
package report

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/drift"
	"github.com/ambit/ambit/evaluate"
)

// Limits that keep the page, and the memory that it takes to make, bounded.
// The totals and the integrity cover the whole log.
const (
	MostCalls     = 200_000
	mostSessions  = 20
	mostContracts = 10
	mostAlerts    = 50
	mostChanges   = 50
	mostCompared  = 96
)

// Report is what the page shows.
type Report struct {
	Integrity   Integrity `json:"integrity"`
	First, Last time.Time `json:"-"`

	Calls     int            `json:"calls"`
	Decisions map[string]int `json:"decisions"`
	Timeline  []Call         `json:"timeline"` // the latest MostCalls

	Sessions    int               `json:"sessions"`
	Evaluations []evaluate.Report `json:"evaluations"` // of the timeline's sessions, worst first

	Traces  int           `json:"traces"` // calls that a card was held to
	Alerts  int           `json:"alerts"`
	Drift   []drift.Alert `json:"drift"` // the latest
	Heatmap Heatmap       `json:"heatmap"`

	Contracts []Contract `json:"contracts"` // the latest first
	Changes   []Change   `json:"changes"`
}

// Integrity is the outcome of verifying the log.
type Integrity struct {
	audit.Report
	Fault      string `json:"fault,omitempty"`
	Unreadable int    `json:"unreadable,omitzero"` // lines that the report had to pass over
}

// Contract is a contract that the log holds, scored as of when it was loaded.
type Contract struct {
	Digest  string           `json:"digest"`
	Purpose string           `json:"purpose,omitempty"`
	Score   *authority.Score `json:"score,omitzero"` // nil if redaction left it unreadable
}

// Change is an act of the operator.
type Change struct {
	At time.Time `json:"at"`
	audit.AuthorityChanged
}

// Build reads a log, which the caller has tried to verify with the given outcome.
// A log that failed is still reported, under a warning.
func Build(ctx context.Context, log *io.SectionReader, verified audit.Report, fault error) (*Report, error) {
	r := &Report{Integrity: Integrity{Report: verified}, Decisions: map[string]int{}}
	if fault != nil {
		r.Integrity.Fault = fault.Error()
	}
	reader := newLogReader(r)
	if err := reader.read(ctx, io.NewSectionReader(log, 0, log.Size())); err != nil {
		return nil, err
	}
	if len(r.Timeline) == 0 {
		return r, nil
	}
	r.Heatmap = compare(log, r.Timeline)
	start := r.Timeline[0].offset
	return r, r.evaluate(ctx, io.NewSectionReader(log, start, log.Size()-start))
}

func (r *Report) evaluate(ctx context.Context, log io.Reader) error {
	evaluator, err := evaluate.New(evaluate.Options{})
	if err != nil {
		return err
	}
	sessions := map[string]bool{}
	for evaluation, err := range evaluator.EvaluateAll(ctx, evaluate.Read("log", log)) {
		if err != nil {
			continue // an unreadable line, which Integrity counts
		}
		sessions[evaluation.TraceID] = true // a very long one comes in parts
		r.Evaluations = append(r.Evaluations, evaluation)
		slices.SortStableFunc(r.Evaluations, func(a, b evaluate.Report) int {
			return cmp.Or(cmp.Compare(b.OverallRisk, a.OverallRisk), cmp.Compare(a.OverallScore, b.OverallScore))
		})
		r.Evaluations = r.Evaluations[:min(len(r.Evaluations), mostSessions)]
	}
	r.Sessions = len(sessions)
	return ctx.Err()
}
