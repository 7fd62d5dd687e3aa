//go:build unix

package cli_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
)

var kills = flag.Int("kills", 12, "how many proxies TestKilledProxiesKeepEveryPromise kills")

const (
	bankBudget   = 10
	bankContract = `{"version":"ambit/1","capabilities":[
		{"resource":"s","actions":["pay","ping"]}, {"resource":"s","actions":["wire"],"decision":"ask"}],
		"limits":[{"for":"s:pay","sum":"amount","by":"account","max":10,"per":"24h"}]}`
	// bankServer notes each request in the file $0, and then answers it.
	bankServer = `while read -r line; do echo "$line" >> "$0"; id=${line#*\"id\":}
		echo '{"jsonrpc":"2.0","id":'${id%%,*}',"result":{"content":[{"type":"text","text":"done"}]}}'; done`
)

// payment is the arguments of every tool of the bank. Each pay and ping has a
// serial of its own; wires to one account are alike, so they compete for approvals.
type payment struct {
	Serial  uint32 `json:"serial"`
	Account int    `json:"account"`
	Amount  int    `json:"amount"`
}

type bankCall struct {
	Name      string  `json:"name"`
	Arguments payment `json:"arguments"`
}

// bank is a home whose proxies guard bankServer.
type bank struct {
	mcpHome
	ranFile string

	mu       sync.Mutex
	answered map[bankCall]int // with the server's result
	refused  map[bankCall]int // by the guard
	approved []string
}

func newBank(t *testing.T) *bank {
	b := &bank{mcpHome: newMCPHome(t, bankContract), ranFile: filepath.Join(t.TempDir(), "ran"), answered: map[bankCall]int{}, refused: map[bankCall]int{}}
	require.NoError(t, os.WriteFile(b.ranFile, nil, 0o600))
	return b
}

func (b *bank) proxy() *exec.Cmd { return b.mcpHome.proxy("--", "sh", "-c", bankServer, b.ranFile) }

// teller is the client of one proxy.
type teller struct {
	*bank
	cmd      *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
	stderr   bytes.Buffer
}

func (b *bank) start(cmd *exec.Cmd) *teller {
	c := &teller{bank: b, cmd: cmd}
	requests, err := cmd.StdinPipe()
	require.NoError(b.t, err)
	answers, err := cmd.StdoutPipe()
	require.NoError(b.t, err)
	c.requests, c.answers, cmd.Stderr = requests, bufio.NewReader(answers), &c.stderr
	require.NoError(b.t, cmd.Start())
	return c
}

// call returns the proxy's answer, which is empty if the proxy has gone.
func (c *teller) call(call bankCall) (answer string, ran bool) {
	params, _ := json.Marshal(call)
	fmt.Fprintf(c.requests, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":%s}`+"\n", params)
	answer, err := c.answers.ReadString('\n')
	if err != nil {
		return "", false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if ran = strings.Contains(answer, `"text":"done"`); ran {
		c.answered[call]++
	} else {
		c.refused[call]++
	}
	return answer, ran
}

func (c *teller) close() error {
	c.requests.Close()
	return c.cmd.Wait()
}

func ping() bankCall { return bankCall{"ping", payment{Serial: rand.Uint32()}} }

// workUntilKilled makes calls, and kills the proxy in the middle of one or as it starts.
func (c *teller) workUntilKilled(account int) {
	last, delay := rand.N(12), rand.N(4*time.Millisecond)
	if last == 0 {
		delay *= 20
	}
	for n := 0; ; n++ {
		if n == last {
			time.AfterFunc(delay, func() { _ = c.cmd.Process.Kill() })
		}
		call := bankCall{"pay", payment{rand.Uint32(), account + n/4, 1 + rand.N(2)}}
		if rand.N(3) == 0 {
			call = bankCall{"wire", payment{Account: account}}
		}
		answer, _ := c.call(call)
		if answer == "" {
			break
		}
		assert.NotContains(c.t, answer, "could not", "another proxy's death is no reason to fail")
	}
	assert.ErrorContains(c.t, c.close(), "killed", c.stderr.String())
}

// approvePending approves what waits. With a patience, it kills each approver after about that long.
func (b *bank) approvePending(patience time.Duration) {
	var pending []struct{ ID string }
	require.NoError(b.t, json.Unmarshal([]byte(b.run("approvals", "list", "--json")), &pending))
	for _, approval := range pending {
		approver := b.command("approvals", "approve", approval.ID)
		require.NoError(b.t, approver.Start())
		if patience > 0 {
			time.AfterFunc(rand.N(patience), func() { _ = approver.Process.Kill() })
		}
		if approver.Wait() == nil {
			b.approved = append(b.approved, approval.ID)
		}
	}
}

// recover starts one more proxy, which must work with no repair by hand, and leave a log that verifies.
func (b *bank) recover(calls ...bankCall) {
	c := b.start(b.proxy())
	answer, ran := c.call(ping())
	for _, call := range calls {
		c.call(call)
	}
	require.NoError(b.t, c.close(), c.stderr.String())
	require.True(b.t, ran, answer)
	b.run("log", "verify")
}

// bankRecord is what the log says.
type bankRecord struct {
	allowed, refused, finished map[bankCall]int
	approvalUses               map[string]int // for each approval given
}

func (b *bank) readLog() bankRecord {
	r := bankRecord{map[bankCall]int{}, map[bankCall]int{}, map[bankCall]int{}, map[string]int{}}
	log, err := os.Open(filepath.Join(b.home, "audit.jsonl"))
	require.NoError(b.t, err)
	defer log.Close()
	calls := map[string]bankCall{}
	for entry, err := range audit.Entries(log) {
		require.NoError(b.t, err)
		var event struct {
			CallID, Action, Decision, ApprovalID string
			Arguments                            payment
		}
		require.NoError(b.t, json.Unmarshal(entry.Payload, &event))
		call := bankCall{event.Action, event.Arguments}
		switch {
		case entry.Type == audit.EventApprovalDecided:
			r.approvalUses[event.ApprovalID] += 0
		case entry.Type == audit.EventCallFinished:
			r.finished[calls[event.CallID]]++
		case entry.Type == audit.EventCallDecided && event.Decision != "allow":
			r.refused[call]++
		case entry.Type == audit.EventCallDecided:
			calls[event.CallID] = call
			r.allowed[call]++
			if call.Name == "wire" {
				require.Contains(b.t, r.approvalUses, event.ApprovalID, "a wire was allowed before its approval was logged")
				r.approvalUses[event.ApprovalID]++
			}
		}
	}
	return r
}

// audit holds the log against what the server ran and the clients heard.
func (b *bank) audit() (ran map[bankCall]int) {
	t, logged := b.t, b.readLog()
	requests, err := os.ReadFile(b.ranFile)
	require.NoError(t, err)
	ran, spent := map[bankCall]int{}, map[int]int{}
	for line := range bytes.Lines(requests) {
		var request struct{ Params bankCall }
		require.NoError(t, json.Unmarshal(line, &request))
		ran[request.Params]++
		spent[request.Params.Arguments.Account] += request.Params.Arguments.Amount
	}
	atMost := func(these, those map[bankCall]int, fault string) {
		for call, times := range these {
			assert.LessOrEqual(t, times, those[call], "%v %s", call, fault)
		}
	}
	atMost(ran, logged.allowed, "ran unlogged")
	atMost(b.answered, ran, "was answered and never ran")
	atMost(b.answered, logged.finished, "was answered, and its result is not in the log")
	atMost(b.refused, logged.refused, "was refused, and that is not in the log")
	for account, amount := range spent {
		assert.LessOrEqual(t, amount, bankBudget, "account %d", account)
	}
	for id, uses := range logged.approvalUses {
		assert.LessOrEqual(t, uses, 1, id)
	}
	for _, id := range b.approved {
		assert.Contains(t, logged.approvalUses, id, "an acknowledged approval is not in the log")
	}
	return ran
}

func TestKilledProxiesKeepEveryPromise(t *testing.T) {
	t.Parallel()
	const atOnce, toAHome = 4, 40 // a new home is killed while it is being made
	ran, overBudget := map[string]int{}, 0
	for killed := 0; killed < *kills && !t.Failed(); {
		b := newBank(t)
		for end := min(killed+toAHome, *kills); killed < end; killed += atOnce {
			var tellers sync.WaitGroup
			account := killed * 100
			for range atOnce {
				c := b.start(b.proxy())
				tellers.Go(func() { c.workUntilKilled(account) })
			}
			b.approvePending(100 * time.Millisecond)
			tellers.Wait()
			b.recover(bankCall{"wire", payment{Account: account + atOnce*100}})
			b.approvePending(0) // for the next round to fight over
		}
		for call, times := range b.audit() {
			ran[call.Name] += times
		}
		for call := range b.refused {
			if call.Name == "pay" {
				overBudget++
			}
		}
	}
	t.Logf("%d kills: ran %v, and refused %d payments over budget", *kills, ran, overBudget)
	assert.Positive(t, ran["pay"])
	if *kills >= 100 {
		assert.Positive(t, ran["wire"])
		assert.Positive(t, overBudget)
	}
}
