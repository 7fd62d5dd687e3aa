package main

func Example() {
	main()
	// Output:
	// refused: the report holds a secret in observed; take it out and try again
	// 2 drafts about pkg:npm/example-invoices: cannot read invoices/7.pdf for [REDACTED_EMAIL]
	// kept here, since the tool has no manifest: true
}
