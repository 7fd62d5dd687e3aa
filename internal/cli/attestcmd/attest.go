// Package attestcmd is "ambit attest".
package attestcmd

import (
	"github.com/spf13/cobra"

	"github.com/ambit/ambit/internal/cli/console"
)

// New returns the command.
func New(*console.Console) *cobra.Command {
	return &cobra.Command{Use: "attest"}
}
