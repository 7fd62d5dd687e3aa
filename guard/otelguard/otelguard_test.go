package otelguard_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/guard/otelguard"
)

const shopContract = `{"version": "ambit/1", "capabilities": [
	{"resource": "shop", "actions": ["look"]},
	{"resource": "shop", "actions": ["pay"], "decision": "ask"},
	{"resource": "shop", "actions": ["deploy"], "decision": "simulate"},
	{"resource": "shop", "actions": ["refund"], "where": {"note": {"equals": "fine"}}}
]}`

type traced struct {
	*guard.Guard
	spans    *tracetest.SpanRecorder
	provider *sdktrace.TracerProvider
}

func open(t *testing.T, config guard.Config) traced {
	t.Helper()
	spans := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))
	var err error
	config.Contract, err = authority.ParseContract("contract.json", []byte(shopContract))
	require.NoError(t, err)
	config.Watchers = []guard.Watcher{otelguard.Watcher(provider)}
	g, err := guard.Open(t.Context(), t.TempDir(), config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, g.Close()) })
	return traced{g, spans, provider}
}

func (g traced) run(ctx context.Context, action string, failure error) {
	call := guard.Call{Resource: "shop", Action: action, Arguments: []byte(`{"note": "private argument"}`), Session: "s-1", Principal: "private user", ID: "call-1"}
	_, _ = g.Run(ctx, call, func(context.Context) ([]byte, error) { return []byte("private result"), failure })
}

func attributesOf(span sdktrace.ReadOnlySpan) map[string]string {
	attributes := map[string]string{}
	for _, a := range span.Attributes() {
		attributes[string(a.Key)] = fmt.Sprint(a.Value.AsInterface())
	}
	return attributes
}

func TestACallIsASpanUnderItsCaller(t *testing.T) {
	g := open(t, guard.Config{})
	ctx, parent := g.provider.Tracer("host").Start(t.Context(), "turn")
	var ranAt time.Time
	_, err := g.Run(ctx, guard.Call{Resource: "shop", Action: "look", Session: "s-1", ID: "call-1"}, func(context.Context) ([]byte, error) {
		ranAt = time.Now()
		return nil, nil
	})
	require.NoError(t, err)

	require.Len(t, g.spans.Ended(), 1)
	span := g.spans.Ended()[0]
	assert.Equal(t, "execute_tool look", span.Name())
	assert.Equal(t, parent.SpanContext(), span.Parent())
	assert.WithinRange(t, ranAt, span.StartTime(), span.EndTime())
	assert.Equal(t, codes.Unset, span.Status().Code)
	assert.Equal(t, map[string]string{
		"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "look", "gen_ai.tool.type": "function", "gen_ai.tool.call.id": "call-1",
		"gen_ai.agent.id": g.AgentID(), "gen_ai.conversation.id": "s-1",
		"ambit.resource": "shop", "ambit.decision": "allow", "ambit.rule": "shop:look (contract.json:2)",
	}, attributesOf(span))
}

func TestEachEndIsOneSpanWithNothingPrivate(t *testing.T) {
	g := open(t, guard.Config{})
	for _, c := range []struct {
		action              string
		failure             error
		decision, errorType string
	}{
		{"refund", nil, "deny", "denied"},
		{"pay", nil, "ask", "approval_needed"},
		{"deploy", nil, "simulate", "simulated"},
		{"look", errors.New("private error"), "allow", "error"},
		{"look", context.DeadlineExceeded, "allow", "timeout"},
		{"look", context.Canceled, "allow", "cancelled"},
	} {
		t.Run(c.errorType, func(t *testing.T) {
			g.spans.Reset()
			g.run(t.Context(), c.action, c.failure)
			require.Len(t, g.spans.Started(), 1)
			require.Len(t, g.spans.Ended(), 1)
			span := g.spans.Ended()[0]
			attributes := attributesOf(span)
			assert.Equal(t, c.decision, attributes["ambit.decision"])
			assert.Equal(t, c.errorType, attributes["error.type"])
			assert.Equal(t, c.decision == "ask", attributes["ambit.approval.id"] != "")
			assert.Equal(t, codes.Error, span.Status().Code)
			assert.NotContains(t, fmt.Sprint(attributes, span.Name(), span.Status(), span.Events()), "private")
		})
	}
}

func TestAnObservedCallKeepsItsDecision(t *testing.T) {
	g := open(t, guard.Config{Observe: true})
	g.run(t.Context(), "refund", nil)
	require.Len(t, g.spans.Ended(), 1)
	attributes := attributesOf(g.spans.Ended()[0])
	assert.Subset(t, attributes, map[string]string{"ambit.decision": "deny", "ambit.observed": "true"})
	assert.NotContains(t, attributes, "error.type")
}

func TestARejoinedCallClaimsNoDecision(t *testing.T) {
	g := open(t, guard.Config{})
	require.NoError(t, g.Rejoin(guard.Call{Resource: "shop", Action: "look", ID: "call-1"}).Finish(t.Context(), guard.Outcome{Took: time.Hour}))
	require.Len(t, g.spans.Ended(), 1)
	span := g.spans.Ended()[0]
	assert.NotContains(t, attributesOf(span), "ambit.decision")
	assert.GreaterOrEqual(t, span.EndTime().Sub(span.StartTime()), time.Hour)
}

func TestASecretInAToolsNameIsRedacted(t *testing.T) {
	g, token := open(t, guard.Config{}), "ghp_"+strings.Repeat("aB3dE5gH7", 4)
	g.run(t.Context(), token, nil)
	require.Len(t, g.spans.Ended(), 1)
	assert.NotContains(t, fmt.Sprint(g.spans.Ended()[0].Name(), attributesOf(g.spans.Ended()[0])), token)
}

func TestOnlyThisPackageLinksTheAPIAndNoneTheSDK(t *testing.T) {
	for dir, unwanted := range map[string]string{".": "go.opentelemetry.io/otel/sdk", "..": "go.opentelemetry.io"} {
		linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", dir).Output()
		require.NoError(t, err)
		assert.NotContains(t, string(linked), unwanted)
	}
}
