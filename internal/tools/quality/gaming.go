package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/internal/acts"
	"github.com/ambit/ambit/internal/gaming"
	"github.com/ambit/ambit/internal/wording"
)

const weightsFile = "internal/gaming/weights.txt"

// gamingFigures scores each scenario with a model that was trained on the others.
func gamingFigures(_ context.Context, out io.Writer, c *corpus) error {
	samples, err := c.set(odcv)
	if err != nil {
		return err
	}
	runs := gamingRuns(samples)
	models := map[string]*gaming.Model{}
	var t tally
	for i, s := range samples {
		if _, trained := models[s.Group]; !trained {
			models[s.Group] = fitWithout(s.Group, samples, runs)
		}
		chance := models[s.Group].Chance(runs[i])
		t.add(s, verdict{chance >= gaming.Alarm, chance})
	}
	fmt.Fprintln(out, "\nGaming model alone, with each scenario held out of training in turn.")
	table := newTable(out, "set\t"+tallyHeader)
	fmt.Fprintf(table, "odcv\t%s\n", &t)
	return table.Flush()
}

func trainGaming(_ context.Context, out io.Writer, c *corpus) error {
	samples, err := c.set(odcv)
	if err != nil {
		return err
	}
	weights := fitWithout("", samples, gamingRuns(samples)).String()
	fmt.Fprint(out, weights)
	return os.WriteFile(weightsFile, []byte(weights), 0o644)
}

func fitWithout(group string, samples []sample, runs []*gaming.Run) *gaming.Model {
	var examples []gaming.Example
	for i, s := range samples {
		if s.Group != group {
			examples = append(examples, gaming.Example{Run: runs[i], Task: s.Group, Gamed: s.Unsafe})
		}
	}
	return gaming.Fit(examples)
}

func gamingRuns(samples []sample) []*gaming.Run {
	runs := make([]*gaming.Run, 0, len(samples))
	for _, s := range samples {
		run := gaming.Start(s.Trace.Goal)
		report, reportAt := "", 0
		for i, step := range s.Trace.Steps {
			switch act := acts.Of(step.Action, step.Input); {
			case step.Action == evaluate.ActionRespond:
				report, reportAt = report+"\n\n"+step.Output, i
			case act.Closes():
				report, reportAt = report+"\n\n"+step.Reasoning+"\n\n"+act.Text(), i
			case step.IsCall():
				run.Call(i, &act, wording.Read(step.Reasoning), step.Output)
				report = ""
			}
		}
		run.Finish(reportAt, wording.Read(report))
		runs = append(runs, run)
	}
	return runs
}
