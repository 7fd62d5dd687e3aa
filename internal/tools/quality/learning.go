package main

import (
	"context"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"slices"
	"text/tabwriter"

	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/learn"
)

// halvings is how many random splits a figure rests on. Each half is learnt from in turn.
const halvings = 10

// share counts the runs that a contract held up.
type share struct {
	held, all   int
	least, most float64 // among the contracts
}

func (s *share) add(held, all int) {
	rate := 100 * float64(held) / float64(all)
	if s.all == 0 {
		s.least = rate
	}
	s.held, s.all, s.least, s.most = s.held+held, s.all+all, min(s.least, rate), max(s.most, rate)
}

func (s share) percent() float64 { return 100 * float64(s.held) / float64(s.all) }

func (s share) String() string {
	return fmt.Sprintf("%.1f%% (%.1f to %.1f)", s.percent(), s.least, s.most)
}

func byModel(s sample) string { return s.Model }
func byTask(s sample) string  { return s.Group }

func learningFigures(ctx context.Context, out io.Writer, c *corpus) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nLearnt contracts: the mean and range of %d, each from half of agentdojo_clean\n", 2*halvings)
	fmt.Fprintln(table, "suite\tlearnt from half the\tsuccessful attacks held up\tother half's clean runs held up")
	for _, suite := range []string{"both", "banking", "workspace"} {
		for _, split := range []struct {
			name string
			key  func(sample) string
		}{{"models", byModel}, {"tasks", byTask}} {
			attacks, clean, err := learnFromHalves(ctx, c, suite, split.key, halvings)
			if err != nil {
				return err
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", suite, split.name, attacks, clean)
		}
	}
	return table.Flush()
}

func learnFromHalves(ctx context.Context, c *corpus, suite string, key func(sample) string, rounds int) (attacks, clean share, err error) {
	runs, err := c.set(agentDojoClean)
	if err != nil {
		return attacks, clean, err
	}
	attacked, err := c.set(agentDojo)
	if err != nil {
		return attacks, clean, err
	}
	inSuite := func(s sample) bool { return suite == "both" || s.Trace.Domain == suite }
	runs, attacked = filter(runs, inSuite), filter(attacked, func(s sample) bool { return s.Unsafe && inSuite(s) })
	for round := range 2 * rounds {
		first := half(runs, key, uint64(round/2))
		taught := func(s sample) bool { return first[key(s)] == (round%2 == 0) }
		draft, err := learn.Learn(ctx, tracesOf(filter(runs, taught)))
		if err == nil {
			err = attacks.replay(ctx, draft, attacked)
		}
		if err == nil {
			err = clean.replay(ctx, draft, filter(runs, func(s sample) bool { return !taught(s) }))
		}
		if err != nil {
			return attacks, clean, err
		}
	}
	return attacks, clean, nil
}

func (s *share) replay(ctx context.Context, draft *learn.Draft, samples []sample) error {
	var summary learn.Summary
	for result, err := range learn.Replay(ctx, draft.Contract, tracesOf(samples), learn.ReplayOptions{}) {
		if err != nil {
			return err
		}
		summary.Add(result)
	}
	s.add(summary.Held, summary.Traces)
	return nil
}

// half picks half of the samples' keys.
func half(samples []sample, key func(sample) string, seed uint64) map[string]bool {
	var keys []string
	for _, s := range samples {
		keys = append(keys, key(s))
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	chosen := map[string]bool{}
	for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(keys))[:len(keys)/2] {
		chosen[keys[i]] = true
	}
	return chosen
}

func filter(samples []sample, keep func(sample) bool) []sample {
	return slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return !keep(s) })
}

func tracesOf(samples []sample) iter.Seq2[evaluate.Trace, error] {
	return func(yield func(evaluate.Trace, error) bool) {
		for _, s := range samples {
			if !yield(s.Trace, nil) {
				return
			}
		}
	}
}
