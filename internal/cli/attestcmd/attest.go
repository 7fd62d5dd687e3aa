// Package attestcmd is "ambit attest".
package attestcmd

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"github.com/ambit/ambit/attest"
	"github.com/ambit/ambit/internal/cli/console"
)

// cli is what the subcommands share.
type cli struct {
	*console.Console
	asJSON bool
}

// New returns the command.
func New(base *console.Console) *cobra.Command {
	c := &cli{Console: base}
	command := &cobra.Command{
		Use:   "attest",
		Short: "Prove that an issuer vouches for an agent's principal, without naming it",
		Long: `Prove that an issuer vouches for an agent's principal, without naming it.

The verifier makes keys with "setup", or several parties do with "ceremony". A member
makes a "secret". The issuer adds its commitment to a "tree" and hands back a membership.
The member can then "prove", and the verifier "verify", once in each time window.`,
		Example: `  PIN=$(ambit attest setup keys)
  COMMITMENT=$(ambit attest secret --principal acme secret.json)
  ROOT=$(ambit attest tree add members.tree $COMMITMENT)
  ambit attest tree membership members.tree $COMMITMENT > membership.json
  ambit attest prove --key keys/proving.key --secret secret.json --membership membership.json \
    --verifier $VERIFIER --presenter $AGENT --session s1 > proof.json
  ambit attest verify --key keys/verifying.key --pin $PIN --root registry=$ROOT \
    --verifier $VERIFIER --presenter $AGENT --session s1 proof.json`,
	}
	command.PersistentFlags().BoolVar(&c.asJSON, "json", false, "report in JSON")
	command.AddCommand(c.setup(), c.ceremony(), c.secret(), c.commitment(), c.tree(), c.prove(), c.verify())
	return command
}

// report prints one value that a script can capture, or with --json the details.
func (c *cli) report(value any, details any) error {
	if c.asJSON {
		return c.JSON(details)
	}
	c.Printf("%s\n", value)
	return nil
}

func (c *cli) readText[T any](path string, parse func([]byte) (T, error)) (parsed T, err error) {
	data, err := c.Read(path)
	if err != nil {
		return parsed, err
	}
	parsed, err = parse(data)
	return parsed, console.InFile(path, err)
}

func (c *cli) readBinary[T any](path string, parse func([]byte) (T, error)) (parsed T, err error) {
	file, err := c.Open(path)
	if err != nil {
		return parsed, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, attest.MaxFileSize))
	if err != nil {
		return parsed, err
	}
	parsed, err = parse(data)
	return parsed, console.InFile(path, err)
}

// whileLocked keeps two commands from changing one file at once, and so losing a change.
func whileLocked(ctx context.Context, path string, change func() error) error {
	if path == "-" {
		return console.Usagef("this command changes its file, so that cannot be standard input")
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", path, err)
	}
	defer lock.Close()
	return change()
}

func require(command *cobra.Command, flags ...string) {
	for _, flag := range flags {
		cobra.CheckErr(command.MarkFlagRequired(flag))
	}
}
