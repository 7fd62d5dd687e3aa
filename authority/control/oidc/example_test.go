package oidc_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/ambit/ambit/authority/control/oidc"
)

func ExampleNew() {
	ctx := context.Background()
	authenticator, err := oidc.New(ctx, oidc.Config{
		Issuer:   "https://login.acme.example",
		Audience: "ambit",
		JWKS:     "https://login.acme.example/keys",
	})
	if err != nil {
		log.Fatal(err)
	}
	_, err = authenticator.Authenticate(ctx, "not a token", time.Now())
	fmt.Println(err)
	// Output: 401 jwt_malformed
}
