package store_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"github.com/ambit/ambit/store"
)

func ExampleDataStore() {
	ctx, now := context.Background(), time.Now()
	var state store.DataStore = store.NewMemory()
	refund := func(nonce string, amount int64) error {
		return state.Commit(ctx, now,
			store.Spend{Key: store.Key{Space: "nonces", Name: nonce}, Expires: now.Add(time.Hour)},
			store.Charge{
				Counter: store.Key{Space: "refunds", Name: "alice"},
				Amount:  decimal.NewFromInt(amount),
				Bounds:  []store.Bound{{Max: decimal.NewFromInt(100), Window: 24 * time.Hour}},
			})
	}
	fmt.Println(refund("first", 60))
	fmt.Println(errors.Is(refund("first", 10), store.ErrSpent))
	fmt.Println(errors.Is(refund("second", 60), store.ErrOverLimit))
	fmt.Println(refund("second", 40))
	// Output:
	// <nil>
	// true
	// true
	// <nil>
}
