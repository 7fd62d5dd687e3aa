package authoritycmd

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/cli/guardflags"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/strictjson"
)

// An act changes the operator's state, and says in a sentence what it did.
type act func(ctx context.Context, operator *guard.Operator, args []string) (string, error)

func operating(command *cobra.Command, c *console.Console, do act) *cobra.Command {
	store := guardflags.AddStore(command, c)
	asJSON := command.Flags().Bool("json", false, "print JSON")
	command.RunE = func(command *cobra.Command, args []string) error {
		return store.Operate(command.Context(), func(operator *guard.Operator) error {
			done, err := do(command.Context(), operator, args)
			switch {
			case err != nil || done == "":
				return err
			case *asJSON:
				return c.JSON(map[string]string{"done": done})
			}
			c.Printf("%s\n", safetext.Line(done))
			return nil
		})
	}
	return command
}

// NewStop returns "ambit stop".
func NewStop(c *console.Console) *cobra.Command {
	command := &cobra.Command{
		Use:     "stop",
		Short:   "Deny every call of all this home's agents, until resume",
		Example: "  ambit stop --reason 'refunds look wrong'",
		Args:    cobra.NoArgs,
	}
	reason := command.Flags().String("reason", "", "why, for the log")
	return operating(command, c, func(ctx context.Context, operator *guard.Operator, _ []string) (string, error) {
		return "Stopped: every call is denied until 'ambit resume'.", operator.Stop(ctx, *reason)
	})
}

// NewResume returns "ambit resume".
func NewResume(c *console.Console) *cobra.Command {
	command := &cobra.Command{Use: "resume", Short: "Let stopped agents go on", Example: "  ambit resume", Args: cobra.NoArgs}
	return operating(command, c, func(ctx context.Context, operator *guard.Operator, _ []string) (string, error) {
		return "Resumed: calls are decided by their contracts again.", operator.Resume(ctx)
	})
}

func newRevoke(c *console.Console) *cobra.Command {
	command := &cobra.Command{
		Use:   "revoke [FILE | ID]",
		Short: "Revoke a contract, link, passport, agent or key, and all below it",
		Long: `Revoke, for good, a contract, link, passport, agent, issuer or key, and everything delegated from it. It holds
from the next call in every running guard.

A FILE stands for its contract, its passport, or the last link of its chain. With no argument, list what is revoked.`,
		Example: `  ambit contract revoke chain.json --reason 'the helper is done'
  ambit contract revoke delegation_2d4f2eea-ef85-48e7-94e5-e32be078ea3b`,
		Args: cobra.MaximumNArgs(1),
	}
	reason := command.Flags().String("reason", "", "why, for the log")
	return operating(command, c, func(ctx context.Context, operator *guard.Operator, args []string) (string, error) {
		if len(args) == 0 {
			return "", listRevoked(ctx, c, operator, command.Flag("json").Changed)
		}
		ids, err := revocableIDs(c, args[0])
		for i := 0; err == nil && i < len(ids); i++ {
			err = operator.Revoke(ctx, ids[i], *reason)
		}
		return fmt.Sprintf("Revoked %s.", strings.Join(ids, " and ")), err
	})
}

func listRevoked(ctx context.Context, c *console.Console, operator *guard.Operator, asJSON bool) error {
	revoked, err := operator.Revocations(ctx)
	if err != nil {
		return err
	}
	if asJSON {
		return c.JSON(revoked)
	}
	if len(revoked) == 0 {
		c.Printf("Nothing is revoked.\n")
	}
	for _, id := range slices.Sorted(maps.Keys(revoked)) {
		c.Printf("%s  %s  %s\n", revoked[id].At, safetext.Line(id), safetext.Line(revoked[id].Reason))
	}
	return nil
}

// revocableIDs takes an argument for a file if it is one, or looks like one: a
// mistyped path must not pass for an id, and revoke nothing.
func revocableIDs(c *console.Console, argument string) ([]string, error) {
	isURI := strings.Contains(argument, ":")
	likeAPath := argument == "-" || strings.HasSuffix(argument, ".json") || strings.Contains(argument, "/") && !isURI
	if _, err := os.Stat(argument); err != nil && !likeAPath {
		return []string{argument}, nil
	}
	data, err := c.Read(argument)
	if err != nil {
		return nil, err
	}
	return authority.RevocableIDs(argument, data)
}

func newTrust(c *console.Console) *cobra.Command {
	command := &cobra.Command{
		Use:     "trust ISSUER",
		Short:   "Accept contracts signed by another issuer",
		Long:    "Accept contracts signed by another issuer: a DID, or any name with --key. 'ambit contract revoke ISSUER' ends that.",
		Example: `  ambit contract trust "$(ambit --home head-office id --type OPERATOR)"`,
		Args:    cobra.ExactArgs(1),
	}
	keyText := command.Flags().String("key", "", "the issuer's `key`, in multibase or as a JWK (default the one in its DID)")
	return operating(command, c, func(ctx context.Context, operator *guard.Operator, args []string) (string, error) {
		key, err := did.DID(args[0]).FirstKey()
		if strings.HasPrefix(*keyText, "{") {
			err = (*authority.JWK)(&key).UnmarshalJSON([]byte(*keyText))
		} else if *keyText != "" {
			err = key.UnmarshalText([]byte(*keyText))
		}
		if err != nil {
			return "", console.Usagef("want a DID, or a name and --key: %w", err)
		}
		return fmt.Sprintf("Contracts signed by %s are accepted.", args[0]), operator.TrustIssuer(ctx, args[0], key)
	})
}

func newEnrol(c *console.Console) *cobra.Command {
	command := &cobra.Command{
		Use:     "enrol FILE",
		Aliases: []string{"enroll"},
		Short:   "Pin an agent to its passport's key, or learn a DID's rotations",
		Long:    "Pin an agent to the key in its passport. Given a DID document instead, learn of that identity's new keys.",
		Example: "  ambit contract enrol passport.json",
		Args:    cobra.ExactArgs(1),
	}
	return operating(command, c, func(ctx context.Context, operator *guard.Operator, args []string) (string, error) {
		data, err := c.Read(args[0])
		if err != nil {
			return "", err
		}
		var document did.Document
		if strictjson.Unmarshal(data, &document) == nil && document.ID != "" {
			record, err := document.Record()
			if err != nil {
				return "", console.InFile(args[0], err)
			}
			return fmt.Sprintf("%s signs with %s.", record.DID, record.Key), operator.Learn(ctx, record)
		}
		passport, err := authority.ParsePassport(data)
		if err != nil {
			return "", console.InFile(args[0], err)
		}
		return fmt.Sprintf("Enrolled %s with %s.", passport.AgentID, passport.PassportID), operator.Enrol(ctx, passport)
	})
}
