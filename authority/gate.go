package authority

import (
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/ambit/ambit/internal/wildcard"
)

// GateOptions describes where a gate stands. The zero value suits a guard on
// the same machine as its tools.
type GateOptions struct {
	// RemoteDisk says that the tools' files are not this machine's, so paths
	// are judged as written and no link is followed.
	RemoteDisk bool

	// Protect lists more paths that no call may name, in a contract of either
	// version: absolute paths, taken literally, or patterns that start with
	// "**/". A folder protects all that it holds.
	Protect []string

	// Dir is where the contract's relative paths start, if it has no Path.
	Dir string

	// UserHome is the folder that "~" stands for; by default, this user's.
	UserHome string
}

// Gate decides calls against one contract. It keeps no state, so it knows
// nothing of approvals, spending or revocation. It is safe for concurrent use.
type Gate struct {
	contract *Contract
	*policy
	disk      *disk
	own       ownFiles
	resources wildcard.Index[actionIndex]
	calls     sync.Pool
}

type actionIndex = wildcard.Index[bucket]

// longestName bounds the name of a resource or an action in a request.
const longestName = 4096

// NewGate validates, compiles and indexes a contract, which must not change
// afterwards. A fault in it is a *ContractError.
func NewGate(contract *Contract, options GateOptions) (*Gate, error) {
	if contract == nil {
		return nil, ErrInvalidContract
	}
	g := &Gate{contract: contract}
	var err error
	if g.disk, err = newDisk(contract, options); err != nil {
		return nil, err
	}
	if g.policy, err = compile(contract, g.disk); err != nil {
		return nil, err
	}
	if g.own, err = g.disk.ownFiles(contract, options); err != nil {
		return nil, err
	}
	patterns := contract.Version == Version1
	for _, r := range g.rules {
		actions := g.resources.At(r.Capability.Resource, patterns)
		for _, action := range r.Capability.Actions {
			actions.At(action, patterns).add(r)
		}
	}
	g.resources.Seal(func(actions *actionIndex) { actions.Seal((*bucket).seal) })
	g.calls.New = func() any { return &call{gate: g} }
	return g, nil
}

// Contract returns the contract that the gate enforces. Do not change it.
func (g *Gate) Contract() *Contract { return g.contract }

// A call is the working state of one decision.
type call struct {
	Request
	gate    *Gate
	actions []*actionIndex
	buckets []*bucket
	miss    miss
	note    string // why the last test could not tell
	readings
}

func (g *Gate) begin(request *Request) *call {
	c := g.calls.Get().(*call)
	c.Request = *request
	c.actions, c.buckets = g.resources.Find(request.Resource, c.actions[:0]), c.buckets[:0]
	for _, actions := range c.actions {
		c.buckets = actions.Find(request.Action, c.buckets)
	}
	return c
}

func (c *call) end() {
	c.Input = Arguments{} // which may be large
	c.forget()
	c.gate.calls.Put(c)
}

// Check decides a request at a given time.
func (g *Gate) Check(request Request, now time.Time) Verdict {
	if refusal, refused := g.refuses(&request, now); refused {
		return refusal
	}
	c := g.begin(&request)
	defer c.end()
	if refusal, refused := c.misspelt(); refused {
		return refusal
	}
	verdict := c.decide()
	if verdict.Decision == Deny {
		return verdict
	}
	if len(g.limits) > 0 {
		if _, refusal, refused := g.charges(&c.Request, false); refused {
			return refusal
		}
	}
	if protection := c.protection(); protection.Decision < verdict.Decision {
		return protection
	}
	return verdict
}

// decide applies the three rules: only a sure match grants, a possible match
// restricts, and the strictest answer wins.
func (c *call) decide() Verdict {
	if len(c.buckets) == 1 && !c.buckets[0].restricts {
		if grant := c.first(Allow, surely); grant != nil {
			return Verdict{Decision: Allow, Rule: &grant.Rule}
		}
		return c.ungranted(c.gate.contract.Otherwise)
	}
	return c.weigh()
}

// weigh is decide for a call that some rule may restrict.
func (c *call) weigh() Verdict {
	otherwise := c.gate.contract.Otherwise
	denial := c.first(Deny, possibly)
	if denial != nil && otherwise == Deny {
		return c.restricted(denial, Deny)
	}
	if denial != nil {
		if certain := c.first(Deny, certainly); certain != nil {
			return c.restricted(certain, Deny)
		}
	}
	var grant *rule
	for _, decision := range [...]Decision{Simulate, Ask, Allow} {
		if grant = c.first(decision, surely); grant != nil {
			break
		}
	}
	if grant == nil && otherwise == Deny {
		return c.ungranted(Deny)
	}
	for _, decision := range [...]Decision{Simulate, Ask} {
		if grant != nil && grant.Capability.Decision == decision {
			return c.restricted(grant, decision)
		}
		if r := c.first(decision, possibly); r != nil {
			return c.restricted(r, decision).orRule(grant)
		}
	}
	switch {
	case denial != nil:
		return c.restricted(denial, Ask)
	case grant == nil:
		return c.ungranted(Ask)
	}
	return Verdict{Decision: Allow, Rule: &grant.Rule}
}

// orRule credits the grant when the restriction was no capability.
func (v Verdict) orRule(grant *rule) Verdict {
	if v.Rule == nil && grant != nil {
		v.Rule = &grant.Rule
	}
	return v
}

func (g *Gate) refuses(r *Request, now time.Time) (Verdict, bool) {
	switch c := g.contract; {
	case !isName(r.Resource) || !isName(r.Action):
		return verdictf(Deny, "A call needs a resource and an action, each in UTF-8 and of at most %d bytes.", longestName), true
	case !c.CreatedAt.IsZero() && now.Before(c.CreatedAt):
		return verdictf(Deny, "The contract is not active until %s.", instantText(c.CreatedAt)), true
	case !c.ExpiresAt.IsZero() && now.After(c.ExpiresAt):
		return verdictf(Deny, "The contract expired at %s.", instantText(c.ExpiresAt)), true
	case c.SubjectAgentID != "" && r.AgentID != c.SubjectAgentID:
		return verdictf(Deny, "The contract is for the agent %s, not %s.", quote(c.SubjectAgentID), quote(r.AgentID)), true
	}
	return Verdict{}, false
}

func isName(name string) bool {
	return name != "" && len(name) <= longestName && utf8.ValidString(name)
}

func (c *call) misspelt() (Verdict, bool) {
	for _, b := range c.buckets {
		if b.names.namesOutright(c.Input.members) {
			continue
		}
		if refusal, refused := b.names.refusesLookalike(c.Input); refused {
			return refusal, true
		}
	}
	return Verdict{}, false
}

func (t *nameTree) refusesLookalike(input Arguments) (Verdict, bool) {
	for i := 0; i < len(input.members) && len(t.children) > 0; i++ {
		if given, wanted := t.lookalike(input.members[i].name, input.members[i].Value); given != "" {
			return verdictf(Deny, "The argument %s differs only in case from %s, which the contract reads; send only %[2]s.", quote(given), quote(wanted)).about(given), true
		}
	}
	return Verdict{}, false
}

// Offers reports whether some call of an action could get an answer other than
// Deny. If not, a host may as well hide the tool.
func (g *Gate) Offers(resource, action string) bool {
	c := g.begin(&Request{Resource: resource, Action: action})
	defer c.end()
	if slices.ContainsFunc(c.buckets, func(b *bucket) bool { return b.deniesAll }) {
		return false
	}
	return g.contract.Otherwise == Ask || slices.ContainsFunc(c.buckets, func(b *bucket) bool { return b.grants })
}
