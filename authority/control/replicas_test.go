package control_test

import (
	"bytes"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/authority/control"
	"github.com/ambit/ambit/store"
)

// race runs try as 64 callers, spread over the replicas, and counts those that succeed.
func race(replicas []*rig, try func(r *rig, caller int) bool) int {
	var won atomic.Int64
	var group sync.WaitGroup
	for caller := range 64 {
		group.Go(func() {
			if try(replicas[caller%len(replicas)], caller) {
				won.Add(1)
			}
		})
	}
	group.Wait()
	return int(won.Load())
}

func replicasRace(t *testing.T, state store.DataStore) {
	first := newRig(t, state)
	replicas := []*rig{first, first.replica(first.signer), first.replica(first.signer)}
	contract := first.issue(first.admin(), 1, shop())
	allowed := func(r *rig, check control.Check) bool {
		event, err := r.agent().Check(r.ctx, check)
		return assert.NoError(t, err) && event.Decision == authority.Allow
	}
	assert.Equal(t, 4, race(replicas, func(r *rig, caller int) bool {
		check := refund(contract, `{"amount":1}`)
		check.Nonce = fmt.Sprint("one-of-four-nonces-", caller%4)
		return allowed(r, check)
	}))

	asked := first.check(authority.Ask, refund(contract, `{"amount":96}`))
	assert.Equal(t, 1, race(replicas, func(r *rig, _ int) bool {
		_, err := r.admin().Decide(r.ctx, asked.ApprovalID, authority.Approved, "")
		return err == nil || !assert.ErrorIs(t, err, code("approval_already_decided"))
	}))
	assert.Equal(t, 1, race(replicas, func(r *rig, _ int) bool {
		err := r.consume(asked)
		return err == nil || !assert.ErrorIs(t, err, code("approval_not_approved"))
	}))
	assert.Equal(t, 10, race(replicas, func(r *rig, _ int) bool { return allowed(r, refund(contract, `{"amount":10}`)) }))

	race(replicas, func(r *rig, caller int) bool {
		version := int64(2 + caller%8)
		_, _ = r.admin().CreatePolicy(r.ctx, control.PolicyRequest{PolicyID: "shop", Version: version, Terms: shop()})
		_, err := r.admin().ActivatePolicy(r.ctx, "shop", version)
		return err == nil || assert.ErrorIs(t, err, code("policy_version_retired"))
	})
	statuses, types := map[control.PolicyStatus]int{}, map[string]int{}
	for _, policy := range all(t, first.admin().Policies(first.ctx)) {
		statuses[policy.Status]++
	}
	assert.Equal(t, map[control.PolicyStatus]int{control.Active: 1, control.Retired: 8}, statuses)
	for _, entry := range first.verifiedLog(first.admin()) {
		types[entry.Type]++
	}
	assert.Equal(t, map[string]int{
		control.EventPolicyCreated: 9, control.EventPolicyActivated: 9, audit.EventContractLoaded: 1,
		audit.EventCallDecided: 64 + 2 + 64, audit.EventApprovalDecided: 1,
	}, types)
	assert.Len(t, all(t, first.admin().Events(first.ctx)), 64+2+64)
}

func TestARevocationHoldsAtOnceOnEveryReplica(t *testing.T) {
	r := newRig(t, store.NewMemory())
	contract := r.issue(r.admin(), 1, shop())
	pending, approved := r.check(authority.Ask, refund(contract, `{"amount":60}`)), r.approved(refund(contract, `{"amount":70}`))
	require.NoError(t, r.replica(r.signer).admin().RevokeContract(r.ctx, contract, "it leaked"))

	assert.ErrorIs(t, r.consume(approved), code("contract_not_found"))
	_, err := r.replica(r.signer).agent().Check(r.ctx, refund(contract, `{"amount":1}`))
	assert.ErrorIs(t, err, code("contract_not_found"))
	_, err = r.as("acme", "stranger").Check(r.ctx, refund(contract, `{"amount":1}`))
	assert.ErrorIs(t, err, code("contract_not_found"))
	_, err = r.admin().Decide(r.ctx, pending.ApprovalID, authority.Approved, "")
	assert.ErrorIs(t, err, code("contract_not_found"))
	assert.True(t, all(t, r.admin().Contracts(r.ctx))[0].Revoked)
}

func TestReplicasWithDifferentKeysKeepALogEach(t *testing.T) {
	a := newRig(t, store.NewMemory())
	b := a.replica(newSigner(t))
	contract := a.issue(a.admin(), 1, shop())
	onA, onB := a.approved(refund(contract, `{"amount":60}`)), b.approved(refund(contract, `{"amount":70}`))
	require.NoError(t, b.consume(onA))
	require.NoError(t, a.consume(onB))

	assert.ErrorIs(t, a.admin().ExportLog(a.ctx, &bytes.Buffer{}, ""), code("log_signer_required"))
	assert.ElementsMatch(t, []control.Log{{Signer: a.signer.DID(), Entries: 6}, {Signer: b.signer.DID(), Entries: 3}}, all(t, a.admin().Logs(a.ctx)))
	assert.Len(t, a.verifiedLog(a.admin()), 6)
	assert.Len(t, b.verifiedLog(b.admin()), 3)
	_, err := a.admin().Checkpoint(a.ctx, b.signer.DID())
	assert.ErrorIs(t, err, code("log_signer_elsewhere"))
}
