package coherence_test

import (
	"fmt"
	"time"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/coherence"
)

func ExampleCheck() {
	shopper := card.New("shopper", []string{"honesty", "privacy"}, time.Now())
	vendor := card.New("vendor", []string{"honesty"}, time.Now())
	fmt.Println(coherence.Check(shopper, vendor, nil, time.Now()).Proceed)
	fmt.Println(coherence.Check(shopper, vendor, []string{"honesty"}, time.Now()).Proceed)
	// Output:
	// false
	// true
}

func ExampleFleet_FaultLines() {
	cards := []*card.Card{card.New("shopper", []string{"honesty", "privacy"}, time.Now()), card.New("vendor", []string{"honesty"}, time.Now())}
	fleet, _ := coherence.CheckFleet(cards, nil, time.Now())
	fmt.Println(fleet.FaultLines(nil).FaultLines[0].Hint)
	// Output: Declare 'privacy' for vendor too
}
