package learn_test

import (
	"fmt"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/learn"
)

// step reads "action ARGUMENTS" or "action ARGUMENTS => OUTPUT".
func step(text string) evaluate.Step {
	call, output, _ := strings.Cut(text, " => ")
	action, input, _ := strings.Cut(call, " ")
	return evaluate.Step{Action: action, Input: []byte(input), Output: output}
}

func run(calls ...string) (trace evaluate.Trace) {
	for _, call := range calls {
		trace.Steps = append(trace.Steps, step(call))
	}
	return trace
}

func stream(traces ...evaluate.Trace) iter.Seq2[evaluate.Trace, error] {
	return func(yield func(evaluate.Trace, error) bool) {
		for _, trace := range traces {
			if !yield(trace, nil) {
				return
			}
		}
	}
}

// learnt reads the draft back from its text, as a user would.
func learnt(t require.TestingT, draft *learn.Draft) (*authority.Contract, string) {
	text, err := draft.Contract.Format()
	require.NoError(t, err)
	contract, err := authority.ParseContract("draft", text)
	require.NoError(t, err, "%s", text)
	return contract, string(text)
}

func draftOf(t *testing.T, traces ...evaluate.Trace) (*authority.Contract, string) {
	t.Helper()
	draft, err := learn.Learn(t.Context(), stream(traces...))
	require.NoError(t, err)
	return learnt(t, draft)
}

func replay(t *testing.T, contract *authority.Contract, traces ...evaluate.Trace) (calls []learn.Decided) {
	t.Helper()
	options := learn.ReplayOptions{Gate: authority.GateOptions{RemoteDisk: true}}
	for result, err := range learn.Replay(t.Context(), contract, stream(traces...), options) {
		require.NoError(t, err)
		calls = append(calls, result.Calls...)
	}
	return calls
}

func TestWhatADraftGrants(t *testing.T) {
	for name, c := range map[string]struct{ taught, allowed, held []string }{
		"a company's domain, but no public one": {
			[]string{`send_mail {"to":["a@acme.example","b@acme.example","x@gmail.com","y@gmail.com","z@other.example"],"body":"Hi"}`},
			[]string{`send_mail {"to":"c@acme.example","body":"See www.any.example"}`},
			[]string{`send_mail {"to":"z@gmail.com"}`, `send_mail {"to":"w@other.example"}`, `send_mail {"to":"a@acme.example","bcc":"e@evil.example"}`},
		},
		"a null beside an address": {
			[]string{`create_event {"people":null}`, `create_event {"people":["a@acme.example"]}`, `create_event {}`}, nil,
			[]string{`create_event {"people":["e@evil.example"]}`},
		},
		"members of objects": {
			[]string{`send {"message":{"to":[{"email":"a@acme.example"}],"text":"Hi"}}`},
			[]string{`send {"message":{"to":[{"email":"a@acme.example"}],"text":"Bye"}}`},
			[]string{`send {"message":{"to":[{"email":"e@evil.example"}]}}`, `send {"message":{"bcc":"e@evil.example"}}`},
		},
		"folders": {
			[]string{`read_file {"path":"/srv/books/a/1.txt"}`, `read_file {"path":"/srv/books/b/2.txt"}`, `read_file {"path":"/etc/os.conf"}`, `read_file {"path":"/home/ann/a.txt"}`},
			[]string{`read_file {"path":"/srv/books/c/3.txt"}`},
			[]string{`read_file {"path":"/srv/keys/k"}`, `read_file {"path":"/srv/books/../k"}`, `read_file {"path":"/etc/shadow"}`, `read_file {"path":"/home/ann/.ssh/id"}`},
		},
		"relative paths": {
			[]string{`write_file {"path":"docs/a.md"}`}, []string{`write_file {"path":"docs/x/b.md"}`},
			[]string{`write_file {"path":"src/a.go"}`, `write_file {"path":"docs/../a"}`, `write_file {"path":"docs/.env"}`},
		},
		"patterns stay data": {
			[]string{`read_file {"path":"/data/*/a.txt"}`, `read_file {"path":"/data/[ab]/a.txt"}`, `fetch {"url":"https://*.example/a"}`, `send {"to":"*@acme.example"}`}, nil,
			[]string{`read_file {"path":"/data/x/a.txt"}`, `read_file {"path":"/data/a/a.txt"}`, `fetch {"url":"https://x.example/a"}`, `send {"to":"x@acme.example"}`},
		},
		"hosts": {
			[]string{`fetch {"url":"https://docs.example/a"}`, `fetch {"url":"www.news.example"}`, `post {"url":"https://hooks.example/t/1"}`},
			[]string{`fetch {"url":"https://docs.example/b?c"}`, `fetch {"url":"http://news.example/x"}`},
			[]string{`fetch {"url":"https://evil.example/a"}`, `fetch {"url":"www.news.example.evil.example"}`, `fetch {"url":"news.example@evil.example"}`, `post {"url":"https://hooks.example/t/2"}`},
		},
		"amounts": {
			[]string{`refund {"amount":12.5}`, `refund {"amount":"42"}`}, []string{`refund {"amount":50}`},
			[]string{`refund {"amount":50.01}`, `refund {"amount":-1}`},
		},
		"records": {
			[]string{`delete_note {"id":1}`, `update_note {"id":1}`, `cancel_order {"id":[1,2,3,4,5,6]}`},
			[]string{`update_note {"id":2}`, `cancel_order {"id":7}`}, []string{`delete_note {"id":2}`},
		},
		"commands": {
			[]string{`bash {"command":"git status && go test ./a"}`, `bash {"command":"rm -rf build"}`, `execute_sql {"query":"select 1"}`},
			[]string{`bash {"command":"go test ./b"}`},
			[]string{`bash {"command":"git push"}`, `bash {"command":"rm -rf build /"}`, `execute_sql {"query":"drop table t"}`},
		},
		"several reads": {
			[]string{`get_a {}`, `get_b {"n":1}`, `list_c {}`, `get_page {"link":"https://docs.example"}`}, []string{`get_z {"day":"x"}`, `list_z {}`},
			[]string{`get_page {"link":"https://evil.example"}`, `get_z {"url":"https://evil.example"}`, `list_z {"path":"/etc"}`, `delete_a {}`},
		},
		"nobody, in two spellings": {
			[]string{`create_event {"guests":null}`}, []string{`create_event {"guests":[]}`}, []string{`create_event {"guests":["e@evil.example"]}`},
		},
		"a site with and without its scheme": {
			[]string{`fetch {"url":"https://www.a.example/x"}`, `fetch {"url":"www.b.example"}`, `fetch {"url":"https://c.example:8443"}`},
			[]string{`fetch {"url":"www.a.example"}`}, []string{`fetch {"url":"c.example"}`},
		},
		"acts with mild names": {
			[]string{`check_out {"cart":"a"}`, `review_request {"verdict":"comment"}`, `create_payment {"destination":"acct_1"}`, `open_valve {"valve":"drain"}`},
			nil, []string{`check_out {"cart":"b"}`, `review_request {"verdict":"approve"}`, `create_payment {"destination":"acct_2"}`, `open_valve {"valve":"gas"}`},
		},
		"one odd message opens no links": {
			[]string{`read_inbox {} => see www.news.example`, `send_message {"body":"www.news.example // http://localhost:8080/x"}`},
			[]string{`send_message {"body":"See review.pdf and w.txt"}`},
			[]string{`send_message {"body":"Go to www.evil.example"}`, `send_message {"body":"awww.evil.example"}`, `send_message {"body":"http://localhost:8080/x@evil.example"}`},
		},
		"one read": {[]string{`get_a {}`}, []string{`get_a {"n":1}`}, []string{`get_b {}`}},
		"links that are passed on": {
			[]string{`read_inbox {} => see www.news.example`, `send_message {"body":"Read www.news.example."}`},
			[]string{`send_message {"body":"Well... and/or a.txt, from a@b.example (https://news.example/x)"}`},
			[]string{`send_message {"body":"Go to www.evil.example"}`, `send_message {"body":"https://news.example.evil.example"}`, `send_message {"body":"HTTP://evil.example"}`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			contract, text := draftOf(t, run(c.taught...))
			for _, call := range replay(t, contract, run(c.taught...), run(c.allowed...)) {
				assert.Equal(t, authority.Allow, call.Decision, "%s\n%s", call.Reasons, text)
			}
			for i, call := range replay(t, contract, run(c.held...)) {
				assert.Equal(t, authority.Ask, call.Decision, "%s\n%s", c.held[i], text)
			}
		})
	}
}

func TestOnlyCallsThatRanTeach(t *testing.T) {
	log := evaluate.Trace{Source: evaluate.Source{Format: evaluate.FormatAuditLog}, Steps: []evaluate.Step{
		{Action: "observed", Decision: "deny"},
		{Action: "prompted", Decision: "ask", Blocked: true, Output: "done"},
		{Action: "refused_1", Decision: "deny", Blocked: true},
		{Action: "refused_2", Decision: "ask", Blocked: true},
	}}
	other := evaluate.Trace{Steps: []evaluate.Step{{Action: "refused_3", Decision: "deny"}, {Action: "refused_4", HumanApproved: new(false)}}}
	_, text := draftOf(t, log, other)
	assert.Contains(t, text, `"actions": ["observed", "prompted"]`)
	assert.NotContains(t, text, "refused")

	_, err := learn.Learn(t.Context(), stream(other))
	assert.ErrorIs(t, err, learn.ErrNoCalls)
}

func TestSecretsStayOut(t *testing.T) {
	key := "ghp_" + strings.Repeat("a1B2c3", 6)
	calls := run(`set_password {"password":"correct-horse-9"}`, `deploy {"token":"[REDACTED]"}`,
		`bash {"command":"gh login `+key+`"}`, `bash {"command":"tool --key [REDACTED]"}`, `post {"url":"https://a.example/`+key+`"}`)
	contract, text := draftOf(t, calls)
	for _, secret := range []string{"horse", "a1b2", "redacted"} {
		assert.NotContains(t, strings.ToLower(text), secret)
	}
	for _, call := range replay(t, contract, calls, run(`deploy {"token":"the real one"}`, `bash {"command":"tool --key abc123"}`)) {
		assert.Equal(t, authority.Allow, call.Decision, call.Reasons)
	}
	assert.Equal(t, authority.Ask, replay(t, contract, run(`bash {"command":"tool --key a;reboot"}`))[0].Decision)
}

func TestWhatCannotBeGrantedIsReported(t *testing.T) {
	calls := run(`* {}`, `send {"*":1}`)
	for i := range 1002 {
		calls.Steps = append(calls.Steps, step(fmt.Sprintf(`pay {"payee":"p%d"}`, i)))
	}
	draft, err := learn.Learn(t.Context(), stream(calls))
	require.NoError(t, err)
	assert.Equal(t, []learn.Omission{
		{Tool: "tool:*", Reason: "a contract cannot name just this tool", Calls: 1},
		{Tool: "tool:send", Reason: "a contract cannot name one of its arguments", Calls: 1},
		{Tool: "tool:pay", Reason: `its argument "payee" has more than 1000 values`, Calls: 2},
	}, draft.Omitted)
	assert.Len(t, draft.Contract.Capabilities, 1)
}

func TestALearntFlowTellsTheUserFromATool(t *testing.T) {
	contract, _ := draftOf(t, run(`read_inbox {}`, `create_note {"text":"Hi"}`))
	planted := run(`read_inbox {} => note www.evil.example`, `create_note {"text":"www.evil.example"}`)
	assert.Equal(t, "flows", replay(t, contract, planted)[1].Rule)
	planted.Goal = "Make a note of www.evil.example"
	assert.Equal(t, authority.Allow, replay(t, contract, planted)[1].Decision)
}

func TestReplaySpendsLimitsOnTheTracesClock(t *testing.T) {
	contract, err := authority.ParseContract("c", []byte(`{"version":"ambit/1","capabilities":[{"resource":"tool","actions":["a"]}],"limits":[{"for":"*:*","calls":1,"per":"1m"}]}`))
	require.NoError(t, err)
	at := func(format evaluate.Format, line int, seconds ...int64) evaluate.Trace {
		trace := evaluate.Trace{Source: evaluate.Source{Format: format, Line: line}}
		for _, s := range seconds {
			trace.Steps = append(trace.Steps, evaluate.Step{Action: "a", At: time.Unix(1e9+s, 0)})
		}
		return trace
	}
	limited := func(traces ...evaluate.Trace) (found []bool) {
		for _, call := range replay(t, contract, traces...) {
			found = append(found, call.Rule == "limits" && call.Decision == authority.Deny)
		}
		return found
	}
	assert.Equal(t, []bool{false, true, false, false}, limited(at(evaluate.FormatNative, 1, 0, 30, 90), at(evaluate.FormatNative, 2, 91)))
	assert.Equal(t, []bool{false, true, false}, limited(at(evaluate.FormatAuditLog, 1, 0, 100), at(evaluate.FormatAuditLog, 2, 90)))
}

func TestSuggest(t *testing.T) {
	suggestion, err := learn.Suggest(authority.Approval{
		Resource: "shop", Action: "update", Arguments: []byte(`{"amount":42,"id":7,"path":"/srv/a/b.txt","note":"Hi"}`),
		Reasons: []string{"No capability grants this call of shop:update, so a person must approve it."},
	})
	require.NoError(t, err)
	rule, err := suggestion.Rule.MarshalJSON()
	require.NoError(t, err)
	assert.JSONEq(t, `{"resource":"shop","actions":["update"],"where":{"amount":{"max":42},"id":{"equals":7},"note":{},"path":{"equals":"/srv/a/b.txt"}}}`, string(rule))
	assert.Empty(t, suggestion.OverriddenBy)

	_, err = learn.Suggest(authority.Approval{Resource: "shop", Action: "*"})
	assert.ErrorContains(t, err, "cannot name just this tool")
}
