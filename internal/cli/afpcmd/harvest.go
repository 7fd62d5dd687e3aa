package afpcmd

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/internal/cli/console"
)

// intake gathers the reports of many files, and tells of those it cannot use.
type intake struct {
	*console.Console
	reports []*feedback.Report
	skipped int
}

func (a *afp) harvest() *cobra.Command {
	return a.dirFlag(&cobra.Command{
		Use:   "harvest [FILE|FOLDER]...",
		Short: "Group many reports by tool and likeness, worst first",
		Long: `Group many reports by tool and likeness, worst first.

A file holds reports, or issues as gh and glab list them, in JSON or JSON Lines.
With no argument, the reports are those in the .afp folder of --dir.`,
		Example: `  ambit afp harvest
  gh issue list --label afp-report --limit 1000 --json body | ambit afp harvest -`,
		RunE: func(_ *cobra.Command, paths []string) error {
			in := intake{Console: a.Console}
			if len(paths) == 0 {
				files, err := a.router.ReportFiles()
				if err != nil {
					return err
				}
				paths = files
			}
			for _, path := range paths {
				if err := in.addPath(path); err != nil {
					return err
				}
			}
			err := a.printGroups(feedback.Harvest(in.reports))
			if in.skipped > 0 {
				err = errors.Join(err, fmt.Errorf("left out %s", count(in.skipped, "unusable report")))
			}
			return err
		},
	})
}

func (in *intake) addPath(path string) (err error) {
	files := []string{path}
	if path != "-" {
		if files, err = feedback.ReportFiles(path); err != nil {
			return err
		}
	}
	for _, file := range files {
		if err := in.addFile(file); err != nil {
			return err
		}
	}
	return nil
}

func (in *intake) addFile(path string) error {
	file, err := in.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for report, err := range feedback.ReadReports(file) {
		if err != nil {
			in.skipped++
			in.Notef("%v", console.InFile(path, err))
			continue
		}
		in.reports = append(in.reports, report)
	}
	return nil
}

func (a *afp) printGroups(groups []feedback.Group) error {
	if a.asJSON {
		return a.JSON(groups)
	}
	colours := map[feedback.Severity]console.Colour{feedback.Blocked: console.Red, feedback.Degraded: console.Yellow, feedback.Cosmetic: console.Faint}
	reports := 0
	for _, group := range groups {
		reports += group.Count
		a.Printf("%s  %s  %s\n", a.Paint(colours[group.Severity], string(group.Severity)), count(group.Count, "report"), brief(group.Subject, 200))
		a.Printf("  observed: %s\n  goal:     %s\n", brief(group.Example.Observed, 200), brief(group.Example.Goal, 200))
		if len(group.Versions) > 0 {
			a.Printf("  versions: %s\n", brief(strings.Join(group.Versions, ", "), 200))
		}
		a.Printf("  seen:     %s to %s, as in %s\n\n", group.First.Format(time.DateOnly), group.Last.Format(time.DateOnly), brief(group.Example.ID, 200))
	}
	a.Printf("%s in %s\n", count(reports, "report"), count(len(groups), "group"))
	return nil
}
