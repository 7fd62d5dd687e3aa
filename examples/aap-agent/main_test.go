package main

func Example() {
	main()
	// Output:
	// trace: recommend recommend, verified: true
	// trace: escalate purchase, verified: true
	// purchase: refused before it ran: the alignment card does not list 'purchase' among its bounded_actions; the alignment card's trigger 'action_type == "purchase"' holds: A purchase needs the principal's approval
}
