package attestcmd

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/attest"
	"github.com/ambit/ambit/internal/safefile"
)

func (c *cli) secret() *cobra.Command {
	var principal string
	command := &cobra.Command{
		Use:     "secret --principal NAME FILE",
		Short:   "Make a member's secret, and print the commitment to give an issuer",
		Example: "  ambit attest secret --principal acme secret.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			secret, err := attest.NewSecret(principal)
			if err != nil {
				return err
			}
			data, err := secret.Export()
			if err != nil {
				return err
			}
			if err := safefile.Create(args[0], append(data, '\n')); err != nil {
				return err
			}
			return c.reportCommitment(secret)
		},
	}
	command.Flags().StringVar(&principal, "principal", "", "the `name` of the person or organisation behind the agent")
	require(command, "principal")
	return command
}

func (c *cli) commitment() *cobra.Command {
	return &cobra.Command{
		Use:     "commitment SECRET",
		Short:   "Print a secret's commitment again",
		Example: "  ambit attest commitment secret.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			secret, err := c.readText(args[0], attest.ParseSecret)
			if err != nil {
				return err
			}
			return c.reportCommitment(secret)
		},
	}
}

func (c *cli) reportCommitment(secret *attest.Secret) error {
	return c.report(secret.Commitment(), map[string]attest.Element{"commitment": secret.Commitment()})
}

func (c *cli) prove() *cobra.Command {
	var keyPath, secretPath, membershipPath string
	var claim attest.Claim
	var at time.Time
	command := &cobra.Command{
		Use:   "prove",
		Short: "Print an attestation for one verifier, presenter and session",
		Example: `  ambit attest prove --key keys/proving.key --secret secret.json --membership membership.json \
    --verifier $VERIFIER --presenter $AGENT --session s1 > proof.json`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if claim.Secret, err = c.readText(secretPath, attest.ParseSecret); err != nil {
				return err
			}
			if claim.Membership, err = c.readText(membershipPath, attest.ParseMembership); err != nil {
				return err
			}
			key, err := c.readBinary(keyPath, attest.ParseProvingKey)
			if err != nil {
				return err
			}
			if at.IsZero() {
				at = time.Now()
			}
			attestation, err := key.Prove(command.Context(), claim, at)
			if err != nil {
				return err
			}
			return c.JSON(attestation)
		},
	}
	command.Flags().StringVar(&keyPath, "key", "", "the proving key's `file`")
	command.Flags().StringVar(&secretPath, "secret", "", "the member's secret `file`")
	command.Flags().StringVar(&membershipPath, "membership", "", "the `file` that the issuer gave the member")
	command.Flags().TimeVar(&at, "at", time.Time{}, []string{time.RFC3339}, "prove for the window around this RFC 3339 `time` (default now)")
	require(command, "key", "secret", "membership")
	occasionFlags(command, &claim.Binding, &claim.Window)
	return command
}

func occasionFlags(command *cobra.Command, binding *attest.Binding, window *time.Duration) {
	command.Flags().StringVar(&binding.Verifier, "verifier", "", "the `DID` that checks the proof")
	command.Flags().StringVar(&binding.Presenter, "presenter", "", "the `DID` that shows the proof")
	command.Flags().StringVar(&binding.Session, "session", "", "the `id` of the session that the proof is for")
	command.Flags().DurationVar(window, "window", attest.DefaultWindow, "the verifier's time window, in which a member attests once")
	require(command, "verifier", "presenter", "session")
}
