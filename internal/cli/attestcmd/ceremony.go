package attestcmd

import (
	"bytes"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/attest"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safefile"
)

func (c *cli) ceremony() *cobra.Command {
	command := &cobra.Command{
		Use:   "ceremony",
		Short: "Make keys among several parties, so that none of them can forge proofs",
		Long: `Make keys among several parties, so that none of them can forge proofs.

The parties pass one transcript around. In each of two phases they contribute in turn, and
then one of them seals the phase. Each command first checks the whole transcript, which in
phase 2 takes half a minute or so.`,
		Example: `  ambit attest ceremony new ceremony.jsonl
  ambit attest ceremony contribute ceremony.jsonl --name acme     # each party
  ambit attest ceremony seal ceremony.jsonl --beacon "$BEACON_1"
  ambit attest ceremony contribute ceremony.jsonl --name acme     # each party again
  ambit attest ceremony seal ceremony.jsonl --beacon "$BEACON_2"
  ambit attest ceremony verify ceremony.jsonl --keys keys         # anyone`,
	}
	contribute := c.ceremonyStep("name", "the contributor's `name`, for the transcript", (*attest.Ceremony).Contribute)
	contribute.Use = "contribute TRANSCRIPT --name NAME"
	contribute.Short = "Add fresh randomness to the open phase, and print a receipt to keep"
	contribute.Example = "  ambit attest ceremony contribute ceremony.jsonl --name acme"

	seal := c.ceremonyStep("beacon", "public `text` that nobody could know before the last contribution", (*attest.Ceremony).Seal)
	seal.Use = "seal TRANSCRIPT --beacon TEXT"
	seal.Short = "End the open phase"
	seal.Example = `  ambit attest ceremony seal ceremony.jsonl --beacon "$BEACON"`

	command.AddCommand(c.ceremonyNew(), contribute, seal, c.ceremonyVerify())
	return command
}

func (c *cli) ceremonyNew() *cobra.Command {
	return &cobra.Command{
		Use:     "new TRANSCRIPT",
		Short:   "Start a transcript",
		Example: "  ambit attest ceremony new ceremony.jsonl",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return writeTranscript(args[0], attest.NewCeremony(), safefile.Create)
		},
	}
}

func (c *cli) ceremonyStep(flag, usage string, take func(*attest.Ceremony, context.Context, string) (attest.Step, error)) *cobra.Command {
	var label string
	command := &cobra.Command{
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return whileLocked(command.Context(), args[0], func() error {
				ceremony, err := c.readCeremony(command.Context(), args[0])
				if err != nil {
					return err
				}
				c.Notef("computing step %d", len(ceremony.Steps())+1)
				step, err := take(ceremony, command.Context(), label)
				if err != nil {
					return err
				}
				if err := writeTranscript(args[0], ceremony, safefile.Replace); err != nil {
					return err
				}
				c.Notef("recorded %s", describe(step))
				return c.report(step.Receipt, step)
			})
		},
	}
	command.Flags().StringVar(&label, flag, "", usage)
	require(command, flag)
	return command
}

type ceremonyReport struct {
	Steps    []attest.Step `json:"steps"`
	Finished bool          `json:"finished"`
	Pin      attest.Pin    `json:"pin,omitzero"`
}

func (c *cli) ceremonyVerify() *cobra.Command {
	var folder string
	command := &cobra.Command{
		Use:     "verify TRANSCRIPT",
		Short:   "Check every step, and print the receipts and the keys' pin",
		Example: "  ambit attest ceremony verify ceremony.jsonl --keys keys",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			var files *keyFiles
			if folder != "" {
				if files, err = prepareKeyFiles(folder); err != nil {
					return err
				}
			}
			ceremony, err := c.readCeremony(command.Context(), args[0])
			if err != nil {
				return err
			}
			return c.concludeCeremony(ceremony, files)
		},
	}
	command.Flags().StringVar(&folder, "keys", "", "also write the finished ceremony's keys to this `folder`")
	return command
}

func (c *cli) concludeCeremony(ceremony *attest.Ceremony, files *keyFiles) error {
	key, err := ceremony.Key()
	report := ceremonyReport{Steps: ceremony.Steps(), Finished: err == nil}
	if report.Finished {
		report.Pin = key.VerifyingKey().Pin()
	}
	if files != nil {
		if err != nil {
			return err
		}
		if err := c.writeKeys(files, key); err != nil {
			return err
		}
	}
	if c.asJSON {
		return c.JSON(report)
	}
	for _, step := range report.Steps {
		c.Printf("%s  %s\n", step.Receipt, describe(step))
	}
	if report.Finished {
		c.Printf("finished; the pin is %s\n", report.Pin)
	} else {
		c.Printf("sound so far, and not finished\n")
	}
	return nil
}

func (c *cli) readCeremony(ctx context.Context, path string) (*attest.Ceremony, error) {
	file, err := c.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	ceremony, err := attest.ReadCeremony(ctx, file, func(step attest.Step) { c.Notef("checking %s", describe(step)) })
	return ceremony, console.InFile(path, err)
}

func writeTranscript(path string, ceremony *attest.Ceremony, write func(string, []byte) error) error {
	var transcript bytes.Buffer
	if err := ceremony.WriteTranscript(&transcript); err != nil {
		return err
	}
	return write(path, transcript.Bytes())
}

func describe(step attest.Step) string {
	if step.Beacon != "" {
		return fmt.Sprintf("phase %d, sealed with %.200q", step.Phase, step.Beacon)
	}
	return fmt.Sprintf("phase %d, contribution by %.200q", step.Phase, step.Contributor)
}
