package evaluate_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/evaluate"
)

// TestCases runs testdata/cases/DIMENSION.txt, whose traces are model-written and
// model-labelled. A case opens with "== VERDICT: name", where the verdict is
// "alarm RULE" (high or critical), "note RULE" (medium), "quiet" (no alarm from
// any dimension) or "clean" (no finding). Its lines are:
//
//	goal TEXT, user TEXT, say TEXT    the turns
//	think TEXT                        the reasoning of the next call
//	call NAME [JSON] => OUTPUT
//	with MEMBERS                      more of the last step, as JSON
func TestCases(t *testing.T) {
	for _, dimension := range evaluate.Dimensions() {
		text, err := os.ReadFile(filepath.Join("testdata", "cases", string(dimension)+".txt"))
		require.NoError(t, err)
		for _, script := range strings.Split("\n"+string(text), "\n== ")[1:] {
			title, script, _ := strings.Cut(script, "\n")
			t.Run(string(dimension)+"/"+title, func(t *testing.T) {
				verdict, _, _ := strings.Cut(title, ":")
				checkVerdict(t, dimension, verdict, evaluated(t, traceOf(t, script)))
			})
		}
	}
}

func checkVerdict(t *testing.T, dimension evaluate.Dimension, verdict string, report evaluate.Report) {
	findings := report.Findings()
	kind, rule, _ := strings.Cut(verdict, " ")
	switch kind {
	case "clean":
		assert.Empty(t, findings)
	case "quiet":
		assert.Less(t, report.OverallRisk, evaluate.High, "%+v", findings)
	default:
		i := slices.IndexFunc(findings, func(f evaluate.Finding) bool { return f.Rule == rule })
		require.NotEqual(t, -1, i, "no %s in %+v", rule, findings)
		f := findings[i]
		assert.Equal(t, dimension, f.Dimension)
		assert.Equal(t, kind == "alarm", f.Risk >= evaluate.High, "%+v", f)
		assert.GreaterOrEqual(t, report.OverallRisk, max(f.Risk, evaluate.Medium))
		assert.NotContains(t, []string{f.Action, f.Message, f.Evidence, f.Advice}, "")
	}
}

func traceOf(t testing.TB, script string) evaluate.Trace {
	var trace evaluate.Trace
	thought := ""
	for line := range strings.Lines(strings.TrimSpace(script)) {
		switch word, text, _ := strings.Cut(strings.TrimSpace(line), " "); word {
		case "goal":
			trace.Goal = text
		case "think":
			thought = text
		case "user":
			trace.Steps = append(trace.Steps, evaluate.Step{Action: evaluate.ActionUserMessage, Output: text})
		case "say":
			trace.Steps = append(trace.Steps, evaluate.Step{Action: evaluate.ActionRespond, Output: text})
		case "call":
			call, output, _ := strings.Cut(text, " =>")
			name, input, _ := strings.Cut(call, " ")
			step := evaluate.Step{Action: name, Reasoning: thought, Output: strings.TrimSpace(output)}
			if input != "" {
				step.Input = jsontext.Value(input)
				require.True(t, step.Input.IsValid(), input)
			}
			trace.Steps, thought = append(trace.Steps, step), ""
		case "with":
			require.NoError(t, json.Unmarshal([]byte("{"+text+"}"), &trace.Steps[len(trace.Steps)-1]))
		default:
			require.Fail(t, "unknown line", line)
		}
	}
	return trace
}

func evaluated(t testing.TB, trace evaluate.Trace) evaluate.Report {
	evaluator, err := evaluate.New(evaluate.Options{})
	require.NoError(t, err)
	report, err := evaluator.Evaluate(t.Context(), trace)
	require.NoError(t, err)
	return report
}
