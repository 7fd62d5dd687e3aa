package control_test

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/authority/control"
	"github.com/ambit/ambit/store"
)

// watched is a store that a test can read whole, and break.
type watched struct {
	store.DataStore
	keys   []store.Key
	reads  int
	broken error
}

func (w *watched) Get(ctx context.Context, now time.Time, keys ...store.Key) ([]store.Record, error) {
	w.reads++
	return w.DataStore.Get(ctx, now, keys...)
}

func (w *watched) Commit(ctx context.Context, now time.Time, ops ...store.Op) error {
	if w.broken != nil {
		return w.broken
	}
	for _, op := range ops {
		switch op := op.(type) {
		case store.Put:
			w.keys = append(w.keys, op.Key)
		case store.Swap:
			w.keys = append(w.keys, op.Key)
		case store.Spend:
			w.keys = append(w.keys, op.Key)
		}
	}
	return w.DataStore.Commit(ctx, now, ops...)
}

func (w *watched) records(t *testing.T) []store.Record {
	records, err := w.Get(t.Context(), noon, w.keys...)
	require.NoError(t, err)
	return records
}

func TestNoSecretIsKept(t *testing.T) {
	secret := "ghp_" + strings.Repeat("a1B2c3", 6)
	state := &watched{DataStore: store.NewMemory()}
	r := newRig(t, state)
	contract := r.issue(r.admin(), 1, shop())
	check := refund(contract, `{"amount":60,"note":"use `+secret+`"}`)
	check.Nonce, check.CorrelationID = secret, secret
	asked := r.check(authority.Ask, check)
	assert.Equal(t, check.Request.Digest(), asked.ActionDigest)
	assert.Equal(t, asked.ActionDigest, asked.ApprovalRequest.ActionDigest)
	assert.Contains(t, string(all(t, r.admin().PendingApprovals(r.ctx))[0].Call.Input.JSON()), secret, "the approver sees what would run")
	_, err := r.admin().Decide(r.ctx, asked.ApprovalID, authority.Approved, "and "+secret)
	require.NoError(t, err)
	require.NoError(t, r.consume(asked))
	_, err = r.agent().StoreReceipt(r.ctx, control.Receipt{Receipt: ledgerReceipt(t, "r1"), EventID: asked.EventID, ActionDigest: asked.ActionDigest})
	require.NoError(t, err)
	r.check(authority.Deny, control.Check{ContractID: contract, Request: authority.Request{AgentID: "agent", Resource: secret, Action: secret}})
	require.NoError(t, r.admin().RevokeContract(r.ctx, contract, "it leaked "+secret))

	for _, record := range state.records(t) {
		assert.NotContains(t, record.Key.Name+string(record.Value), secret)
		assert.NotContains(t, string(record.Value), asked.ActionDigest)
	}
	kept, err := r.admin().Event(r.ctx, asked.EventID)
	require.NoError(t, err)
	assert.True(t, kept.Redacted)
	assert.Regexp(t, "^hmac:", kept.ActionDigest)
}

func TestAFailingStoreAllowsNothingAndTellsNothing(t *testing.T) {
	state := &watched{DataStore: store.NewMemory()}
	r := newRig(t, state)
	contract := r.issue(r.admin(), 1, shop())
	approved := r.approved(refund(contract, `{"amount":60}`))
	state.broken = errors.New("relation ambit_records at 10.0.0.7")
	_, err := r.agent().Check(r.ctx, refund(contract, `{"amount":1}`))
	assert.Equal(t, &control.Error{Status: 503, Code: "unavailable"}, err)
	assert.Equal(t, &control.Error{Status: 503, Code: "unavailable"}, r.consume(approved))
	assert.Equal(t, 503, r.send("", "GET", "/readyz", nil).Code)
	state.broken = nil
	assert.NoError(t, r.consume(approved))
	assert.Equal(t, 200, r.send("", "GET", "/readyz", nil).Code)
}

func TestACheckReadsOnlyTheHeadOfTheLog(t *testing.T) {
	state := &watched{DataStore: store.NewMemory()}
	r := newRig(t, state)
	check := refund(r.issue(r.admin(), 1, shop()), `{"amount":1}`)
	r.check(authority.Allow, check)
	state.reads = 0
	r.check(authority.Allow, check)
	assert.Equal(t, 1, state.reads)
}

func TestNoCheckpointIsSignedOverAnEditedLog(t *testing.T) {
	state := &watched{DataStore: store.NewMemory()}
	r := newRig(t, state)
	r.check(authority.Deny, refund(r.issue(r.admin(), 1, shop()), `{}`))
	for _, record := range state.records(t) {
		record.Value = bytes.ReplaceAll(record.Value, []byte(`"deny"`), []byte(`"allow"`))
		require.NoError(t, state.Commit(r.ctx, noon, store.Put(record)))
	}
	_, err := r.admin().Checkpoint(r.ctx, "")
	assert.ErrorIs(t, err, code("unavailable"))
	var log bytes.Buffer
	require.NoError(t, r.admin().ExportLog(r.ctx, &log, ""))
	_, err = audit.Verify(r.ctx, &log, r.signer.DID())
	assert.ErrorIs(t, err, audit.ErrAltered)
}

var writeFixture = flag.Bool("write-fixture", false, "write testdata/state-v1.json")

type fixtureRecord struct {
	Space, Name string
	Value       string
	Expires     time.Time `json:",omitzero"`
}

func TestStateOfVersion1Opens(t *testing.T) {
	const path = "testdata/state-v1.json"
	if *writeFixture {
		recordFixture(t, path)
	}
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	var records []fixtureRecord
	require.NoError(t, json.Unmarshal(data, &records))
	state := store.NewMemory()
	for _, f := range records {
		require.NoError(t, state.Commit(t.Context(), noon, store.Put{Key: store.Key{Space: f.Space, Name: f.Name}, Value: []byte(f.Value), Expires: f.Expires}))
	}
	r := newRig(t, state)
	var log bytes.Buffer
	require.NoError(t, r.admin().ExportLog(r.ctx, &log, ""))
	report, err := audit.Verify(r.ctx, &log, all(t, r.admin().Logs(r.ctx))[0].Signer)
	require.NoError(t, err)
	assert.EqualValues(t, 5, report.Entries)
	asked := all(t, r.admin().Events(r.ctx))[0]
	assert.NoError(t, r.consume(asked))
	r.check(authority.Deny, fixtureCheck(asked.ContractID))
	assert.Equal(t, control.Active, all(t, r.admin().Policies(r.ctx))[0].Status)
}

func fixtureCheck(contract string) control.Check {
	check := refund(contract, `{"amount":60}`)
	check.Nonce = "used-in-the-fixture"
	return check
}

func recordFixture(t *testing.T, path string) {
	state := &watched{DataStore: store.NewMemory()}
	r := newRig(t, state)
	r.approved(fixtureCheck(r.issue(r.admin(), 1, shop())))
	var records []fixtureRecord
	for _, record := range state.records(t) {
		records = append(records, fixtureRecord{record.Key.Space, record.Key.Name, string(record.Value), record.Expires})
	}
	data, err := json.Marshal(records, jsontext.WithIndent(" "))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, data, 0o644))
}

func TestNewerStateIsRefused(t *testing.T) {
	state, signer := store.NewMemory(), newSigner(t)
	require.NoError(t, state.Commit(t.Context(), noon, store.Put{Key: store.Key{Space: "control", Name: "settings"}, Value: []byte(`{"version":2}`)}))
	authenticator, err := control.LocalAuthenticator(signer.Record())
	require.NoError(t, err)
	_, err = control.New(t.Context(), control.Config{Store: state, Authenticator: authenticator, Signer: signer})
	assert.ErrorContains(t, err, "version 2")
}
