package guardflags

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/store/postgres"
)

// Store is --store.
type Store struct {
	console *console.Console
	url     string
}

// AddStore gives a command, and those below it, --store.
func AddStore(command *cobra.Command, c *console.Console) *Store {
	s := &Store{console: c}
	command.PersistentFlags().StringVar(&s.url, "store", "", "share limits, approvals and revocations through the PostgreSQL database at this `URL` (default $AMBIT_STORE)")
	return s
}

// Connect puts the shared store, if one is named, in config.
func (s *Store) Connect(ctx context.Context, config *guard.Config) (disconnect func() error, err error) {
	url := cmp.Or(s.url, os.Getenv("AMBIT_STORE"))
	if url == "" {
		return func() error { return nil }, nil
	}
	shared, err := postgres.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	config.Store = shared
	return shared.Close, nil
}

// Operate runs act as the home's operator.
func (s *Store) Operate(ctx context.Context, act func(*guard.Operator) error) error {
	h, err := s.console.Home()
	if err != nil {
		return err
	}
	var config guard.Config
	disconnect, err := s.Connect(ctx, &config)
	if err != nil {
		return err
	}
	operator, err := guard.OpenOperator(ctx, h.Dir, config)
	if err != nil {
		return errors.Join(err, disconnect())
	}
	return errors.Join(act(operator), operator.Close(), disconnect())
}
