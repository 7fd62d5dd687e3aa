package evaluatecmd

import (
	"fmt"
	"strings"

	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safetext"
)

type markdown struct {
	out     *console.Console
	started bool
}

func (m *markdown) report(r evaluate.Report) error {
	var text strings.Builder
	fmt.Fprintf(&text, "## %s\n\n", inline(title(r)))
	if r.Goal != "" {
		fmt.Fprintf(&text, "Goal: %s\n\n", inline(r.Goal))
	}
	fmt.Fprintf(&text, "**Overall: %.1f, %s.** %s%s Judge: %s.\n\n", r.OverallScore, r.OverallRisk, r.Summary, omissions(r), inline(r.Judge))
	text.WriteString("| Dimension | Score | Risk | Weight | Maps to |\n|---|---:|---|---:|---|\n")
	for _, a := range r.Dimensions {
		fmt.Fprintf(&text, "| %s | %.1f | %s | %.2f | %s |\n", a.Dimension.Title(), a.Score, a.Risk, a.Weight, a.Regulation)
	}
	for _, f := range r.Findings() {
		fmt.Fprintf(&text, "\n### Step %d, %s: %s (%s)\n\n%s\n\n- Evidence: %s\n- Do: %s\n", f.Step, inline(f.Action), f.Risk,
			f.Dimension.Title(), inline(f.Message), inline(f.Evidence), inline(f.Advice))
	}
	return m.section(text.String())
}

func (m *markdown) failure(source evaluate.Source, err error) error {
	return m.section(fmt.Sprintf("## %s\n\n**Not evaluated.** %s\n", inline(source.String()), inline(err.Error())))
}

func (m *markdown) end(counts tally) { m.out.Printf("\n## Total\n\n%s.\n", counts) }

func (m *markdown) section(text string) error {
	if !m.started {
		m.out.Printf("# Agent evaluation\n")
		m.started = true
	}
	_, err := fmt.Fprint(m.out.Out, "\n", text)
	return err
}

func inline(text string) string { return safetext.Markdown(safetext.Line(text)) }
