package learn_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/internal/testenv"
	"github.com/ambit/ambit/learn"
)

func someText() *rapid.Generator[string] {
	piece := rapid.SampledFrom([]string{
		"/", "/", "/data/", "/srv/a/", "a", "b.txt", "..", ".", "*", "[a]", "{a,b}", "!", "%2e", `\`, " ", "\n", "~", "é", "?", "#", ":", ",", "12", "-0.5",
		"https://", "www.", "a.example", ":8080", "x@", "y@a.example", "DE89370400440532013000", "git status", "ls ", "rm ", "&& ", "$(", "[REDACTED]",
	})
	return rapid.Map(rapid.SliceOfN(piece, 0, 4), func(pieces []string) string { return strconv.Quote(strings.Join(pieces, "")) })
}

func someValue(t *rapid.T, depth int) string {
	switch kind := rapid.IntRange(0, 9).Draw(t, "kind"); {
	case kind == 0 && depth > 0:
		return someObject(t, depth-1)
	case kind == 1 && depth > 0:
		return "[" + someValue(t, depth-1) + "," + someValue(t, depth-1) + "]"
	case kind <= 3:
		return rapid.SampledFrom([]string{"null", "true", "[]", "{}", "0", "-0", "7", "7.0", "-3", "1e3", "0.001", "9007199254740993"}).Draw(t, "scalar")
	}
	return someText().Draw(t, "text")
}

func someObject(t *rapid.T, depth int) string {
	name := rapid.SampledFrom([]string{"to", "To", "path", "url", "URL", "body", "amount", "id", "x", "x.to", "command", "password"})
	var members []string
	for _, name := range rapid.SliceOfNDistinct(name, 0, 3, rapid.ID).Draw(t, "names") {
		members = append(members, strconv.Quote(name)+":"+someValue(t, depth))
	}
	return "{" + strings.Join(members, ",") + "}"
}

// checkDraft holds a draft to its word: of the calls that ran, it holds up no more than it reports.
func checkDraft(t *testing.T, rt require.TestingT, traces ...evaluate.Trace) {
	draft, err := learn.Learn(t.Context(), stream(traces...))
	if errors.Is(err, learn.ErrNoCalls) {
		return
	}
	require.NoError(rt, err)
	contract, text := learnt(rt, draft)
	allowed, reasons := 0, []string{}
	for _, call := range replay(t, contract, traces...) {
		if call.Decision == authority.Allow || call.Rule == "guard" && !strings.Contains(call.Reasons[0], "only in case") {
			allowed++
		} else {
			reasons = append(reasons, call.Reasons...)
		}
	}
	require.GreaterOrEqual(rt, allowed, draft.Calls, "%s\n%s", text, reasons)
}

func TestEveryCallThatTaughtIsAllowed(t *testing.T) {
	action := rapid.SampledFrom([]string{"get_a", "get_b", "get_c", "read_file", "update_note", "send_message", "send_message", "bash"})
	testenv.Check(t, func(rt *rapid.T) {
		var trace evaluate.Trace
		for range rapid.IntRange(1, 12).Draw(rt, "calls") {
			trace.Steps = append(trace.Steps, evaluate.Step{Action: action.Draw(rt, "action"), Input: []byte(someObject(rt, 2)), Output: someText().Draw(rt, "output")})
		}
		checkDraft(t, rt, trace)
	})
}

func FuzzLearn(f *testing.F) {
	f.Add("send", `{"to":["a@b.example"],"body":"www.a.example"}`, `{"to":null,"amount":3}`)
	f.Add("read_file", `{"path":"/a/b/c.txt"}`, `{"path":"a/b","url":"https://a.example:1/x"}`)
	f.Add("bash", `{"command":"git status | wc"}`, `{"a":{"password":"hunter2hunter2"}}`)
	f.Fuzz(func(t *testing.T, action, first, second string) {
		checkDraft(t, t, evaluate.Trace{Steps: []evaluate.Step{{Action: action, Input: []byte(first), Output: second}, {Action: action, Input: []byte(second)}}})
	})
}

func TestTheCorpusPassesItsOwnContract(t *testing.T) {
	for _, name := range []string{"tau-bench/tau_airline", "assebench/assebench"} {
		var traces []evaluate.Trace
		for trace, err := range evaluate.ReadFiles(testenv.Shared(t, "corpus") + "/" + name + ".traces.jsonl.gz") {
			require.NoError(t, err)
			traces = append(traces, trace)
		}
		checkDraft(t, t, traces...)
	}
}
