package control

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
)

// ContractRequest asks for a contract on the active version of a policy.
type ContractRequest struct {
	AgentID       string    `json:"agentId"` // the sub of the agent's token
	PolicyID      string    `json:"policyId"`
	PolicyVersion int64     `json:"policyVersion"`
	Purpose       string    `json:"purpose"`
	ExpiresAt     time.Time `json:"expiresAt"`
}

// Issued is a contract and the policy version to which it is pinned.
type Issued struct {
	Contract      *authority.Contract `json:"contract"`
	TenantID      string              `json:"tenantId"`
	PolicyID      string              `json:"policyId"`
	PolicyVersion int64               `json:"policyVersion"`
	Revoked       bool                `json:"revoked,omitzero"` // set only in a list
}

func (t Terms) contract(id, issuer string, request ContractRequest, now time.Time) jsontext.Value {
	version := t.version()
	t.ContractVersion = ""
	return encode(struct {
		Version   string            `json:"version"`
		ID        string            `json:"contractId"`
		Agent     string            `json:"subjectAgentId"`
		Issuer    string            `json:"issuer"`
		Purpose   string            `json:"purpose"`
		CreatedAt authority.Instant `json:"createdAt"`
		ExpiresAt authority.Instant `json:"expiresAt"`
		Terms
	}{version, id, request.AgentID, issuer, request.Purpose, authority.InstantOf(now), authority.InstantOf(request.ExpiresAt), t})
}

func compile(document jsontext.Value) (*authority.Grant, error) {
	contract, err := authority.ParseContract("", document)
	if err != nil {
		return nil, err
	}
	return newGrant(contract)
}

// newGrant follows no links, since the tools' files are on other machines.
func newGrant(contract *authority.Contract) (*authority.Grant, error) {
	return authority.NewGrant(contract, authority.GateOptions{RemoteDisk: true})
}

func (c *call) issueContract() (reply, error) {
	type body struct {
		ContractRequest
		TenantID string `json:"tenantId"`
	}
	request, err := c.decode[body]("contract_fields_required", json.RejectUnknownMembers(true))
	switch {
	case err != nil:
		return reply{}, err
	case request.TenantID != "" && request.TenantID != c.Tenant:
		return reply{}, forbidden("tenant_mismatch")
	case !isName(request.AgentID) || request.PolicyID == "" || request.PolicyVersion < 1 || request.Purpose == "" || request.ExpiresAt.IsZero():
		return reply{}, badRequest("contract_fields_required")
	case !request.ExpiresAt.After(c.now):
		return reply{}, badRequest("contract_invalid").because(errors.New("expiresAt has passed"))
	}
	inactive := badRequest("active_policy_required")
	policy, err := c.loadExisting[Policy](policies.key(c.Tenant, policyName(request.PolicyID, request.PolicyVersion)), inactive)
	if err != nil {
		return reply{}, err
	}
	if policy.value.Status != Active {
		return reply{}, inactive
	}
	g, err := compile(policy.value.contract(authority.NewID("contract"), c.Subject, request.ContractRequest, c.now))
	if err != nil {
		return reply{}, badRequest("contract_invalid").because(err)
	}
	return c.storeContract(g, policy.value)
}

func (c *call) storeContract(g *authority.Grant, policy Policy) (reply, error) {
	issued := stored[Issued]{key: contracts.key(c.Tenant, g.ID())}
	issued.value = Issued{Contract: g.Gates()[0].Contract(), TenantID: c.Tenant, PolicyID: policy.PolicyID, PolicyVersion: policy.Version}
	c.draft.add(issued.swap())
	loaded := c.administration(audit.EventContractLoaded, "issued "+g.ID()+" on "+policy.title(), audit.ContractLoaded{Digest: g.Digest(), Contract: g.Source()})
	if err := c.commit(nil, loaded); err != nil {
		return reply{}, err
	}
	return respond(http.StatusCreated, issued.value)
}

// grant is an issued contract, compiled. It never changes, so it is cached.
type grant struct {
	*authority.Grant
	Issued
	seenRevoked atomic.Bool
}

func (c *call) grant(contractID string) (*grant, error) {
	key := contracts.key(c.Tenant, contractID)
	if g, ok := c.grants.get(key); ok {
		return g, nil
	}
	issued, err := load[Issued](c.ctx, c.store, c.now, key)
	if err != nil {
		return nil, err
	}
	if issued.raw == nil {
		return nil, notFound("contract_not_found")
	}
	g := &grant{Issued: issued.value}
	if g.Grant, err = newGrant(g.Contract); err != nil {
		return nil, err
	}
	c.grants.put(key, g, len(issued.raw))
	return g, nil
}

// standing refuses a revoked contract as if there were none.
func (c *call) standing(g *grant) error {
	ruling, err := c.state.CheckRevoked(c.ctx, g.Grant, g.Holder(), c.now)
	if err == nil && ruling.Revoked {
		return notFound("contract_not_found")
	}
	return err
}

type revocation struct {
	ContractID string `json:"contractId"`
	Reason     string `json:"reason,omitempty"`
	Revoked    bool   `json:"revoked,omitzero"`
}

func (c *call) revokeContract() (reply, error) {
	request, err := c.decode[revocation]("contract_id_required")
	if err != nil {
		return reply{}, err
	}
	if request.ContractID == "" {
		return reply{}, badRequest("contract_id_required")
	}
	if _, err := c.grant(request.ContractID); err != nil {
		return reply{}, err
	}
	if err := c.state.Revoke(c.ctx, request.ContractID, "", c.now); err != nil {
		return reply{}, err
	}
	request.Revoked = true
	if err := c.commit(nil, c.administration(EventContractRevoked, "revoked "+request.ContractID, request)); err != nil {
		return reply{}, err
	}
	return respond(http.StatusOK, revocation{ContractID: request.ContractID, Revoked: true})
}

func (c *call) listContracts() (reply, error) {
	page, err := c.list[Issued](contracts)
	if err != nil {
		return reply{}, err
	}
	revoked, err := c.state.Revocations(c.ctx, c.now)
	for i, issued := range page.Items {
		_, page.Items[i].Revoked = revoked[issued.Contract.ContractID]
	}
	return respondPage(page, err)
}
