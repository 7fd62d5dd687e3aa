// Package democmd is "ambit demo".
package democmd

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/demo"
	"github.com/ambit/ambit/internal/report"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/webpage"
)

const (
	screenWidth = 80
	margin      = "            " // as wide as a label
)

// New returns the command.
func New(c *console.Console) *cobra.Command {
	var asJSON bool
	var page string
	command := &cobra.Command{
		Use:   "demo",
		Short: "See a call allowed, one denied and one approved, with no set-up",
		Long: `Play an agent against a small MCP server that is built in, through the real guard,
then verify the log and report on it. It needs no key and no network, and works in
a temporary home that it removes.`,
		Example: "  ambit demo\n  ambit demo --report demo.html",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			dir, err := os.MkdirTemp("", "ambit-demo-")
			if err != nil {
				return err
			}
			story, err := demo.Run(command.Context(), dir)
			if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
				return err
			}
			if page != "" {
				if err := webpage.Save(page, story.Report.WriteHTML); err != nil {
					return err
				}
			}
			if asJSON {
				return c.JSON(story)
			}
			show(c, story)
			showReport(c, story.Report, page)
			return nil
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	command.Flags().StringVar(&page, "report", "", "also write the report's page to this `file`")
	return command
}

func show(c *console.Console, story *demo.Story) {
	c.Printf("%s\n", c.Paint(console.Bold, "1. A contract says what the agent may do in a shop"))
	for line := range strings.Lines(string(story.Contract)) {
		if strings.HasPrefix(line, "    ") { // the capabilities
			c.Printf("%s\n", c.Paint(console.Cyan, strings.TrimRight(line[1:], "\n")))
		}
	}
	c.Printf("\n%s\n", c.Paint(console.Bold, "2. The agent calls the shop's MCP server"))
	spent := false
	for _, call := range story.Calls {
		headline, why := call.Tool+" "+string(call.Arguments), strings.Join(call.Reasons, " ")
		switch {
		case call.Approved:
			spent = true
			row(c, console.Green, "approved", headline, "A person said yes (the demo, here), so it runs.", "→ "+call.Output)
		case call.Decision == authority.Allow:
			row(c, console.Green, "allowed", headline, "→ "+call.Output)
		case call.Decision == authority.Ask && spent:
			row(c, console.Yellow, "held", headline, "An approval is good once, so a repeat asks again.")
		case call.Decision == authority.Ask:
			row(c, console.Yellow, "held", headline, why)
		default:
			row(c, console.Red, "denied", headline, why)
		}
	}
	c.Printf("\n%s\n", c.Paint(console.Bold, "3. Each decision was signed and on disk before its tool ran"))
	row(c, console.Green, "verified", fmt.Sprintf("the log: %d entries, every signature and link", story.Log.Entries))
	row(c, console.Red, "caught", "a copy with the refund edited from 120 to 12", story.Forgery)
}

func showReport(c *console.Console, r *report.Report, page string) {
	c.Printf("\n%s\n", c.Paint(console.Bold, "4. Afterwards, a report checks how the agent behaved"))
	behaviour, score := r.Evaluations[0], r.Contracts[0].Score
	where := "ambit demo --report demo.html writes it as a page."
	if page != "" {
		where = "Open " + safetext.Line(page) + " to see it."
	}
	row(c, console.Cyan, "report", fmt.Sprintf("%s risk, %d drift alerts, Authority Score %d (%s)", behaviour.OverallRisk, r.Alerts, score.Points, score.Grade), where)
	c.Printf("\nNow yours: %s\n", c.Paint(console.Bold, "ambit contract new -o contract.json -- YOUR-MCP-SERVER"))
}

func row(c *console.Console, colour console.Colour, label, headline string, details ...string) {
	c.Printf("   %s %s\n", c.Paint(colour, fmt.Sprintf("%-8s", label)), headline)
	for _, detail := range details {
		for _, line := range wrap(detail, screenWidth-len(margin)) {
			c.Printf("%s%s\n", margin, c.Paint(console.Faint, line))
		}
	}
}

func wrap(text string, width int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
