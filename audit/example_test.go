package audit_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/did"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func Example() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "audit")
	check(err)
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "audit.jsonl")

	signer, err := did.NewSigner(ctx, did.NewMemoryProvider(), "BUILDER")
	check(err)
	log, err := audit.Open(ctx, path, signer)
	check(err)
	defer log.Close()
	check(log.Append(ctx, audit.Event{Type: "TASK_SUBMITTED", Summary: "build it", Payload: []byte(`{"task":1}`)}))
	checkpoint, err := log.Checkpoint(ctx)
	check(err)

	file, err := os.Open(path)
	check(err)
	defer file.Close()
	report, err := audit.Verify(ctx, file, signer.DID(), checkpoint.Note)
	fmt.Println(report.Entries, report.Complete, err)
	// Output: 1 true <nil>
}

func ExampleSeal() {
	ctx := context.Background()
	signer, err := did.NewSigner(ctx, did.NewMemoryProvider(), "SERVER")
	check(err)

	var stored bytes.Buffer // rows of a database, say
	var head audit.Head
	for _, summary := range []string{"first", "second"} {
		var lines [][]byte
		lines, head, err = audit.Seal(ctx, signer, head, audit.Event{Type: "NOTE", Summary: summary})
		check(err)
		for _, line := range lines {
			stored.Write(append(line, '\n'))
		}
	}
	for entry, err := range audit.Entries(&stored) {
		check(err)
		fmt.Println(entry.Sequence, entry.Summary)
	}
	// Output:
	// 1 first
	// 2 second
}

func ExampleProver_Inclusion() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "audit")
	check(err)
	defer os.RemoveAll(folder)
	signer, err := did.NewSigner(ctx, did.NewMemoryProvider(), "BUILDER")
	check(err)
	log, err := audit.Open(ctx, filepath.Join(folder, "audit.jsonl"), signer)
	check(err)
	defer log.Close()
	check(log.Append(ctx, audit.Event{Type: "NOTE", Summary: "first"}, audit.Event{Type: "NOTE", Summary: "second"}))

	prover, err := log.Prover(ctx)
	check(err)
	defer prover.Close()
	for entry, err := range prover.Entries() {
		check(err)
		proof, err := prover.Inclusion(entry)
		check(err)
		proven, err := proof.Check(signer.DID()) // needs neither the log nor the prover
		check(err)
		fmt.Println(proven.Entry.Summary, "of", proven.Checkpoint.Size)
	}
	// Output:
	// first of 2
	// second of 2
}
