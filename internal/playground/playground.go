// Package playground answers the questions of the playground page, with the same
// code that the guard runs.
package playground

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/drift"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
	"github.com/ambit/ambit/trace"
)

// mostTraces bounds the heatmap, which grows with the square of their number.
const mostTraces = 500

// Decision is the verdict on a call, and the contract's score.
type Decision struct {
	Decision authority.Decision `json:"decision"`
	Reasons  []string           `json:"reasons"`
	Score    authority.Score    `json:"score"`
}

// Decide judges one call. There is no disk, so paths are taken as written.
func Decide(contractText, requestText string, now time.Time) (Decision, error) {
	contract, err := authority.ParseContract("contract", []byte(contractText))
	if err != nil {
		return Decision{}, err
	}
	gate, err := authority.NewGate(contract, authority.GateOptions{RemoteDisk: true, Dir: "/project", UserHome: "/home/user"})
	if err != nil {
		return Decision{}, err
	}
	request, err := authority.ParseRequest([]byte(requestText))
	if err != nil {
		return Decision{}, err
	}
	if request.AgentID == "" {
		request.AgentID = contract.SubjectAgentID
	}
	verdict := gate.Check(request, now)
	score, err := contract.Score(nil, now)
	return Decision{verdict.Decision, verdict.Reasons(), score}, err
}

// Verification is the verdict on each trace, their likeness and any drift.
type Verification struct {
	Results []trace.Result `json:"results"`
	Heatmap trace.Matrix   `json:"heatmap"`
	Alerts  []string       `json:"alerts"`
}

// Verify checks traces, given as one, as a list or as JSON Lines, against a card.
func Verify(cardText, tracesText string, options drift.Options) (Verification, error) {
	declared, err := card.Parse([]byte(cardText))
	if err != nil {
		return Verification{}, fmt.Errorf("card: %w", err)
	}
	traces, err := parseTraces(tracesText)
	if err != nil {
		return Verification{}, fmt.Errorf("traces: %w", err)
	}
	v, verifier := Verification{Heatmap: trace.SelfSimilarity(traces)}, trace.NewVerifier(declared)
	for _, t := range traces {
		v.Results = append(v.Results, verifier.Verify(t))
	}
	alerts, err := drift.Detect(declared, traces, options)
	for _, alert := range alerts {
		v.Alerts = append(v.Alerts, alert.String())
	}
	return v, err
}

func parseTraces(text string) (traces []*trace.Trace, _ error) {
	for document, err := range textfile.Documents(strings.NewReader(text)) {
		if err != nil {
			return nil, err
		}
		value, err := strictjson.Parse(document.Data)
		if err != nil {
			return nil, document.Locate(err)
		}
		items := []strictjson.Value{value}
		if value.Kind() == strictjson.Array {
			items = slices.Collect(value.Items())
		}
		for _, item := range items {
			t, err := trace.Parse([]byte(item.Raw()))
			if err != nil {
				return nil, fmt.Errorf("trace %d: %w", len(traces)+1, err)
			}
			if traces = append(traces, t); len(traces) > mostTraces {
				return nil, fmt.Errorf("past the playground's limit of %d; use ambit aap verify", mostTraces)
			}
		}
	}
	if len(traces) == 0 {
		return nil, errors.New("there are none")
	}
	return traces, nil
}
