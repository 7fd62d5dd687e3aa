package control_test

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"iter"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/authority/control"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/store"
)

var noon = time.Date(2026, 9, 15, 12, 0, 0, 0, time.UTC)

var everyRole = []control.Role{control.PolicyAdmin, control.ContractAdmin, control.SecurityAdmin, control.Approver, control.Auditor}

// rig is a server with a clock to move. Every exchange with it is held against the OpenAPI document.
type rig struct {
	t              testing.TB
	ctx            context.Context
	store          store.DataStore
	issuer, signer *did.Signer
	elapsed        *atomic.Int64
	server         *control.Server
}

func newSigner(t testing.TB) *did.Signer {
	signer, err := did.NewSigner(t.Context(), did.NewMemoryProvider(), "GUARD")
	require.NoError(t, err)
	return signer
}

func newRig(t testing.TB, state store.DataStore) *rig {
	return rig{t: t, ctx: t.Context(), store: state, issuer: newSigner(t), elapsed: &atomic.Int64{}}.replica(newSigner(t))
}

// replica is another server on the same store, clock and tokens.
func (r rig) replica(signer *did.Signer) *rig {
	authenticator, err := control.LocalAuthenticator(r.issuer.Record())
	require.NoError(r.t, err)
	r.signer = signer
	r.server, err = control.New(r.ctx, control.Config{Store: r.store, Authenticator: authenticator, Signer: signer, Now: r.now})
	require.NoError(r.t, err)
	return &r
}

func (r *rig) now() time.Time { return noon.Add(time.Duration(r.elapsed.Load())) }

func (r *rig) wait(d time.Duration) { r.elapsed.Add(int64(d)) }

func (r *rig) as(tenant, subject string, roles ...control.Role) control.Client {
	token, err := control.MintToken(r.ctx, r.issuer, control.Principal{Tenant: tenant, Subject: subject, Roles: roles}, noon.AddDate(1, 0, 0))
	require.NoError(r.t, err)
	return control.Client{URL: "http://control.test", Token: token, HTTP: &http.Client{Transport: r}}
}

func (r *rig) admin() control.Client { return r.as("acme", "alice", everyRole...) }
func (r *rig) agent() control.Client { return r.as("acme", "agent") }

func (r *rig) RoundTrip(request *http.Request) (*http.Response, error) {
	var body bytes.Buffer
	if request.Body != nil {
		_, _ = body.ReadFrom(request.Body)
	}
	return r.send(request.Header.Get("Authorization"), request.Method, request.URL.RequestURI(), body.Bytes()).Result(), nil
}

func (r *rig) sendUnchecked(authorization, method, target string, body []byte) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(method, target, bytes.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", authorization)
	r.server.ServeHTTP(response, request)
	return response
}

func (r *rig) send(authorization, method, target string, body []byte) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(method, target, bytes.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", authorization)
	r.server.ServeHTTP(response, request)
	assert.NoError(r.t, conforms(request.Pattern, body, response), "%s %s", method, target)
	return response
}

// answer is the error code of a reply, or "ok".
func (r *rig) answer(as control.Client, method, target, body string) string {
	refusal := control.Error{Code: "ok"}
	if response := r.send("Bearer "+as.Token, method, target, []byte(body)); response.Code >= 300 {
		require.NoError(r.t, json.Unmarshal(response.Body.Bytes(), &refusal))
	}
	return refusal.Code
}

func shop() control.Terms {
	return control.Terms{
		Capabilities: jsontext.Value(`[
			{"resource": "fs", "actions": ["read_*"]},
			{"resource": "shop", "actions": ["refund"], "where": {"amount": {"max": 50}, "note": {}}},
			{"resource": "shop", "actions": ["refund"], "decision": "ask", "where": {"amount": {"above": 50}, "note": {}}}]`),
		Limits: jsontext.Value(`[{"for": "shop:refund", "sum": "amount", "max": 200, "per": "24h"}]`),
	}
}

// issue activates a version of the policy "shop", and gives "agent" a contract on it for two days.
func (r *rig) issue(admin control.Client, version int64, terms control.Terms) string {
	r.t.Helper()
	_, err := admin.CreatePolicy(r.ctx, control.PolicyRequest{PolicyID: "shop", Version: version, Terms: terms})
	require.NoError(r.t, err)
	_, err = admin.ActivatePolicy(r.ctx, "shop", version)
	require.NoError(r.t, err)
	issued, err := admin.IssueContract(r.ctx, control.ContractRequest{
		AgentID: "agent", PolicyID: "shop", PolicyVersion: version, Purpose: "Answer customers", ExpiresAt: r.now().Add(48 * time.Hour),
	})
	require.NoError(r.t, err)
	return issued.Contract.ContractID
}

func refund(contract, input string) control.Check {
	arguments, err := authority.ParseArguments([]byte(input))
	if err != nil {
		panic(err)
	}
	return control.Check{ContractID: contract, Request: authority.Request{AgentID: "agent", Resource: "shop", Action: "refund", Input: arguments}}
}

func (r *rig) check(want authority.Decision, check control.Check) control.Event {
	r.t.Helper()
	event, err := r.agent().Check(r.ctx, check)
	require.NoError(r.t, err)
	require.Equal(r.t, want, event.Decision, event.Reasons)
	return event
}

func (r *rig) approved(check control.Check) control.Event {
	r.t.Helper()
	event := r.check(authority.Ask, check)
	_, err := r.admin().Decide(r.ctx, event.ApprovalID, authority.Approved, "")
	require.NoError(r.t, err)
	return event
}

func (r *rig) consume(event control.Event) error {
	_, err := r.agent().Consume(r.ctx, event.ApprovalID, event.ActionDigest)
	return err
}

// verifiedLog exports and verifies the log that this replica signs.
func (r *rig) verifiedLog(auditor control.Client) []audit.Entry {
	r.t.Helper()
	var log bytes.Buffer
	require.NoError(r.t, auditor.ExportLog(r.ctx, &log, r.signer.DID()))
	checkpoint, err := auditor.Checkpoint(r.ctx, r.signer.DID())
	require.NoError(r.t, err)
	report, err := audit.Verify(r.ctx, bytes.NewReader(log.Bytes()), r.signer.DID(), checkpoint)
	require.NoError(r.t, err)
	require.True(r.t, report.Complete)
	return all(r.t, audit.Entries(&log))
}

func all[T any](t testing.TB, items iter.Seq2[T, error]) (list []T) {
	t.Helper()
	for item, err := range items {
		require.NoError(t, err)
		list = append(list, item)
	}
	return list
}

func code(code string) error { return &control.Error{Code: code} }

func ledgerReceipt(t testing.TB, id string) jsontext.Value {
	receipt := authority.NewLedgerReceipt(authority.LedgerAgent{AgentID: "agent"}, "Answer customers", authority.LedgerDecision{Decision: authority.Allow}, noon)
	receipt.ReceiptID = id
	require.NoError(t, receipt.Seal())
	data, err := json.Marshal(receipt)
	require.NoError(t, err)
	return data
}
