package main

import (
	"fmt"
	"testing"

	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
)

func Example() {
	main()
	// Output:
	// history {"customer":"c-17"}
	//   c-17 bought a lamp and a desk
	// receipt {"customer":"c-17"}
	//   receipt for c-17
	// contact {"customer":"c-17"}
	//   write to c-17@mail.example
	// refund {"customer":"c-17","amount":20}
	//   refunded 20 to c-17
	// refund {"customer":"c-17","amount":200}
	//   a person is asked about refund {"customer":"c-17","amount":200}, and approves
	//   refunded 200 to c-17
	// history {"customer":"*"}
	//   Ambit denied this call. No capability grants this call of shop:history. shop:history,receipt,contact (contract.json:2) does not apply: "customer" must be text that matches "c-[0-9]+" in full.
}

type agent struct {
	shop
	guard *guard.Guard
	node  *compose.ToolsNode
}

func newAgent(t *testing.T) *agent {
	t.Helper()
	a := new(agent)
	var err error
	a.guard, err = openGuard(t.Context(), t.TempDir(), nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, a.guard.Close()) })
	a.node, err = compose.NewToolNode(t.Context(), guarded(a.guard, "shop", compose.ToolsNodeConfig{
		Tools:       a.tools(),
		ToolAliases: map[string]compose.ToolAliasConfig{"refund": {NameAliases: []string{"repay"}}},
	}))
	require.NoError(t, err)
	return a
}

func (a *agent) invoke(t *testing.T, name, arguments string) string {
	t.Helper()
	replies, err := a.node.Invoke(t.Context(), modelCalls(name, arguments))
	require.NoError(t, err)
	return textOf(replies[0])
}

func (a *agent) stream(t *testing.T, name, arguments string) string {
	t.Helper()
	stream, err := a.node.Stream(t.Context(), modelCalls(name, arguments))
	require.NoError(t, err)
	chunks, err := drain(stream)
	require.NoError(t, err)
	replies, err := schema.ConcatMessageArray(chunks)
	require.NoError(t, err)
	return textOf(replies[0])
}

func TestEveryKindOfToolIsGuarded(t *testing.T) {
	a := newAgent(t)
	for mode, call := range map[string]func(*testing.T, string, string) string{"invoke": a.invoke, "stream": a.stream} {
		for _, c := range []struct{ name, granted, want string }{
			{"refund", `"customer": "c-1", "amount": 5`, "refunded 5 to c-1"},
			{"history", `"customer": "c-1"`, "c-1 bought a lamp and a desk"},
			{"receipt", `"customer": "c-1"`, "receipt for c-1"},
			{"contact", `"customer": "c-1"`, "write to c-1@mail.example"},
		} {
			t.Run(mode+" "+c.name, func(t *testing.T) {
				a.calls.Store(0)
				for _, more := range []string{`"unforeseen": 1`, `"customer": "c-2"`} {
					assert.Contains(t, call(t, c.name, fmt.Sprintf("{%s, %s}", c.granted, more)), "Ambit denied this call")
				}
				assert.Zero(t, a.calls.Load())
				assert.Equal(t, c.want, call(t, c.name, "{"+c.granted+"}"))
				assert.EqualValues(t, 1, a.calls.Load())
			})
		}
	}
}

func TestAnAskWaitsForItsApproval(t *testing.T) {
	const large = `{"customer": "c-1", "amount": 200}`
	a := newAgent(t)
	held := a.invoke(t, "refund", large)
	pending, err := a.guard.Operator().Pending(t.Context())
	require.NoError(t, err)
	require.Len(t, pending, 1)
	assert.Contains(t, held, "ambit approvals approve "+pending[0].ID)
	assert.Zero(t, a.calls.Load())

	require.NoError(t, a.guard.Operator().Answer(t.Context(), pending[0].ID, authority.Answer{Approve: true}, "test"))
	assert.Equal(t, "refunded 200 to c-1", a.invoke(t, "refund", large))
	assert.Contains(t, a.invoke(t, "refund", large), "holds this call")
}

func TestAnAliasIsJudgedAsItsTool(t *testing.T) {
	assert.Equal(t, "refunded 5 to c-1", newAgent(t).invoke(t, "repay", `{"customer": "c-1", "amount": 5}`))
}

func TestAFlowSeesAnAddressSplitBetweenChunks(t *testing.T) {
	a := newAgent(t)
	a.stream(t, "contact", `{"customer": "c-1"}`)
	assert.Contains(t, a.invoke(t, "refund", `{"customer": "c-1@mail.example", "amount": 5}`), "The flow from shop:contact")
}
