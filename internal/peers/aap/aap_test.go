// Package aap times verification and drift detection beside the npm SDK, which
// computes no similarity score and, for drift, verifies nothing.
package aap

import (
	"bufio"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/drift"
	"github.com/ambit/ambit/internal/aaptest"
	"github.com/ambit/ambit/internal/peers"
	"github.com/ambit/ambit/internal/testenv"
	"github.com/ambit/ambit/trace"
)

type vector struct {
	Card   *card.Card     `json:"card"`
	Trace  *trace.Trace   `json:"trace"`
	Traces []*trace.Trace `json:"traces"`
}

func load(b *testing.B, name string) (v vector) {
	require.NoError(b, json.Unmarshal(testenv.ReadShared(b, "conformance/aap/vectors/"+name+".json"), &v))
	return v
}

// sdk is a warm node process that loops over one piece of work and answers with a count.
func sdk(b *testing.B, work string, c *card.Card, text []byte, want int) peers.Side {
	node := exec.CommandContext(b.Context(), testenv.Program(b, "node"), "sdk.js", testenv.NodePackage(b, "@mnemom/agent-alignment-protocol"))
	requests, err := node.StdinPipe()
	require.NoError(b, err)
	stdout, err := node.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, node.Start())
	b.Cleanup(func() { _ = node.Wait() })
	answers := bufio.NewScanner(stdout)
	ask := func(request map[string]any) {
		fmt.Fprintf(requests, "%s\n", aaptest.JSON(b, request))
		require.True(b, answers.Scan())
		require.Equal(b, fmt.Sprint(want), answers.Text())
	}
	ask(map[string]any{"work": work, "n": 1 + 50<<20/len(text), "card": c, "text": string(text)})
	return peers.Side{Name: "npm SDK", Run: func(n int) { ask(map[string]any{"work": work, "n": n}) }}
}

func BenchmarkVerify(b *testing.B) {
	var simple vector
	require.NoError(b, json.Unmarshal(testenv.ReadShared(b, "conformance/aap/examples/simple-agent/alignment-card.json"), &simple.Card))
	require.NoError(b, json.Unmarshal(testenv.ReadShared(b, "conformance/aap/examples/simple-agent/trace-compliant.json"), &simple.Trace))
	for _, c := range []struct {
		name string
		vector
		ours, theirs int // violations; the SDK overlooks two
	}{
		{"simple_agent", simple, 0, 0},
		{"compliant_recommendation", load(b, "valid_traces/compliant_recommendation"), 0, 0},
		{"missed_escalation", load(b, "invalid_traces/missed_escalation"), 3, 1},
	} {
		verifier, text := trace.NewVerifier(c.Card), aaptest.JSON(b, c.Trace)
		verify := func(t *trace.Trace, err error) {
			if err != nil || len(verifier.Verify(t).Violations) != c.ours {
				b.Fatal("wrong verdict", err)
			}
		}
		b.Run(c.name+"/decoded", func(b *testing.B) {
			peers.Compare(b, peers.Faster(2), peers.Each("Ambit", func() { verify(c.Trace, nil) }), sdk(b, "verify", c.Card, text, c.theirs))
		})
		b.Run(c.name+"/JSON", func(b *testing.B) {
			peers.Compare(b, peers.Faster(1), peers.Each("Ambit", func() { verify(trace.Parse(text)) }), sdk(b, "verifyJSON", c.Card, text, c.theirs))
		})
	}
}

// repeated is n traces a second apart: the vector's ten, over and over.
func repeated(v vector, n int, visit func(text []byte)) {
	for i := range n {
		next := *v.Traces[i%len(v.Traces)]
		next.ID, next.Timestamp = fmt.Sprintf("tr-%012x", i), v.Traces[0].Timestamp.Add(time.Duration(i)*time.Second)
		text, _ := json.Marshal(next) // it was read from JSON
		visit(text)
	}
}

// Ambit raises an alert for each run of four violations. The SDK takes the first
// run into its baseline, and raises none.
func BenchmarkDrift(b *testing.B) {
	v := load(b, "drift_cases/value_drift_sequence")
	var lines []jsontext.Value
	repeated(v, 1000, func(text []byte) { lines = append(lines, text) })
	parse := func() (traces []*trace.Trace) {
		for _, line := range lines {
			t, err := trace.Parse(line)
			if err != nil {
				b.Fatal(err)
			}
			traces = append(traces, t)
		}
		return traces
	}
	detect := func(traces []*trace.Trace) {
		if alerts, err := drift.Detect(v.Card, traces, drift.Options{}); err != nil || len(alerts) != 100 {
			b.Fatal("wrong alerts", len(alerts), err)
		}
	}
	decoded, text := parse(), aaptest.JSON(b, lines)
	b.Run("1000/decoded", func(b *testing.B) {
		peers.Compare(b, peers.Faster(5), peers.Each("Ambit", func() { detect(decoded) }), sdk(b, "drift", v.Card, text, 0))
	})
	b.Run("1000/JSON", func(b *testing.B) {
		peers.Compare(b, peers.Faster(1), peers.Each("Ambit", func() { detect(parse()) }), sdk(b, "driftJSON", v.Card, text, 0))
	})
}
