package main

func Example() {
	main()
	// Output:
	// refunded 20 to c-17
	// Ambit denied this call. No capability grants this call of shop:refund. shop:refund (contract.json:2) does not apply: "amount" must be a number that is at most 50.
}
