// Package guardflags is the flags of every command that runs a guard or acts on
// its state.
package guardflags

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/home"
)

// An extension adds flags to a command, and returns what they do to its guard.
type extension func(*cobra.Command, *console.Console) func(*home.Home, *guard.Config) error

// Flags are the options of one command's guard.
type Flags struct {
	*Store
	*Contract
	console   *console.Console
	config    guard.Config
	configure []func(*home.Home, *guard.Config) error
}

// Add gives a command --contract, --issuer, --store, --observe,
// --approval-lifetime and the flags of the extensions.
func Add(command *cobra.Command, c *console.Console) *Flags {
	f := &Flags{Store: AddStore(command, c), Contract: AddContract(command, c), console: c}
	flags := command.Flags()
	flags.BoolVar(&f.config.Observe, "observe", false, "log what the contract says of each call, but block nothing")
	flags.DurationVar(&f.config.ApprovalLifetime, "approval-lifetime", authority.DefaultApprovalLifetime, "how long an approval lasts from when it is asked for")
	for _, extend := range extensions() {
		f.configure = append(f.configure, extend(command, c))
	}
	return f
}

// Open opens the guard, which release closes. options says where its tools stand.
func (f *Flags) Open(ctx context.Context, options authority.GateOptions) (g *guard.Guard, release func() error, err error) {
	h, err := f.console.Home()
	if err != nil {
		return nil, nil, err
	}
	config := f.config
	if config.Gate = options; config.ApprovalLifetime <= 0 {
		return nil, nil, console.Usagef("--approval-lifetime must be more than 0")
	}
	if err := f.Load(&config); err != nil {
		return nil, nil, err
	}
	for _, configure := range f.configure {
		if err := configure(h, &config); err != nil {
			return nil, nil, err
		}
	}
	disconnect, err := f.Connect(ctx, &config)
	if err != nil {
		return nil, nil, err
	}
	if g, err = guard.Open(ctx, h.Dir, config); err != nil {
		return nil, nil, errors.Join(f.InFile(err), disconnect())
	}
	return g, func() error { return errors.Join(g.Close(), disconnect()) }, nil
}

// Observing reports whether --observe was given.
func (f *Flags) Observing() bool { return f.config.Observe }

func extensions() []extension {
	return []extension{alignmentCard, friction}
}
