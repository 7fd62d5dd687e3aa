//go:build unix

// Package control times /v1/check on PostgreSQL beside pgbench.
package control

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/authority/control"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/peers"
	"github.com/ambit/ambit/internal/pgtest"
	"github.com/ambit/ambit/store/postgres"
)

const clients, seconds = 64, 2

// script is the two statements of a lone check, with each client as a tenant of
// its own, so that pgbench never waits for a lock.
const script = `\set n random(1, 1000000000000000)
SELECT * FROM ambit_get(1, ARRAY[int8send(:client_id), int8send(:client_id)], '{head,turn}', '{"",""}');
SELECT * FROM ambit_commit(1, ARRAY[:client_id::bigint], '{f}', '{put,create,expect,expect,expect,expect,expect,create,put}',
	array_fill(int8send(:client_id), '{9}'),
	ARRAY['head', 'l' || int8send(:n), 'a', 'b', 'c', 'd', 'e', 'n' || int8send(:n), 'e' || int8send(:n)]::bytea[],
	array_fill(''::bytea, '{9}'), array_fill(NULL::bytea, '{9}'),
	ARRAY[repeat('x', 100), repeat('x', 1100), '', '', '', '', '', '', repeat('x', 550)]::bytea[],
	array_fill(9223372036854775807, '{9}'), '{}', '{}', '{}', '{}', 1, 1, 1);
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// BenchmarkCheck runs the servers and their clients in this process.
func BenchmarkCheck(b *testing.B) {
	cluster := pgtest.Start(b)
	var floors []float64
	var rates [2][]float64
	var tails [2][]time.Duration
	for b.Loop() {
		floors = append(floors, pgbench(b, cluster))
		for i := range rates {
			rate, p99 := load(b, cluster.NewURL(b), i+1)
			rates[i], tails[i] = append(rates[i], rate), append(tails[i], p99)
		}
	}
	for i := range rates {
		rate, floor := peers.Median(rates[i]), peers.Median(floors)
		fmt.Printf("\n| Check/%d replicas | %.0f/s, p99 %s | pgbench %.0f/s | %s |\n",
			i+1, rate, peers.Median(tails[i]).Round(time.Millisecond), floor, peers.Faster(0.5).Judge(1/rate, 1/floor))
	}
}

func pgbench(b *testing.B, cluster *pgtest.Cluster) float64 {
	url, file := cluster.NewURL(b), filepath.Join(b.TempDir(), "check.sql")
	require.NoError(b, must(postgres.Open(b.Context(), url)).Close())
	require.NoError(b, os.WriteFile(file, []byte(script), 0o600))
	output, err := exec.Command(cluster.Program("pgbench"), "-n", "-M", "prepared", "-j", "2",
		"-c", fmt.Sprint(clients), "-T", fmt.Sprint(seconds), "-f", file, url).CombinedOutput()
	require.NoError(b, err, "%s", output)
	return must(strconv.ParseFloat(string(regexp.MustCompile(`tps = ([\d.]+)`).FindSubmatch(output)[1]), 64))
}

func load(b *testing.B, url string, replicas int) (rate float64, p99 time.Duration) {
	ctx, later := b.Context(), time.Now().Add(time.Hour)
	signer := must(did.NewSigner(ctx, did.NewMemoryProvider(), "GUARD"))
	token := must(control.MintToken(ctx, signer, control.Principal{Tenant: "acme", Subject: "agent", Roles: []control.Role{control.PolicyAdmin, control.ContractAdmin}}, later))
	var agents []control.Client
	for range replicas {
		db := must(postgres.Open(ctx, url))
		defer db.Close()
		server := httptest.NewServer(must(control.New(ctx, control.Config{Store: db, Signer: signer, Authenticator: must(control.LocalAuthenticator(signer.Record()))})))
		defer server.Close()
		agents = append(agents, control.Client{URL: server.URL, Token: token, HTTP: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}})
	}
	terms := control.Terms{Capabilities: []byte(`[{"resource":"shop","actions":["refund"],"where":{"amount":{"max":50}}}]`)}
	must(agents[0].CreatePolicy(ctx, control.PolicyRequest{PolicyID: "p", Version: 1, Terms: terms}))
	must(agents[0].ActivatePolicy(ctx, "p", 1))
	issued := must(agents[0].IssueContract(ctx, control.ContractRequest{AgentID: "agent", PolicyID: "p", PolicyVersion: 1, Purpose: "Refunds", ExpiresAt: later}))
	check := control.Check{ContractID: issued.Contract.ContractID, Request: authority.Request{
		AgentID: "agent", Resource: "shop", Action: "refund", Input: must(authority.ParseArguments([]byte(`{"amount":20}`))),
	}}
	times, start := make([][]time.Duration, clients), time.Now()
	var group sync.WaitGroup
	for i := range clients {
		group.Go(func() {
			for sent := time.Now(); sent.Sub(start) < seconds*time.Second; sent = time.Now() {
				if event, err := agents[i%replicas].Check(ctx, check); err != nil || event.Decision != authority.Allow {
					b.Error(event.Reasons, err)
					return
				}
				times[i] = append(times[i], time.Since(sent))
			}
		})
	}
	group.Wait()
	elapsed, all := time.Since(start), slices.Concat(times...)
	require.NotEmpty(b, all)
	slices.Sort(all)
	return float64(len(all)) / elapsed.Seconds(), all[len(all)*99/100]
}
