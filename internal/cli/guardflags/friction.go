package guardflags

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/cli/afpcmd"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/home"
)

// friction drafts a report in the home when a tool keeps failing.
func friction(command *cobra.Command, c *console.Console) func(*home.Home, *guard.Config) error {
	off := command.Flags().Bool("no-drafts", false, "draft no friction report when a tool keeps failing")
	named := command.Flags().StringArray("afp-subject", nil, "the tool's subject in those reports, as `[RESOURCE=]URI`, such as pkg:npm/NAME")
	return func(h *home.Home, config *guard.Config) error {
		subjects := map[string]string{}
		for _, entry := range *named {
			resource, subject, ok := strings.Cut(entry, "=")
			if !ok || strings.Contains(resource, ":") {
				resource, subject = "", entry
			}
			if err := feedback.ValidateSubject(subject); err != nil {
				return console.Usagef("--afp-subject: %w", err)
			}
			subjects[resource] = subject
		}
		if !*off {
			notify := func(report *feedback.Report, err error) { announceDraft(c, h.Dir, report, err) }
			config.Watchers = append(config.Watchers, guard.Friction{Subjects: subjects, Notify: notify}.Watcher())
		}
		return nil
	}
}

func announceDraft(c *console.Console, dir string, report *feedback.Report, err error) {
	var pending []string
	if err == nil {
		c.Notef("%s keeps failing; a report is drafted, and nothing was sent", report.ToolCallName)
		pending, err = feedback.Router{Dir: dir}.Pending()
	}
	if err != nil {
		c.Notef("friction reports: %v", err)
		return
	}
	fmt.Fprintln(c.Err, afpcmd.ReviewLine(len(pending), dir))
}
