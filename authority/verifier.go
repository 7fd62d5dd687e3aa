package authority

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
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
	if grant, err = v.verify(chain, len(data)); err != nil {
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

// A part is the contract or one link of a chain, on its way to being accepted.
type part struct {
	Signed[jsontext.Value]
	canonical []byte
	keys      []did.PublicKey // those of the signer that it names

	key    did.PublicKey
	forged error

	link    Delegation
	gate    *Gate
	invalid error
}

// largestSpeculative is the most JSON that is compiled before its signatures
// are known to hold. Doing both at once halves the wait.
const largestSpeculative = 16 << 10

func (v *Verifier) verify(chain Chain, size int) (*Grant, error) {
	parts, err := v.partsOf(chain)
	if err != nil {
		return nil, err
	}
	awaitSignatures := checkSignatures(parts)
	for place, p := range parts {
		if size > largestSpeculative {
			if awaitSignatures(); p.forged != nil {
				break
			}
		}
		p.invalid = p.compile(place, v.options)
	}
	awaitSignatures()

	grant := &Grant{digest: chain.digest(len(chain.Links))}
	for place, p := range parts {
		if err := cmp.Or(p.forged, p.invalid); err != nil {
			return nil, fmt.Errorf("%s: %w", linkName(place, ""), err)
		}
		if err := v.follows(grant, p, chain); err != nil {
			return nil, fmt.Errorf("%s: %w", linkName(place, ""), err)
		}
		v.add(grant, p)
	}
	grant.restsOn("The chain", grant.digest)
	return grant, nil
}

// checkSignatures starts on another core. Whoever awaits it takes a share of what is left.
func checkSignatures(parts []*part) (await func()) {
	var taken atomic.Int32
	var checked sync.WaitGroup
	checked.Add(len(parts))
	work := func() {
		for i := int(taken.Add(1)); i <= len(parts); i = int(taken.Add(1)) {
			p := parts[i-1]
			p.key, p.forged = p.verifyWithAny(p.canonical, p.keys, p.Signer)
			checked.Done()
		}
	}
	go work()
	return func() {
		work()
		checked.Wait()
	}
}

func (v *Verifier) partsOf(chain Chain) (parts []*part, err error) {
	if len(chain.Links) > MaxLinks {
		return nil, errTooDeep(len(chain.Links))
	}
	issuer := chain.Contract.Signer
	key, trusted := v.trust.Issuers[issuer]
	if !trusted {
		return nil, fmt.Errorf("%s: %w: %s is not a trusted issuer", linkName(0, ""), ErrUntrusted, quote(issuer))
	}
	parts = append(parts, &part{Signed: Signed[jsontext.Value](chain.Contract), keys: v.trust.keys(issuer, key)})
	for _, link := range chain.Links {
		parts = append(parts, &part{Signed: Signed[jsontext.Value](link), keys: v.trust.agentKeys(link.Signer)})
	}
	for place, p := range parts {
		if p.canonical, err = strictjson.Canonical(p.Payload); err != nil {
			return nil, fmt.Errorf("%s: %w: %w", linkName(place, ""), ErrInvalidChain, err)
		}
	}
	return parts, nil
}

func (p *part) compile(place int, options GateOptions) (err error) {
	var terms *Contract
	if place == 0 {
		terms, err = decodeContract("", p.canonical)
	} else {
		err = strictjson.UnmarshalClosed(p.canonical, &p.link)
		terms = p.link.contract()
	}
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w", ErrInvalidChain, err)
	case terms.ContractID == "" || terms.SubjectAgentID == "" || terms.CreatedAt.IsZero() || terms.ExpiresAt.IsZero():
		return fmt.Errorf("%w: what is signed needs an id, an agent, a start and an end", ErrInvalidChain)
	case terms.Issuer != p.Signer:
		return fmt.Errorf("%w: %s signed for the issuer %s", ErrUntrusted, quote(p.Signer), quote(terms.Issuer))
	}
	p.gate, err = NewGate(terms, options)
	return err
}

// follows checks that a part belongs at the end of the grant so far.
func (v *Verifier) follows(grant *Grant, p *part, chain Chain) error {
	if len(grant.gates) == 0 {
		return nil
	}
	// Other implementations' links name the issuer's passport, not the chain above.
	above, _, bound := strings.Cut(p.link.Nonce, ".")
	byPassport := !bound && above != "" && p.link.ParentPassportID != "" && p.link.ParentPassportID == v.trust.Agents[p.Signer].PassportID
	switch {
	case p.Signer != grant.Holder():
		return fmt.Errorf("%w: it is signed by %s, but %s holds the link above", ErrInvalidChain, quote(p.Signer), quote(grant.Holder()))
	case above != chain.digest(len(grant.gates)-1) && !byPassport:
		return fmt.Errorf("%w: it was made for another chain, or another place in this one", ErrInvalidChain)
	case slices.ContainsFunc(grant.gates, func(g *Gate) bool { return g.contract.ContractID == p.link.DelegationID }):
		return fmt.Errorf("%w: its id is that of a link above", ErrInvalidChain)
	}
	return nil
}

// add puts an accepted part at the end of a grant.
func (v *Verifier) add(grant *Grant, p *part) {
	terms, place := p.gate.contract, linkName(len(grant.gates), "")
	if len(grant.gates) == 0 {
		grant.restsOn("The contract's issuer", terms.Issuer, p.key.String())
	} else if p.key != grant.holderKeys[0] {
		grant.restsOn("The key that signed "+place, p.key.String())
	}
	grant.gates = append(grant.gates, p.gate)
	grant.restsOn(capitalised(place), terms.ContractID)
	grant.restsOn("The holder of "+place, terms.SubjectAgentID)
	if grant.holderKeys = v.trust.agentKeys(terms.SubjectAgentID); grant.holderKeys != nil {
		grant.restsOn("The key of the holder of "+place, grant.holderKeys[0].String())
	}
	if passport, enrolled := v.trust.Agents[terms.SubjectAgentID]; enrolled {
		grant.restsOnPassport(passport)
	}
}

func (g *Grant) restsOnPassport(passport Passport) {
	g.passports = append(g.passports, passport)
	g.restsOn("The passport", passport.PassportID)
}
