package control

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/internal/strictjson"
)

// PolicyRequest is a new version of a policy.
type PolicyRequest struct {
	TenantID string `json:"tenantId,omitempty"` // if set, it must be the token's
	PolicyID string `json:"policyId"`
	Version  int64  `json:"version"` // from 1
	Terms
}

// Terms is the members of a contract that a policy fixes, as they were written.
type Terms struct {
	// ContractVersion is "0.1" or "ambit/1". If empty, it is the second where the
	// terms use anything of it, a "*" in a resource or an action included.
	ContractVersion string `json:"contractVersion,omitempty"`

	Capabilities jsontext.Value `json:"capabilities"`
	Approvals    jsontext.Value `json:"approvals,omitzero"`
	Otherwise    jsontext.Value `json:"otherwise,omitzero"`
	Protect      jsontext.Value `json:"protect,omitzero"`
	Limits       jsontext.Value `json:"limits,omitzero"`
}

// PolicyStatus is where a version stands. It only moves forward.
type PolicyStatus string

// Contracts are issued from the one active version, and outlive its retirement.
const (
	Draft   PolicyStatus = "draft"
	Active  PolicyStatus = "active"
	Retired PolicyStatus = "retired"
)

// Policy is a stored version, whose terms never change.
type Policy struct {
	PolicyRequest
	Status      PolicyStatus      `json:"status"`
	CreatedBy   string            `json:"createdBy"`
	CreatedAt   authority.Instant `json:"createdAt"`
	ActivatedAt authority.Instant `json:"activatedAt,omitzero"`
}

func policyName(id string, version int64) string { return fmt.Sprintf("%q/%019d", id, version) }

func (t Terms) version() string {
	if t.ContractVersion != "" {
		return t.ContractVersion
	}
	extended := t.Otherwise != nil || t.Protect != nil || t.Limits != nil
	capabilities, _ := strictjson.Parse(t.Capabilities)
	for capability := range capabilities.Items() {
		names := append(slices.Collect(capability.Get("actions").Items()), capability.Get("resource"))
		extended = extended || capability.Get("where").Kind() != strictjson.Absent ||
			slices.ContainsFunc(names, func(name strictjson.Value) bool { return strings.Contains(name.Text(), "*") })
	}
	if extended {
		return authority.Version1
	}
	return authority.Version01
}

func (c *call) createPolicy() (reply, error) {
	type body struct {
		PolicyRequest
		Flows jsontext.Value `json:"flows"`
	}
	request, err := c.decode[body]("policy_fields_required", json.RejectUnknownMembers(true))
	switch {
	case err != nil:
		return reply{}, err
	case request.TenantID != "" && request.TenantID != c.Tenant:
		return reply{}, forbidden("tenant_mismatch")
	case !isID(request.PolicyID) || request.Version < 1 || request.Capabilities.Kind() != strictjson.Array:
		return reply{}, badRequest("policy_fields_required")
	case request.Flows != nil:
		return reply{}, badRequest("policy_invalid").because(errors.New("flows cannot be enforced here, since a control plane sees no tool's output"))
	}
	if err := request.validate(c.now); err != nil {
		return reply{}, badRequest("policy_invalid").because(err)
	}
	policy, err := load[Policy](c.ctx, c.draft, c.now, policies.key(c.Tenant, policyName(request.PolicyID, request.Version)))
	if err != nil {
		return reply{}, err
	}
	if policy.raw != nil {
		return reply{}, badRequest("policy_version_immutable")
	}
	request.TenantID = c.Tenant
	policy.value = Policy{PolicyRequest: request.PolicyRequest, Status: Draft, CreatedBy: c.Subject, CreatedAt: authority.InstantOf(c.now)}
	c.draft.add(policy.swap())
	if err := c.commit(nil, c.administration(EventPolicyCreated, "created "+policy.value.title(), policy.value)); err != nil {
		return reply{}, err
	}
	return respond(http.StatusCreated, policy.value)
}

func (p PolicyRequest) title() string {
	return fmt.Sprintf("policy %s version %d", p.PolicyID, p.Version)
}

// validate compiles a contract on these terms.
func (t Terms) validate(now time.Time) error {
	const sample = "sample"
	g, err := compile(t.contract(sample, sample, ContractRequest{AgentID: sample, Purpose: sample, ExpiresAt: now.Add(time.Hour)}, now))
	if fault, ok := errors.AsType[*authority.ContractError](err); ok { // its line and column are not the caller's
		return fmt.Errorf("%s: %w", fault.Pointer, fault.Err)
	}
	if err != nil {
		return err
	}
	contract := g.Gates()[0].Contract()
	if len(contract.Capabilities) == 0 && contract.Otherwise == authority.Deny {
		return errors.New("/capabilities: the policy grants nothing")
	}
	return checkNoHome(contract)
}

// checkNoHome refuses "~", which would name the server's folder and not the tool's.
func checkNoHome(contract *authority.Contract) error {
	paths := slices.Clone(contract.Protect)
	for _, capability := range contract.Capabilities {
		for _, condition := range capability.Where {
			paths = append(append(paths, condition.Under...), condition.Glob...)
		}
	}
	for _, path := range paths {
		if strings.HasPrefix(strings.TrimPrefix(path, "!"), "~") {
			return fmt.Errorf(`%q: a control plane does not know the tools' home; write an absolute path or start with "**/"`, path)
		}
	}
	return nil
}

type activation struct {
	Version int64 `json:"version"`
}

func (c *call) activatePolicy() (reply, error) {
	request, err := c.decode[activation]("policy_version_required")
	if err != nil {
		return reply{}, err
	}
	if request.Version < 1 {
		return reply{}, badRequest("policy_version_required")
	}
	id := c.request.PathValue("id")
	policy, err := c.loadExisting[Policy](policies.key(c.Tenant, policyName(id, request.Version)), notFound("policy_not_found"))
	switch {
	case err != nil:
		return reply{}, err
	case policy.value.Status == Retired:
		return reply{}, badRequest("policy_version_retired")
	case policy.value.Status == Active:
		return respond(http.StatusOK, policy.value)
	}
	if err := c.succeed(id, request.Version); err != nil {
		return reply{}, err
	}
	policy.value.Status, policy.value.ActivatedAt = Active, authority.InstantOf(c.now)
	c.draft.add(policy.swap())
	if err := c.commit(nil, c.administration(EventPolicyActivated, "activated "+policy.value.title(), policy.value)); err != nil {
		return reply{}, err
	}
	return respond(http.StatusOK, policy.value)
}

// succeed retires a policy's active version, if it has one, in favour of version.
func (c *call) succeed(id string, version int64) error {
	active, err := load[int64](c.ctx, c.draft, c.now, activeVersion.key(c.Tenant, id))
	if err != nil {
		return err
	}
	if active.raw != nil {
		previous, err := load[Policy](c.ctx, c.draft, c.now, policies.key(c.Tenant, policyName(id, active.value)))
		if err != nil {
			return err
		}
		previous.value.Status = Retired
		c.draft.add(previous.swap())
	}
	active.value = version
	c.draft.add(active.swap())
	return nil
}

func (c *call) listPolicies() (reply, error) { return respondPage(c.list[Policy](policies)) }
