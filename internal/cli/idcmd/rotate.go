package idcmd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/cli/guardflags"
	"github.com/ambit/ambit/internal/home"
)

func newRotate(c *console.Console, agentType *string, asJSON *bool) *cobra.Command {
	var revoke bool
	var shared *guardflags.Store
	command := &cobra.Command{
		Use:   "rotate",
		Short: "Give an identity a new key",
		Long: `Give an identity a new key. Its DID stays the same, and what it signed before stays verifiable.

The outgoing key still verifies for 30 days, unless you revoke it. The log passes to a new GUARD key at once, in
running guards too.`,
		Example: `  ambit id rotate
  ambit id rotate --type AGENT --revoke`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			h, err := c.Home()
			if err != nil {
				return err
			}
			record, err := rotate(command.Context(), h, shared, strings.ToUpper(*agentType), revoke)
			if err != nil {
				return err
			}
			if *asJSON {
				return c.JSON(record.Document())
			}
			c.Printf("%s\nnow signs with %s\n", record.DID, record.Key)
			if revoke {
				c.Printf("Every earlier key is revoked.\n")
			} else {
				end := record.Rotations[len(record.Rotations)-1].At.Add(did.Grace)
				c.Printf("The outgoing key verifies until %s.\n", end.Format(time.RFC3339))
			}
			return nil
		},
	}
	shared = guardflags.AddStore(command, c)
	command.Flags().BoolVar(&revoke, "revoke", false, "revoke every earlier key, with no grace period")
	return command
}

func rotate(ctx context.Context, h *home.Home, shared *guardflags.Store, agentType string, revoke bool) (did.Record, error) {
	record, err := h.Keys.Lookup(agentType)
	if err != nil {
		return record, err
	}
	var revoked []did.PublicKey
	for _, key := range record.Keys() {
		if revoke && !record.Revoked(key) {
			revoked = append(revoked, key)
		}
	}
	if record, err = h.Keys.Rotate(ctx, agentType, time.Now(), revoked...); err != nil {
		return record, err
	}
	if agentType == home.Guard {
		err = passLogToNewKey(ctx, h)
	} else {
		err = shared.Operate(ctx, func(operator *guard.Operator) error { return operator.Learn(ctx, record) })
	}
	if err != nil {
		return record, fmt.Errorf("the key is rotated, but running guards do not know yet; rotate again to tell them: %w", err)
	}
	return record, nil
}

// passLogToNewKey only opens the log: a writer with a later key records the rotation.
func passLogToNewKey(ctx context.Context, h *home.Home) error {
	if _, err := os.Stat(h.Log()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	log, err := h.OpenLog(ctx)
	if err != nil {
		return err
	}
	return log.Close()
}
