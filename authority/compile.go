package authority

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/fspath"
)

var (
	errTooMany = fmt.Errorf("longer than the limit of %d entries", MaxCapabilities)
	errEmpty   = errors.New("must not be empty")
)

// A policy is a contract with every part checked and compiled.
type policy struct {
	rules   []*rule // the capabilities in order, then those of requiredFor
	protect fspath.Set
	limits  []limitRule
	flows   []flowRule
}

// compileDetached compiles a contract to reason about it, without the disk.
func compileDetached(c *Contract) (*policy, error) { return compile(c, detachedDisk(c)) }

func compile(c *Contract, disk *disk) (*policy, error) {
	p := &policy{}
	if err := cmp.Or(c.checkHeader(), p.addCapabilities(c, disk), p.addRequiredFor(c), p.addRest(c, disk)); err != nil {
		return nil, c.locate(err)
	}
	return p, nil
}

func checkVersion(version string) error {
	if version != Version01 && version != Version1 {
		return fmt.Errorf("version %s is not one that this Ambit reads; use %q or %q", quote(version), Version1, Version01)
	}
	return nil
}

func needsVersion1(member string) error {
	return within(member, fmt.Errorf(`%q needs "version": %q`, member, Version1))
}

func (c *Contract) checkHeader() error {
	switch err := checkVersion(c.Version); {
	case err != nil:
		return within("version", err)
	case len(c.Capabilities) > MaxCapabilities:
		return within("capabilities", errTooMany)
	case c.Otherwise != Deny && c.Otherwise != Ask:
		return within("otherwise", errors.New(`want "deny" or "ask"; to allow the rest, grant resource "*" and action "*"`))
	case c.Version == Version1:
		return nil
	case c.Otherwise != Deny:
		return needsVersion1("otherwise")
	case c.Protect != nil:
		return needsVersion1("protect")
	case c.Limits != nil:
		return needsVersion1("limits")
	case c.Flows != nil:
		return needsVersion1("flows")
	}
	names := []string{"contractId", "subjectAgentId", "issuer", "purpose", "createdAt", "expiresAt"}
	values := []string{c.ContractID, c.SubjectAgentID, c.Issuer, c.Purpose, instantText(c.CreatedAt), instantText(c.ExpiresAt)}
	if i := slices.Index(values, ""); i >= 0 {
		return fmt.Errorf("the member %q is missing; version %q needs it, %q does not", names[i], Version01, Version1)
	}
	return nil
}

func (p *policy) addCapabilities(c *Contract, disk *disk) error {
	for i := range c.Capabilities {
		r, err := compileRule(c, i, disk)
		if err != nil {
			return within("capabilities", within(i, err))
		}
		p.rules = append(p.rules, r)
	}
	return nil
}

// addRequiredFor makes each entry an ask that restricts and never grants.
func (p *policy) addRequiredFor(c *Contract) error {
	for i, entry := range c.RequiredFor {
		readings, err := parseCallPattern(entry)
		if c.Version == Version01 && strings.Contains(entry, "*") {
			err = fmt.Errorf(`version %q has no patterns; name each action, or use %q`, Version01, Version1)
		}
		if err != nil {
			return within("approvals", within("requiredFor", within(i, err)))
		}
		for _, reading := range readings {
			capability := Capability{Resource: reading.resource, Actions: []string{reading.action}, Decision: Ask}
			p.rules = append(p.rules, &rule{Index: len(p.rules), Capability: capability, File: c.name, onlyRestricts: true})
		}
	}
	return nil
}

func (p *policy) addRest(c *Contract, disk *disk) (err error) {
	if len(c.Protect) > 0 {
		if p.protect, err = disk.paths(c.Protect, fspath.Trees); err != nil {
			return within("protect", err)
		}
	}
	if p.limits, err = compileEach(c.Limits, compileLimit); err != nil {
		return within("limits", err)
	}
	p.flows, err = compileEach(c.Flows, compileFlow)
	return within("flows", err)
}

func compileEach[From, To any](entries []From, compile func(From) (To, error)) ([]To, error) {
	compiled := make([]To, len(entries))
	for i, entry := range entries {
		var err error
		if compiled[i], err = compile(entry); err != nil {
			return nil, within(i, err)
		}
	}
	return compiled, nil
}
