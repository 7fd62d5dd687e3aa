// Package logcmd is "ambit log".
package logcmd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/home"
)

// New returns the command.
func New(c *console.Console) *cobra.Command {
	log := &cobra.Command{
		Use:   "log",
		Short: "Read, verify and export the signed log",
		Example: `  ambit log show --tail 20
  ambit log verify
  ambit log checkpoint > monday.checkpoint`,
	}
	log.AddCommand(newShow(c), newVerify(c), newCheckpoint(c), newProve(c), newExport(c), newCheck(c))
	return log
}

func errNoLog(h *home.Home) error {
	if checkpoints, _ := audit.LastCheckpoints(h.Log()); len(checkpoints) > 0 {
		return fmt.Errorf("%s is missing, though the home has a checkpoint of it; it was removed or moved", h.Log())
	}
	return fmt.Errorf("there is no log at %s; a guard writes it, as in \"ambit mcp\" or \"ambit hook\"", h.Log())
}

// withLog runs work on the home's log, which must exist.
func withLog(ctx context.Context, c *console.Console, work func(*audit.Log) error) error {
	h, err := c.Home()
	if err != nil {
		return err
	}
	if _, err := os.Stat(h.Log()); errors.Is(err, fs.ErrNotExist) {
		return errNoLog(h)
	}
	if _, err := h.Keys.Lookup(home.Guard); err != nil {
		return err
	}
	log, err := h.OpenLog(ctx)
	if err != nil {
		return err
	}
	return errors.Join(work(log), log.Close())
}

func withProver(ctx context.Context, c *console.Console, work func(*audit.Prover) error) error {
	return withLog(ctx, c, func(log *audit.Log) error {
		prover, err := log.Prover(ctx)
		if err != nil {
			return err
		}
		return errors.Join(work(prover), prover.Close())
	})
}

func entries(n int64) string {
	if n == 1 {
		return "1 entry"
	}
	return fmt.Sprintf("%d entries", n)
}
