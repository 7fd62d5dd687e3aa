package authority

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"uuid"

	"github.com/ambit/ambit/did"
)

// DefaultLifetime is how long a signed contract or a link lasts if it does not say.
const DefaultLifetime = time.Hour

// SignContract has issuer sign a contract for the agent in its SubjectAgentID.
// It fills in what a local file may leave out, and makes relative paths
// absolute, since a signed contract may be kept anywhere.
func SignContract(ctx context.Context, contract *Contract, issuer *did.Signer, now time.Time) (Chain, error) {
	if issuer == nil {
		return Chain{}, did.ErrNoProvider
	}
	if err := checkSubject(contract.SubjectAgentID); err != nil {
		return Chain{}, fmt.Errorf("%w: %w", ErrInvalidContract, err)
	}
	c := contract.anchored()
	c.ContractID = cmp.Or(c.ContractID, NewID("contract"))
	c.Issuer = cmp.Or(c.Issuer, string(issuer.DID()))
	c.Purpose = cmp.Or(c.Purpose, "unstated")
	c.CreatedAt = cmp.Or(c.CreatedAt, InstantOf(now).Time)
	c.ExpiresAt = cmp.Or(c.ExpiresAt, InstantOf(now.Add(DefaultLifetime)).Time)
	if err := c.Validate(); err != nil {
		return Chain{}, err
	}
	signed, err := Sign(ctx, *c, issuer, c.Issuer)
	return Chain{Contract: signed}, err
}

// checkSubject refuses a mistyped DID, which would pass for the name of an agent with no key.
func checkSubject(id string) error {
	if id == "" {
		return errors.New("what is signed needs a subjectAgentId, the agent that it is for")
	}
	if _, err := did.Parse(id); err != nil && strings.HasPrefix(id, "did:aip:") {
		return fmt.Errorf("the agent that it is for: %w", err)
	}
	return nil
}

// Delegate returns the chain with one more link, which the present holder signs
// and which gives child to the agent in child's SubjectAgentID. It refuses a
// child that is wider than the link above, and says where.
func (c Chain) Delegate(ctx context.Context, child *Contract, holder *did.Signer, now time.Time) (Chain, error) {
	terms, err := c.Terms()
	switch {
	case err != nil:
		return Chain{}, err
	case holder == nil:
		return Chain{}, did.ErrNoProvider
	case len(c.Links) >= MaxLinks:
		return Chain{}, errTooDeep(len(c.Links) + 1)
	}
	if err := checkSubject(child.SubjectAgentID); err != nil {
		return Chain{}, fmt.Errorf("%w: %w", ErrInvalidChain, err)
	}
	parent := terms[len(terms)-1]
	if _, err := did.Parse(parent.SubjectAgentID); err == nil && parent.SubjectAgentID != string(holder.DID()) {
		return Chain{}, fmt.Errorf("%w: only its holder, %s, can delegate it, and this is %s", ErrInvalidChain, parent.SubjectAgentID, holder.DID())
	}
	link, err := newLink(parent, child.anchored(), now)
	if err != nil {
		return Chain{}, err
	}
	link.Nonce = c.digest(len(c.Links)) + "." + uuid.NewV4().String()
	signed, err := Sign(ctx, link, holder, link.Issuer)
	if err != nil {
		return Chain{}, err
	}
	return Chain{c.Contract, append(slices.Clone(c.Links), signed)}, nil
}

func newLink(parent, child *Contract, now time.Time) (Delegation, error) {
	expiry := child.ExpiresAt
	if expiry.IsZero() {
		expiry = slices.MinFunc([]time.Time{now.Add(DefaultLifetime), parent.ExpiresAt}, time.Time.Compare)
	}
	switch {
	case now.After(parent.ExpiresAt):
		return Delegation{}, fmt.Errorf("%w: the parent expired at %s", ErrInvalidChain, instantText(parent.ExpiresAt))
	case expiry.After(parent.ExpiresAt):
		return Delegation{}, fmt.Errorf("%w: expiresAt: the child would outlive its parent, which ends at %s", ErrInvalidChain, instantText(parent.ExpiresAt))
	}
	start := slices.MaxFunc([]time.Time{cmp.Or(child.CreatedAt, now), parent.CreatedAt}, time.Time.Compare)
	link := Delegation{
		Version: child.Version, DelegationID: NewID("delegation"), Issuer: parent.SubjectAgentID, Delegate: child.SubjectAgentID,
		Capabilities: child.capabilitiesWithAsks(), NotBefore: InstantOf(start), ExpiresAt: InstantOf(expiry),
		Otherwise: child.Otherwise, Protect: child.Protect, Limits: child.Limits, Flows: child.Flows,
	}
	outer := *parent
	if len(link.Protect) == 0 {
		outer.Protect = nil // inherited, since the parent is asked about each call
	}
	return link, CanDelegate(&outer, link.contract())
}

// capabilitiesWithAsks folds RequiredFor, which a link has no place for, into
// the capabilities: a grant that an entry may cover asks instead.
func (c *Contract) capabilitiesWithAsks() (capabilities []Capability) {
	for _, capability := range c.Capabilities {
		granted, asking := capability, capability
		granted.Actions, asking.Actions, asking.Decision = nil, nil, Ask
		for _, action := range capability.Actions {
			if capability.Decision == Allow && c.requiresApproval(capability.Resource, action) {
				asking.Actions = append(asking.Actions, action)
			} else {
				granted.Actions = append(granted.Actions, action)
			}
		}
		capabilities = append(capabilities, granted, asking)
	}
	return slices.DeleteFunc(capabilities, func(c Capability) bool { return c.Actions == nil })
}

func (c *Contract) requiresApproval(resource, action string) bool {
	isPattern := c.Version == Version1 && strings.Contains(resource+action, "*")
	return slices.ContainsFunc(c.RequiredFor, func(entry string) bool {
		pattern, err := parseCallPattern(entry)
		return err != nil || isPattern || pattern.matches(resource, action)
	})
}
