package authority

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ambit/ambit/did"
)

// Grant is the authority under which an agent calls: a contract and any links
// of delegation below it, verified and compiled. NewGrant makes one from the
// operator's own contract and a Verifier from a signed one. It is immutable.
type Grant struct {
	gates      []*Gate // the contract's, then each link's
	passports  []Passport
	holderKeys []did.PublicKey // the current one first; none if no key is known
	revocable  []revocable
	source     jsontext.Value
	digest     string
}

// NewGrant takes a contract on the operator's word, with no signature.
func NewGrant(contract *Contract, options GateOptions) (*Grant, error) {
	gate, err := NewGate(contract, options)
	if err != nil {
		return nil, err
	}
	source, err := contract.MarshalJSON()
	if err != nil {
		return nil, err
	}
	g := &Grant{gates: []*Gate{gate}, source: source, digest: digestOfContract(source)}
	g.restsOn("The contract", g.ID(), g.digest)
	g.restsOn("The contract's issuer", contract.Issuer)
	g.restsOn("The agent", contract.SubjectAgentID)
	return g, nil
}

// Gates returns the gate of the contract, then that of each link.
func (g *Grant) Gates() []*Gate { return slices.Clone(g.gates) }

// Holder is the agent that the grant serves, or "" for any.
func (g *Grant) Holder() string { return g.last().contract.SubjectAgentID }

// HolderKey is the holder's key, if a chain or an enrolled passport gives one.
func (g *Grant) HolderKey() (did.PublicKey, bool) {
	if len(g.holderKeys) == 0 {
		return did.PublicKey{}, false
	}
	return g.holderKeys[0], true
}

// ID is the id of the last link or else of the contract, or "local" if that has none.
func (g *Grant) ID() string { return cmp.Or(g.last().contract.ContractID, "local") }

// Digest identifies the exact contract or chain.
func (g *Grant) Digest() string { return g.digest }

// Source is the JSON of the contract or chain. Do not change it.
func (g *Grant) Source() jsontext.Value { return g.source }

func (g *Grant) last() *Gate { return g.gates[len(g.gates)-1] }

// Check asks the contract and every link, and returns the strictest answer. It
// keeps no state: State.Check adds revocation and limits.
func (g *Grant) Check(request Request, now time.Time) Verdict {
	for i := range g.passports {
		if err := g.passports[i].Validate(now); err != nil {
			return verdictf(Deny, "The agent %s has an %v.", quote(g.passports[i].AgentID), err)
		}
	}
	place := len(g.gates) - 1
	strictest := g.last().Check(request, now)
	for i := place - 1; i >= 0 && strictest.Decision != Deny; i-- {
		request.AgentID = g.gates[i].contract.SubjectAgentID // each holder acts for the one above
		if verdict := g.gates[i].Check(request, now); verdict.Decision < strictest.Decision {
			strictest, place = verdict, i
		}
	}
	if len(g.gates) > 1 && strictest.Decision != Allow {
		strictest.reasons = append(slices.Clone(strictest.Reasons()), fmt.Sprintf("That is the answer of %s.", linkName(place, g.gates[place].contract.ContractID)))
	}
	return strictest
}

// Offers reports whether some call of an action could get an answer other than Deny.
func (g *Grant) Offers(resource, action string) bool {
	return !slices.ContainsFunc(g.gates, func(gate *Gate) bool { return !gate.Offers(resource, action) })
}

// earliestExpiry returns deadline, or the end of the grant if that is sooner.
func (g *Grant) earliestExpiry(deadline time.Time) time.Time {
	for _, gate := range g.gates {
		if end := gate.contract.ExpiresAt; !end.IsZero() && end.Before(deadline) {
			deadline = end
		}
	}
	return deadline
}

// linkName names a place in a chain: 0 is the contract at its root.
func linkName(place int, id string) string {
	name := fmt.Sprint("link ", place)
	if place == 0 {
		name = "the root contract"
	}
	if id == "" {
		return name
	}
	return name + " (" + excerpt(id) + ")"
}

func capitalised(ascii string) string { return strings.ToUpper(ascii[:1]) + ascii[1:] }
