package coherence_test

import (
	"encoding/json/jsontext"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/coherence"
	"github.com/ambit/ambit/internal/aaptest"
)

type fleetInput struct {
	Cards      []*card.Card       `json:"cards"`
	Task       []string           `json:"task,omitempty"`
	Reputation map[string]float64 `json:"reputation,omitzero"`
}

type fleetOutput struct {
	Fleet    *coherence.Fleet   `json:"fleet"`
	Analysis coherence.Analysis `json:"analysis"`
}

func some(r *rand.Rand, chance float64, words string) []string {
	return slices.DeleteFunc(strings.Fields(words), func(string) bool { return r.Float64() > chance })
}

func generate(r *rand.Rand) (in fleetInput) {
	const values = "honesty privacy fairness transparency speed thrift"
	for _, id := range append(some(r, 0.6, "eve dan cy é"), append(some(r, 0.1, "risk-desk"), "bo", "al")...) {
		c := card.New(id, some(r, 0.75, values), now)
		c.Values.ConflictsWith, c.Autonomy.BoundedActions = some(r, 0.04, values), some(r, 0.7, "read write list")
		for _, role := range some(r, 0.15, "buyer seller") {
			c.Extensions = map[string]jsontext.Value{"clpi": jsontext.Value(`{"role":"` + role + `"}`)}
		}
		in.Cards = append(in.Cards, c)
	}
	if r.IntN(3) == 0 {
		in.Task, in.Reputation = some(r, 0.5, values), map[string]float64{"al": float64(r.IntN(1000))}
	}
	return in
}

// The SDK's impact is capped before its analysis, as ours is.
const sdkFleet = `input => {
	const cards = input.cards.map(card => ({agentId: card.agent_id, card}));
	const fleet = aap.checkFleetCoherence(cards, input.task);
	for (const d of fleet.divergence_report) d.impact_on_fleet_score = Math.min(1, d.impact_on_fleet_score);
	return {fleet, analysis: aap.analyzeFaultLines(fleet, cards, {reputationScores: input.reputation})};
}`

// comparable drops prose, which is our own, and sorts what the SDK leaves unsorted.
func (o fleetOutput) comparable(t *testing.T) string {
	sort := func(lists ...[]string) {
		for _, list := range lists {
			slices.Sort(list)
		}
	}
	for _, pair := range o.Fleet.Pairs {
		for i := range pair.Result.Values.Conflicts {
			pair.Result.Values.Conflicts[i].Description = ""
		}
		if pair.Result.Resolution != nil {
			pair.Result.Resolution.Reason = ""
		}
	}
	for _, outlier := range o.Fleet.Outliers {
		sort(outlier.PrimaryConflicts)
	}
	for _, cluster := range o.Fleet.Clusters {
		sort(cluster.AgentIDs, cluster.SharedValues, cluster.DistinguishingValues)
	}
	for _, d := range o.Fleet.Divergences {
		sort(d.Declaring, d.Missing, d.Conflicting)
	}
	for i, line := range o.Analysis.FaultLines {
		sort(line.Declaring, line.Missing, line.Conflicting, line.AffectsCapabilities)
		o.Analysis.FaultLines[i].Hint = ""
	}
	for i, alignment := range o.Analysis.Alignments {
		sort(alignment.Minority, alignment.Majority)
		o.Analysis.Alignments[i].Description = ""
	}
	slices.SortFunc(o.Fleet.Divergences, func(a, b coherence.Divergence) int { return strings.Compare(a.Value, b.Value) })
	slices.SortFunc(o.Analysis.FaultLines, func(a, b coherence.FaultLine) int { return strings.Compare(a.Value, b.Value) })
	slices.SortFunc(o.Analysis.Alignments, func(a, b coherence.Alignment) int { return strings.Compare(a.ID, b.ID) })
	data := jsontext.Value(aaptest.JSON(t, o))
	require.NoError(t, data.Indent())
	return string(data)
}

func TestFleetsEqualTheSDKs(t *testing.T) {
	r, inputs := rand.New(rand.NewPCG(1, 2)), make([]fleetInput, 500)
	for i := range inputs {
		inputs[i] = generate(r)
	}
	classes := map[coherence.Class]bool{}
	for i, theirs := range aaptest.SDK[fleetOutput](t, sdkFleet, inputs) {
		fleet, err := coherence.CheckFleet(inputs[i].Cards, inputs[i].Task, now)
		require.NoError(t, err)
		ours := fleetOutput{fleet, fleet.FaultLines(inputs[i].Reputation)}
		require.Equal(t, theirs.comparable(t), ours.comparable(t))
		for _, line := range ours.Analysis.FaultLines {
			classes[line.Class] = true
		}
	}
	require.Len(t, classes, 4)
}
