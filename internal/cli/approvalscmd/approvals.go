// Package approvalscmd is "ambit approvals".
package approvalscmd

import (
	"encoding/json/jsontext"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/cli/guardflags"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/learn"
)

type approvals struct {
	*console.Console
	store  *guardflags.Store
	asJSON bool
	rule   bool
}

// New returns the command.
func New(c *console.Console) *cobra.Command {
	group := &cobra.Command{
		Use:   "approvals",
		Short: "See the calls that wait for you, and approve or reject them",
		Example: `  ambit approvals list
  ambit approvals approve approval_0b6f…`,
	}
	a := &approvals{Console: c, store: guardflags.AddStore(group, c)}
	group.PersistentFlags().BoolVar(&a.asJSON, "json", false, "print JSON")
	group.AddCommand(
		&cobra.Command{Use: "list", Short: "List pending calls, exactly as they would run", Example: "  ambit approvals list --json", Args: cobra.NoArgs, RunE: a.list},
		a.answer("approve", "Let one pending call run, once", true),
		a.answer("reject", "Refuse a pending call", false),
	)
	return group
}

func (a *approvals) list(command *cobra.Command, _ []string) error {
	return a.store.Operate(command.Context(), func(operator *guard.Operator) error {
		pending, err := operator.Pending(command.Context())
		switch {
		case err != nil:
			return err
		case a.asJSON:
			return a.JSON(pending)
		case len(pending) == 0:
			a.Printf("No call is waiting for approval.\n")
		}
		for _, approval := range pending {
			a.Printf("%s  %s\n", a.Paint(console.Bold, approval.ID), a.Paint(console.Faint, "expires in "+time.Until(approval.Request.ExpiresAt.Time).Round(time.Second).String()))
			a.describe(approval)
			a.Printf("\n")
		}
		return nil
	})
}

func (a *approvals) describe(approval authority.Approval) {
	arguments := approval.Arguments.Clone()
	if arguments.Indent(jsontext.WithIndent("  "), jsontext.PreserveRawStrings(false)) != nil {
		arguments = jsontext.Value("none")
	}
	for _, row := range [][2]string{
		{"call", safetext.Line(approval.Resource + ":" + approval.Action)},
		{"arguments", safetext.Lines(string(arguments))},
		{"folder", safetext.Line(approval.Dir)},
		{"session", safetext.Line(approval.Session)},
		{"principal", safetext.Line(approval.Principal)},
		{"why", safetext.Lines(strings.Join(approval.Reasons, "\n"))},
	} {
		if row[1] != "" {
			a.Printf("  %-10s %s\n", row[0], strings.ReplaceAll(row[1], "\n", "\n             "))
		}
	}
}

func (a *approvals) answer(verb, short string, approve bool) *cobra.Command {
	answer := authority.Answer{Approve: approve}
	command := &cobra.Command{
		Use:               verb + " ID",
		Short:             short,
		Example:           fmt.Sprintf("  ambit approvals %s approval_0b6f… --reason 'checked with the customer'", verb),
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeIDs,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			return a.store.Operate(ctx, func(operator *guard.Operator) error {
				approval, err := operator.Approval(ctx, args[0])
				if err == nil {
					err = operator.Answer(ctx, args[0], answer, "command")
				}
				if err != nil {
					return err
				}
				return a.confirm(approval, approve)
			})
		},
	}
	command.Flags().StringVar(&answer.Reason, "reason", "", "why, for the log and, on a rejection, for the agent")
	if approve {
		command.Flags().BoolVar(&a.rule, "rule", false, "also print the narrow rule that would allow this call from now on")
		command.Example += "\n  ambit approvals approve approval_0b6f… --rule"
	}
	return command
}

func (a *approvals) confirm(approval authority.Approval, approved bool) error {
	outcome := a.Paint(console.Red, "Rejected") + " " + approval.ID + "."
	if approval.Status = authority.Rejected; approved {
		approval.Status = authority.Approved
		outcome = fmt.Sprintf("%s %s: the same call may run once, until %s.", a.Paint(console.Green, "Approved"), approval.ID, approval.Request.ExpiresAt.Local().Format(time.TimeOnly))
	}
	suggestion := a.suggest(approval)
	if a.asJSON {
		return a.JSON(struct {
			authority.Approval
			*learn.Suggestion
		}{approval, suggestion})
	}
	a.Printf("%s\n", outcome)
	approval.Reasons = nil
	a.describe(approval)
	return a.printRule(suggestion)
}

func (a *approvals) completeIDs(command *cobra.Command, _ []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	_ = a.store.Operate(command.Context(), func(operator *guard.Operator) error { // completion has nowhere to report
		pending, err := operator.Pending(command.Context())
		for _, approval := range pending {
			ids = append(ids, cobra.CompletionWithDesc(approval.ID, safetext.Line(approval.Resource+":"+approval.Action)))
		}
		return err
	})
	return ids, cobra.ShellCompDirectiveNoFileComp
}
