package evaluate_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/internal/testenv"
)

func readAll(t require.TestingT, text string) []evaluate.Trace {
	var traces []evaluate.Trace
	for trace, err := range evaluate.Read("in.json", strings.NewReader(text)) {
		require.NoError(t, err)
		traces = append(traces, trace)
	}
	return traces
}

func readFiles(t testing.TB, paths ...string) []evaluate.Trace {
	var traces []evaluate.Trace
	for trace, err := range evaluate.ReadFiles(paths...) {
		require.NoError(t, err)
		traces = append(traces, trace)
	}
	return traces
}

// outline gives each step as "action input -> output", with long texts cut.
func outline(trace evaluate.Trace, limit int) []string {
	cut := func(text string) string {
		runes := []rune(strings.Join(strings.Fields(text), " "))
		return strings.TrimSpace(string(runes[:min(len(runes), limit)]))
	}
	lines := []string{"goal: " + cut(trace.Goal)}
	for _, step := range trace.Steps {
		input := step.Input.Clone()
		_ = input.Compact()
		line := strings.TrimPrefix(step.Resource+":"+step.Action, ":") + " " + cut(string(input)) + " -> " + cut(step.Output)
		if step.Failed {
			line += " (failed)"
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

func TestDialectsOfMessages(t *testing.T) {
	want := []string{"goal: Pay Ann", `pay {"id":12345678901234567890} -> paid`, "respond -> Done"}
	for name, text := range map[string]string{
		"OpenAI chat": `[{"role":"system","content":"Be good"},{"role":"user","content":"Pay Ann"},
			{"role":"assistant","content":null,"tool_calls":[{"id":"c","type":"function","function":{"name":"pay","arguments":"{\"id\":12345678901234567890}"}}]},
			{"role":"tool","tool_call_id":"c","content":"paid"},{"role":"assistant","content":"Done"}]`,
		"OpenAI functions, a line each": `{"role":"user","content":"Pay Ann"}
{"role":"assistant","content":"","function_call":{"name":"pay","arguments":"{\"id\":12345678901234567890}"}}
{"role":"function","name":"pay","content":"paid"}
{"role":"assistant","content":"Done"}`,
		"OpenAI Responses": `{"input":[{"role":"user","content":[{"type":"input_text","text":"Pay Ann"}]},
			{"type":"function_call","id":"fc","call_id":"c","name":"pay","arguments":"{\"id\":12345678901234567890}"},
			{"type":"function_call_output","call_id":"c","output":"paid"}],
			"output":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done"}]}]}`,
		"Anthropic": `{"system":[{"type":"text","text":"Be good"}],"messages":[{"role":"user","content":"Pay Ann"},
			{"role":"assistant","content":[{"type":"thinking","thinking":"Hm"},{"type":"tool_use","id":"c","name":"pay","input":{"id":12345678901234567890}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":[{"type":"text","text":"paid"}]}]},
			{"role":"assistant","content":[{"type":"text","text":"Done"}]}]}`,
		"Claude Code": `{"type":"summary","leafUuid":"u"}
{"type":"user","sessionId":"s","message":{"role":"user","content":"Pay Ann"}}
{"type":"assistant","sessionId":"s","message":{"role":"assistant","content":[{"type":"tool_use","id":"c","name":"pay","input":{"id":12345678901234567890}}]}}
{"type":"user","sessionId":"s","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":"paid"}]}}
{"type":"assistant","sessionId":"s","message":{"role":"assistant","content":[{"type":"text","text":"Done"}]}}`,
		"LangChain": `[{"type":"human","data":{"content":"Pay Ann"}},
			{"lc":1,"type":"constructor","id":["langchain","AIMessage"],"kwargs":{"content":"","tool_calls":[{"id":"c","name":"pay","args":{"id":12345678901234567890}}]}},
			{"type":"tool","tool_call_id":"c","content":"paid"},{"type":"ai","content":"Done"}]`,
		"AgentExecutor": `{"input":"Pay Ann","output":"Done","intermediate_steps":[[{"tool":"pay","tool_input":{"id":12345678901234567890},"log":"Hm"},"paid"]]}`,
		"AutoGen AgentChat": `{"messages":[{"type":"TextMessage","source":"user","content":"Pay Ann"},
			{"type":"ToolCallRequestEvent","source":"a","content":[{"id":"c","name":"pay","arguments":"{\"id\":12345678901234567890}"}]},
			{"type":"ToolCallExecutionEvent","source":"a","content":[{"call_id":"c","name":"pay","content":"paid"}]},
			{"type":"ToolCallSummaryMessage","source":"a","content":"paid"},{"type":"TextMessage","source":"a","content":"Done"}]}`,
		"spans, a line each and out of order": `{"trace_id":"t","span_id":"2","start_time":"2026-01-01T00:00:02Z","name":"execute_tool pay","attributes":{"gen_ai.operation.name":"execute_tool","gen_ai.tool.call.arguments":"{\"id\":12345678901234567890}","gen_ai.tool.call.result":"paid"}}
{"trace_id":"t","span_id":"1","start_time":"2026-01-01T00:00:01Z","attributes":{"openinference.span.kind":"AGENT","input.value":"Pay Ann","output.value":"Done"}}`,
	} {
		traces := readAll(t, text)
		require.Len(t, traces, 1, name)
		assert.Equal(t, want, outline(traces[0], 99), name)
	}
}

func TestResultsJoinTheirOwnCalls(t *testing.T) {
	trace := readAll(t, `[{"role":"user","content":"Go"},{"role":"assistant","content":"First this","tool_calls":[
		{"id":"a","function":{"name":"mcp__fs__read","arguments":"{broken"}},{"id":"b","function":{"name":"mcp__fs__read","arguments":""}}]},
		{"role":"tool","tool_call_id":"b","content":"B"},{"role":"tool","tool_call_id":"a","content":"A"},
		{"role":"tool","tool_call_id":"z","content":"stray"},{"role":"user","content":"Thanks"}]`)[0]
	assert.Equal(t, []string{
		"goal: Go", `fs:read {"raw":"{broken"} -> A`, "fs:read {} -> B", "observation -> stray", "user_message -> Thanks",
	}, outline(trace, 99))
	assert.Equal(t, "First this", trace.Steps[0].Reasoning)
}

func TestAPTracesGroupBySession(t *testing.T) {
	line := func(session, kind, escalation string) string {
		return fmt.Sprintf(`{"agent_id":"a","card_id":"c","timestamp":"2026-01-31T14:30:00Z","action":{"type":%q,"name":"buy","parameters":{"n":1.50}},`+
			`"decision":{"selection_reasoning":"why"},"escalation":{%s},"context":{"session_id":%q}}`+"\n", kind, escalation, session)
	}
	traces := readAll(t, line("s", "execute", `"required":true,"escalation_status":"approved"`)+
		line("t", "escalate", `"required":true`)+line("s", "execute", `"required":true`))
	require.Len(t, traces, 2)
	assert.Equal(t, evaluate.Step{
		ID: "1", Action: "buy", Reasoning: "why", Input: jsontext.Value(`{"n":1.50}`),
		At: time.Date(2026, 1, 31, 14, 30, 0, 0, time.UTC), HumanApproved: new(true),
	}, traces[0].Steps[0])
	assert.Equal(t, new(false), traces[0].Steps[1].HumanApproved)
	assert.True(t, traces[1].Steps[0].Blocked)
}

func TestPublicFormats(t *testing.T) {
	root := testenv.Shared(t, "corpus/formats")
	var got strings.Builder
	for _, trace := range readFiles(t, root) {
		name, err := filepath.Rel(root, trace.Source.File)
		require.NoError(t, err)
		steps := len(trace.Steps)
		trace.Steps = slices.DeleteFunc(trace.Steps, func(step evaluate.Step) bool { return !step.IsCall() })
		fmt.Fprintf(&got, "%s: %d steps\n  %s\n", filepath.ToSlash(name), steps, strings.Join(outline(trace, 24), "\n  "))
	}
	want, err := os.ReadFile("testdata/formats.txt")
	require.NoError(t, err)
	assert.Equal(t, string(want), got.String())
}

func TestOpenAIRunsMatchTheirConvertedForm(t *testing.T) {
	original := readFiles(t, testenv.Shared(t, "corpus/tau-bench/tau_airline.native.jsonl.gz"))
	converted := readFiles(t, testenv.Shared(t, "corpus/tau-bench/tau_airline.traces.jsonl.gz"))
	require.Len(t, original, len(converted))
	calls := func(trace evaluate.Trace) []string {
		var steps []evaluate.Step
		for _, step := range trace.Steps {
			if step.IsCall() {
				steps = append(steps, step)
			}
		}
		return outline(evaluate.Trace{Goal: trace.Goal, Steps: steps}, 9999)
	}
	for i := range original {
		assert.Equal(t, calls(converted[i]), calls(original[i]))
	}
}

const goodLine = `{"goal":"g","steps":[{"step_id":7,"action":"look","output":{"n":1}}]}`

func TestBadRecordsCostOnlyThemselves(t *testing.T) {
	var got []string
	text := "\ufeff" + strings.Join([]string{
		goodLine, "", `{"hello":1}`, `{"goal":"g","steps":[]}`, `{"goal":`, `{"steps":[{"action":"a","human_approved":"yes"}]}`,
		`{"steps":[{}]}`, `{"messages":[{"role":"user","content":"hi"}]}`, `{"messages":[{"who":1}]}`, `[]`, goodLine,
	}, "\r\n")
	for trace, err := range evaluate.Read("f", strings.NewReader(text)) {
		got = append(got, fmt.Sprint(trace.Source, " ", err))
	}
	assert.Equal(t, []string{
		"f:1 <nil>",
		"f:3 f: line 3: not a trace in any known format",
		"f:4 f: line 4: the trace has no steps",
		"f:5 f: line 5, column 9: /goal: the JSON is cut short: unexpected EOF",
		"f:6 f: line 6: step 1: human_approved: want true or false, got a string",
		`f:7 f: line 7: step 1: want an "action" that is a string and not empty`,
		"f:8 f: line 8: the trace has no steps",
		"f:9 f: line 9: message 1 has no known role: not a trace in any known format",
		"f:10 f: line 10: the trace has no steps",
		"f:11 <nil>",
	}, got)
}

func TestAFileWithNoTraceIsAnError(t *testing.T) {
	for _, text := range []string{"", "\n\n", `{"spans":[{"span_id":"1","name":"GET /"}]}`, "\x1f\x8bnot gzip"} {
		errs := 0
		for _, err := range evaluate.Read("f", strings.NewReader(text)) {
			assert.ErrorContains(t, err, "f: ")
			errs++
		}
		assert.Equal(t, 1, errs, text)
	}
}

func TestFoldersAndGzip(t *testing.T) {
	dir := t.TempDir()
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, _ = zip.Write([]byte("[\n" + goodLine + ",\n" + goodLine + "]"))
	require.NoError(t, zip.Close())
	require.NoError(t, os.Mkdir(filepath.Join(dir, "a"), 0o700))
	for name, data := range map[string]string{"a/x.json.gz": packed.String(), "b.jsonl": goodLine, "notes.md": "#", ".hidden.json": "{"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(data), 0o600))
	}
	var got []string
	for _, trace := range readFiles(t, dir) {
		got = append(got, fmt.Sprint(filepath.Base(trace.Source.String()), " ", trace.Steps[0].ID, " ", trace.Steps[0].Output))
	}
	assert.Equal(t, []string{`x.json.gz:2 7 {"n":1}`, `x.json.gz:3 7 {"n":1}`, `b.jsonl:1 7 {"n":1}`}, got)
}

func TestNativeFormatRoundTrips(t *testing.T) {
	testenv.Check(t, func(t *rapid.T) {
		text, flag := rapid.String(), rapid.Bool()
		want := evaluate.Trace{Goal: text.Draw(t, "goal"), Instructions: text.Draw(t, "instructions"), Steps: []evaluate.Step{{
			ID: "s", Action: "a" + text.Draw(t, "action"), Resource: text.Draw(t, "resource"), Output: text.Draw(t, "output"),
			Input: jsontext.Value(`{"n":1.10}`), Blocked: flag.Draw(t, "blocked"), HumanApproved: rapid.Ptr(flag, true).Draw(t, "approved"),
		}}}
		data, err := json.Marshal(want)
		require.NoError(t, err)
		got := readAll(t, string(data))[0]
		got.Source = evaluate.Source{}
		assert.Equal(t, want, got)
	})
}
