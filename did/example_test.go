package did_test

import (
	"context"
	"fmt"
	"time"

	"github.com/ambit/ambit/did"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func ExampleKeyring_Rotate() {
	ctx, now, message := context.Background(), time.Now(), []byte("my-app/1\nhello")

	keys := did.NewMemoryProvider()
	signer, err := did.NewSigner(ctx, keys, "BUILDER")
	check(err)
	signature, err := signer.Sign(ctx, message)
	check(err)

	record, err := keys.Rotate(ctx, "BUILDER", now)
	check(err)
	fmt.Println(record.DID == signer.DID())
	fmt.Println(record.Verify(message, signature, now))
	fmt.Println(record.Verify(message, signature, now.Add(did.Grace)))
	// Output:
	// true
	// <nil>
	// the signature does not verify: the key was rotated out, and its grace period is over
}
