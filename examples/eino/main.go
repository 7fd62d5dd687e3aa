// Eino guards the tools of the eino agent framework. A script stands in for the
// model, so it needs no key and no network.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
)

//go:embed contract.json
var contractText []byte

func openGuard(ctx context.Context, home string, prompt func(context.Context, authority.Approval) (authority.Answer, error)) (*guard.Guard, error) {
	contract, err := authority.ParseContract("contract.json", contractText)
	if err != nil {
		return nil, err
	}
	return guard.Open(ctx, home, guard.Config{Contract: contract, Prompt: prompt})
}

// approve stands in for a person.
func approve(_ context.Context, call authority.Approval) (authority.Answer, error) {
	fmt.Printf("  a person is asked about %s %s, and approves\n", call.Action, call.Arguments)
	return authority.Answer{Approve: true}, nil
}

// modelCalls is the message with which a model calls a tool.
func modelCalls(name, arguments string) *schema.Message {
	return schema.AssistantMessage("", []schema.ToolCall{{ID: "call-1", Function: schema.FunctionCall{Name: name, Arguments: arguments}}})
}

func textOf(reply *schema.Message) string {
	texts := []string{reply.Content}
	for _, part := range reply.UserInputMultiContent {
		texts = append(texts, part.Text)
	}
	return strings.Join(texts, "")
}

func run(ctx context.Context) error {
	home, err := os.MkdirTemp("", "ambit-eino")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	g, err := openGuard(ctx, home, approve)
	if err != nil {
		return err
	}
	defer g.Close()

	node, err := compose.NewToolNode(ctx, guarded(g, "shop", compose.ToolsNodeConfig{Tools: new(shop).tools()}))
	if err != nil {
		return err
	}
	ctx = guard.WithCaller(ctx, guard.Caller{Session: "chat-1", Principal: "user-7"})
	for _, call := range [][2]string{
		{"history", `{"customer":"c-17"}`},
		{"receipt", `{"customer":"c-17"}`},
		{"contact", `{"customer":"c-17"}`},
		{"refund", `{"customer":"c-17","amount":20}`},
		{"refund", `{"customer":"c-17","amount":200}`},
		{"history", `{"customer":"*"}`},
	} {
		fmt.Println(call[0], call[1])
		replies, err := node.Invoke(ctx, modelCalls(call[0], call[1]))
		if err != nil {
			return err
		}
		fmt.Println(" ", textOf(replies[0]))
	}
	return nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}
