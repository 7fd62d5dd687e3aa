package a2aguard_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/guard/a2aguard"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func greet(context.Context, *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		yield(a2a.NewMessage(a2a.MessageRoleAgent, a2a.NewTextPart("hello")), nil)
	}
}

func Example() {
	ctx, keys, home := context.Background(), did.NewMemoryProvider(), must(os.MkdirTemp("", "ambit"))
	defer os.RemoveAll(home)
	operator, visitor := must(did.NewSigner(ctx, keys, "OPERATOR")), must(did.NewSigner(ctx, keys, "AGENT"))
	terms := []byte(`{"version": "ambit/1", "capabilities": [{"resource": "greeter", "actions": ["SendMessage"]}]}`)
	values := []string{"honesty"}

	server := must(a2aguard.Open(ctx, home, "greeter", guard.Config{
		Contract: must(authority.ParseContract("greeter.json", terms)),
		Issuers:  map[string]did.PublicKey{string(operator.DID()): operator.Key()},
	}))
	defer server.Close()
	mux := http.NewServeMux()
	site := httptest.NewServer(mux)
	defer site.Close()
	agent := &a2a.AgentCard{Name: "greeter", SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface(site.URL, a2a.TransportProtocolJSONRPC)}}
	mux.Handle("/.well-known/", must(server.Cards(agent, card.New("greeter", values, time.Now()), nil)))
	mux.Handle("/", a2asrv.NewJSONRPCHandler(server.Handler(a2asrv.NewHandler(a2asrv.AgentExecutorFunc(greet)))))

	contract := must(authority.ParseContract("visitor.json", terms))
	contract.SubjectAgentID = string(visitor.DID())
	client := must(a2aguard.Dial(ctx, a2aguard.Peer{URL: site.URL, AgentID: server.Guard().AgentID()}, a2aguard.Caller{
		Card: card.New("visitor", values, time.Now()), Chain: must(authority.SignContract(ctx, contract, operator, time.Now())), Signer: visitor,
	}))
	reply := must(client.SendMessage(ctx, &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart("hi"))}))
	fmt.Println(reply.(*a2a.Message).Parts[0].Text())
	// Output: hello
}
