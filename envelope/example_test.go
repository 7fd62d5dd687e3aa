package envelope_test

import (
	"context"
	"fmt"
	"time"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/envelope"
	"github.com/ambit/ambit/store"
)

func ExampleSeal() {
	ctx, now := context.Background(), time.Now()
	builder := must(did.NewSigner(ctx, did.NewMemoryProvider(), "BUILDER"))
	reviewer := must(did.NewSigner(ctx, did.NewMemoryProvider(), "REVIEWER"))

	message := must(envelope.NewMessage(envelope.TypeTask, envelope.Task{Capability: "review.code"}))
	sealed := must(envelope.Seal(ctx, builder, envelope.Address{To: reviewer.DID(), SessionID: "s1"}, message, now))

	trusted := must(did.NewVerifier(builder.Record()))
	opened := must(envelope.Open(sealed.Bytes(), trusted, reviewer.DID(), now))
	fmt.Println(opened.Type, opened.Body)
	// Output: TASK {"capability":"review.code"}
}

func ExampleChannel() {
	ctx, now := context.Background(), time.Now()
	builder := must(did.NewSigner(ctx, did.NewMemoryProvider(), "BUILDER"))
	reviewer := must(did.NewSigner(ctx, did.NewMemoryProvider(), "REVIEWER"))
	open := func(self *did.Signer, peer did.Record) *envelope.Channel {
		return must(envelope.NewChannel(envelope.ChannelConfig{
			Signer: self, Peer: peer, SessionID: "s1", Expires: now.Add(time.Hour), Store: store.NewMemory(),
		}))
	}
	out, in := open(builder, reviewer.Record()), open(reviewer, builder.Record())

	message := must(envelope.NewMessage(envelope.TypeTask, envelope.Task{Capability: "review.code"}))
	sent := must(out.Send(ctx, message, now))
	for range 2 {
		_, err := in.Receive(ctx, sent.Bytes(), now)
		fmt.Println(err)
	}
	// Output:
	// <nil>
	// AIP_ERR_111 ENVELOPE_REPLAYED
}
