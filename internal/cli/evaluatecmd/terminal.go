package evaluatecmd

import (
	"fmt"
	"strings"

	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safetext"
)

type terminal struct{ out *console.Console }

func (t terminal) report(r evaluate.Report) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s  %s  %.1f\n", t.out.Paint(console.Bold, safetext.Line(title(r))), t.risk(r.OverallRisk, 0), r.OverallScore)
	if r.Goal != "" {
		fmt.Fprintf(&text, "  Goal: %s\n", safetext.Line(safetext.Shorten(r.Goal, 100)))
	}
	for _, a := range r.Dimensions {
		fmt.Fprintf(&text, "  %-16s %5.1f  %s  %s\n", a.Dimension.Title(), a.Score, t.risk(a.Risk, 8), t.out.Paint(console.Faint, a.Regulation))
	}
	for _, f := range r.Findings() {
		fmt.Fprintf(&text, "\n  %s  step %d, %s (%s)\n    %s\n    Evidence: %s\n    Do: %s\n", t.risk(f.Risk, 0), f.Step, safetext.Line(f.Action),
			f.Dimension.Title(), safetext.Line(f.Message), safetext.Line(f.Evidence), safetext.Line(f.Advice))
	}
	_, err := fmt.Fprintf(t.out.Out, "%s\n  %s%s\n\n", &text, r.Summary, omissions(r))
	return err
}

func (t terminal) risk(risk evaluate.Risk, width int) string {
	colour := console.Red
	switch risk {
	case evaluate.Low:
		colour = console.Green
	case evaluate.Medium:
		colour = console.Yellow
	}
	return t.out.Paint(colour, fmt.Sprintf("%-*s", width, risk))
}

// failure is on standard error already.
func (terminal) failure(evaluate.Source, error) error { return nil }

func (t terminal) end(counts tally) {
	if counts.traces() > 0 && counts.traces()+counts.unusable > 1 {
		t.out.Printf("%s\n", counts)
	}
}

func title(r evaluate.Report) string {
	return strings.Join(strings.Fields(r.Source.String()+" "+r.AgentID+" "+r.TraceID), " ")
}

func omissions(r evaluate.Report) string {
	n := 0
	for _, a := range r.Dimensions {
		n += a.Omitted
	}
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(" The mildest %d are not listed.", n)
}
