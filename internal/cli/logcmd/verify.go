package logcmd

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/cli/console"
)

type verify struct {
	*console.Console
	trust             trustFlags
	chainOnly, asJSON bool
}

// verdict is what "log verify --json" prints.
type verdict struct {
	Valid bool `json:"valid"`
	audit.Report
	ChainOnly bool   `json:"chainOnly,omitzero"`
	Error     string `json:"error,omitempty"`
	BadEntry  int64  `json:"badEntry,omitzero"`
	BadLine   int64  `json:"badLine,omitzero"`
}

func newVerify(c *console.Console) *cobra.Command {
	v := &verify{Console: c}
	command := &cobra.Command{
		Use:   "verify [FILE]",
		Short: "Check every entry and signature of a log or a slice",
		Long: `Check every entry and signature of this home's log, or of FILE: a log, or a slice from "ambit log export".

Only a checkpoint shows that nothing was cut from the end. This home's log is always held against its own last
checkpoint, and so is a copy of it unless you give --checkpoint.`,
		Example: `  ambit log verify
  ambit log verify --key did:aip:GUARD:… --checkpoint monday.checkpoint audit.jsonl`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if v.chainOnly && len(args) == 0 {
				return console.Usagef("--chain-only needs a FILE")
			}
			report, err := v.run(command.Context(), args)
			return v.print(report, err)
		},
	}
	v.trust.addTo(command)
	command.Flags().BoolVar(&v.chainOnly, "chain-only", false, "check only the hash links of another program's AIP 1.1.0 or 1.0.1 log")
	command.Flags().BoolVar(&v.asJSON, "json", false, "print the verdict as JSON")
	command.MarkFlagsMutuallyExclusive("chain-only", "key")
	command.MarkFlagsMutuallyExclusive("chain-only", "checkpoint")
	return command
}

func (v *verify) run(ctx context.Context, args []string) (report audit.Report, err error) {
	if len(args) == 0 {
		return v.verifyHome(ctx)
	}
	file, err := v.Open(args[0])
	if err != nil {
		return report, err
	}
	defer file.Close()
	if v.chainOnly {
		report.Entries, err = audit.VerifyChain(ctx, file)
		return report, console.InFile(args[0], err)
	}
	return v.verifyFile(ctx, args[0], bufio.NewReader(file))
}

func (v *verify) verifyHome(ctx context.Context) (report audit.Report, err error) {
	h, err := v.Home()
	if err != nil {
		return report, err
	}
	log, err := audit.OpenSnapshot(ctx, h.Log())
	if errors.Is(err, fs.ErrNotExist) {
		return report, errNoLog(h)
	} else if err != nil {
		return report, err
	}
	defer log.Close()
	trusted, _, err := v.trust.identity(v.Console)
	if err != nil {
		return report, err
	}
	checkpoints, err := v.heldCheckpoints(trusted.DID)
	if err != nil {
		return report, err
	}
	report, err = log.Verify(ctx, trusted.DID, checkpoints...)
	return report, console.InFile(h.Log(), err)
}

func (v *verify) verifyFile(ctx context.Context, path string, file *bufio.Reader) (report audit.Report, err error) {
	trusted, own, err := v.trust.identity(v.Console)
	if err != nil {
		return report, err
	}
	start, _ := file.Peek(audit.SniffLength)
	checkpoints, err := v.heldCheckpoints(trusted.DID)
	if own != nil && len(v.trust.checkpoints) == 0 && !audit.IsSlice(start) {
		checkpoints, err = audit.LastCheckpoints(own.Log())
	}
	if err != nil {
		return report, err
	}
	isProof := bytes.Contains(start, []byte(`"ambit-proof/`)) || bytes.Contains(start, []byte(`"receipt"`))
	if report, err = audit.Verify(ctx, file, trusted.DID, checkpoints...); err != nil && isProof {
		err = errors.New(`this is a proof or a receipt, not a log; use "ambit log check"`)
	}
	return report, console.InFile(path, err)
}

// heldCheckpoints reads --checkpoint, so that a fault in one names its file and not the log.
func (v *verify) heldCheckpoints(trusted did.DID) ([][]byte, error) {
	files, err := readCheckpoints(v.Console, v.trust.checkpoints...)
	for i, file := range files {
		if _, err := audit.OpenCheckpoint(file, trusted); err != nil {
			return nil, console.InFile(v.trust.checkpoints[i], err)
		}
	}
	return files, err
}

func (v *verify) print(report audit.Report, fault error) error {
	if _, usage := errors.AsType[*console.ExitError](fault); usage || (fault != nil && !v.asJSON) {
		return fault
	}
	if !v.asJSON {
		v.explain(report)
		return nil
	}
	result := verdict{Valid: fault == nil, Report: report, ChainOnly: v.chainOnly}
	if fault == nil {
		return v.JSON(result)
	}
	result.Error = fault.Error()
	if entry, ok := errors.AsType[*audit.EntryError](fault); ok {
		result.BadEntry, result.BadLine = entry.Sequence, entry.Line
	}
	if err := v.JSON(result); err != nil {
		return err
	}
	return console.Exit(console.StatusFailure)
}

func (v *verify) explain(r audit.Report) {
	if v.chainOnly {
		v.Printf("%s %s in an unbroken chain. No signature was checked.\n", v.Paint(console.Yellow, "Linked:"), entries(r.Entries))
		return
	}
	v.Printf("%s %s, signed by %s\n", v.Paint(console.Green, "Verified:"), entries(r.Entries), r.Signer)
	switch {
	case r.Slice != nil:
		v.explainSlice(*r.Slice, r.Covered)
	case r.Complete:
		v.Printf("The log is complete as of its checkpoint.\n")
	case r.Covered > 0:
		v.Printf("A valid prefix: the checkpoint covers %s, and past them completeness is unproven.\n", entries(r.Covered))
	default:
		v.Printf("A valid prefix: with no checkpoint, completeness is unproven.\n")
	}
	if r.Head.Rotations > 0 {
		v.Printf("Key rotations: %d\n", r.Head.Rotations)
	}
	if r.Recoveries > 0 {
		v.Printf("Torn writes recovered: %d (ambit log show --type %s)\n", r.Recoveries, audit.EventLogRecovered)
	}
}

func (v *verify) explainSlice(s audit.Slice, covered int64) {
	period := ""
	if !s.Since.IsZero() {
		period += " since " + s.Since.Format("2006-01-02T15:04:05.999Z07:00")
	}
	if !s.Until.IsZero() {
		period += " until " + s.Until.Format("2006-01-02T15:04:05.999Z07:00")
	}
	if s.Last < s.First {
		v.Printf("A slice: none of the log's %s%s.\n", entries(s.Of), period)
	} else {
		v.Printf("A slice: entries %d to %d of %d%s.\n", s.First, s.Last, s.Of, period)
	}
	if len(v.trust.checkpoints) == 0 {
		v.Printf("With no earlier checkpoint, it is unproven that the signer has not rewritten the log.\n")
	} else {
		v.Printf("It is consistent with the checkpoint of %s.\n", entries(covered))
	}
}
