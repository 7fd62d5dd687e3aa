// Package decision times one policy decision beside cedar-go and OPA. Each rule
// has its own resource, an action, a folder and a cap; the request hits the
// middle rule. No side looks at the disk.
package decision

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cedar-policy/cedar-go"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/internal/peers"
)

// An engine decodes a request into its own types, and returns the decision to be made.
type engine func(request []byte) (allows func() bool)

func requestFor(resource, action string, folder, amount int) []byte {
	return fmt.Appendf(nil, `{"agentId":"agent","resource":%q,"action":%q,"input":{"path":"/data/%d/report.txt","amount":%d}}`, resource, action, folder, amount)
}

func ownResource(i int) string { return fmt.Sprint("tool", i) }

func ambit(b *testing.B, rules int, resource func(int) string) engine {
	contract := &authority.Contract{Version: authority.Version1}
	for i := range rules {
		contract.Capabilities = append(contract.Capabilities, authority.Capability{
			Resource: resource(i), Actions: []string{"read"}, Decision: authority.Allow,
			Where: map[string]authority.Condition{"path": {Under: []string{fmt.Sprint("/data/", i)}}, "amount": {Max: "100"}},
		})
	}
	gate, err := authority.NewGate(contract, authority.GateOptions{RemoteDisk: true})
	require.NoError(b, err)
	now := time.Now()
	return func(data []byte) func() bool {
		request, err := authority.ParseRequest(data)
		return func() bool { return err == nil && gate.Check(request, now).Decision == authority.Allow }
	}
}

type call struct {
	AgentID, Resource, Action string
	Input                     struct {
		Path   string
		Amount int
	}
}

func cedarGo(b *testing.B, rules int) engine {
	var text strings.Builder
	for i := range rules {
		fmt.Fprintf(&text, `permit(principal, action == Action::"read", resource == Tool::"tool%d") when { context.path like "/data/%[1]d/*" && context.amount <= 100 };`, i)
	}
	policies, err := cedar.NewPolicySetFromBytes("rules", []byte(text.String()))
	require.NoError(b, err)
	entities := cedar.EntityMap{}
	return func(data []byte) func() bool {
		var c call
		err := json.Unmarshal(data, &c)
		request := cedar.Request{
			Principal: cedar.NewEntityUID("Agent", cedar.String(c.AgentID)),
			Action:    cedar.NewEntityUID("Action", cedar.String(c.Action)),
			Resource:  cedar.NewEntityUID("Tool", cedar.String(c.Resource)),
			Context:   cedar.NewRecord(cedar.RecordMap{"path": cedar.String(c.Input.Path), "amount": cedar.Long(c.Input.Amount)}),
		}
		return func() bool {
			decision, _ := cedar.Authorize(policies, entities, request)
			return err == nil && decision == cedar.Allow
		}
	}
}

func opa(b *testing.B, rules int) engine {
	var text strings.Builder
	text.WriteString("package gate\ndefault allow := false\n")
	for i := range rules {
		fmt.Fprintf(&text, `allow if { input.resource == "tool%d"; input.action == "read"; startswith(input.path, "/data/%[1]d/"); input.amount <= 100 }`+"\n", i)
	}
	query, err := rego.New(rego.Query("data.gate.allow"), rego.Module("gate.rego", text.String())).PrepareForEval(b.Context())
	require.NoError(b, err)
	return func(data []byte) func() bool {
		var c call
		badJSON := json.Unmarshal(data, &c)
		input := ast.NewObject(
			ast.Item(ast.StringTerm("resource"), ast.StringTerm(c.Resource)), ast.Item(ast.StringTerm("action"), ast.StringTerm(c.Action)),
			ast.Item(ast.StringTerm("path"), ast.StringTerm(c.Input.Path)), ast.Item(ast.StringTerm("amount"), ast.IntNumberTerm(c.Input.Amount)))
		return func() bool {
			results, err := query.Eval(context.Background(), rego.EvalParsedInput(input))
			return badJSON == nil && err == nil && results.Allowed()
		}
	}
}

// sides checks an engine's answers, and returns it deciding a decoded request and one in JSON.
func sides(b *testing.B, name string, e engine, resource string, middle int) (decoded, fromJSON peers.Side) {
	allowed := requestFor(resource, "read", middle, 50)
	require.True(b, e(allowed)(), name)
	for _, denied := range [][]byte{requestFor(resource, "write", middle, 50), requestFor(resource, "read", -1, 50), requestFor(resource, "read", middle, 101)} {
		require.False(b, e(denied)(), name)
	}
	allows := e(allowed)
	return peers.Each(name, func() { allows() }), peers.Each(name, func() { e(allowed)() })
}

func against(b *testing.B, rules int, name string, peer engine, decoded, fromJSON float64) {
	ours, oursFromJSON := sides(b, "Ambit", ambit(b, rules, ownResource), ownResource(rules/2), rules/2)
	theirs, theirsFromJSON := sides(b, name, peer, ownResource(rules/2), rules/2)
	require.Zero(b, testing.AllocsPerRun(1, func() { ours.Run(1) }))
	b.Run("decoded", func(b *testing.B) { peers.Compare(b, peers.Faster(decoded), ours, theirs) })
	b.Run("from JSON", func(b *testing.B) { peers.Compare(b, peers.Faster(fromJSON), oursFromJSON, theirsFromJSON) })
}

func BenchmarkDecision10Rules(b *testing.B) { against(b, 10, "cedar-go", cedarGo(b, 10), 3, 2) }

func BenchmarkDecision1000Rules(b *testing.B) { against(b, 1000, "OPA", opa(b, 1000), 20, 5) }

func BenchmarkDecision100000Rules(b *testing.B) {
	for name, resource := range map[string]func(int) string{
		"a resource each": ownResource,
		"a pattern each":  func(i int) string { return ownResource(i) + "-*" },
		"one resource":    func(int) string { return "tool" },
	} {
		b.Run(name, func(b *testing.B) {
			many, _ := sides(b, "Ambit", ambit(b, 100_000, resource), resource(50_000), 50_000)
			few, _ := sides(b, "10 rules", ambit(b, 10, resource), resource(5), 5)
			peers.Compare(b, peers.Within(2), many, few)
		})
	}
}
