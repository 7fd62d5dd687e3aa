package main

func Example() {
	main()
	// Output:
	// a wider link is refused
	// allow {"amount": 20}
	// deny {"amount": 200}
}
