package feedback

import (
	"encoding/json/jsontext"
	"fmt"
	"strings"

	"github.com/ambit/ambit/internal/safetext"
)

const (
	maxTitleGoal = 80     // characters
	maxBody      = 60_000 // bytes; GitHub takes 65,536 characters
	maxSection   = 3000   // bytes
	rawHeading   = "<details><summary>The report as JSON</summary>\n\n"
)

// Issue is a report as a code host shows it.
type Issue struct {
	Title string `json:"title"`
	Body  string `json:"body"`
}

// Issue renders a screened report. Its text cannot mention anyone, refer to
// another issue, add HTML or leave its place. The body ends with the report's
// JSON; a report too large for an issue is shortened, and says so.
func (r *Report) Issue() (Issue, error) {
	goal := []rune(strings.Join(strings.Fields(r.Goal), " "))
	if len(goal) > maxTitleGoal {
		goal = goal[:maxTitleGoal]
	}
	title := fmt.Sprintf("[AFP/%s] %s", r.Severity, safetext.Unlinked(safetext.Line(strings.TrimSpace(string(goal)))))
	for report, limit := r, maxSection; limit > 0; report, limit = r.shortened(limit/2), limit/2 {
		document, err := report.Document()
		if err != nil {
			return Issue{}, err
		}
		if len(document) > maxBody {
			continue
		}
		if body := r.summary(limit) + rawHeading + safetext.Fenced("json", string(document)) + "\n</details>\n"; len(body) <= maxBody {
			return Issue{title, body}, nil
		}
	}
	return Issue{}, fmt.Errorf("report_id or subject_uri is too long for an issue of %d bytes", maxBody)
}

func (r *Report) summary(limit int) string {
	var out strings.Builder
	for _, fact := range [][2]string{
		{"Subject", r.Subject}, {"Version", r.ToolVersion}, {"Call", r.ToolCallName},
		{"Friction", string(r.Friction)}, {"Fault", string(r.Fault)}, {"Severity", string(r.Severity)},
		{"Reproducibility", r.Reproducibility}, {"Report", r.ID},
	} {
		if fact[1] != "" {
			fmt.Fprintf(&out, "- **%s:** %s\n", fact[0], safetext.Markdown(safetext.Shorten(fact[1], min(limit, 300))))
		}
	}
	for _, section := range [][2]string{
		{"Goal", r.Goal}, {"Step of the plan", r.PlanStep}, {"Expectation", r.Expectation}, {"Observed", r.Observed}, {"Workaround", r.Workaround},
	} {
		switch text := safetext.Shorten(strings.TrimSpace(section[1]), limit); {
		case strings.Contains(text, "\n"):
			fmt.Fprintf(&out, "\n### %s\n\n%s", section[0], safetext.Fenced("text", strings.ReplaceAll(text, "\r\n", "\n")))
		case text != "":
			fmt.Fprintf(&out, "\n### %s\n\n%s\n", section[0], safetext.Markdown(text))
		}
	}
	return out.String() + "\n"
}

// shortened is a valid report with r's identity and the start of its texts.
func (r *Report) shortened(limit int) *Report {
	short := *r
	for _, text := range []*string{
		&short.Goal, &short.Expectation, &short.Observed, &short.ToolVersion, &short.PlanStep, &short.Workaround, &short.Harness,
		&short.HarnessVersion, &short.AgentModel, &short.ToolCallName, &short.ToolCallID, &short.TraceID, &short.ContractRef, &short.DedupeKey,
	} {
		*text = safetext.Shorten(*text, limit)
	}
	short.Inputs, short.Evidence = nil, nil
	short.Extensions = jsontext.Value(`{"shortened": "The report was too large for an issue. Its reporter has all of it."}`)
	return &short
}

// idLine is the part of an issue's body that tells which report it holds.
func idLine(id string) string {
	quoted, _ := jsontext.AppendQuote(nil, id) // invalid UTF-8 is replaced, as in Document
	return `"report_id": ` + safetext.Lines(string(quoted))
}

// reportsIn returns the JSON code blocks of an issue's body that look like reports.
func reportsIn(body string) (documents []string) {
	var fence string
	var isJSON bool
	var block strings.Builder
	for line := range strings.Lines(body) {
		trimmed := strings.TrimSpace(line)
		info := strings.TrimLeft(trimmed, "`")
		switch marks := trimmed[:len(trimmed)-len(info)]; {
		case fence == "" && len(marks) >= 3:
			fence, isJSON = marks, info == "json"
			block.Reset()
		case fence != "" && info == "" && len(marks) >= len(fence):
			if fence = ""; isJSON && strings.Contains(block.String(), `"report_id"`) {
				documents = append(documents, block.String())
			}
		case fence != "":
			block.WriteString(line)
		}
	}
	return documents
}
