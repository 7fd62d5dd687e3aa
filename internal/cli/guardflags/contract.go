package guardflags

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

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
	data, err := f.console.Read(f.path)
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%w; 'ambit contract new' drafts one", err)
	} else if err != nil {
		return err
	}
	var path string
	if f.path != "-" {
		if path, err = filepath.Abs(f.path); err != nil {
			return err
		}
	}
	if config.Contract, err = authority.ParseContract(f.path, data); err == nil {
		config.Contract.Path = path
		return nil
	}
	if !authority.IsChain(data) {
		return err
	}
	if config.Chain = data; path != "" {
		config.Gate.Protect = append(config.Gate.Protect, path)
	}
	return nil
}

// InFile names the contract's file in an error about its chain.
func (f *Contract) InFile(err error) error {
	if errors.Is(err, authority.ErrInvalidChain) || errors.Is(err, authority.ErrUntrusted) {
		return console.InFile(f.path, err)
	}
	return err
}
