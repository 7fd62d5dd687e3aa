package control_test

import (
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/authority/control"
	"github.com/ambit/ambit/store"
)

func TestABudgetIsSpentOnlyByCallsThatRun(t *testing.T) {
	r := newRig(t, store.NewMemory())
	contract := r.issue(r.admin(), 1, shop())
	once := refund(contract, `{"amount":50}`)
	once.Nonce = "sent-again-and-again"
	r.check(authority.Allow, once)
	r.check(authority.Deny, once)
	r.check(authority.Deny, refund(contract, `{"amount":50,"unforeseen":1}`))
	first, second := r.approved(refund(contract, `{"amount":100}`)), r.approved(refund(contract, `{"amount":100}`))
	require.NoError(t, r.consume(first))
	assert.ErrorIs(t, r.consume(second), code("limit_exceeded"))
	r.check(authority.Allow, refund(contract, `{"amount":50}`))

	over := refund(r.issue(r.admin(), 2, shop()), `{"amount":0.01}`)
	over.Nonce = "spent-though-it-was-denied"
	assert.Contains(t, r.check(authority.Deny, over).Reasons[0], "Over the limit", "a new version resets nothing")
	r.wait(24 * time.Hour)
	assert.Contains(t, r.check(authority.Deny, over).Reasons[0], "nonce")
	r.check(authority.Allow, refund(contract, `{"amount":50}`))
}

func TestANonceIsForgottenOnlyWellAfterItsContract(t *testing.T) {
	r := newRig(t, store.NewMemory())
	first := refund(r.issue(r.admin(), 1, shop()), `{"amount":1}`)
	first.Nonce = "outlives-its-contract"
	r.wait(time.Hour)
	r.check(authority.Allow, first)

	r.wait(72 * time.Hour) // the contract's two days, and one for clocks
	second := refund(r.issue(r.admin(), 2, shop()), `{"amount":1}`)
	second.Nonce = first.Nonce
	r.check(authority.Deny, second)

	r.wait(time.Second)
	_, err := r.agent().Check(r.ctx, first)
	assert.ErrorIs(t, err, code("contract_expired"))
	r.check(authority.Allow, second)
}

func TestTheLifeOfAnApproval(t *testing.T) {
	r := newRig(t, store.NewMemory())
	contract := r.issue(r.admin(), 1, shop())
	const input = `{"amount":60,"note":9007199254740993}`
	rejected, late := r.check(authority.Ask, refund(contract, input)), r.check(authority.Ask, refund(contract, input))
	approved := r.approved(refund(contract, input))

	waiting := all(t, r.admin().PendingApprovals(r.ctx))
	require.Len(t, waiting, 2)
	assert.Equal(t, rejected.ApprovalID, waiting[0].Request.ApprovalID)
	assert.Equal(t, input, string(waiting[0].Call.Input.JSON()))

	_, err := r.admin().Decide(r.ctx, rejected.ApprovalID, authority.Rejected, "too much")
	require.NoError(t, err)
	seen, err := r.agent().Approval(r.ctx, rejected.ApprovalID)
	require.NoError(t, err)
	assert.Equal(t, "too much", seen.Receipt.Reason)
	assert.Nil(t, seen.Call)
	assert.ErrorIs(t, r.consume(rejected), code("approval_not_approved"))

	_, err = r.as("acme", "stranger").Approval(r.ctx, approved.ApprovalID)
	assert.ErrorIs(t, err, code("forbidden"))
	_, err = r.admin().Consume(r.ctx, approved.ApprovalID, approved.ActionDigest)
	assert.ErrorIs(t, err, code("forbidden"))

	r.wait(5*time.Minute + time.Millisecond)
	assert.Empty(t, all(t, r.admin().PendingApprovals(r.ctx)))
	assert.ErrorIs(t, r.consume(approved), code("approval_not_found"))
	_, err = r.admin().Decide(r.ctx, late.ApprovalID, authority.Approved, "")
	assert.ErrorIs(t, err, code("approval_not_found"))
}

func TestAStarIsAPatternUnlessThePolicySaysOtherwise(t *testing.T) {
	r := newRig(t, store.NewMemory())
	terms := control.Terms{Capabilities: jsontext.Value(`[
		{"resource":"shop","actions":["refund"]}, {"resource":"shop","actions":["ref*"],"decision":"deny"}]`)}
	r.check(authority.Deny, refund(r.issue(r.admin(), 1, terms), `{}`))
	terms.ContractVersion = authority.Version01
	r.check(authority.Allow, refund(r.issue(r.admin(), 2, terms), `{}`))
}

func TestEventsComeInPages(t *testing.T) {
	r := newRig(t, store.NewMemory())
	contract := r.issue(r.admin(), 1, shop())
	var want []control.Event
	for range 101 {
		want = append(want, r.check(authority.Allow, refund(contract, `{"amount":1}`)))
	}
	assert.Equal(t, want, all(t, r.admin().Events(r.ctx)))
	var page struct {
		Items []json.RawMessage
		Next  string
	}
	require.NoError(t, json.Unmarshal(r.send("Bearer "+r.admin().Token, "GET", "/v1/events?limit=2&after="+want[0].EventID, nil).Body.Bytes(), &page))
	assert.Len(t, page.Items, 2)
	assert.Equal(t, want[2].EventID, page.Next)
	assert.Equal(t, "limit_invalid", r.answer(r.admin(), "GET", "/v1/events?limit=0", ""))
}

func TestReceiptsAreCheckedAndChained(t *testing.T) {
	r := newRig(t, store.NewMemory())
	event := r.check(authority.Allow, refund(r.issue(r.admin(), 1, shop()), `{"amount":1}`))
	file := func(receipt jsontext.Value, previous string) error {
		_, err := r.agent().StoreReceipt(r.ctx, control.Receipt{Receipt: receipt, EventID: event.EventID, ActionDigest: event.ActionDigest, PreviousReceiptHash: previous})
		return err
	}
	first, err := authority.ParseLedgerReceipt(ledgerReceipt(t, "r1"))
	require.NoError(t, err)
	assert.ErrorIs(t, file(ledgerReceipt(t, "r/2"), first.Integrity.ReceiptHash), code("receipt_chain_invalid"))
	assert.ErrorIs(t, file(jsontext.Value(strings.Replace(string(ledgerReceipt(t, "r1")), "customers", "nobody", 1)), ""), code("receipt_invalid"))
	require.NoError(t, file(ledgerReceipt(t, "r1"), ""))
	require.NoError(t, file(ledgerReceipt(t, "r/2"), first.Integrity.ReceiptHash))
	second, err := r.agent().Receipt(r.ctx, "r/2")
	require.NoError(t, err)
	assert.Equal(t, ledgerReceipt(t, "r/2"), second.Receipt)
}

func TestBadInput(t *testing.T) {
	r := newRig(t, store.NewMemory())
	contract := r.issue(r.admin(), 1, shop())
	check := func(members string) string { return fmt.Sprintf(`{"contractId":%q,"request":{%s}}`, contract, members) }
	const call = `"agentId":"agent","resource":"fs","action":"read_file"`
	const whole = call + `,"nonce":"0123456789abcdef"`
	policy := func(members string) string { return `{"policyId":"p","version":1,` + members + `}` }
	const capabilities = `"capabilities":[{"resource":"a","actions":["b"]}]`
	const issue = `{"agentId":"agent","policyId":"shop","policyVersion":1,"purpose":"p",`
	nested := func(depth int) string { return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth) }
	for _, test := range []struct{ path, body, want string }{
		{"check", "", "invalid_json"},
		{"check", "[]", "invalid_json"},
		{"check", check(whole) + "{}", "invalid_json"},
		{"check", check(whole + `,"action":"write_file"`), "invalid_json"},
		{"check", check(whole + `,"input":` + nested(63)), "invalid_json"},
		{"check", check(whole + `,"input":` + nested(62)), "ok"},
		{"check", check(whole + `,"input":{"a":1e400}`), "ok"},
		{"check", "\ufeff" + check(whole), "ok"},
		{"check", check(whole) + strings.Repeat(" ", 256<<10), "request_too_large"},
		{"check", `{"contractId":7,"request":{}}`, "check_fields_required"},
		{"check", `{"contractId":"c","request":"read"}`, "request_invalid"},
		{"check", `{"contractId":"c","request":{},"correlationId":7}`, "correlation_id_invalid"},
		{"check", check(whole + `,"Input":{}`), "request_invalid"},
		{"check", check(``), "request_agent_id_required"},
		{"check", check(`"agentId":"agent","resource":7`), "request_resource_required"},
		{"check", check(`"agentId":"agent","resource":"fs"`), "request_action_required"},
		{"check", check(call + `,"nonce":12345678901234567`), "request_nonce_invalid"},
		{"check", check(call + `,"nonce":"` + strings.Repeat("n", 257) + `"`), "request_nonce_invalid"},
		{"check", check(whole + `,"input":[]`), "request_input_invalid"},
		{"check", check(whole + `,"input":null`), "request_input_invalid"},
		{"policies", `{}`, "policy_fields_required"},
		{"policies", `{"policyId":"p","version":1.5,` + capabilities + `}`, "policy_fields_required"},
		{"policies", `{"policyId":"..","version":1,` + capabilities + `}`, "policy_fields_required"},
		{"policies", policy(capabilities + `,"limts":[]`), "policy_fields_required"},
		{"policies", policy(`"capabilities":[]`), "policy_invalid"},
		{"policies", policy(`"capabilities":[{"resource":"a","actions":["b"],"decision":"DENY"}]`), "policy_invalid"},
		{"policies", policy(capabilities + `,"flows":[{"from":"a:b","to":"a:b","decision":"ask"}]`), "policy_invalid"},
		{"policies", policy(capabilities + `,"contractVersion":"ambit/2"`), "policy_invalid"},
		{"policies", policy(`"capabilities":[{"resource":"a","actions":["b"],"where":{"path":{"under":["relative"]}}}]`), "policy_invalid"},
		{"policies", policy(capabilities + `,"protect":["~/.ssh"]`), "policy_invalid"},
		{"policies/shop/activate", `{"version":"1"}`, "policy_version_required"},
		{"policies/%ff/activate", `{"version":1}`, "policy_not_found"},
		{"policies/shop/activate", `{"version":1}`, "ok"},
		{"contracts", issue + `"expiresAt":"2026-02-30T00:00:00Z"}`, "contract_fields_required"},
		{"contracts", issue + `"expiresAt":"2030-01-01T00:00:00Z","limits":[]}`, "contract_fields_required"},
		{"contracts", issue + `"expiresAt":"2026-01-01T00:00:00Z"}`, "contract_invalid"},
		{"contracts", issue + `"expiresAt":"9999-12-31T23:59:59-10:00"}`, "contract_invalid"},
		{"approvals/x/decide", `{"decision":"consumed"}`, "approval_decision_required"},
		{"approvals/x/consume", `{}`, "action_digest_required"},
		{"revocations/contract", `{"contractId":""}`, "contract_id_required"},
		{"revocations/contract", `{"contractId":"agent"}`, "contract_not_found"},
		{"receipts", `{"receipt":[],"eventId":"e","actionDigest":"d"}`, "receipt_fields_required"},
		{"log", `{}`, "not_found"},
	} {
		assert.Equal(t, test.want, r.answer(r.as("acme", "agent", everyRole...), "POST", "/v1/"+test.path, test.body), "%s %.200s", test.path, test.body)
	}
	assert.Len(t, all(t, r.admin().Events(r.ctx)), 3)
	assert.Len(t, r.verifiedLog(r.admin()), 6)
}

func TestAFaultyPolicyIsExplained(t *testing.T) {
	r := newRig(t, store.NewMemory())
	terms := control.Terms{Capabilities: jsontext.Value(`[{"resource":"a","actions":["b"],"where":{"n":{"mx":5}}}]`)}
	_, err := r.admin().CreatePolicy(r.ctx, control.PolicyRequest{PolicyID: "p", Version: 1, Terms: terms})
	assert.ErrorContains(t, err, "400 policy_invalid: /capabilities/0/where/n/mx: ")
}

func FuzzRequest(f *testing.F) {
	f.Add("check", `{"contractId":"CONTRACT","request":{"agentId":"agent","resource":"shop","action":"refund","input":{"amount":60},"nonce":"0123456789abcdef"}}`)
	f.Add("policies", `{"policyId":"p","version":1,"capabilities":[{"resource":"a","actions":["*"]}],"limits":[{"for":"a:*","calls":1,"per":"1m"}]}`)
	f.Add("contracts", `{"agentId":"agent","policyId":"shop","policyVersion":1,"purpose":"p","expiresAt":"2030-01-01T00:00:00Z"}`)
	f.Add("receipts", `{"receipt":{"receipt_id":"r"},"eventId":"e","actionDigest":"d"}`)
	f.Fuzz(func(t *testing.T, route, body string) {
		if _, known := control.Routes()["POST /v1/"+route]; !known {
			return
		}
		r := newRig(t, store.NewMemory())
		body = strings.ReplaceAll(body, "CONTRACT", r.issue(r.admin(), 1, shop()))
		response := r.sendUnchecked("Bearer "+r.as("acme", "agent", everyRole...).Token, "POST", "/v1/"+route, []byte(body))
		require.Less(t, response.Code, 500)
		r.verifiedLog(r.admin())
	})
}
