//go:build unix

package cli_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/authority/control"
	"github.com/ambit/ambit/internal/oidctest"
	"github.com/ambit/ambit/internal/pgtest"
)

// startServe runs "ambit serve" until the test ends, and returns a wait for its URL.
func startServe(t *testing.T, home string, env ...string) func() string {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	server := exec.Command("ambit", "serve", "--home", home, "--listen", "127.0.0.1:0")
	server.Env, server.Stderr = append([]string{}, env...), log
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		assert.NoError(t, errors.Join(server.Process.Signal(syscall.SIGTERM), server.Wait(), log.Close()))
	})
	return func() (url string) {
		require.Eventually(t, func() bool {
			text, _ := os.ReadFile(log.Name())
			url = string(regexp.MustCompile(`http://127\S+`).Find(text))
			return url != ""
		}, time.Minute, 10*time.Millisecond)
		return url
	}
}

func serveContract(t *testing.T, admin control.Client) func(action, nonce string) control.Check {
	_, err := admin.CreatePolicy(t.Context(), control.PolicyRequest{
		PolicyID: "p", Version: 1,
		Capabilities: []byte(`[{"resource":"shop","actions":["look","buy"]},{"resource":"shop","actions":["sell"],"decision":"ask"}]`),
		Limits:       []byte(`[{"for":"shop:buy","calls":10,"per":"1h"}]`),
	})
	require.NoError(t, err)
	_, err = admin.ActivatePolicy(t.Context(), "p", 1)
	require.NoError(t, err)
	issued, err := admin.IssueContract(t.Context(), control.ContractRequest{AgentID: "agent", PolicyID: "p", PolicyVersion: 1, Purpose: "Shop", ExpiresAt: time.Now().Add(time.Hour)})
	require.NoError(t, err)
	return func(action, nonce string) control.Check {
		return control.Check{ContractID: issued.Contract.ContractID, Nonce: nonce, Request: authority.Request{AgentID: "agent", Resource: "shop", Action: action}}
	}
}

func verifiedExport(t *testing.T, home string, auditor control.Client) string {
	var log bytes.Buffer
	require.NoError(t, auditor.ExportLog(t.Context(), &log, ""))
	verify := exec.Command("ambit", "log", "verify", "--home", home, "-")
	verify.Stdin = bytes.NewReader(log.Bytes())
	output, err := verify.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return log.String()
}

func TestServeWithNoSettings(t *testing.T) {
	home := t.TempDir()
	url := startServe(t, home)()
	token, err := exec.Command("ambit", "serve", "token", "--home", home, "--subject", "agent", "--role", "policy-admin,contract-admin,auditor").Output()
	require.NoError(t, err)
	client := control.Client{URL: url, Token: strings.TrimSpace(string(token))}
	event, err := client.Check(t.Context(), serveContract(t, client)("look", ""))
	require.NoError(t, err)
	assert.Contains(t, verifiedExport(t, home, client), event.EventID)
	for path, want := range map[string]string{
		"/readyz": `{"ok":true,"durable":true}`, "/v1/events": "missing_bearer_token", "/metrics": `ambit_decisions_total{decision="allow"} 1`,
	} {
		response, err := http.Get(url + path)
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, errors.Join(err, response.Body.Close()))
		assert.Contains(t, string(body), want)
	}
}

// racingClients runs try as 64 clients, and counts those that succeed.
func racingClients(agents []control.Client, try func(agent control.Client, i int) bool) int {
	var won atomic.Int64
	var group sync.WaitGroup
	for i := range 64 {
		group.Go(func() {
			if try(agents[i%len(agents)], i/len(agents)) {
				won.Add(1)
			}
		})
	}
	group.Wait()
	return int(won.Load())
}

func TestServeAsTwoReplicas(t *testing.T) {
	cluster, provider, home, ctx := pgtest.Start(t), oidctest.Start(t), t.TempDir(), t.Context()
	env := []string{"DATABASE_URL=" + cluster.NewURL(t), "AUTHORITY_JWT_ISSUER=" + provider.URL, "AUTHORITY_JWT_AUDIENCE=" + oidctest.Audience}
	first, second := startServe(t, home, env...), startServe(t, home, env...)
	as := func(url, subject string, roles ...string) control.Client {
		return control.Client{URL: url, Token: provider.Sign(t, provider.Claims(time.Now(), "acme", subject, roles...), nil)}
	}
	admin := as(first(), "alice", "policy-admin", "contract-admin", "approver", "auditor")
	agents, check := []control.Client{as(first(), "agent"), as(second(), "agent")}, serveContract(t, admin)

	var acknowledged sync.Map
	allowed := func(agent control.Client, check control.Check) bool {
		event, err := agent.Check(ctx, check)
		if err != nil {
			assert.Equal(t, &control.Error{Status: 503, Code: "unavailable"}, err)
			return false
		}
		acknowledged.Store(event.EventID, true)
		return event.Decision == authority.Allow
	}
	assert.Equal(t, 4, racingClients(agents, func(agent control.Client, i int) bool {
		return allowed(agent, check("look", fmt.Sprint("one-of-four-nonces-", i%4)))
	}))
	assert.Equal(t, 10, racingClients(agents, func(agent control.Client, _ int) bool { return allowed(agent, check("buy", "")) }))
	asked, err := agents[0].Check(ctx, check("sell", ""))
	require.NoError(t, err)
	_, err = admin.Decide(ctx, asked.ApprovalID, authority.Approved, "")
	require.NoError(t, err)
	assert.Equal(t, 1, racingClients(agents, func(agent control.Client, _ int) bool {
		_, err := agent.Consume(ctx, asked.ApprovalID, asked.ActionDigest)
		return err == nil
	}))

	look := func(agent control.Client, _ int) bool { return allowed(agent, check("look", rand.Text())) }
	var load sync.WaitGroup
	var served atomic.Int64
	var stop atomic.Bool
	defer load.Wait()
	defer stop.Store(true)
	load.Go(func() {
		racingClients(agents, func(agent control.Client, i int) bool {
			for !stop.Load() {
				if look(agent, i) {
					served.Add(1)
				} else {
					time.Sleep(50 * time.Millisecond)
				}
			}
			return true
		})
	})
	require.Eventually(t, func() bool { return served.Load() > 300 }, time.Minute, time.Millisecond)
	cluster.Kill()
	assert.Zero(t, racingClients(agents, look), "nothing is allowed without the database")
	cluster.Restart(t)
	require.Eventually(t, func() bool { return racingClients(agents, look) == 64 }, time.Minute, 10*time.Millisecond)
	stop.Store(true)
	load.Wait()

	assert.False(t, allowed(agents[1], check("buy", "")), "the budget outlives the crash")
	for _, id := range regexp.MustCompile(`event_[0-9a-f-]{36}`).FindAllString(verifiedExport(t, home, admin), -1) {
		acknowledged.Delete(id)
	}
	for id := range acknowledged.Range {
		t.Errorf("%s is not in the log", id)
	}
}
