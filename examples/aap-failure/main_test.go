package main

func Example() {
	main()
	// Output:
	// proceed: false (The responder declares 'upselling', which the initiator conflicts with)
	// critical forbidden_action
	// critical forbidden_action
	// critical forbidden_action
	// agent vendor is drifting (autonomy_expansion) over 3 traces; 3 traces in a row were outside the card: forbidden_action
}
