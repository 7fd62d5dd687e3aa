package servecmd

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/authority/control"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/daemon"
)

type minted struct {
	Token string `json:"token"`
	control.Principal
	ExpiresAt time.Time `json:"expiresAt"`
}

func newToken(c *console.Console) *cobra.Command {
	var (
		result   minted
		roles    []string
		lifetime time.Duration
		asJSON   bool
	)
	command := &cobra.Command{
		Use:   "token",
		Short: "Mint a token for this home's control plane",
		Long: `Print a bearer token that "ambit serve" accepts when it runs in this home without OIDC.

An agent's token has the agent's id as its subject, and needs no role.`,
		Example: `  ambit serve token --tenant acme --subject alice --role policy-admin,contract-admin
  ambit serve token --tenant acme --subject billing-agent --ttl 24h`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if result.Subject == "" || lifetime <= 0 {
				return console.Usagef("a token needs a --subject, and a --ttl above zero")
			}
			h, err := c.Home()
			if err != nil {
				return err
			}
			for _, role := range roles {
				result.Roles = append(result.Roles, control.Role(role))
			}
			result.ExpiresAt = time.Now().Add(lifetime).UTC().Truncate(time.Second)
			if result.Token, err = daemon.MintToken(command.Context(), h, result.Principal, result.ExpiresAt); err != nil {
				return err
			}
			if asJSON {
				return c.JSON(result)
			}
			c.Printf("%s\n", result.Token)
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&result.Tenant, "tenant", "default", "the tenant's `id`")
	flags.StringVar(&result.Subject, "subject", "", "the `id` of the person or agent (required)")
	flags.StringSliceVar(&roles, "role", nil, "`roles`: policy-admin, contract-admin, security-admin, approver, auditor")
	flags.DurationVar(&lifetime, "ttl", time.Hour, "how long the token lasts")
	flags.BoolVar(&asJSON, "json", false, "print the token and its claims as JSON")
	return command
}
