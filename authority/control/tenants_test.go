package control_test

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/authority/control"
	"github.com/ambit/ambit/store"
)

// tenantsAreApart has strangers with every role, and the very subjects of the
// tenant, try each route with its ids.
func tenantsAreApart(t *testing.T, state store.DataStore) {
	r := newRig(t, state)
	contract := r.issue(r.admin(), 1, shop())
	_, err := r.admin().CreatePolicy(r.ctx, control.PolicyRequest{PolicyID: "shop", Version: 2, Terms: shop()})
	require.NoError(t, err)
	pending, approved := r.check(authority.Ask, refund(contract, `{"amount":60}`)), r.approved(refund(contract, `{"amount":70}`))
	_, err = r.agent().StoreReceipt(r.ctx, control.Receipt{Receipt: ledgerReceipt(t, "r1"), EventID: pending.EventID, ActionDigest: pending.ActionDigest})
	require.NoError(t, err)

	const nothing = `{"items":[]}`
	signer := "?signer=" + url.QueryEscape(string(r.signer.DID()))
	tries := map[string]struct{ id, query, body, want string }{
		"POST /v1/policies":               {body: `{"tenantId":"acme","policyId":"shop","version":3,"capabilities":[]}`, want: "tenant_mismatch"},
		"POST /v1/policies/{id}/activate": {id: "shop", body: `{"version":2}`, want: "policy_not_found"},
		"POST /v1/contracts": {want: "active_policy_required",
			body: `{"agentId":"agent","policyId":"shop","policyVersion":1,"purpose":"p","expiresAt":"2030-01-01T00:00:00Z"}`},
		"POST /v1/revocations/contract": {body: fmt.Sprintf(`{"contractId":%q}`, contract), want: "contract_not_found"},
		"POST /v1/check": {want: "contract_not_found",
			body: fmt.Sprintf(`{"contractId":%q,"request":{"agentId":"agent","resource":"fs","action":"read_file","nonce":"0123456789abcdef"}}`, contract)},
		"GET /v1/approvals/{id}":          {id: pending.ApprovalID, want: "approval_not_found"},
		"POST /v1/approvals/{id}/decide":  {id: pending.ApprovalID, body: `{"decision":"approved"}`, want: "approval_not_found"},
		"POST /v1/approvals/{id}/consume": {id: approved.ApprovalID, body: fmt.Sprintf(`{"actionDigest":%q}`, approved.ActionDigest), want: "approval_not_found"},
		"POST /v1/receipts": {want: "event_not_found",
			body: fmt.Sprintf(`{"receipt":%s,"eventId":%q,"actionDigest":%q}`, ledgerReceipt(t, "r2"), pending.EventID, pending.ActionDigest)},
		"GET /v1/receipts/{id}":  {id: "r1", want: "receipt_not_found"},
		"GET /v1/events/{id}":    {id: pending.EventID, want: "event_not_found"},
		"GET /v1/log":            {query: signer, want: "log_not_found"},
		"GET /v1/log/checkpoint": {query: signer, want: "log_not_found"},
		"GET /v1/policies":       {want: nothing},
		"GET /v1/contracts":      {want: nothing},
		"GET /v1/approvals":      {want: nothing},
		"GET /v1/events":         {want: nothing},
		"GET /v1/logs":           {want: nothing},
	}
	require.ElementsMatch(t, slices.Collect(maps.Keys(control.Routes())),
		append(slices.Collect(maps.Keys(tries)), "GET /healthz", "GET /readyz", "GET /openapi.json"))

	before := r.snapshot()
	for _, tenant := range []string{"other", "ACME", "acme ", "acme/", "acme\x00", "acm"} {
		for _, subject := range []string{"agent", "alice"} {
			token := "Bearer " + r.as(tenant, subject, everyRole...).Token
			for pattern, try := range tries {
				method, path, _ := strings.Cut(strings.ReplaceAll(pattern, "{id}", try.id), " ")
				assert.Contains(t, r.send(token, method, path+try.query, []byte(try.body)).Body.String(), try.want, "%s as %q", pattern, tenant)
			}
		}
	}
	assert.Equal(t, before, r.snapshot())
	assert.NoError(t, r.consume(approved))
}

func (r *rig) snapshot() (replies []string) {
	for _, path := range []string{"policies", "contracts", "approvals", "events", "log", "receipts/r1", "receipts/r2"} {
		replies = append(replies, r.send("Bearer "+r.admin().Token, "GET", "/v1/"+path, nil).Body.String())
	}
	return replies
}

func TestTenantsShareNoNameNonceOrBudget(t *testing.T) {
	r := newRig(t, store.NewMemory())
	for _, tenant := range []string{"a", "a:b", "a/b"} {
		admin := r.as(tenant, "alice", everyRole...)
		for _, id := range []string{"c", "b:c", "b/c"} {
			_, err := admin.CreatePolicy(r.ctx, control.PolicyRequest{PolicyID: id, Version: 1, Terms: shop()})
			require.NoError(t, err)
			_, err = admin.ActivatePolicy(r.ctx, id, 1)
			require.NoError(t, err)
		}
		check := refund(r.issue(admin, 1, shop()), `{"amount":50}`)
		for i := range 4 {
			check.Nonce = fmt.Sprint("the-same-in-each-tenant-", i)
			event, err := r.as(tenant, "agent").Check(r.ctx, check)
			require.NoError(t, err)
			assert.Equal(t, authority.Allow, event.Decision)
		}
	}
}
