package otelguard_test

import (
	"context"
	"fmt"
	"log"
	"os"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/guard/otelguard"
)

func ExampleWatcher() {
	ctx, spans := context.Background(), tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))
	contract, err := authority.ParseContract("contract.json", []byte(`{"version": "ambit/1", "capabilities": [{"resource": "shop", "actions": ["look"]}]}`))
	if err != nil {
		log.Panic(err)
	}
	home, err := os.MkdirTemp("", "ambit")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(home)

	g, err := guard.Open(ctx, home, guard.Config{Contract: contract, Watchers: []guard.Watcher{otelguard.Watcher(provider)}})
	if err != nil {
		log.Panic(err)
	}
	defer g.Close()
	for _, action := range []string{"look", "refund"} {
		_, _ = g.Run(ctx, guard.Call{Resource: "shop", Action: action}, func(context.Context) ([]byte, error) { return nil, nil })
	}
	for _, span := range spans.Ended() {
		fmt.Printf("%s: %v %q\n", span.Name(), span.Status().Code, span.Status().Description)
	}
	// Output:
	// execute_tool look: Unset ""
	// execute_tool refund: Error "denied"
}
