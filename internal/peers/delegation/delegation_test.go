package delegation_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json/v2"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/biscuit-auth/biscuit-go/v2"
	"github.com/biscuit-auth/biscuit-go/v2/datalog"
	"github.com/biscuit-auth/biscuit-go/v2/parser"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/peers"
)

// Both tokens have three signed parts. The first grants ten rights, the second
// narrows the path and the third the amount. Each side starts from the token's
// bytes and decides one call; neither checks a proof of possession.
const rights = 10

type call struct {
	resource, path string
	amount         int
}

var allowed = call{"store5", "/srv/data/a.txt", 40}

func checked(b *testing.B, name string, prepare func(call) func() bool) peers.Side {
	for _, denied := range []call{{"other", allowed.path, 40}, {"store5", "/etc/passwd", 40}, {"store5", allowed.path, 101}} {
		require.False(b, prepare(denied)(), "%s: %v", name, denied)
	}
	decide := prepare(allowed)
	require.True(b, decide(), name)
	return peers.Each(name, func() { decide() })
}

func ambit(b *testing.B, remember bool) peers.Side {
	keys, now := did.NewMemoryProvider(), time.Now()
	signer := func(place int) *did.Signer {
		s, err := did.NewSigner(b.Context(), keys, fmt.Sprint("AGENT", place))
		require.NoError(b, err)
		return s
	}
	terms := func(place int, capabilities string) *authority.Contract {
		c, err := authority.ParseContract("", fmt.Appendf(nil, `{"version":"ambit/1","subjectAgentId":%q,"capabilities":[%s]}`, signer(place).DID(), capabilities))
		require.NoError(b, err)
		return c
	}
	var granted []string
	for i := range rights {
		granted = append(granted, fmt.Sprintf(`{"resource":"store%d","actions":["read"]}`, i))
	}
	chain, err := authority.SignContract(b.Context(), terms(1, strings.Join(granted, ",")), signer(0), now)
	require.NoError(b, err)
	for i, amount := range []string{`{}`, `{"max":100}`} {
		narrowed := `{"resource":"store5","actions":["read"],"where":{"path":{"under":["/srv/data"]},"amount":` + amount + `}}`
		chain, err = chain.Delegate(b.Context(), terms(i+2, narrowed), signer(i+1), now)
		require.NoError(b, err)
	}
	token, err := json.Marshal(chain)
	require.NoError(b, err)
	trust := authority.Trust{Issuers: map[string]did.PublicKey{string(signer(0).DID()): signer(0).Key()}}
	verifier, holder := authority.NewVerifier(trust, authority.GateOptions{RemoteDisk: true}), string(signer(3).DID())

	return checked(b, "ambit", func(c call) func() bool {
		input, err := authority.ParseArguments(fmt.Appendf(nil, `{"path":%q,"amount":%d}`, c.path, c.amount))
		require.NoError(b, err)
		request := authority.Request{AgentID: holder, Resource: c.resource, Action: "read", Input: input}
		return func() bool {
			if !remember {
				verifier = authority.NewVerifier(trust, authority.GateOptions{RemoteDisk: true})
			}
			grant, err := verifier.Verify(token)
			return err == nil && grant.Check(request, now).Decision == authority.Allow
		}
	})
}

func biscuitGo(b *testing.B) peers.Side {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(b, err)
	builder := biscuit.NewBuilder(private)
	for i := range rights {
		require.NoError(b, builder.AddAuthorityFact(fact("right", biscuit.String(fmt.Sprint("store", i)), biscuit.String("read"))))
	}
	token, err := builder.Build()
	require.NoError(b, err)
	for _, narrowing := range []string{`check if path($p), $p.starts_with("/srv/data/")`, `check if amount($a), $a <= 100`} {
		check, err := parser.FromStringCheck(narrowing)
		require.NoError(b, err)
		block := token.CreateBlock()
		require.NoError(b, block.AddCheck(check))
		token, err = token.Append(rand.Reader, block.Build())
		require.NoError(b, err)
	}
	bytes, err := token.Serialize()
	require.NoError(b, err)
	policy, err := parser.FromStringPolicy(`allow if resource($r), operation($o), right($r, $o)`)
	require.NoError(b, err)
	patient := biscuit.WithWorldOptions(datalog.WithMaxDuration(time.Minute)) // its default of 2 ms fails on a busy machine

	return checked(b, "biscuit-go", func(c call) func() bool {
		facts := []biscuit.Fact{fact("resource", biscuit.String(c.resource)), fact("operation", biscuit.String("read")), fact("path", biscuit.String(c.path)), fact("amount", biscuit.Integer(c.amount))}
		return func() bool {
			token, err := biscuit.Unmarshal(bytes)
			if err != nil {
				return false
			}
			authorizer, err := token.Authorizer(public, patient)
			if err != nil {
				return false
			}
			for _, f := range facts {
				authorizer.AddFact(f)
			}
			authorizer.AddPolicy(policy)
			return authorizer.Authorize() == nil
		}
	})
}

func fact(name string, terms ...biscuit.Term) biscuit.Fact {
	return biscuit.Fact{Name: name, IDs: terms}
}

func BenchmarkDelegation(b *testing.B) {
	b.Run("first sight", func(b *testing.B) { peers.Compare(b, peers.Faster(2), ambit(b, false), biscuitGo(b)) })
	b.Run("seen before", func(b *testing.B) { peers.Compare(b, peers.Faster(50), ambit(b, true), biscuitGo(b)) })
}
