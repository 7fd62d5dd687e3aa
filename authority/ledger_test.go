package authority_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/testenv"
)

func ledgerJSON[T any](t testing.TB, v T) jsontext.Value {
	data, err := json.Marshal(v)
	require.NoError(t, err)
	return data
}

func ledgerSigner(t testing.TB) *did.Signer {
	signer, err := did.NewSigner(t.Context(), did.NewMemoryProvider(), "GUARD")
	require.NoError(t, err)
	return signer
}

func TestLedgerReadsAndRemakesTheReferencesReceipts(t *testing.T) {
	interop, err := strictjson.Parse(testenv.ReadShared(t, "conformance/authority/interop.json"))
	require.NoError(t, err)
	gate, err := base64.RawURLEncoding.DecodeString(interop.Get("publicKeys").Get("gate").Get("x").Text())
	require.NoError(t, err)
	cases := slices.Collect(interop.Get("ledger").Items())
	require.Len(t, cases, 3)
	for _, c := range cases {
		data := []byte(c.Get("bundle").Raw())
		bundle, err := authority.ParseLedgerBundle(data)
		require.NoError(t, err, c.Get("name").Text())
		if bundle.AuthorityEvent != nil {
			_, err = bundle.AuthorityEvent.Open(did.PublicKey(gate), "gate-1")
			require.NoError(t, err)
		}
		_, _, err = bundle.Verify(ledgerSigner(t).DID())
		require.ErrorContains(t, err, "no evidence")
		_, err = authority.ParseLedgerBundle(bytes.Replace(data, []byte("USD"), []byte("EUR"), 1))
		require.ErrorIs(t, err, authority.ErrLedger)

		theirs, err := authority.ParseLedgerReceipt(bundle.Receipt)
		require.NoError(t, err)
		if c.Get("absentMembers").Raw() == "[]" { // the plain and the legacy form are one
			hash := theirs.Integrity.ReceiptHash
			require.NoError(t, theirs.Seal())
			assert.Equal(t, hash, theirs.Integrity.ReceiptHash)
			continue
		}
		at, err := time.Parse(time.RFC3339, theirs.Run.StartTime)
		require.NoError(t, err)
		ours := authority.NewLedgerReceipt(theirs.Agent, theirs.Run.Purpose, theirs.Policy.Decisions[0], at)
		ours.Integrity = theirs.Integrity
		assert.JSONEq(t, string(bundle.Receipt), string(ledgerJSON(t, ours)))
	}

	fixture := testenv.ReadShared(t, "conformance/authority/"+interop.Get("upstreamFixture").Get("file").Text())
	bundle, err := authority.ParseLedgerBundle(fixture)
	require.NoError(t, err)
	event, err := strictjson.Parse(bundle.AuthorityEvent.Payload)
	require.NoError(t, err)
	request, err := authority.ParseRequest([]byte(event.Get("request").Raw()))
	require.NoError(t, err)
	assert.Equal(t, bundle.ApprovalRequest.ActionDigest, request.Digest())
}

func TestALedgerBundleLacksWhatItListsAsRemoved(t *testing.T) {
	request, err := authority.ParseRequest([]byte(`{"resource":"mail","action":"send","input":{"to":{"address":"a@acme.example","name":"Sales"}}}`))
	require.NoError(t, err)
	event := authority.Event{EventID: "event_1", Timestamp: authority.InstantOf(time.Now()), Request: request}
	receipt := authority.NewLedgerReceipt(authority.LedgerAgent{}, "", authority.LedgerDecision{EventID: "event_1", Resource: "mail", Action: "send"}, time.Now())
	receipt.Redaction.FieldsRemoved = []string{"request.input.to.address"}
	bundle, err := authority.NewLedgerBundle(t.Context(), receipt, event, ledgerSigner(t))
	require.NoError(t, err)
	data := ledgerJSON(t, bundle)
	assert.NotContains(t, string(data), "acme.example")
	assert.Contains(t, string(data), "Sales")
	_, err = authority.ParseLedgerBundle(data)
	require.NoError(t, err)

	receipt.Redaction.FieldsRemoved = []string{"request.input.too"}
	_, err = authority.NewLedgerBundle(t.Context(), receipt, event, ledgerSigner(t))
	require.ErrorIs(t, err, authority.ErrLedger, "a misspelt field must not stay in unnoticed")
}

// loggedBundles logs a call of each kind, and returns their bundles by call id.
func loggedBundles(t testing.TB) (did.DID, map[string][]byte) {
	signer := ledgerSigner(t)
	log, err := audit.Open(t.Context(), filepath.Join(t.TempDir(), "audit.jsonl"), signer)
	require.NoError(t, err)
	defer log.Close()
	decided := func(id, decision, approval string) audit.Event {
		return audit.Event{Type: audit.EventCallDecided, Payload: ledgerJSON(t, audit.CallDecided{
			CallID: id, AgentID: "agent-1", Resource: "mail", Action: "send", Decision: decision, ApprovalID: approval, Reasons: []string{"why"},
			Contract: "c1", Digest: "d", Observed: id == "observed", Arguments: fmt.Appendf(nil, `{"n":%s}`, map[bool]string{true: "9007199254740993", false: "1.50"}[id == "long id"]),
		})}
	}
	finished := func(id, status string) audit.Event {
		return audit.Event{Type: audit.EventCallFinished, Payload: ledgerJSON(t, audit.CallFinished{CallID: id, Status: status, Digest: "hmac:00"})}
	}
	answered := func(id, approval string, answer authority.ApprovalStatus) audit.Event {
		now := authority.InstantOf(time.Now())
		signed, err := authority.Sign(t.Context(), authority.ApprovalReceipt{ApprovalID: approval, EventID: id, Decision: answer, ApprovedAt: now}, signer, "operator")
		require.NoError(t, err)
		return audit.Event{Type: audit.EventApprovalDecided, Payload: ledgerJSON(t, audit.ApprovalDecided{
			ApprovalID: approval, CallID: id, Decision: string(answer), Receipt: ledgerJSON(t, signed),
			Request: ledgerJSON(t, authority.ApprovalRequest{ApprovalID: approval, EventID: id, CreatedAt: now, ExpiresAt: now}),
		})}
	}
	require.NoError(t, log.Append(t.Context(),
		audit.Event{Type: audit.EventContractLoaded, Payload: []byte(`{"digest":"c1","contract":{"purpose":"Answer customers"}}`)},
		decided("failed", "allow", ""), decided("ok", "allow", ""), decided("denied", "deny", ""), finished("ok", audit.StatusOK),
		decided("pending", "ask", "a0"), decided("asked", "ask", "a1"), answered("asked", "a1", authority.Approved),
		decided("redeemed", "allow", "a1"), finished("redeemed", audit.StatusOK), decided("rejected", "ask", "a2"), answered("rejected", "a2", authority.Rejected),
		decided("simulated", "simulate", ""), decided("observed", "deny", ""), finished("observed", audit.StatusOK),
		decided("long id", "allow", ""), finished("failed", audit.StatusTimeout)))
	prover, err := log.Prover(t.Context())
	require.NoError(t, err)
	defer prover.Close()
	bundles := map[string][]byte{}
	for bundle, err := range authority.LedgerBundles(t.Context(), prover, audit.Filter{}) {
		require.NoError(t, err)
		receipt, err := authority.ParseLedgerReceipt(bundle.Receipt)
		require.NoError(t, err)
		bundles[receipt.Policy.Decisions[0].EventID] = ledgerJSON(t, bundle)
	}
	return signer.DID(), bundles
}

func TestLedgerReceiptsTellWhatTheLogTells(t *testing.T) {
	id, bundles := loggedBundles(t)
	schemas := []testenv.Schema{
		testenv.OurSchema(t, "authority/ledger-receipt.schema.json"), testenv.UpstreamSchema(t, "authority/schemas/ledger-receipt-v1.schema.json"),
	}
	got := map[string]string{}
	for call, data := range bundles {
		bundle, err := authority.ParseLedgerBundle(data)
		require.NoError(t, err, call)
		receipt, checkpoint, err := bundle.Verify(id)
		require.NoError(t, err, call)
		for _, schema := range schemas {
			require.NoError(t, schema.Validate(bundle.Receipt))
		}
		assert.Equal(t, "Answer customers", receipt.Run.Purpose)
		event, err := bundle.AuthorityEvent.Open(checkpoint.Signer.Key, string(id))
		require.NoError(t, err)
		got[call] = fmt.Sprintln(event.Decision, receipt.Run.Status, receipt.Execution.HumanApprovalStatus, receipt.Tools[0].ResultStatus, len(bundle.Evidence.Proofs))
	}
	assert.Equal(t, map[string]string{
		"ok":        "allow completed not_required success 2\n",
		"failed":    "allow failed not_required failure 2\n",
		"long id":   "allow completed not_required unknown 1\n",
		"denied":    "deny blocked not_required unknown 1\n",
		"observed":  "deny completed not_required success 2\n",
		"simulated": "simulate blocked not_required unknown 1\n",
		"pending":   "ask approval_required pending unknown 1\n",
		"asked":     "ask approval_required approved unknown 2\n",
		"rejected":  "ask approval_required rejected unknown 2\n",
		"redeemed":  "allow completed approved success 3\n",
	}, got)
}

func TestAForgedLedgerBundleFailsThoughItsHashesHold(t *testing.T) {
	id, bundles := loggedBundles(t)
	parse := func(call string) *authority.LedgerBundle {
		bundle, err := authority.ParseLedgerBundle(bundles[call])
		require.NoError(t, err)
		return bundle
	}
	type (
		bundle  = authority.LedgerBundle
		receipt = authority.LedgerReceipt
	)
	for name, forge := range map[string]func(*bundle, *receipt){
		"status":  func(_ *bundle, r *receipt) { r.Run.Status = authority.RunCompleted },
		"purpose": func(_ *bundle, r *receipt) { r.Run.Purpose = "another" },
		"failure dropped": func(b *bundle, r *receipt) {
			b.Evidence.Proofs = b.Evidence.Proofs[:1]
			r.Run.Status, r.Run.EndTime, r.Errors, r.Integrity.OutputHash = authority.RunCompleted, r.Run.StartTime, nil, ""
			r.Tools[0].ResultStatus, r.Tools[0].OutputHash = "unknown", ""
		},
		"another's outcome":  func(b *bundle, _ *receipt) { b.Evidence.Proofs[1] = parse("ok").Evidence.Proofs[1] },
		"another's evidence": func(b *bundle, _ *receipt) { b.Evidence = parse("ok").Evidence },
		"another's approval": func(b *bundle, _ *receipt) { b.SignedApprovalReceipt = parse("asked").SignedApprovalReceipt },
		"event signature":    func(b *bundle, _ *receipt) { b.AuthorityEvent.Signature = parse("ok").AuthorityEvent.Signature },
	} {
		b := parse("failed")
		r, err := authority.ParseLedgerReceipt(b.Receipt)
		require.NoError(t, err)
		forge(b, r)
		require.NoError(t, r.Seal())
		b.Receipt = ledgerJSON(t, r)
		b, err = authority.ParseLedgerBundle(ledgerJSON(t, b))
		require.NoError(t, err, name)
		_, _, err = b.Verify(id)
		require.Error(t, err, name)
	}
	_, _, err := parse("ok").Verify(ledgerSigner(t).DID())
	require.ErrorIs(t, err, audit.ErrUntrusted)
}

func FuzzLedgerBundle(f *testing.F) {
	id, bundles := loggedBundles(f)
	f.Add(bundles["redeemed"])
	f.Add(bundles["denied"])
	f.Fuzz(func(t *testing.T, data []byte) {
		bundle, err := authority.ParseLedgerBundle(data)
		if err != nil {
			return
		}
		if receipt, _, err := bundle.Verify(id); err == nil {
			require.Contains(t, string(bundles[receipt.Policy.Decisions[0].EventID]), receipt.Integrity.ReceiptHash)
		}
	})
}

// receiptsOf logs events, each a type and a payload, and returns their verified receipts.
func receiptsOf(t *testing.T, events ...[2]string) (receipts []*authority.LedgerReceipt) {
	signer := ledgerSigner(t)
	log, err := audit.Open(t.Context(), filepath.Join(t.TempDir(), "audit.jsonl"), signer)
	require.NoError(t, err)
	defer log.Close()
	for _, event := range events {
		require.NoError(t, log.Append(t.Context(), audit.Event{Type: event[0], Payload: []byte(event[1])}))
	}
	prover, err := log.Prover(t.Context())
	require.NoError(t, err)
	defer prover.Close()
	for bundle, err := range authority.LedgerBundles(t.Context(), prover, audit.Filter{}) {
		require.NoError(t, err)
		receipt, _, err := bundle.Verify(signer.DID())
		require.NoError(t, err)
		receipts = append(receipts, receipt)
	}
	return receipts
}

func allowed(kind, id string) [2]string {
	return [2]string{kind, `{"callId":"` + id + `","resource":"shop","action":"refund","decision":"allow","contract":"c1"}`}
}

func TestAReceiptHasThePurposeOfASignedContract(t *testing.T) {
	f := newFamily(t)
	root := `"purpose": "Answer customers", ` + refundsUpTo(5)
	for _, chain := range []authority.Chain{f.chain(root), f.chain(root, refundsUpTo(1))} {
		loaded := ledgerJSON(t, audit.ContractLoaded{Digest: "c1", Contract: f.json(chain)})
		receipts := receiptsOf(t, [2]string{audit.EventContractLoaded, string(loaded)}, allowed(audit.EventCallDecided, "a"))
		require.Len(t, receipts, 1)
		assert.Equal(t, "Answer customers", receipts[0].Run.Purpose)
	}
}

func TestEachRoundOfACallHasItsOwnReceipt(t *testing.T) {
	finished := func(id, status string) [2]string {
		return [2]string{audit.EventCallFinished, `{"callId":"` + id + `","status":"` + status + `"}`}
	}
	var got []string
	for _, receipt := range receiptsOf(t,
		allowed(audit.EventCallDecided, "slow"), allowed(audit.EventCallDecided, "a"), finished("a", audit.StatusOK),
		allowed(audit.EventCallResumed, "a"), finished("slow", audit.StatusOK), finished("a", audit.StatusError),
	) {
		got = append(got, receipt.ReceiptID+" "+receipt.Run.Status)
	}
	assert.Equal(t, []string{"receipt_slow completed", "receipt_a completed", "receipt_a_4 failed"}, got)
}
