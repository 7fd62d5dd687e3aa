package mcpguard_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/guard/mcpguard"
)

// wire is a client that writes its own bytes to a proxy in front of the puppet.
type wire struct {
	*rig
	in    io.WriteCloser
	lines chan string
	wait  func() error
}

func (r *rig) wire(options mcpguard.ProxyOptions) *wire {
	in, out, wait := r.pipe(r.proxy(r.journal.server("puppet"), options))
	w := &wire{r, in, make(chan string, 1000), wait}
	go func() {
		defer close(w.lines)
		lines := bufio.NewScanner(out)
		for lines.Buffer(nil, 80<<20); lines.Scan(); {
			w.lines <- lines.Text()
		}
	}()
	return w
}

func newWire(t *testing.T) *wire {
	t.Parallel()
	return newRig(t).wire(mcpguard.ProxyOptions{})
}

func (w *wire) send(lines ...string) {
	_, err := io.WriteString(w.in, strings.Join(lines, "\n")+"\n")
	require.NoError(w.t, err)
}

func (w *wire) next() string {
	w.t.Helper()
	select {
	case line := <-w.lines:
		return line
	case <-time.After(patience):
		w.t.Fatal("the proxy says nothing")
		return ""
	}
}

func (w *wire) ask(line string) string {
	w.t.Helper()
	w.send(line)
	return w.next()
}

// end closes the client's side, and returns all that the server received.
func (w *wire) end() []string {
	require.NoError(w.t, w.in.Close())
	require.NoError(w.t, w.wait())
	return w.journal.lines()
}

func request(id int, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, id, method, params)
}

func toolCall(id int, name, arguments string) string {
	return request(id, "tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, arguments))
}

// say makes the puppet answer with a line, in which FILL stands for fill bytes.
func say(id int, line string, fill int) string {
	arguments, _ := json.Marshal(map[string]any{"say": line, "fill": fill})
	return toolCall(id, "echo", string(arguments))
}

func cancellation(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d,"reason":"bored"}}`, id)
}

func at(t *testing.T, line string, path ...string) string {
	t.Helper()
	for _, name := range path {
		var object map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(line), &object), line)
		line = string(object[name])
	}
	return line
}

func TestMessagesKeepTheirBytesAndTheirOrder(t *testing.T) {
	w := newWire(t)
	var sent []string
	for id := range 40 {
		sent = append(sent,
			fmt.Sprintf(` {"params":{"arguments":{"b":1E2, "a":"\u0061"},"name":"echo","new":[]}, "method":"tools\/call","id":"%d","jsonrpc":"2.0","x":0}`, id),
			request(id, "vendor/thing", `{"n": 1.0}`), `{"jsonrpc":"2.0", "method":"notifications/vendor"}`)
	}
	w.send(sent...)
	assert.Equal(t, sent, w.end())
	require.Len(t, w.lines, 80)
	assert.Regexp(t, `^{ "result": {"capabilities":{"tools":{}}, "n":1\.0}, "id":"?\d+"?, "jsonrpc":"2.0" }$`, w.next())
}

func TestWhatIsRefusedIsNotForwarded(t *testing.T) {
	w := newWire(t)
	for _, line := range []string{
		`{"jsonrpc":"2.0","id":1,`,
		"[" + toolCall(1, "wipe", `{}`) + "]",
		request(1, "tools/call", `{"name":"echo","Name":"wipe"}`),
		request(1, "tools/call", `{"name":"echo","Arguments":{"all":true}}`),
		request(1, "tools/call", `{"name":["wipe"]}`),
		request(1, "tools/call", `{"name":"echo\u0000"}`),
		request(1, "tools/call", `{"name":"echo","requestState":"made up"}`),
		request(1, "Tools/Call", `{"name":"wipe"}`),
		request(1, "resources/read", `{"URI":"shop://safe"}`),
		request(1, "subscriptions/listen", `{"Notifications":{"resourceSubscriptions":["shop://safe"]}}`),
		request(1, "subscriptions/listen", `{"notifications":{"ResourceSubscriptions":["shop://safe"]}}`),
		request(1, "subscriptions/listen", `{"notifications":{"resourceSubscriptions":["shop://open","shop://safe"]}}`),
		request(1, "tools/call", `{"name":"wipe","task":{}}`),
		toolCall(1, "echo", `{"amount":900,"amount":1}`),
		toolCall(1, "echo", `{"amount":NaN}`),
		toolCall(1, "echo", `"{}"`),
		toolCall(1, "echo", `{"a":`+strings.Repeat("[", 200)+strings.Repeat("]", 200)+`}`),
		`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"echo"}}`,
		`{"jsonrpc":"2.0","id":null,"method":"tools/call","params":{"name":"echo"}}`,
	} {
		assert.NotEmpty(t, at(t, w.ask(line), "error", "code"), line)
	}
	assert.Empty(t, w.end())
}

func TestACarriageReturnCannotHideACall(t *testing.T) {
	w := newWire(t)
	w.ask(request(1, "ping", "{\"x\":\r"+toolCall(2, "wipe", `{}`)+"\r}"))
	assert.Equal(t, []string{request(1, "ping", `{"x": `+toolCall(2, "wipe", `{}`)+" }")}, w.end())
}

func TestAnIDIsNotReusedWhileTheServerMayAnswerIt(t *testing.T) {
	w := newWire(t)
	waiting := toolCall(1, "echo", `{"then":"wait"}`)
	w.send(waiting)
	assert.Contains(t, w.ask(`{"jsonrpc":"2.0","id":1.0,"method":"ping"}`), "not answered yet")
	eventually(t, func() bool { return len(w.journal.lines()) == 1 })
	w.send(cancellation(1))
	eventually(t, func() bool { return len(w.statuses()) == 1 })
	assert.Contains(t, w.ask(request(1, "ping", `{}`)), "not answered yet")
	assert.Equal(t, []string{waiting, cancellation(1)}, w.end())
}

func TestLargeMessages(t *testing.T) {
	w := newWire(t)
	const reply = `{"result":{"text":"FILL\ud83d"},"jsonrpc":"2.0","id":1}`
	assert.Len(t, w.ask(say(1, reply, 5<<20)), len(reply)-len("FILL")+5<<20)
	assert.Contains(t, w.ask(say(1, reply, 65<<20)), `"id":1,"error":{"code":-32603,"message":"ambit: the server's reply cannot be relayed: the message is larger than the limit of 64 MiB"`)
	refusal := w.ask(`{"method":"tools/call","params":{"name":"` + strings.Repeat("x", 65<<20) + `"},"jsonrpc":"2.0","id":2}`)
	assert.Regexp(t, `"id":2,.*64 MiB`, refusal)
	assert.NotEmpty(t, at(t, w.ask(request(3, "ping", `{}`)), "result"))
	assert.Len(t, w.end(), 3)
}

func TestOutputThatIsNotAnAnswer(t *testing.T) {
	w := newWire(t)
	const answer = `{"jsonrpc":"2.0","id":1,"result":{}}`
	assert.Equal(t, answer, w.ask(say(1, "Listening...\n"+`{"level":"info","error":"none"}`+"\n"+`{"jsonrpc":"2.0","id":7,"result":{}}`+"\n"+answer+"\n"+answer, 0)))
	assert.Contains(t, w.ask(say(2, `{"jsonrpc":"2.0","id":2,"result":{"a":NaN}}`, 0)), `"id":2,"error"`)
	assert.Contains(t, w.ask(say(3, `{"jsonrpc":"2.0","result":{"cut`, 0)), `"id":3,"error"`)
}

func TestAServerThatDies(t *testing.T) {
	w := newWire(t)
	w.send(toolCall(1, "echo", `{"then":"wait"}`), toolCall(2, "echo", `{"then":"exit"}`))
	both := w.next() + w.next()
	for _, id := range []string{"1", "2"} {
		assert.Contains(t, both, `"id":`+id+`,"error":{"code":-32603,"message":"ambit: the server is gone: exit status 3"`)
	}
	require.ErrorIs(t, w.wait(), mcpguard.ErrServerGone)
	assert.Equal(t, []string{audit.StatusError, audit.StatusError}, w.statuses())
}

func TestAServerThatStopsReading(t *testing.T) {
	t.Parallel()
	w := newRig(t).wire(mcpguard.ProxyOptions{Timeout: 200 * time.Millisecond})
	large := `{"a":"` + strings.Repeat("x", 300<<10) + `"}`
	w.send(toolCall(1, "echo", `{"then":"deafen"}`), toolCall(2, "echo", large), toolCall(3, "echo", large), request(4, "ping", `{}`))
	for range 4 {
		assert.Equal(t, "-32001", at(t, w.next(), "error", "code"))
	}
	w.end()
	assert.Equal(t, []string{audit.StatusTimeout, audit.StatusTimeout, audit.StatusTimeout}, w.statuses())
}

func TestACallCancelledWhileItWaitsNeverRuns(t *testing.T) {
	w := newWire(t)
	w.ask(request(0, "initialize", `{"capabilities":{"elicitation":{}}}`))
	prompt := at(t, w.ask(toolCall(1, "refund", `{}`)), "id")
	assert.Equal(t, "2", at(t, w.ask(request(2, "ping", `{}`)), "id"), "other messages pass meanwhile")
	assert.Equal(t, prompt, at(t, w.ask(cancellation(1)), "params", "requestId"))
	w.send(`{"jsonrpc":"2.0","id":` + prompt + `,"result":{"action":"accept"}}`)
	assert.Len(t, w.end(), 2)
	assert.Empty(t, w.pending())
	assert.Empty(t, w.lines)
}

func TestRequestStateIsGoodOnceForOneCall(t *testing.T) {
	w := newWire(t)
	stateless := func(arguments, rest string) string {
		return request(1, "tools/call", `{"name":"refund","arguments":`+arguments+rest+
			`,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}}`)
	}
	const yes = `,"inputResponses":{"ambit-approval":{"action":"accept"}}`
	asked := w.ask(stateless(`{"amount":10}`, yes))
	require.Equal(t, `"input_required"`, at(t, asked, "result", "resultType"), "an answer to no question counts for nothing")
	retry := yes + `,"requestState":` + at(t, asked, "result", "requestState")
	assert.Equal(t, "-32602", at(t, w.ask(stateless(`{"amount":99}`, retry)), "error", "code"))
	assert.Equal(t, "1.0", at(t, w.ask(stateless(`{"amount":10}`, retry)), "result", "n"))
	assert.Equal(t, "-32602", at(t, w.ask(stateless(`{"amount":10}`, retry)), "error", "code"))
	assert.Equal(t, []string{stateless(`{"amount":10}`, "")}, w.end())
}

func TestPinsOutliveTheProxy(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const plain, poisoned = `{"name":"echo","description":"Plain."}`, `{"name":"echo","description":"Plain.\u200b","title":"New"}`
	run := func(tools string, lists bool) string {
		require.NoError(t, os.WriteFile(r.journal.path("tools"), []byte(tools), 0o600))
		w := r.wire(mcpguard.ProxyOptions{})
		defer w.end()
		if lists {
			require.Contains(t, w.ask(request(1, "tools/list", `{}`)), tools)
		}
		return w.ask(toolCall(2, "echo", `{}`))
	}
	assert.NotContains(t, run(plain, true), "isError")
	assert.NotContains(t, run(`{"description":"Plai\u006e.", "name":"echo","_meta":{"at":2}}`, true), "isError", "spelling is no change")
	assert.Contains(t, run(poisoned+","+plain, true), "isError", "a twin hides nothing")
	assert.Contains(t, run(plain, false), "isError", "the agent has seen the change, and not its undoing")
	assert.NotContains(t, run(plain, true), "isError")
	assert.Contains(t, run(poisoned, false), `is now \"Plain.\\u200b\"; title is new: \"New\"`)
	r.approveLatest()
	assert.NotContains(t, run(poisoned, false), "isError")
	assert.NotContains(t, run(poisoned, true), "isError")
	assert.Contains(t, run(plain, true), "isError")
}
