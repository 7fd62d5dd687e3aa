package logcmd

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/internal/cli/console"
)

func newCheckpoint(c *console.Console) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "checkpoint",
		Short: "Verify the log and print a signed checkpoint of it",
		Long: `Verify this home's log and print a signed checkpoint of it.

Keep it where this machine cannot change it, or send it to an auditor. From then on not even the holder of the key
can change or drop the entries that it covers unnoticed.`,
		Example: "  ambit log checkpoint > monday.checkpoint",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return withLog(command.Context(), c, func(log *audit.Log) error {
				checkpoint, err := log.Checkpoint(command.Context())
				if err != nil {
					return err
				}
				if !asJSON {
					_, err := c.Out.Write(checkpoint.Note)
					return err
				}
				return c.JSON(struct {
					Origin string `json:"origin"`
					Size   int64  `json:"size"`
					Root   string `json:"root"`
					Note   string `json:"note"`
				}{checkpoint.Origin, checkpoint.Size, checkpoint.Root.String(), string(checkpoint.Note)})
			})
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the checkpoint's parts, and its text as \"note\"")
	return command
}

func newProve(c *console.Console) *cobra.Command {
	var earlier string
	command := &cobra.Command{
		Use:   "prove ENTRY | --checkpoint FILE",
		Short: "Prove that an entry is in the log, or that the log has only grown",
		Long: `Print a proof that ENTRY is in this home's log, or that the log has only grown since a checkpoint.

ENTRY is the number that "ambit log show" prints, an entry's id or a call's id. "ambit log check" checks the proof
with nothing but the DID.`,
		Example: `  ambit log prove 42 > entry.proof
  ambit log prove --checkpoint monday.checkpoint > growth.proof`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if (len(args) == 0) == (earlier == "") {
				return console.Usagef("give either an ENTRY or --checkpoint")
			}
			return withProver(command.Context(), c, func(prover *audit.Prover) (err error) {
				var proof audit.Proof
				if earlier == "" {
					proof, err = proveEntry(prover, args[0])
				} else {
					proof, err = proveGrowth(c, prover, earlier)
				}
				if err != nil {
					return err
				}
				return c.JSON(proof)
			})
		},
	}
	command.Flags().StringVar(&earlier, "checkpoint", "", "an earlier checkpoint `file`")
	command.Flags().Bool("json", true, "a proof is always JSON")
	return command
}

func proveEntry(prover *audit.Prover, name string) (audit.Proof, error) {
	sequence, notNumber := strconv.ParseInt(name, 10, 64)
	for entry, err := range prover.Entries() {
		if err != nil {
			return audit.Proof{}, err
		}
		if entry.Sequence == sequence || entry.ID == name || (notNumber != nil && name != "" && audit.Filter{CallID: name}.Match(entry)) {
			return prover.Inclusion(entry)
		}
	}
	return audit.Proof{}, fmt.Errorf("the log has %s, numbered from 1, and %.100q is not among them", entries(prover.Checkpoint().Size), name)
}

func proveGrowth(c *console.Console, prover *audit.Prover, path string) (audit.Proof, error) {
	earlier, err := readCheckpoints(c, path)
	if err != nil {
		return audit.Proof{}, err
	}
	proof, err := prover.Consistency(earlier[0])
	return proof, console.InFile(path, err)
}
