// Package afpcmd is "ambit afp".
package afpcmd

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safetext"
)

// afp holds the flags that the commands share.
type afp struct {
	*console.Console
	router feedback.Router
	sink   string
	asJSON bool
}

// New returns the command.
func New(c *console.Console) *cobra.Command {
	a := &afp{Console: c}
	root := &cobra.Command{
		Use:   "afp",
		Short: "Tell a tool's maintainer how it failed an agent",
		Long: `Write, review and deliver friction reports in the Agent Feedback Protocol.

A report stays a draft in the .afp folder until a person promotes it.`,
		Example: `  ambit afp report --from partial.json --submit
  ambit afp drafts list
  ambit afp drafts promote ID --sink github_issues`,
	}
	root.PersistentFlags().BoolVar(&a.asJSON, "json", false, "print JSON")
	root.AddCommand(a.report(), a.validate(), a.submit(), a.dogfood(), a.drafts(),
		a.initialise(), a.validateManifest(), a.doctor(), a.harvest(), a.integrations())
	return root
}

func (a *afp) dirFlag(command *cobra.Command) *cobra.Command {
	command.PersistentFlags().StringVar(&a.router.Dir, "dir", ".", "the `folder` that holds afp.json and .afp")
	return command
}

func (a *afp) sinkFlag(command *cobra.Command) *cobra.Command {
	command.Flags().StringVar(&a.sink, "sink", "", "draft (the default), local, github_issues or gitlab_issues")
	return a.dirFlag(command)
}

func required(command *cobra.Command, flags ...string) *cobra.Command {
	for _, name := range flags {
		cobra.CheckErr(command.MarkFlagRequired(name))
	}
	return command
}

// ok prints the line by which harnesses know that a command worked, or result as JSON.
func (a *afp) ok(result any, format string, args ...any) error {
	if a.asJSON {
		return a.JSON(result)
	}
	a.Printf("OK: %s\n", safetext.Line(fmt.Sprintf(format, args...)))
	return nil
}

type written struct {
	Path string `json:"path"`
}

func (a *afp) deposit(command *cobra.Command, report *feedback.Report) error {
	receipt, err := a.router.Submit(command.Context(), report, feedback.SinkType(a.sink))
	if err != nil {
		return err
	}
	if err := a.printReceipt(receipt); err != nil || receipt.Sink != feedback.SinkDraft {
		return err
	}
	pending, err := a.router.Pending()
	if err != nil {
		return err
	}
	fmt.Fprintln(a.Err, ReviewLine(len(pending), a.router.Dir))
	return nil
}

func (a *afp) printReceipt(receipt feedback.Receipt) error {
	verb := "deposited"
	if receipt.Repeated {
		verb = "was deposited already"
	}
	return a.ok(receipt, "%s %s via %s -> %s", receipt.ReportID, verb, receipt.Sink, receipt.Reference)
}

// ReviewLine tells a person, through the agent's harness, that drafts await them in dir.
func ReviewLine(pending int, dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	dir, _ = syntax.Quote(dir, syntax.LangBash) // it refuses only a NUL, which no path holds
	return safetext.Line(fmt.Sprintf("AFP-REVIEW: %s pending review: ambit afp drafts list --dir %s", count(pending, "draft"), dir))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// brief fits other people's text into a column.
func brief(text string, limit int) string {
	return safetext.Line(safetext.Shorten(strings.Join(strings.Fields(text), " "), limit))
}
