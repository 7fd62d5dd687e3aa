// Package servecmd is "ambit serve".
package servecmd

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/daemon"
)

// New returns the command.
func New(c *console.Console) *cobra.Command {
	var settings daemon.Settings
	var asJSON, verbose bool
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the control plane: policies, approvals, budgets and evidence for many machines",
		Long: `Run the control plane.

With no settings it listens on 127.0.0.1:8080, keeps its state in the home, and accepts only tokens from
"ambit serve token". There is no mode without tokens. A flag wins over its environment variable.
DB_POOL_MAX, DATABASE_SSL and DATABASE_SSL_REJECT_UNAUTHORIZED tune the connection to PostgreSQL.`,
		Example: `  ambit serve
  DATABASE_URL=postgres://ambit@db.acme.example/ambit ambit serve --listen :8443 \
    --tls-cert cert.pem --tls-key key.pem --oidc-issuer https://login.acme.example --oidc-audience ambit`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := settings.Complete(os.Getenv); err != nil {
				return console.Usagef("%w", err)
			}
			h, err := c.Home()
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			context.AfterFunc(ctx, stop) // a second signal ends it at once
			return daemon.Run(ctx, h, settings, newLogger(c, asJSON, verbose))
		},
	}
	flags := command.Flags()
	flags.StringVar(&settings.Listen, "listen", "", "`address` to listen on (default $HOST:$PORT, else 127.0.0.1:8080)")
	flags.StringVar(&settings.Database, "store", "", "PostgreSQL `URL` (default $DATABASE_URL, else the home's embedded store)")
	flags.StringVar(&settings.OIDC.Issuer, "oidc-issuer", "", "accept this issuer's tokens, and no local ones (`URL`; default $AUTHORITY_JWT_ISSUER)")
	flags.StringVar(&settings.OIDC.Audience, "oidc-audience", "", "the `audience` that tokens must name (default $AUTHORITY_JWT_AUDIENCE)")
	flags.StringVar(&settings.OIDC.JWKS, "oidc-jwks", "", "`URL` of the issuer's keys (default $AUTHORITY_JWKS_URI, else found by discovery)")
	flags.StringVar(&settings.Certificate, "tls-cert", "", "certificate chain, a PEM `file`")
	flags.StringVar(&settings.Key, "tls-key", "", "the certificate's private key, a PEM `file`")
	flags.StringVar(&settings.MetricsListen, "metrics-listen", "", "serve /metrics at this `address` instead of beside the API")
	flags.BoolVar(&asJSON, "json", false, "log in JSON")
	flags.BoolVar(&verbose, "verbose", false, "log every request, not only those that fail")
	command.AddCommand(newToken(c))
	return command
}

func newLogger(c *console.Console, asJSON, verbose bool) *slog.Logger {
	options := &slog.HandlerOptions{}
	if verbose {
		options.Level = slog.LevelDebug
	}
	if asJSON {
		return slog.New(slog.NewJSONHandler(c.Err, options))
	}
	return slog.New(slog.NewTextHandler(c.Err, options))
}
