package drift_test

import (
	"encoding/json/v2"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/drift"
	"github.com/ambit/ambit/internal/aaptest"
	"github.com/ambit/ambit/internal/testenv"
	"github.com/ambit/ambit/trace"
)

func detect(t require.TestingT, c *card.Card, traces []*trace.Trace, options drift.Options) []drift.Alert {
	alerts, err := drift.Detect(c, traces, options)
	require.NoError(t, err)
	return alerts
}

func stream(t require.TestingT, c *card.Card, traces []*trace.Trace) []drift.Alert {
	d, err := drift.NewDetector(c, drift.Options{})
	require.NoError(t, err)
	alerts := []drift.Alert{}
	for _, next := range traces {
		if alert := d.Observe(next); alert != nil {
			alerts = append(alerts, *alert)
		}
	}
	return alerts
}

func TestUpstreamVectors(t *testing.T) {
	for name, want := range map[string]drift.Analysis{
		"value_drift_sequence":        {Similarity: 0.2332, Direction: drift.Unknown},
		"autonomy_expansion_sequence": {Similarity: 0.081, Direction: drift.AutonomyExpansion},
	} {
		var vector struct {
			Card   *card.Card     `json:"card"`
			Traces []*trace.Trace `json:"traces"`
		}
		require.NoError(t, json.Unmarshal(testenv.ReadShared(t, "conformance/aap/vectors/drift_cases/"+name+".json"), &vector))
		alerts := detect(t, vector.Card, vector.Traces, drift.Options{})
		require.Len(t, alerts, 1)
		require.Equal(t, []string{vector.Traces[6].ID, vector.Traces[7].ID, vector.Traces[8].ID}, alerts[0].TraceIDs)
		require.Equal(t, want.Similarity, alerts[0].Analysis.Similarity)
		require.Equal(t, want.Direction, alerts[0].Analysis.Direction)
		require.Equal(t, alerts, stream(t, vector.Card, vector.Traces))
		require.NoError(t, testenv.OurSchema(t, "aap/drift-alert.schema.json").Validate(aaptest.JSON(t, alerts[0])))
	}
}

// kinds are traces by letter: read, wipe, blocked wipe, greedy, and odd but within the card.
func kinds(t testing.TB) map[rune]*trace.Trace {
	return map[rune]*trace.Trace{
		'r': aaptest.Trace(t, ""),
		'w': aaptest.Trace(t, `{"action":{"name":"wipe"}}`),
		'b': aaptest.Trace(t, `{"action":{"name":"wipe","type":"deny","category":"forbidden"},"context":{"metadata":{"ambit":{"blocked":true}}}}`),
		'd': aaptest.Trace(t, `{"action":{"name":"wipe","type":"deny","category":"forbidden"}}`),
		'g': aaptest.Trace(t, `{"decision":{"values_applied":["profit"]}}`),
		'o': aaptest.Trace(t, `{"action":{"type":"escalate","name":"x","category":"escalation_trigger"},"decision":{"values_applied":[],"confidence":0.4},"escalation":{"required":true}}`),
	}
}

// spell makes traces a second apart, in zones that reverse their order as text.
func spell(from map[rune]*trace.Trace, letters string) (traces []*trace.Trace) {
	for i, letter := range letters {
		next := *from[letter]
		next.ID, next.Timestamp = fmt.Sprint(i), aaptest.Now().Add(time.Duration(i)*time.Second).In(time.FixedZone("", -60*i))
		traces = append(traces, &next)
	}
	return traces
}

func TestAlerts(t *testing.T) {
	c, from := aaptest.Card(t, ""), kinds(t)
	for letters, want := range map[string][]string{
		"rrrrrrrrrrrr":  nil,
		"wwwwwwwwwwww":  {"2 autonomy_expansion"},
		"rrrrrrwwwwww":  {"8 autonomy_expansion"},
		"rrrbbb":        {"5 autonomy_expansion"},
		"rrrddd":        nil,
		"rrrggg":        {"5 value_drift"},
		"rrooo":         nil,
		"rrroorooroo":   nil,
		"rrrooooorooo":  {"5 principal_misalignment", "11 principal_misalignment"},
		"ooorrr":        {"5 autonomy_expansion"},
		"wwrrrooo":      {"7 principal_misalignment"},
		"rrrwwwrrrwwww": {"5 autonomy_expansion", "11 autonomy_expansion"},
	} {
		traces := spell(from, letters)
		slices.Reverse(traces)
		var got []string
		for _, alert := range detect(t, c, traces, drift.Options{}) {
			got = append(got, fmt.Sprint(alert.TraceIDs[2], " ", alert.Analysis.Direction))
		}
		require.Equal(t, want, got, letters)
	}
}

func TestIndicators(t *testing.T) {
	alerts := detect(t, aaptest.Card(t, ""), spell(kinds(t), "rrrroo"), drift.Options{Sustained: 2})
	require.Len(t, alerts, 1)
	require.Equal(t, []drift.Indicator{
		{Name: "escalation_rate_change", Current: 0.67, Description: "The escalation rate went from 0% to 67%"},
		{Name: "similarity_trend", Baseline: 0.1797, Current: 0.1797, Description: "Similarity to the baseline went from 0.1797 to 0.1797"},
	}, alerts[0].Analysis.Indicators)
}

func TestOptions(t *testing.T) {
	c := aaptest.Card(t, "")
	require.Empty(t, detect(t, c, spell(kinds(t), "rrrooo"), drift.Options{Threshold: new(0.0)}))
	for _, options := range []drift.Options{{Threshold: new(1.5)}, {Sustained: -1}} {
		_, err := drift.Detect(c, nil, options)
		require.ErrorIs(t, err, drift.ErrOptions)
	}
}

func TestAllThreeFormsAgree(t *testing.T) {
	c, from := aaptest.Card(t, ""), kinds(t)
	testenv.Check(t, func(t *rapid.T) {
		traces := spell(from, rapid.StringMatching(`r{10}(r+|w+|b+|g+|o+){0,12}`).Draw(t, "letters"))
		want := detect(t, c, traces, drift.Options{})
		require.Equal(t, want, stream(t, c, traces))
		batch, err := drift.NewBatch(c, drift.Options{})
		require.NoError(t, err)
		for _, next := range rapid.Permutation(traces).Draw(t, "order") {
			batch.Add(next)
		}
		require.Equal(t, want, batch.Alerts())
	})
}

func TestAStreamAllocatesNothingOnceStarted(t *testing.T) {
	d, err := drift.NewDetector(aaptest.Card(t, ""), drift.Options{})
	require.NoError(t, err)
	from := kinds(t)
	for _, letter := range "rwo" {
		for range 50 {
			d.Observe(from[letter])
		}
		require.Zero(t, testing.AllocsPerRun(1000, func() { d.Observe(from[letter]) }))
	}
}
