package main

func Example() {
	main()
	// Output:
	// within the chain: refunded 20
	// a conflicting card: the agents' cards do not let them work together: "The responder declares 'transparency', which the initiator conflicts with"
	// a widened chain: Ambit denied this call. The caller's chain is refused at link 1 (widened): the child is wider than its parent: billing:SendMessage (capability 1) admits more for the argument "data.amount" than the parent's billing:SendMessage (capability 1).
}
