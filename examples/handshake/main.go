// Handshake has two agents that have never met reach ZKP_ATTESTED over loopback
// HTTP, exchange a task and a result, and verify both of their logs.
package main

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"

	"github.com/ambit/ambit/envelope"
	"github.com/ambit/ambit/handshake"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	folder, err := os.MkdirTemp("", "ambit-handshake-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)

	issuer, err := newIssuer(ctx, "acme", "globex")
	if err != nil {
		return err
	}
	builder, err := newParty(ctx, folder, "BUILDER", issuer, "acme")
	if err != nil {
		return err
	}
	defer builder.log.Close()
	reviewer, err := newParty(ctx, folder, "REVIEWER", issuer, "globex", "review.code")
	if err != nil {
		return err
	}
	defer reviewer.log.Close()

	server := httptest.NewServer(&handshake.Server{Agent: reviewer.Agent, Perform: review})
	defer server.Close()
	if err := askForReview(ctx, out, builder, reviewer, server.URL); err != nil {
		return err
	}
	if err := builder.verifyLog(ctx, out); err != nil {
		return err
	}
	return reviewer.verifyLog(ctx, out)
}

func askForReview(ctx context.Context, out io.Writer, builder, reviewer *party, url string) error {
	conn, err := handshake.Dialer{Agent: builder.Agent}.Dial(ctx, url, reviewer.DID(), handshake.Proposal{
		Purpose:      "Review a change",
		Capabilities: []string{"review.code", "deploy.activate"},
	})
	if err != nil {
		return err
	}
	terms := conn.Session().Terms()
	fmt.Fprintf(out, "%s is %v\n", terms.Initiator.DID, terms.Initiator.Trust)
	fmt.Fprintf(out, "%s is %v\n", terms.Responder.DID, terms.Responder.Trust)
	fmt.Fprintf(out, "agreed on %v; unsupported: %v\n", terms.Capabilities, terms.Unsupported)

	output, err := conn.Call(ctx, envelope.Task{Capability: "review.code", Input: []byte(`{"files": ["main.go", "go.mod"]}`)})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "result: %s\n", output)
	return conn.Close(ctx)
}

func review(_ context.Context, _ *handshake.Session, task envelope.Task) (jsontext.Value, error) {
	var change struct {
		Files []string `json:"files"`
	}
	if err := json.Unmarshal(task.Input, &change); err != nil {
		return nil, envelope.ErrTaskFailed.Errorf("want a list of files: %w", err)
	}
	return json.Marshal(map[string]int{"filesReviewed": len(change.Files)})
}
