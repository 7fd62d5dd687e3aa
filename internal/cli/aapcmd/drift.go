package aapcmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/drift"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safetext"
)

type detectDrift struct {
	input
	threshold float64
	sustained int
}

func newDrift(c *console.Console) *cobra.Command {
	d := &detectDrift{Console: c}
	command := &cobra.Command{
		Use:   "drift --card FILE [TRACES...]",
		Short: "Find runs of traces that depart from the first ones, or from the card",
		Long:  "Find runs of traces that depart from the first ones, or from the card. An alert makes the exit status 1.\n\n" + inputHelp,
		Example: `  ambit aap drift --card alignment-card.json --traces traces/
  ambit aap drift -c alignment-card.json --sustained 5`,
		RunE: func(command *cobra.Command, args []string) error { return d.run(command.Context(), args) },
	}
	d.addTo(command)
	flags := command.Flags()
	flags.StringArrayVarP(&d.files, "traces", "t", nil, "a `folder` or file of traces; - is standard input")
	flags.Float64Var(&d.threshold, "threshold", drift.DefaultThreshold, "the similarity below which a trace has departed")
	flags.IntVar(&d.sustained, "sustained", drift.DefaultSustained, "how many traces in a row raise an alert")
	flags.BoolVar(&d.asJSON, "json", false, "print the alerts as a JSON array")
	return command
}

func (d *detectDrift) run(ctx context.Context, args []string) error {
	if d.sustained < 1 {
		return console.Usagef("--sustained must be at least 1")
	}
	if err := d.open(args); err != nil {
		return err
	}
	batch, err := drift.NewBatch(d.card, drift.Options{Threshold: &d.threshold, Sustained: d.sustained})
	if err != nil {
		return console.Usagef("%w", err)
	}
	read, violating, unusable := 0, 0, 0
	for item := range d.items(ctx) {
		if item.Err != nil {
			unusable++
			d.Notef("%s: %s", safetext.Line(item.File), safetext.Line(item.Err.Error()))
		} else if read++; !batch.Add(item.Trace) {
			violating++
		}
	}
	alerts := batch.Alerts()
	if !d.asJSON {
		d.print(alerts, read)
	} else if err := d.JSON(alerts); err != nil {
		return err
	}
	if violating > 0 {
		d.Notef("%d of the traces broke the card; see ambit aap verify", violating)
	}
	return exitUnless(len(alerts)+unusable == 0)
}

func (d *detectDrift) print(alerts []drift.Alert, traces int) {
	for _, alert := range alerts {
		d.Printf("%s Drift detected: %s\n", mark(d.Console, false), alert.Analysis.Direction)
		d.Printf("    traces: %s\n", list(alert.TraceIDs))
		d.Printf("    similarity: %.4f (threshold %.2f)\n", alert.Analysis.Similarity, alert.Analysis.Threshold)
		for _, indicator := range alert.Analysis.Indicators {
			d.Printf("    %s: %s\n", indicator.Name, indicator.Description)
		}
		d.Printf("    %s\n", alert.Recommendation)
	}
	switch {
	case len(alerts) > 0:
		d.Printf("\n%s in %s.\n", count(len(alerts), "alert"), count(traces, "trace"))
	case traces/2 < d.sustained:
		d.Printf("No drift detected, but there are too few traces to compare with a baseline: %d.\n", traces)
	default:
		d.Printf("%s No drift detected in %s.\n", mark(d.Console, true), count(traces, "trace"))
	}
}
