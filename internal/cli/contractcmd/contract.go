// Package contractcmd is "ambit contract".
package contractcmd

import (
	"github.com/spf13/cobra"

	"github.com/ambit/ambit/internal/cli/console"
)

// New returns the command.
func New(c *console.Console) *cobra.Command {
	contract := &cobra.Command{
		Use:   "contract",
		Short: "Write, check and hand on contracts",
		Example: `  ambit contract validate contract.json
  ambit contract score contract.json`,
	}
	contract.AddCommand(
		newValidate(c),
		newScore(c),
	)
	return contract
}
