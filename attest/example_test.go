package attest_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ambit/ambit/attest"
	"github.com/ambit/ambit/store"
)

func Example() {
	ctx, now := context.Background(), time.Now()

	// The verifier makes keys, and gives members the proving key.
	key, err := attest.Setup(ctx)
	check(err)

	// The member keeps a secret. The issuer sees only its commitment.
	secret, err := attest.NewSecret("acme")
	check(err)
	var tree attest.Tree
	check(tree.Add(secret.Commitment()))
	membership, err := tree.Membership(secret.Commitment())
	check(err)

	binding := attest.Binding{Verifier: "the verifier's DID", Presenter: "the agent's DID", Session: "s1"}
	proof, err := key.Prove(ctx, attest.Claim{Secret: secret, Membership: membership, Binding: binding}, now)
	check(err)

	verifier, err := attest.NewVerifier(attest.VerifierConfig{
		Key:     key.VerifyingKey(),
		Issuers: attest.Issuers{"registry": {tree.Root()}},
		Store:   store.NewMemory(),
	})
	check(err)
	fmt.Println(verifier.Verify(ctx, binding, now, proof))

	_, err = verifier.Verify(ctx, binding, now, proof)
	fmt.Println(errors.Is(err, attest.ErrSpent))
	// Output:
	// [registry] <nil>
	// true
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
