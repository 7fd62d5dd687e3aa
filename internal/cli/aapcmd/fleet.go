package aapcmd

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/coherence"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/strictjson"
)

type fleet struct {
	comparison
	reputationPath string
}

type fleetReport struct {
	*coherence.Fleet
	Analysis coherence.Analysis `json:"analysis"`
}

func newFleet(c *console.Console) *cobra.Command {
	f := &fleet{Console: c}
	command := &cobra.Command{
		Use:   "fleet CARDS...",
		Short: "Compare many agents' cards: clusters, outliers and fault lines",
		Long: `Compare many agents' cards: clusters, outliers and fault lines. A folder means its *.json files.
The exit status is 1 unless every pair may proceed.`,
		Example: `  ambit aap fleet cards/
  ambit aap fleet shopper.json vendor.json auditor.json --json`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error { return f.run(paths) },
	}
	f.addTo(command)
	command.Flags().StringVar(&f.reputationPath, "reputation", "", "a JSON `file` that gives agent ids a score from 0 to 1000, to scale impacts")
	return command
}

func (f *fleet) run(paths []string) error {
	if err := mustExist(paths...); err != nil {
		return err
	}
	reputation, err := f.reputation()
	if err != nil {
		return err
	}
	cards, complete := f.readCards(paths)
	result, err := coherence.CheckFleet(cards, splitList(f.taskValues), f.at.orNow())
	if err != nil {
		return err
	}
	report := fleetReport{result, result.FaultLines(reputation)}
	if !f.asJSON {
		f.print(report)
	} else if err := f.JSON(report); err != nil {
		return err
	}
	return exitUnless(complete && result.Proceed())
}

func (f *fleet) reputation() (scores map[string]float64, err error) {
	if f.reputationPath == "" {
		return nil, nil
	}
	if err := mustExist(f.reputationPath); err != nil {
		return nil, err
	}
	data, err := f.Read(f.reputationPath)
	if err != nil {
		return nil, err
	}
	err = strictjson.Unmarshal(data, &scores)
	return scores, console.InFile(f.reputationPath, err)
}

func (f *fleet) readCards(paths []string) (cards []*card.Card, complete bool) {
	complete = true
	for _, path := range paths {
		for _, file := range jsonFiles(path) {
			if c, err := readCard(f.Console, file); err != nil {
				f.Notef("%v", err)
				complete = false
			} else {
				cards = append(cards, c)
			}
		}
	}
	return cards, complete
}

// jsonFiles is a folder's *.json files. Anything else is left for reading to judge.
func jsonFiles(path string) (files []string) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return []string{path}
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	return files
}

func (f *fleet) print(r fleetReport) {
	f.Printf("%s Fleet score: %.4f over %s (from %.4f to %.4f)\n", mark(f.Console, r.Proceed()), r.Score, count(r.PairCount, "pair"), r.MinPairScore, r.MaxPairScore)
	for _, cluster := range r.Clusters {
		f.Printf("Cluster %d: %s; shared values: %s\n", cluster.ID, list(cluster.AgentIDs), list(cluster.SharedValues))
	}
	for _, outlier := range r.Outliers {
		f.Printf("Outlier: %s, mean score %.4f; conflicts: %s\n", safetext.Line(outlier.AgentID), outlier.MeanScore, list(outlier.PrimaryConflicts))
	}
	for _, pair := range r.Pairs {
		if resolution := pair.Result.Resolution; resolution != nil {
			f.Printf("%s\n", safetext.Line(fmt.Sprintf("Pair %s and %s: %s", pair.A, pair.B, resolution.Reason)))
		}
	}
	for _, line := range r.Analysis.FaultLines {
		f.Printf("Fault line [%s] %s: %s\n", line.Severity, line.Class, safetext.Line(line.Hint))
	}
	for _, alignment := range r.Analysis.Alignments {
		f.Printf("Alignment [%s]: %s\n", alignment.Severity, safetext.Line(alignment.Description))
	}
}
