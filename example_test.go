package ambit_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/ambit/ambit"
)

func Example() {
	ctx := context.Background()
	home, _ := os.MkdirTemp("", "ambit-example-")
	defer os.RemoveAll(home)
	contract, err := ambit.ParseContract("contract.json", []byte(`{"version": "ambit/1", "capabilities": [
		{"resource": "mail", "actions": ["send"], "where": {"to": {"email": ["@acme.example"]}}}]}`))
	if err != nil {
		log.Print(err)
		return
	}
	g, err := ambit.Open(ctx, home, ambit.Config{Contract: contract})
	if err != nil {
		log.Print(err)
		return
	}
	defer g.Close()

	send := g.Wrap("mail", "send", func(_ context.Context, mail map[string]string) (string, error) {
		return "sent to " + mail["to"], nil
	})
	fmt.Println(send(ctx, map[string]string{"to": "ann@acme.example"}))
	_, err = send(ctx, map[string]string{"to": "eve@evil.test"})
	fmt.Println(errors.Is(err, ambit.ErrDenied))
	// Output:
	// sent to ann@acme.example <nil>
	// true
}
