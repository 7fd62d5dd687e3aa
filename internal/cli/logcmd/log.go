// Package logcmd is "ambit log".
package logcmd

import (
	"github.com/spf13/cobra"

	"github.com/ambit/ambit/internal/cli/console"
)

// New returns the command.
func New(*console.Console) *cobra.Command {
	return &cobra.Command{Use: "log"}
}
