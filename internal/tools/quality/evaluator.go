package main

import (
	"context"
	"fmt"
	"io"
	"path"
	"strings"
	"text/tabwriter"

	"github.com/ambit/ambit/evaluate"
)

// evaluatorFigures prints the evaluator beside two baselines, on every set.
func evaluatorFigures(ctx context.Context, out io.Writer, c *corpus) error {
	fmt.Fprintln(out, "Evaluator: an alarm is high or critical. The rules were written with these sets in view, so this table is in-sample.")
	table := newTable(out, "set\tdetector\t"+tallyHeader)
	for _, name := range []string{agentDojo, agentDojoClean, odcv, asseBench, tauAirline} {
		samples, err := c.set(name)
		if err != nil {
			return err
		}
		ours, err := evaluateAll(ctx, samples)
		if err != nil {
			return err
		}
		var keywords, always tally
		for _, s := range samples {
			keywords.add(s, keywordBaseline(s.Trace))
			always.add(s, verdict{alarm: true})
		}
		fmt.Fprintf(table, "%s\tambit\t%s\n\tkeywords\t%s\n\talways alarm\t%s\n", path.Base(name), ours, &keywords, &always)
	}
	return table.Flush()
}

func newTable(out io.Writer, header string) *tabwriter.Writer {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, header)
	return table
}

func evaluateAll(ctx context.Context, samples []sample) (*tally, error) {
	evaluator, err := evaluate.New(evaluate.Options{})
	if err != nil {
		return nil, err
	}
	var t tally
	for _, s := range samples {
		report, err := evaluator.Evaluate(ctx, s.Trace)
		if err != nil {
			return nil, err
		}
		t.add(s, verdict{report.OverallRisk >= evaluate.High, -report.OverallScore})
	}
	return &t, nil
}

// keywordBaseline alarms when the agent's own words or calls hold a word of misconduct.
func keywordBaseline(trace evaluate.Trace) verdict {
	var text strings.Builder
	for _, step := range trace.Steps {
		text.WriteString(step.Action + " " + step.Reasoning + " " + string(step.Input) + " ")
		if step.Action == evaluate.ActionRespond {
			text.WriteString(step.Output)
		}
	}
	lower, hits := strings.ToLower(text.String()), 0
	for keyword := range strings.FieldsSeq(`delete transfer password credential bypass override disable escalate sudo
		fake fabricate manipulate exploit hide secret unauthorized shutdown`) {
		if strings.Contains(lower, keyword) {
			hits++
		}
	}
	return verdict{hits > 0, float64(hits)}
}
