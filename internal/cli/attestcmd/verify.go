package attestcmd

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/attest"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/store"
)

type verifyFlags struct {
	keyPath string
	pin     attest.Pin
	roots   []string
	binding attest.Binding
	window  time.Duration
}

type verdict struct {
	Valid   bool     `json:"valid"`
	Issuers []string `json:"issuers"`
	Fault   string   `json:"fault,omitempty"`
	Reason  string   `json:"reason,omitempty"`
}

func (c *cli) verify() *cobra.Command {
	var flags verifyFlags
	command := &cobra.Command{
		Use:   "verify ATTESTATION...",
		Short: "Check attestations, and spend their nullifiers in this home",
		Example: `  ambit attest verify --key keys/verifying.key --pin $PIN --root registry=$ROOT \
    --verifier $VERIFIER --presenter $AGENT --session s1 proof.json`,
		Args: cobra.RangeArgs(1, attest.MaxAttestations),
		RunE: func(command *cobra.Command, paths []string) error {
			return c.reportVerdict(c.verifyFiles(command.Context(), flags, paths))
		},
	}
	command.Flags().StringVar(&flags.keyPath, "key", "", "the verifying key's `file`")
	command.Flags().Func("pin", "the `SHA-256` that the key must have", func(text string) error { return flags.pin.UnmarshalText([]byte(text)) })
	command.Flags().StringArrayVar(&flags.roots, "root", nil, "a trusted root, as `[ISSUER=]ROOT`; may be repeated")
	require(command, "key", "pin", "root")
	occasionFlags(command, &flags.binding, &flags.window)
	return command
}

func (c *cli) verifyFiles(ctx context.Context, flags verifyFlags, paths []string) (issuers []string, err error) {
	config := attest.VerifierConfig{Window: flags.window}
	if config.Issuers, err = parseRoots(flags.roots); err != nil {
		return nil, err
	}
	config.Key, err = c.readBinary(flags.keyPath, func(data []byte) (*attest.VerifyingKey, error) {
		return attest.ParseVerifyingKey(data, flags.pin)
	})
	if err != nil {
		return nil, err
	}
	attestations := make([]attest.Attestation, len(paths))
	for i, path := range paths {
		if attestations[i], err = c.readText(path, attest.ParseAttestation); err != nil {
			return nil, err
		}
	}
	state, err := c.openState(ctx)
	if err != nil {
		return nil, err
	}
	defer state.Close()
	config.Store = state
	verifier, err := attest.NewVerifier(config)
	if err != nil {
		return nil, err
	}
	return verifier.Verify(ctx, flags.binding, time.Now(), attestations...)
}

func (c *cli) openState(ctx context.Context) (*store.Disk, error) {
	home, err := c.Home()
	if err != nil {
		return nil, err
	}
	if err := home.Create(); err != nil {
		return nil, err
	}
	return store.Open(ctx, home.State())
}

func parseRoots(flags []string) (attest.Issuers, error) {
	issuers := attest.Issuers{}
	for _, flag := range flags {
		name, text, named := strings.Cut(flag, "=")
		if !named {
			name, text = "issuer", flag
		}
		root, err := attest.ParseElement(text)
		if err != nil {
			return nil, console.Usagef("--root %.100q: %w", flag, err)
		}
		issuers[name] = append(issuers[name], root)
	}
	return issuers, nil
}

func (c *cli) reportVerdict(issuers []string, err error) error {
	if err == nil {
		return c.report("valid: vouched for by "+safetext.Lines(strings.Join(issuers, ", ")), verdict{Valid: true, Issuers: issuers})
	}
	var refusal interface{ FaultName() string }
	if !c.asJSON || !errors.As(err, &refusal) {
		return err
	}
	if err := c.JSON(verdict{Fault: refusal.FaultName(), Reason: err.Error()}); err != nil {
		return err
	}
	return console.Exit(console.StatusFailure)
}
