package logcmd

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/strictjson"
)

type show struct {
	*console.Console
	filter audit.Filter
	tail   int
	asJSON bool

	unreadable bool
}

func newShow(c *console.Console) *cobra.Command {
	s := &show{Console: c}
	command := &cobra.Command{
		Use:   "show [FILE]",
		Short: "Print the log's entries",
		Long:  `Print the entries of this home's log, or of FILE, with times in UTC. Nothing is verified; "ambit log verify" does that.`,
		Example: `  ambit log show --tail 20
  ambit log show --decision deny --since 24h
  ambit log show --type CALL_DECIDED --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return s.run(command.Context(), args) },
	}
	addPeriodFlags(command, &s.filter)
	flags := command.Flags()
	flags.IntVarP(&s.tail, "tail", "n", 0, "only the last `N` entries that match")
	flags.StringVar(&s.filter.Type, "type", "", "only this event `type`, such as CALL_DECIDED")
	flags.StringVar(&s.filter.Session, "session", "", "only the session with this `id`")
	flags.StringVar(&s.filter.CallID, "call", "", "only the call with this `id`")
	flags.StringVar(&s.filter.Decision, "decision", "", "only this `decision`: allow, ask, simulate, deny, approved or rejected")
	flags.BoolVar(&s.asJSON, "json", false, "print whole entries, one a line")
	return command
}

func (s *show) run(ctx context.Context, args []string) error {
	s.filter.Type = strings.ToUpper(s.filter.Type)
	switch {
	case s.tail < 0:
		return console.Usagef("--tail is negative")
	case !slices.Contains([]string{"", "allow", "ask", "simulate", "deny", "approved", "rejected"}, s.filter.Decision):
		return console.Usagef("--decision is not allow, ask, simulate, deny, approved or rejected")
	case len(args) == 0:
		return s.showHome(ctx)
	}
	file, err := s.Open(args[0])
	if err != nil {
		return err
	}
	defer file.Close()
	selected := s.matching(audit.Entries(file))
	if s.tail == 0 {
		return s.print(selected)
	}
	var last []audit.Entry
	for entry := range selected {
		last = append(last[max(len(last)+1-s.tail, 0):], entry)
	}
	return s.print(slices.Values(last))
}

func (s *show) showHome(ctx context.Context) error {
	h, err := s.Home()
	if err != nil {
		return err
	}
	log, err := audit.OpenSnapshot(ctx, h.Log())
	if errors.Is(err, fs.ErrNotExist) {
		s.Notef("%v", errNoLog(h))
		return nil
	} else if err != nil {
		return err
	}
	defer log.Close()
	if s.tail == 0 {
		return s.print(s.matching(audit.Entries(log.Reader())))
	}
	var last []audit.Entry
	for entry := range s.matching(log.Backward()) {
		if last = append(last, entry); len(last) == s.tail {
			break
		}
	}
	slices.Reverse(last)
	return s.print(slices.Values(last))
}

// matching applies the filter, and reports unreadable lines on the way.
func (s *show) matching(all iter.Seq2[audit.Entry, error]) iter.Seq[audit.Entry] {
	return func(yield func(audit.Entry) bool) {
		for entry, err := range all {
			if err != nil {
				s.Notef("%s", safetext.Line(err.Error()))
				s.unreadable = true
			} else if s.filter.Match(entry) && !yield(entry) {
				return
			}
		}
	}
}

func (s *show) print(selected iter.Seq[audit.Entry]) error {
	out := bufio.NewWriter(s.Out)
	for entry := range selected {
		var text string
		if s.asJSON {
			text = safetext.Line(string(entry.Line))
		} else {
			text = describe(s.Console, entry)
		}
		if _, err := fmt.Fprintln(out, text); err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil || !s.unreadable {
		return err
	}
	return console.Exit(console.StatusFailure)
}

// describe is an entry for a person: one line, and one more for each reason to refuse.
func describe(c *console.Console, entry audit.Entry) string {
	label, text, reasons := gist(entry)
	var b strings.Builder
	fmt.Fprintf(&b, "%5d  %s  %s  %s", entry.Sequence, c.Paint(console.Faint, entry.At.UTC().Format("2006-01-02 15:04:05")),
		c.Paint(colourOf(label), fmt.Sprintf("%-9s", brief(label))), brief(text))
	for _, reason := range reasons {
		fmt.Fprintf(&b, "\n%39s%s", "", c.Paint(console.Faint, brief(reason)))
	}
	return b.String()
}

func brief(text string) string { return safetext.Line(safetext.Shorten(text, 240)) }

func gist(entry audit.Entry) (label, text string, reasons []string) {
	var decided audit.CallDecided
	var finished audit.CallFinished
	var approval audit.ApprovalDecided
	switch {
	case entry.Type == audit.EventCallDecided && strictjson.Unmarshal(entry.Payload, &decided) == nil:
		if decided.Decision != "allow" {
			reasons = decided.Reasons
		}
		if decided.ApprovedBy != "" {
			reasons = append(reasons, "approved by "+decided.ApprovedBy)
		}
		if decided.Observed {
			reasons = append(reasons, "observed only: the call was let through")
		}
		return decided.Decision, strings.TrimSpace(decided.Resource + ":" + decided.Action + " " + string(decided.Arguments)), reasons
	case entry.Type == audit.EventCallFinished && strictjson.Unmarshal(entry.Payload, &finished) == nil:
		return finished.Status, fmt.Sprintf("%d bytes in %.1f ms  %s", finished.Bytes, float64(finished.Microseconds)/1000, finished.Excerpt), nil
	case entry.Type == audit.EventApprovalDecided && strictjson.Unmarshal(entry.Payload, &approval) == nil:
		return approval.Decision, approval.ApprovalID + " by " + approval.By, nil
	case entry.Type == audit.EventContractLoaded:
		return "contract", strings.TrimPrefix(entry.Summary, "contract "), nil
	case entry.Type == audit.EventKeyRotated:
		return "rotated", entry.Summary, nil
	case entry.Type == audit.EventLogRecovered:
		return "recovered", entry.Summary, nil
	}
	return entry.Type, cmp.Or(entry.Summary, string(entry.Payload)), nil
}

func colourOf(label string) console.Colour {
	switch label {
	case "allow", "approved", audit.StatusOK:
		return console.Green
	case "ask", "simulate", "recovered":
		return console.Yellow
	case "deny", "rejected", audit.StatusError, audit.StatusTimeout, audit.StatusCancelled:
		return console.Red
	}
	return console.Cyan
}
