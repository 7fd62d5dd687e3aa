package guardflags

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/cli/console"
)

// Contract is --contract and --issuer.
type Contract struct {
	console *console.Console
	path    string
	issuers []string
}

// AddContract gives a command --contract, which it requires, and --issuer.
func AddContract(command *cobra.Command, c *console.Console) *Contract {
	f := &Contract{console: c}
	command.Flags().StringVar(&f.path, "contract", "", "the contract `file`: plain, signed, or a chain of delegation")
	command.Flags().StringArrayVar(&f.issuers, "issuer", nil, "also trust contracts signed by this `DID`")
	cobra.CheckErr(errors.Join(command.MarkFlagRequired("contract"), command.MarkFlagFilename("contract", "json")))
	return f
}

// Load reads the contract or the chain into config.
func (f *Contract) Load(config *guard.Config) error {
	config.Issuers = map[string]did.PublicKey{}
	for _, issuer := range f.issuers {
		key, err := did.DID(issuer).FirstKey()
		if err != nil {
			return console.Usagef("--issuer: %w", err)
		}
		config.Issuers[issuer] = key
	}
	terms, err := f.console.Terms(f.path)
	if config.Contract, config.Chain = terms.Contract, terms.Chain; terms.Chain != nil && terms.Path != "" {
		config.Gate.Protect = append(config.Gate.Protect, terms.Path)
	}
	return err
}

// InFile names the contract's file in an error about its chain.
func (f *Contract) InFile(err error) error {
	if errors.Is(err, authority.ErrInvalidChain) || errors.Is(err, authority.ErrUntrusted) {
		return console.InFile(f.path, err)
	}
	return err
}
