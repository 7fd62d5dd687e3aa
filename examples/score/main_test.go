package main

func Example() {
	main()
	// Output:
	// *:* scores 0 (F)
	//   -30 Runs programs
	// payments:transfer scores 100 (A)
	//   -3 The identity never expires
}
