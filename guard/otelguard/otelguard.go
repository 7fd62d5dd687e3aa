// Package otelguard reports a guard's calls as OpenTelemetry spans, under the GenAI
// conventions for tools. It imports only the OpenTelemetry API.
//
// A span says who called which tool, what was decided and how the call ended. It
// holds no arguments, results, reasons or error texts: those stay in the log,
// under the same call id.
package otelguard

import (
	"context"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/secrets"
)

const (
	scope       = "github.com/ambit/ambit/guard/otelguard"
	operation   = "execute_tool"
	longestName = 1024
)

// Watcher returns what to put last in guard.Config.Watchers. It emits one span for
// each call, as a child of the span in the call's context: at once for a call that
// is blocked, and at its end for one that runs. It never changes a decision.
func Watcher(provider trace.TracerProvider) guard.Watcher {
	tracer := provider.Tracer(scope)
	return guard.Watcher{
		Decided: func(ctx context.Context, a *guard.Admission, _ *audit.CallDecided) ([]audit.Event, error) {
			if a.Err() != nil {
				emit(ctx, tracer, a, a.At, blockedAs(a.Decision), decisionOf(a))
			}
			return nil, nil
		},
		Finished: func(ctx context.Context, a *guard.Admission, outcome guard.Outcome) ([]audit.Event, error) {
			if a.Err() != nil { // another process decided it, or the host asked the person itself
				emit(ctx, tracer, a, time.Now().Add(-outcome.Took), failedAs(outcome), nil)
			} else {
				emit(ctx, tracer, a, a.At, failedAs(outcome), decisionOf(a))
			}
			return nil, nil
		},
	}
}

// emit writes a whole span at once, so that a call that is never finished holds no memory.
func emit(ctx context.Context, tracer trace.Tracer, a *guard.Admission, start time.Time, errorType string, decision []attribute.KeyValue) {
	attributes := append(present(
		attribute.String("gen_ai.operation.name", operation),
		attribute.String("gen_ai.tool.name", a.Call.Action),
		attribute.String("gen_ai.tool.type", "function"),
		attribute.String("gen_ai.tool.call.id", a.Call.ID),
		attribute.String("gen_ai.agent.id", a.Request.AgentID),
		attribute.String("gen_ai.conversation.id", a.Call.Session),
		attribute.String("ambit.resource", a.Call.Resource),
		attribute.String("error.type", errorType),
	), decision...)
	_, span := tracer.Start(ctx, operation+" "+exportable(a.Call.Action),
		trace.WithSpanKind(trace.SpanKindInternal), trace.WithTimestamp(start), trace.WithAttributes(attributes...))
	if errorType != "" {
		span.SetStatus(codes.Error, errorType)
	}
	span.End()
}

func decisionOf(a *guard.Admission) []attribute.KeyValue {
	attributes := present(attribute.String("ambit.decision", a.Decision.String()), attribute.String("ambit.approval.id", a.ApprovalID))
	if a.Rule != nil {
		attributes = append(attributes, attribute.String("ambit.rule", exportable(a.Rule.String())))
	}
	if a.Observed {
		attributes = append(attributes, attribute.Bool("ambit.observed", true))
	}
	return attributes
}

func blockedAs(decision authority.Decision) string {
	switch decision {
	case authority.Ask:
		return "approval_needed"
	case authority.Simulate:
		return "simulated"
	default:
		return "denied"
	}
}

func failedAs(outcome guard.Outcome) string {
	if outcome.Err == nil {
		return ""
	}
	return outcome.Status()
}

// present drops empty texts and makes the rest exportable.
func present(texts ...attribute.KeyValue) []attribute.KeyValue {
	kept := texts[:0]
	for _, text := range texts {
		if value := text.Value.AsString(); value != "" {
			kept = append(kept, text.Key.String(exportable(value)))
		}
	}
	return kept
}

// exportable treats a name, which the agent may have chosen, as the log does.
func exportable(name string) string {
	return strings.ToValidUTF8(safetext.Shorten(secrets.Redact(name), longestName), "\ufffd")
}
