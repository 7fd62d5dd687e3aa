// Package idcmd is "ambit id".
package idcmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/home"
)

// New returns the command.
func New(c *console.Console) *cobra.Command {
	var agentType string
	var asJSON bool
	show := func(command *cobra.Command, _ []string) error {
		h, err := c.Home()
		if err != nil {
			return err
		}
		record, err := identity(command.Context(), h, strings.ToUpper(agentType))
		if err != nil {
			return err
		}
		if asJSON {
			return c.JSON(record.Document())
		}
		c.Printf("%s\n", record.DID)
		return nil
	}
	id := &cobra.Command{
		Use:   "id",
		Short: "Show and rotate this home's identities",
		Long: `Show one of this home's identities, making its key on first use.

GUARD signs the log, OPERATOR signs approvals and contracts, and AGENT stands for the agent.`,
		Example: `  ambit id
  ambit id show --type OPERATOR --json`,
		Args: cobra.NoArgs,
		RunE: show,
	}
	id.PersistentFlags().BoolVar(&asJSON, "json", false, "print the DID document")
	id.AddCommand(&cobra.Command{Use: "show", Short: "Print a DID", Example: "  ambit id show", Args: cobra.NoArgs, RunE: show})
	id.AddCommand(newRotate(c, &agentType, &asJSON))
	for _, command := range append([]*cobra.Command{id}, id.Commands()...) { // not persistent: a passport is always the agent's
		command.Flags().StringVar(&agentType, "type", home.Guard, "the identity's agent `type`")
	}
	return id
}

// identity makes only the home's own three, so that a misspelt type yields no DID to hand out.
func identity(ctx context.Context, h *home.Home, agentType string) (did.Record, error) {
	if agentType == home.Guard || agentType == home.Operator || agentType == home.Agent {
		return h.Keys.Record(ctx, agentType)
	}
	record, err := h.Keys.Lookup(agentType)
	if errors.Is(err, did.ErrNoIdentity) {
		err = fmt.Errorf("%w; a home's types are %s, %s and %s", err, home.Guard, home.Operator, home.Agent)
	}
	return record, err
}
