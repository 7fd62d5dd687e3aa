package logcmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
)

type check struct {
	*console.Console
	trust            trustFlags
	hashOnly, asJSON bool

	trusted did.Record
	held    [][]byte
}

// finding is what "log check --json" prints for each document.
type finding struct {
	Valid bool   `json:"valid"`
	Line  int    `json:"line"`
	Shows string `json:"shows,omitempty"`
	Error string `json:"error,omitempty"`
}

func newCheck(c *console.Console) *cobra.Command {
	k := &check{Console: c}
	command := &cobra.Command{
		Use:   "check FILE",
		Short: "Check proofs and receipts, without the log",
		Long:  `Check each proof from "ambit log prove", or bundle from "ambit log export", in FILE. It needs only the signer's DID.`,
		Example: `  ambit log check --key did:aip:GUARD:… receipt.json
  ambit log check --key did:aip:GUARD:… --checkpoint monday.checkpoint growth.proof`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return k.run(args[0]) },
	}
	k.trust.addTo(command)
	command.Flags().Lookup("checkpoint").Usage = "a checkpoint `file` that the proof must be about"
	command.Flags().BoolVar(&k.hashOnly, "hash-only", false, "check only the hashes of a bare receipt, or of another program's bundle")
	command.Flags().BoolVar(&k.asJSON, "json", false, "print one verdict a line")
	command.MarkFlagsMutuallyExclusive("hash-only", "key")
	command.MarkFlagsMutuallyExclusive("hash-only", "checkpoint")
	return command
}

func (k *check) run(path string) (err error) {
	if !k.hashOnly {
		if k.trusted, _, err = k.trust.identity(k.Console); err != nil {
			return err
		}
	}
	if k.held, err = readCheckpoints(k.Console, k.trust.checkpoints...); err != nil {
		return err
	}
	file, err := k.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	checked, failed := 0, 0
	for document, err := range textfile.Documents(file) {
		if err != nil {
			return console.InFile(path, err)
		}
		shows, fault := k.checkDocument(document.Data)
		if checked++; fault != nil {
			failed++
		}
		if err := k.print(finding{Valid: fault == nil, Line: document.Line, Shows: shows}, fault); err != nil {
			return err
		}
	}
	switch {
	case checked == 0:
		return console.InFile(path, errors.New("there is nothing in it to check"))
	case failed > 0:
		return console.InFile(path, fmt.Errorf("%d of %d failed", failed, checked))
	}
	return nil
}

func (k *check) print(f finding, fault error) error {
	if fault != nil {
		f.Shows, f.Error = "", fault.Error()
	}
	switch {
	case k.asJSON:
		return k.JSONLine(f)
	case fault != nil:
		k.Notef("line %d: %s", f.Line, safetext.Line(f.Error))
	case k.hashOnly:
		k.Printf("%s %s\n", k.Paint(console.Yellow, "Intact:"), safetext.Line(f.Shows))
	default:
		k.Printf("%s %s\n", k.Paint(console.Green, "Verified:"), safetext.Line(f.Shows))
	}
	return nil
}

func (k *check) checkDocument(data []byte) (shows string, err error) {
	document, err := strictjson.Parse(data)
	has := func(name string) bool { return document.Get(name).Kind() != strictjson.Absent }
	switch {
	case err != nil:
		return "", err
	case has("entryId") || has("bridges"):
		return "", errors.New(`this is a log or a slice; use "ambit log verify"`)
	case k.hashOnly:
		return checkHashes(data, has("receipt"))
	case has("schema_version"):
		return "", errors.New("a bare receipt shows nothing of who made it; check its bundle, or use --hash-only")
	case has("receipt"):
		return k.checkBundle(data)
	}
	return k.checkProof(data)
}

func checkHashes(data []byte, bundled bool) (string, error) {
	if bundled {
		bundle, err := authority.ParseLedgerBundle(data)
		if err != nil {
			return "", err
		}
		data = bundle.Receipt
	}
	receipt, err := authority.ParseLedgerReceipt(data)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s has the hash that it states. No signature was checked.", receipt.ReceiptID), nil
}

func (k *check) checkBundle(data []byte) (string, error) {
	bundle, err := authority.ParseLedgerBundle(data)
	if err != nil {
		return "", err
	}
	receipt, checkpoint, err := bundle.Verify(k.trusted.DID, k.held...)
	if err != nil {
		return "", err
	}
	call := receipt.Policy.Decisions[0]
	return fmt.Sprintf("%s (%s:%s, %s, %s) is in %s", receipt.ReceiptID, call.Resource, call.Action, call.Decision, receipt.Run.Status, logOf(checkpoint)),
		checkpoint.NotRevoked(k.trusted)
}

func (k *check) checkProof(data []byte) (string, error) {
	proof, err := audit.ParseProof(data)
	if err != nil {
		return "", err
	}
	proven, err := proof.Check(k.trusted.DID, k.held...)
	if err != nil {
		return "", err
	}
	err = proven.Checkpoint.NotRevoked(k.trusted)
	if entry := proven.Entry; entry != nil {
		return fmt.Sprintf("entry %d (%s: %s) is in %s", entry.Sequence, entry.Type, safetext.Shorten(entry.Summary, 120), logOf(proven.Checkpoint)), err
	}
	return fmt.Sprintf("the checkpoint of %s is the start of %s", entries(proven.Earlier.Size), logOf(proven.Checkpoint)), err
}

func logOf(c audit.Checkpoint) string {
	return fmt.Sprintf("the log of %s signed by %s", entries(c.Size), c.Origin)
}
