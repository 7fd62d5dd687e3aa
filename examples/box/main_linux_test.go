package main

func Example() {
	main()
	// Output:
	// hello
	// rm is blocked
	// 2 steps, 3 decisions: blocked
}
