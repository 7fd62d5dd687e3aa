package logcmd

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/internal/cli/console"
)

type export struct {
	*console.Console
	filter      audit.Filter
	format      string
	checkpoints []string
}

func newExport(c *console.Console) *cobra.Command {
	e := &export{Console: c}
	command := &cobra.Command{
		Use:   "export",
		Short: "Print Ledger receipts, or a slice of the log for an auditor",
		Long: `Print a Ledger bundle for each call, one a line: its receipt, with proofs that "ambit log check" checks without the log.

With --since or --until, print a slice of the log instead. "ambit log verify" checks it on any machine, from the DID
and any checkpoint that "ambit log checkpoint" printed before.`,
		Example: `  ambit log export > receipts.jsonl
  ambit log export --call event_0b0e… > receipt.json
  ambit log export --since 2026-09-01 --until 2026-09-30 > september.jsonl`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return e.run(command.Context()) },
	}
	addPeriodFlags(command, &e.filter)
	flags := command.Flags()
	flags.StringVar(&e.format, "format", "", "`bundles`, bare receipts, or a slice (default: slice for a period, else bundles)")
	flags.StringVar(&e.filter.CallID, "call", "", "only the call with this `id`")
	flags.StringVar(&e.filter.Session, "session", "", "only the calls of the session with this `id`")
	flags.StringArrayVar(&e.checkpoints, "checkpoint", nil, "a checkpoint `file` that the slice must also verify against")
	flags.Bool("json", true, "an export is always JSON Lines")
	return command
}

func (e *export) run(ctx context.Context) error {
	selects := e.filter.CallID != "" || e.filter.Session != ""
	if e.format == "" {
		if e.format = "bundles"; !selects && e.filter != (audit.Filter{}) {
			e.format = "slice"
		}
	}
	switch {
	case e.format == "slice" && selects:
		return console.Usagef("a slice has every entry of its period, so it takes neither --call nor --session")
	case e.format == "slice":
		return withProver(ctx, e.Console, func(p *audit.Prover) error { return e.slice(ctx, p) })
	case e.format != "bundles" && e.format != "receipts":
		return console.Usagef("--format is not bundles, receipts or slice")
	case len(e.checkpoints) > 0:
		return console.Usagef("--checkpoint is for a slice")
	}
	return withProver(ctx, e.Console, func(p *audit.Prover) error { return e.bundles(ctx, p) })
}

func (e *export) slice(ctx context.Context, prover *audit.Prover) error {
	checkpoints, err := readCheckpoints(e.Console, e.checkpoints...)
	if err != nil {
		return err
	}
	slice, err := prover.Export(ctx, e.Out, e.filter.Since, e.filter.Until, checkpoints...)
	if err == nil && slice.Last < slice.First {
		e.Notef("the period has no entries")
	}
	return err
}

func (e *export) bundles(ctx context.Context, prover *audit.Prover) error {
	found := false
	for bundle, err := range authority.LedgerBundles(ctx, prover, e.filter) {
		switch found = true; {
		case err != nil:
		case e.format == "receipts":
			err = e.JSONLine(bundle.Receipt)
		default:
			err = e.JSONLine(bundle)
		}
		if err != nil {
			return err
		}
	}
	if !found && e.filter.CallID != "" {
		return fmt.Errorf("the log has no call %.100q", e.filter.CallID)
	}
	return nil
}
