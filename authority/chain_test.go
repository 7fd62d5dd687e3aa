package authority_test

import (
	"encoding/json/v2"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/testenv"
	"github.com/ambit/ambit/store"
)

// family is an issuer and a line of agents, each of which delegates to the next.
type family struct {
	testing.TB
	keys   *did.Keyring
	issuer *did.Signer
	agents []*did.Signer
	state  *authority.State
	now    time.Time
}

func newFamily(t testing.TB) *family {
	f := &family{TB: t, keys: did.NewMemoryProvider(), state: authority.NewState(store.NewMemory(), ""), now: time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)}
	f.issuer = f.signer("OPERATOR")
	for i := range authority.MaxLinks + 2 {
		f.agents = append(f.agents, f.signer(fmt.Sprint("AGENT", i)))
	}
	require.NoError(t, f.state.TrustIssuer(t.Context(), string(f.issuer.DID()), f.issuer.Key(), f.now))
	return f
}

func (f *family) signer(agentType string) *did.Signer {
	signer, err := did.NewSigner(f.Context(), f.keys, agentType)
	require.NoError(f, err)
	return signer
}

// terms is a contract for the agent at a place in the line.
func (f *family) terms(place int, members string) *authority.Contract {
	contract, err := authority.ParseContract("", fmt.Appendf(nil, `{"version": "ambit/1", "subjectAgentId": %q, %s}`, f.agents[place].DID(), members))
	require.NoError(f, err)
	return contract
}

func refundsUpTo(most int) string {
	return fmt.Sprintf(`"capabilities": [{"resource": "shop", "actions": ["refund"], "where": {"amount": {"max": %d}}}]`, most)
}

func (f *family) chain(members ...string) authority.Chain {
	chain, err := authority.SignContract(f.Context(), f.terms(0, members[0]), f.issuer, f.now)
	require.NoError(f, err)
	for i, link := range members[1:] {
		chain, err = chain.Delegate(f.Context(), f.terms(i+1, link), f.agents[i], f.now)
		require.NoError(f, err)
	}
	return chain
}

// unchecked adds a link as a dishonest holder could, whatever its parent says.
func (f *family) unchecked(chain authority.Chain, members string) authority.Chain {
	place := len(chain.Links)
	wanted := f.terms(place+1, members)
	link := authority.Delegation{
		Version: authority.Version1, DelegationID: authority.NewID("delegation"), Issuer: string(f.agents[place].DID()), Delegate: wanted.SubjectAgentID,
		Capabilities: wanted.Capabilities, Otherwise: wanted.Otherwise, Nonce: f.grant(chain).Digest() + ".1",
		NotBefore: authority.InstantOf(f.now), ExpiresAt: authority.InstantOf(f.now.Add(48 * time.Hour)),
	}
	signed, err := authority.Sign(f.Context(), link, f.agents[place], link.Issuer)
	require.NoError(f, err)
	return authority.Chain{Contract: chain.Contract, Links: append(slices.Clone(chain.Links), signed)}
}

func (f *family) json(v any) []byte {
	data, err := json.Marshal(v)
	require.NoError(f, err)
	return data
}

func (f *family) verify(chain authority.Chain) (*authority.Grant, error) {
	trust, err := f.state.Trust(f.Context(), f.now)
	require.NoError(f, err)
	return authority.NewVerifier(trust, authority.GateOptions{}).Verify(f.json(chain))
}

func (f *family) grant(chain authority.Chain) *authority.Grant {
	grant, err := f.verify(chain)
	require.NoError(f, err)
	return grant
}

func (f *family) refund(grant *authority.Grant, amount int) authority.Request {
	input, err := authority.ParseArguments(fmt.Appendf(nil, `{"amount": %d}`, amount))
	require.NoError(f, err)
	return authority.Request{AgentID: grant.Holder(), Resource: "shop", Action: "refund", Input: input}
}

// spend is the whole of a call, as one line: the decision and its reasons.
func (f *family) spend(grant *authority.Grant, amount int) string {
	return f.pay(f.state.Check(f.Context(), grant, f.refund(grant, amount), f.now))
}

func (f *family) pay(ruling authority.Ruling, err error) string {
	require.NoError(f, err)
	ruling, err = f.state.Spend(f.Context(), ruling, f.now)
	require.NoError(f, err)
	return fmt.Sprint(ruling.Decision, ruling.Reasons())
}

func TestABadChainNamesItsLink(t *testing.T) {
	f := newFamily(t)
	terms := slices.Repeat([]string{refundsUpTo(50)}, authority.MaxLinks+1)
	good, other := f.chain(terms...), f.chain(terms...)
	assert.Regexp(t, "^allow", f.spend(f.grant(good), 50))
	_, err := good.Delegate(t.Context(), f.terms(6, terms[0]), f.agents[5], f.now)
	require.ErrorContains(t, err, "limit of 5 links")

	for want, damage := range map[string]func(*authority.Chain){
		"the root contract: not signed": func(c *authority.Chain) { c.Contract.Payload = other.Contract.Payload },
		"link 3: not signed":            func(c *authority.Chain) { c.Links[2].Payload = other.Links[2].Payload },
		"link 2: invalid chain: it is":  func(c *authority.Chain) { c.Links[1], c.Links[2] = c.Links[2], c.Links[1] },
		"link 1: invalid chain: it is":  func(c *authority.Chain) { c.Links = c.Links[1:] },
		"link 4: invalid chain: it was": func(c *authority.Chain) { c.Links[3] = other.Links[3] },
		"link 6 is past the limit":      func(c *authority.Chain) { *c = f.unchecked(*c, terms[0]) },
		"is not a trusted issuer":       func(c *authority.Chain) { *c = newFamily(t).chain(terms[0]) },
	} {
		bad := authority.Chain{Contract: good.Contract, Links: slices.Clone(good.Links)}
		damage(&bad)
		_, err := f.verify(bad)
		require.ErrorContains(t, err, want)
	}

	short := f.grant(f.unchecked(f.chain(terms[0], terms[0]+`, "expiresAt": "2027-01-01T12:10:00Z"`), terms[0]))
	f.now = f.now.Add(11 * time.Minute)
	assert.Regexp(t, "^deny.*expired.* link 1 ", f.spend(short, 1))
}

func TestDelegateRefusesAWiderChild(t *testing.T) {
	f := newFamily(t)
	root := f.chain(refundsUpTo(50))
	for members, want := range map[string]string{
		refundsUpTo(51): "amount",
		refundsUpTo(50) + `, "expiresAt": "2027-01-02T00:00:00Z"`: "outlive",
	} {
		_, err := root.Delegate(t.Context(), f.terms(1, members), f.agents[0], f.now)
		require.ErrorContains(t, err, want)
	}
	_, err := root.Delegate(t.Context(), f.terms(2, refundsUpTo(1)), f.agents[1], f.now)
	require.ErrorContains(t, err, "only its holder")
}

func TestNoChildGetsALaxerAnswerThanAnyAncestor(t *testing.T) {
	f := newFamily(t)
	capability := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf(`{"resource": %q, "actions": [%q], "decision": %q%s}`,
			rapid.SampledFrom([]string{"shop", "*", "mail"}).Draw(t, "resource"), rapid.SampledFrom([]string{"refund", "re*", "look"}).Draw(t, "action"),
			rapid.SampledFrom([]string{"allow", "allow", "allow", "ask", "simulate", "deny"}).Draw(t, "decision"),
			rapid.SampledFrom([]string{"", `, "where": {"amount": {"max": 5}}`, `, "where": {"amount": {"above": 7}}`, `, "where": {}`}).Draw(t, "where"))
	})
	members := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf(`"otherwise": %q, "capabilities": [%s, %s]`, rapid.SampledFrom([]string{"deny", "ask"}).Draw(t, "otherwise"), capability.Draw(t, "first"), capability.Draw(t, "second"))
	})
	testenv.Check(t, func(t *rapid.T) {
		chain := f.chain(members.Draw(t, "root"))
		grants := []*authority.Grant{f.grant(chain)}
		for _, link := range rapid.SliceOfN(members, 1, authority.MaxLinks).Draw(t, "links") {
			chain = f.unchecked(chain, link)
			grants = append(grants, f.grant(chain))
		}
		for amount := range 10 {
			laxest := authority.Allow
			for _, grant := range grants {
				decision := grant.Check(f.refund(grant, amount), f.now).Decision
				require.LessOrEqual(t, decision, laxest)
				laxest = decision
			}
		}
	})
}

func TestAChildSpendsItsAncestorsBudget(t *testing.T) {
	f := newFamily(t)
	limit := `, "limits": [{"for": "shop:refund", "sum": "amount", "max": %d, "per": "1h"}]`
	chain := f.chain(refundsUpTo(50)+fmt.Sprintf(limit, 100), refundsUpTo(50)+fmt.Sprintf(limit, 70), refundsUpTo(50))
	root, grandchild := f.grant(authority.Chain{Contract: chain.Contract}), f.grant(chain)
	assert.Regexp(t, "^allow", f.spend(grandchild, 50))
	assert.Regexp(t, "^deny.* in link 1 .*20 is left", f.spend(grandchild, 21))
	assert.Regexp(t, "^allow", f.spend(root, 40))
	assert.Regexp(t, "^deny.* in the root contract .*10 is left", f.spend(grandchild, 11))

	small := f.grant(f.chain(refundsUpTo(50) + fmt.Sprintf(limit, 30)))
	assert.Regexp(t, "^deny.*this call alone needs 31", f.spend(small, 31))
}

func TestRevocationTakesDescendantsAndSparesAncestors(t *testing.T) {
	for name, pick := range map[string]func(*family, *authority.Grant) string{
		"link":  func(_ *family, middle *authority.Grant) string { return middle.ID() },
		"agent": func(f *family, _ *authority.Grant) string { return string(f.agents[1].DID()) },
		"key":   func(f *family, _ *authority.Grant) string { return f.agents[1].Key().String() },
	} {
		f := newFamily(t)
		chain := f.chain(refundsUpTo(50), refundsUpTo(40), refundsUpTo(30))
		root, middle, last := f.grant(authority.Chain{Contract: chain.Contract}), f.grant(authority.Chain{Contract: chain.Contract, Links: chain.Links[:1]}), f.grant(chain)
		require.NoError(t, f.state.Revoke(t.Context(), pick(f, middle), "", f.now))
		assert.Regexp(t, "^allow", f.spend(root, 1), name)
		assert.Regexp(t, "^deny.*ink 1 is revoked", f.spend(middle, 1), name)
		assert.Regexp(t, "^deny.*ink 1 is revoked", f.spend(last, 1), name)
	}
}

func TestAProofCoversOneCallOnce(t *testing.T) {
	f := newFamily(t)
	chain := f.chain(refundsUpTo(50), refundsUpTo(40))
	grant := f.grant(chain)
	present := func(by *did.Signer, audience string, amount int, age time.Duration) func() string {
		proof, err := chain.Prove(t.Context(), by, audience, f.refund(grant, amount), f.now.Add(-age))
		require.NoError(t, err)
		return func() string {
			return f.pay(f.state.CheckProof(t.Context(), grant, f.refund(grant, 10), proof, "shop", f.now))
		}
	}
	for _, bad := range []func() string{
		present(f.agents[0], "shop", 10, 0), present(f.agents[1], "bank", 10, 0), present(f.agents[1], "shop", 11, 0),
		present(f.agents[1], "shop", 10, 2*time.Minute), present(f.agents[1], "shop", 10, -2*time.Minute),
	} {
		assert.Regexp(t, "^deny.*has not proved that it holds link 1", bad())
	}
	good := present(f.agents[1], "shop", 10, 0)
	assert.Regexp(t, "^allow", good())
	assert.Regexp(t, "^deny.*has been used", good())
}

func TestAChainOutlivesARotationUntilItsKeyIsRevoked(t *testing.T) {
	f := newFamily(t)
	rotate := func(revoke ...did.PublicKey) {
		record, err := f.keys.Rotate(t.Context(), "AGENT0", f.now, revoke...)
		require.NoError(t, err)
		require.NoError(t, f.state.Learn(t.Context(), record, f.now))
	}
	before, outgoing := f.chain(refundsUpTo(50), refundsUpTo(40)), f.agents[0].Key()
	rotate()
	f.agents[0] = f.signer("AGENT0")
	running, after := f.grant(before), f.chain(refundsUpTo(50), refundsUpTo(40))
	assert.Regexp(t, "^allow", f.spend(running, 1))

	f.now = f.now.Add(time.Second)
	rotate(outgoing)
	assert.Regexp(t, "^deny.*revoked", f.spend(running, 1))
	_, err := f.verify(before)
	require.ErrorIs(t, err, authority.ErrUntrusted)
	assert.Regexp(t, "^allow", f.spend(f.grant(after), 1))
}

func TestEnrolmentPinsAKey(t *testing.T) {
	f := newFamily(t)
	enrol := func(agent *did.Signer) (authority.Passport, error) {
		signed, err := authority.IssuePassport(t.Context(), authority.Passport{AgentID: "billing"}, agent, f.now)
		require.NoError(t, err)
		passport, err := authority.ParsePassport(f.json(signed))
		require.NoError(t, err)
		return passport, f.state.Enrol(t.Context(), passport, f.now)
	}
	first, err := enrol(f.agents[0])
	require.NoError(t, err)
	_, err = enrol(f.agents[1])
	require.ErrorIs(t, err, authority.ErrEnrolled)
	require.NoError(t, f.state.Revoke(t.Context(), first.PassportID, "", f.now))
	_, err = enrol(f.agents[1])
	require.NoError(t, err)
}

func TestSigningAnchorsRelativePaths(t *testing.T) {
	f, dir := newFamily(t), filepath.Join(t.TempDir(), "[a] {b}")
	contract := f.terms(0, `"protect": ["keys/*", "!keys/*.pub"], "capabilities": [{"resource": "fs", "actions": ["read"], "where": {"path": {"under": ["."]}}}]`)
	contract.Path = filepath.Join(dir, "contract.json")
	chain, err := authority.SignContract(t.Context(), contract, f.issuer, f.now)
	require.NoError(t, err)
	grant := f.grant(chain)
	for path, want := range map[string]authority.Decision{"notes": authority.Allow, "keys/a": authority.Deny, "keys/a.pub": authority.Allow, "../notes": authority.Deny} {
		input, err := authority.ParseArguments(f.json(map[string]string{"path": filepath.Join(dir, path)}))
		require.NoError(t, err)
		assert.Equal(t, want, grant.Check(authority.Request{AgentID: grant.Holder(), Resource: "fs", Action: "read", Input: input}, f.now).Decision, path)
	}
}

func TestWhatWeWriteFitsTheSchemas(t *testing.T) {
	f := newFamily(t)
	plain := func(place int) *authority.Contract {
		return &authority.Contract{
			Version: authority.Version01, SubjectAgentID: string(f.agents[place].DID()), RequiredFor: []string{"mail:send"},
			Capabilities: []authority.Capability{{Resource: "mail", Actions: []string{"read", "send"}, Decision: authority.Allow}},
		}
	}
	chain, err := authority.SignContract(t.Context(), plain(0), f.issuer, f.now)
	require.NoError(t, err)
	chain, err = chain.Delegate(t.Context(), plain(1), f.agents[0], f.now)
	require.NoError(t, err)
	passport, err := authority.IssuePassport(t.Context(), authority.Passport{}, f.agents[1], f.now)
	require.NoError(t, err)
	grant := f.grant(chain)
	request := f.refund(grant, 1)
	approval := authority.Approval{Request: authority.NewApprovalRequest(grant, "event_1", grant.Holder(), request.Digest(), 0, f.now)}
	receipt, err := approval.Sign(t.Context(), authority.Answer{Approve: true}, f.issuer, f.now)
	require.NoError(t, err)
	proof, err := chain.Prove(t.Context(), f.agents[1], "shop", request, f.now)
	require.NoError(t, err)

	require.NoError(t, testenv.OurSchema(t, "authority/chain.schema.json").Validate(f.json(chain)))
	require.NoError(t, testenv.OurSchema(t, "authority/possession.schema.json").Validate(proof.Payload))
	documents := map[string][]byte{"contract": chain.Contract.Payload, "delegation": chain.Links[0].Payload, "passport": passport.Payload, "approval-receipt": receipt.Payload}
	for name, document := range documents {
		require.NoError(t, testenv.OurSchema(t, "authority/"+name+".schema.json").Validate(document), name)
	}
	for name, document := range documents {
		require.NoError(t, testenv.UpstreamSchema(t, "authority/schemas/"+name+".schema.json").Validate(document), name)
	}
}

func FuzzVerifyChain(f *testing.F) {
	family := newFamily(f)
	chain := family.chain(refundsUpTo(50), refundsUpTo(40))
	f.Add(family.json(chain))
	verifier := authority.NewVerifier(authority.Trust{Issuers: map[string]did.PublicKey{string(family.issuer.DID()): family.issuer.Key()}}, authority.GateOptions{})
	genuine := []string{family.grant(chain).Digest(), family.grant(authority.Chain{Contract: chain.Contract}).Digest()}
	f.Fuzz(func(t *testing.T, data []byte) {
		if grant, err := verifier.Verify(data); err == nil {
			require.Contains(t, genuine, grant.Digest())
		}
	})
}

func TestAChildInheritsTheProtectThatItLeavesOut(t *testing.T) {
	const files = `"capabilities": [{"resource": "fs", "actions": ["read"]}]`
	f := newFamily(t)
	parent := files + `, "protect": ["**/.env"]`
	grant := f.grant(f.chain(parent, files))
	for path, want := range map[string]authority.Decision{"/srv/a": authority.Allow, "/srv/.env": authority.Deny} {
		input, err := authority.ParseArguments(fmt.Appendf(nil, `{"path": %q}`, path))
		require.NoError(t, err)
		assert.Equal(t, want, grant.Check(authority.Request{AgentID: grant.Holder(), Resource: "fs", Action: "read", Input: input}, f.now).Decision)
	}
	_, err := f.chain(parent).Delegate(t.Context(), f.terms(1, files+`, "protect": ["**/.env", "!/srv/.env"]`), f.agents[0], f.now)
	assert.ErrorIs(t, err, authority.ErrWider)
}

func TestAPassportCannotTakeOverADID(t *testing.T) {
	f := newFamily(t)
	enrol := func(agent *did.Signer) error {
		signed, err := authority.IssuePassport(t.Context(), authority.Passport{AgentID: string(f.agents[0].DID())}, agent, f.now)
		require.NoError(t, err)
		passport, err := authority.ParsePassport(f.json(signed))
		require.NoError(t, err)
		return f.state.Enrol(t.Context(), passport, f.now)
	}
	require.ErrorIs(t, enrol(f.agents[1]), authority.ErrInvalidPassport)
	record, err := f.keys.Rotate(t.Context(), "AGENT0", f.now)
	require.NoError(t, err)
	require.ErrorIs(t, enrol(f.signer("AGENT0")), authority.ErrInvalidPassport)
	require.NoError(t, f.state.Learn(t.Context(), record, f.now))
	assert.NoError(t, enrol(f.signer("AGENT0")))
}
