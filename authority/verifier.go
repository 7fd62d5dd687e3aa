package authority

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Verifier checks signed contracts and chains offline, from trusted keys. It
// remembers those that it has accepted, and is safe for concurrent use.
type Verifier struct {
	trust   Trust
	options GateOptions

	mu        sync.RWMutex
	seen      map[string]*Grant
	seenBytes int
}

// mostRemembered bounds the text of the chains that a Verifier remembers.
const mostRemembered = 4 << 20

// NewVerifier starts from trust, which must not change afterwards.
func NewVerifier(trust Trust, options GateOptions) *Verifier {
	return &Verifier{trust: trust, options: options, seen: map[string]*Grant{}}
}

// Verify checks every signature of a chain's JSON, and that each link follows
// from the one above. An error names the link at fault. The grant checks the
// links' windows at each call; CheckProof shows that a caller is its holder.
func (v *Verifier) Verify(data []byte) (*Grant, error) {
	v.mu.RLock()
	grant := v.seen[string(data)]
	v.mu.RUnlock()
	if grant != nil {
		return grant, nil
	}
	chain, err := ParseChain(data)
	if err != nil {
		return nil, err
	}
	if grant, err = v.verify(chain); err != nil {
		return nil, err
	}
	grant.source = bytes.Clone(data)
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.seenBytes += len(data); v.seenBytes > mostRemembered {
		v.seen, v.seenBytes = map[string]*Grant{}, len(data)
	}
	v.seen[string(data)] = grant
	return grant, nil
}

// Authenticate is Verify for an agent that also shows its passport, which must
// be the holder's, and signed with the key to which the holder is pinned.
func (v *Verifier) Authenticate(data []byte, signed Signed[Passport]) (*Grant, error) {
	verified, err := v.Verify(data)
	if err != nil {
		return nil, err
	}
	passport, key, err := signed.openWithAny(verified.holderKeys, verified.Holder())
	if err != nil {
		return nil, fmt.Errorf("passport: %w", err)
	}
	if passport.AgentID != verified.Holder() || passport.PublicKey != JWK(key) {
		return nil, fmt.Errorf("%w: it is not that of %s", ErrInvalidPassport, quote(verified.Holder()))
	}
	grant := *verified
	grant.passports, grant.revocable = slices.Clip(grant.passports), slices.Clip(grant.revocable)
	grant.restsOnPassport(passport)
	return &grant, nil
}

func (v *Verifier) verify(chain Chain) (*Grant, error) {
	if len(chain.Links) > MaxLinks {
		return nil, errTooDeep(len(chain.Links))
	}
	grant := &Grant{digest: chain.digest(len(chain.Links))}
	if err := v.addRoot(grant, chain.Contract); err != nil {
		return nil, fmt.Errorf("%s: %w", linkName(0, ""), err)
	}
	for i := range chain.Links {
		if err := v.addLink(grant, chain, i); err != nil {
			return nil, fmt.Errorf("%s: %w", linkName(i+1, ""), err)
		}
	}
	grant.restsOn("The chain", grant.digest)
	return grant, nil
}

func (v *Verifier) addRoot(grant *Grant, signed Signed[Contract]) error {
	key, trusted := v.trust.Issuers[signed.Signer]
	if !trusted {
		return fmt.Errorf("%w: %s is not a trusted issuer", ErrUntrusted, quote(signed.Signer))
	}
	contract, key, err := signed.openWithAny(v.trust.keys(signed.Signer, key), signed.Signer)
	switch {
	case err != nil:
		return err
	case contract.Issuer != signed.Signer:
		return fmt.Errorf("%w: %s signed for the issuer %s", ErrUntrusted, quote(signed.Signer), quote(contract.Issuer))
	}
	grant.restsOn("The contract's issuer", contract.Issuer, key.String())
	return v.add(grant, &contract)
}

func (v *Verifier) addLink(grant *Grant, chain Chain, i int) error {
	holder := grant.Holder()
	if signer := chain.Links[i].Signer; signer != holder {
		return fmt.Errorf("%w: it is signed by %s, but %s holds the link above", ErrInvalidChain, quote(signer), quote(holder))
	}
	link, key, err := chain.Links[i].openWithAny(grant.holderKeys, holder)
	if err != nil {
		return err
	}
	if key != grant.holderKeys[0] {
		grant.restsOn("The key that signed "+linkName(i+1, ""), key.String())
	}
	// Other implementations' links name the issuer's passport, not the chain above.
	above, _, bound := strings.Cut(link.Nonce, ".")
	byPassport := !bound && link.Nonce != "" && link.ParentPassportID != "" && link.ParentPassportID == v.trust.Agents[holder].PassportID
	if link.Issuer != holder || above != chain.digest(i) && !byPassport {
		return fmt.Errorf("%w: it was made for another chain, or another place in this one", ErrInvalidChain)
	}
	if slices.ContainsFunc(grant.gates, func(g *Gate) bool { return g.contract.ContractID == link.DelegationID }) {
		return fmt.Errorf("%w: its id is that of a link above", ErrInvalidChain)
	}
	return v.add(grant, link.contract())
}

// add puts verified terms at the end of a grant.
func (v *Verifier) add(grant *Grant, terms *Contract) error {
	if terms.ContractID == "" || terms.SubjectAgentID == "" || terms.CreatedAt.IsZero() || terms.ExpiresAt.IsZero() {
		return fmt.Errorf("%w: what is signed needs an id, an agent, a start and an end", ErrInvalidChain)
	}
	gate, err := NewGate(terms, v.options)
	if err != nil {
		return err
	}
	place := linkName(len(grant.gates), "")
	grant.gates = append(grant.gates, gate)
	grant.restsOn(capitalised(place), terms.ContractID)
	grant.restsOn("The holder of "+place, terms.SubjectAgentID)
	if grant.holderKeys = v.trust.agentKeys(terms.SubjectAgentID); grant.holderKeys != nil {
		grant.restsOn("The key of the holder of "+place, grant.holderKeys[0].String())
	}
	if passport, enrolled := v.trust.Agents[terms.SubjectAgentID]; enrolled {
		grant.restsOnPassport(passport)
	}
	return nil
}

func (g *Grant) restsOnPassport(passport Passport) {
	g.passports = append(g.passports, passport)
	g.restsOn("The passport", passport.PassportID)
}
