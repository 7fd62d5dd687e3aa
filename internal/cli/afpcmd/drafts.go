package afpcmd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/internal/safetext"
)

func (a *afp) drafts() *cobra.Command {
	group := &cobra.Command{
		Use:     "drafts",
		Short:   "Review the reports that await a person",
		Example: "  ambit afp drafts list\n  ambit afp drafts show ID",
	}
	group.AddCommand(&cobra.Command{
		Use:     "list",
		Short:   "List the pending drafts, oldest first",
		Example: `  ambit afp drafts list --dir "$AMBIT_HOME"`,
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.listDrafts() },
	}, a.showDraft(), a.promote(), a.discard())
	return a.dirFlag(group)
}

func (a *afp) listDrafts() error {
	drafts, damage := a.router.Drafts()
	if len(drafts) == 0 && damage != nil {
		return damage
	}
	if _, err := os.Stat(a.router.Dir); a.router.Dir != "" && errors.Is(err, fs.ErrNotExist) {
		a.Notef("there is no folder %s", safetext.Line(a.router.Dir))
	}
	if a.asJSON {
		reports := make([]*feedback.Report, len(drafts))
		for i, draft := range drafts {
			reports[i] = draft.Report
		}
		return errors.Join(a.JSON(reports), damage)
	}
	if len(drafts) == 0 {
		a.Printf("No drafts are pending.\n")
		return nil
	}
	table := tabwriter.NewWriter(a.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSEVERITY\tFRICTION\tSUBJECT\tGOAL")
	for _, draft := range drafts {
		r := draft.Report
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", safetext.Line(r.ID), r.Severity, r.Friction, brief(r.Subject, 80), brief(r.Goal, 80))
	}
	return errors.Join(table.Flush(), damage)
}

func (a *afp) showDraft() *cobra.Command {
	var asIssue bool
	command := &cobra.Command{
		Use:     "show ID",
		Short:   "Print all of a draft",
		Example: "  ambit afp drafts show ID\n  ambit afp drafts show ID --issue",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			draft, err := a.router.Draft(args[0])
			if err != nil {
				return err
			}
			if !asIssue {
				return a.JSON(draft.Report)
			}
			report, err := draft.Report.Screen()
			if err != nil {
				return err
			}
			issue, err := report.Issue()
			if err != nil {
				return err
			}
			if a.asJSON {
				return a.JSON(issue)
			}
			a.Printf("%s\n\n%s", issue.Title, issue.Body)
			return nil
		},
	}
	command.Flags().BoolVar(&asIssue, "issue", false, "print the issue that promoting it would create")
	return command
}

func (a *afp) promote() *cobra.Command {
	command := &cobra.Command{
		Use:   "promote ID --sink SINK",
		Short: "Send a draft to its tool's maintainer, or to the local sink",
		Example: `  ambit afp drafts promote ID --sink github_issues
  ambit afp drafts promote ID --sink github_issues --dir "$AMBIT_HOME" --tool path/to/tool`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			receipt, err := a.router.Promote(command.Context(), args[0], feedback.SinkType(a.sink))
			if err != nil {
				return err
			}
			return a.printReceipt(receipt)
		},
	}
	command.Flags().StringVar(&a.sink, "sink", "", "local, github_issues or gitlab_issues")
	command.Flags().StringVar(&a.router.ToolDir, "tool", "", "the tool's root `folder`, if its manifest is not in --dir")
	return required(command, "sink")
}

func (a *afp) discard() *cobra.Command {
	var reason string
	command := &cobra.Command{
		Use:     "discard ID --reason TEXT",
		Short:   "Delete a draft, and record why",
		Example: `  ambit afp drafts discard ID --reason "our own mistake"`,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := a.router.Discard(command.Context(), args[0], reason, time.Now()); err != nil {
				return err
			}
			return a.ok(map[string]string{"discarded": args[0]}, "%s discarded", args[0])
		},
	}
	command.Flags().StringVar(&reason, "reason", "", "why it should not be sent")
	return required(command, "reason")
}
