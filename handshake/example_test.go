package handshake_test

import (
	"context"
	"encoding/json/jsontext"
	"fmt"
	"net/http/httptest"
	"time"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/envelope"
	"github.com/ambit/ambit/handshake"
	"github.com/ambit/ambit/store"
)

func ExampleDialer_Dial() {
	ctx := context.Background()
	reviewer := must(handshake.NewAgent(ctx, handshake.Config{
		Provider: did.NewMemoryProvider(), AgentType: "REVIEWER", Store: store.NewMemory(),
		Capabilities: []string{"review.code"},
	}))
	server := httptest.NewServer(&handshake.Server{
		Agent: reviewer,
		Perform: func(context.Context, *handshake.Session, envelope.Task) (jsontext.Value, error) {
			return []byte(`"looks good"`), nil
		},
	})
	defer server.Close()

	builder := must(handshake.NewAgent(ctx, handshake.Config{
		Provider: did.NewMemoryProvider(), AgentType: "BUILDER", Store: store.NewMemory(),
	}))
	conn := must(handshake.Dialer{Agent: builder}.Dial(ctx, server.URL, reviewer.DID(), handshake.Proposal{
		Purpose: "Review a change", Capabilities: []string{"review.code"},
	}))
	defer conn.Close(ctx)
	fmt.Println(conn.Session().PeerTrust(), must(conn.Call(ctx, envelope.Task{Capability: "review.code"})))
	// Output: HANDSHAKE_SIGNED "looks good"
}

func ExampleAgent_Receive() {
	ctx, now := context.Background(), time.Now()
	builder, reviewer := newPeer().Agent, newPeer().Agent

	session, next, err := builder.Offer(ctx, reviewer.DID(), handshake.Proposal{Capabilities: []string{"review.code"}}, now)
	if err != nil {
		panic(err)
	}
	for to, from := reviewer, builder; next != nil; to, from = from, to {
		fmt.Println(next.Type)
		next = must(to.Receive(ctx, next.Bytes(), now)).Answer
	}
	fmt.Println(session.State(now))
	// Output:
	// HANDSHAKE_OFFER
	// HANDSHAKE_REPLY
	// HANDSHAKE_CONFIRM
	// HANDSHAKE_ACCEPT
	// ESTABLISHED
}
