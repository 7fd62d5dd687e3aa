package feedback_test

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/internal/testenv"
)

func newReport() *feedback.Report {
	return feedback.Report{
		Subject: "pkg:npm/a@1.0.0", Goal: "Lint", Expectation: "JSON", Observed: "A banner",
		Friction: feedback.WrongOutput, Fault: feedback.FaultTool, Severity: feedback.Degraded,
	}.Complete(time.Date(2026, 6, 1, 9, 0, 0, 0, time.UTC))
}

// filler is the body of a made-up token.
func filler(n int) string { return strings.Repeat("a1B2c3D4e5", n/10+1)[:n] }

func TestWhatWeWriteFitsUpstreamsSchemas(t *testing.T) {
	document, err := newReport().Document()
	require.NoError(t, err)
	assert.NoError(t, testenv.UpstreamSchema(t, "afp/schemas/field_report.schema.json").Validate(document))
	document, err = json.Marshal(feedback.NewManifest("pkg:npm/a", feedback.Sink{Type: feedback.SinkGitHub, Repo: "example/a"}))
	require.NoError(t, err)
	assert.NoError(t, testenv.UpstreamSchema(t, "afp/schemas/afp_manifest.schema.json").Validate(document))
}

func TestIDsSortInTheOrderMade(t *testing.T) {
	assert.IsIncreasing(t, []string{newReport().ID, newReport().ID, newReport().ID})
}

func TestValidateNamesEachField(t *testing.T) {
	report := newReport()
	report.SchemaVersion, report.Goal, report.Severity = "afp/1.0", "", "dire"
	invalid, ok := errors.AsType[*feedback.InvalidError](report.Validate())
	require.True(t, ok)
	assert.Equal(t, []feedback.Problem{
		{Field: "schema_version", Reason: "afp/1.0 is not supported; this version of Ambit reads afp/0.N"},
		{Field: "goal", Reason: "must not be empty"},
		{Field: "severity", Reason: "want one of blocked, degraded, cosmetic"},
	}, invalid.Problems)
}

func TestTokensAreBlockedAndNeverRepeated(t *testing.T) {
	tokens := []string{"ASIA" + strings.Repeat("Z7", 8)}
	for _, prefix := range []string{"sk-proj-", "sk-ant-api03-", "github_pat_", "gho_", "glpat-"} {
		tokens = append(tokens, prefix+filler(36))
	}
	for _, token := range tokens {
		for document, field := range map[string]string{
			`{"observed": "with ` + token + `"}`:           "observed",
			`{"inputs_redacted": {"` + token + `": true}}`: "inputs_redacted",
			`{"` + token + `": true}`:                      "[REDACTED]",
		} {
			_, err := feedback.Screen([]byte(document))
			assert.Equal(t, &feedback.SecretError{Fields: []string{field}}, err)
		}
		for _, document := range []string{`{"severity": "` + token + `"}`, `{"` + token + `": 1, "` + token + `": 2}`, `{"` + token + `": 1}`} {
			_, reportErr := feedback.ParseReport([]byte(document))
			_, manifestErr := feedback.ParseManifest([]byte(document))
			assert.NotContains(t, reportErr.Error()+manifestErr.Error(), token)
		}
	}
}

func TestTheTitleIsOneShortLine(t *testing.T) {
	report := newReport()
	report.Goal = " a\n\tb " + strings.Repeat("é", 100)
	issue, err := report.Issue()
	require.NoError(t, err)
	assert.Equal(t, "[AFP/degraded] a b "+strings.Repeat("é", 76), issue.Title)
}

// outsideFences is the part of a Markdown text that is not in a code block.
func outsideFences(body string) (prose string) {
	fence := ""
	for line := range strings.Lines(body) {
		marks := line[:len(line)-len(strings.TrimLeft(line, "`"))]
		switch {
		case fence == "" && len(marks) >= 3:
			fence = marks
		case fence == "":
			prose += line
		case strings.HasPrefix(strings.TrimSpace(line), fence):
			fence = ""
		}
	}
	return prose
}

func TestReportTextStaysTextInAnIssue(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"@ann", "#1", "GH-1", "<img>", "</details>", "```", "````json", "~~~", "\n", "\r", " ", "/close", `\`, "[a](b)", "\x00"})
	text := rapid.Custom(func(t *rapid.T) string { return strings.Join(rapid.SliceOfN(pieces, 1, 8).Draw(t, "pieces"), "") })
	active := regexp.MustCompile(`(?m)@ann|#1|GH-1|<img|^\s*/close|^\s*~~~|[^\\]\]\(|[\x00\r]`)
	testenv.Check(t, func(t *rapid.T) {
		report := newReport()
		report.Goal, report.Observed, report.ToolVersion = text.Draw(t, "goal"), text.Draw(t, "observed"), text.Draw(t, "version")
		issue, err := report.Issue()
		require.NoError(t, err)
		prose := outsideFences(issue.Body)
		require.NotRegexp(t, active, prose)
		require.Equal(t, 1, strings.Count(prose, "</details>"))
		require.NotRegexp(t, `@ann|#1|[\x00\r\n]`, issue.Title)
		require.Equal(t, []*feedback.Report{report}, readIssue(t, issue))
	})
}

func readIssue(t require.TestingT, issue feedback.Issue) (reports []*feedback.Report) {
	listing, err := json.Marshal([]feedback.Issue{{Body: "no report here"}, issue})
	require.NoError(t, err)
	for report, err := range feedback.ReadReports(bytes.NewReader(listing)) {
		require.NoError(t, err)
		reports = append(reports, report)
	}
	return reports
}

func TestALargeReportStillFitsAnIssue(t *testing.T) {
	for _, text := range []string{"a", "`", "\x01", "<"} {
		report := newReport()
		report.Observed, report.Goal = strings.Repeat(text, 40_000), strings.Repeat(text, 40_000)
		issue, err := report.Issue()
		require.NoError(t, err)
		assert.Less(t, len(issue.Body), 65_536)
		assert.Equal(t, report.ID, readIssue(t, issue)[0].ID)
	}
}

func FuzzReport(f *testing.F) {
	report := newReport()
	report.Inputs = jsontext.Value(`{"to": "ann@b.example", "password": "swordfish"}`)
	document, _ := report.Document()
	f.Add(document)
	f.Add([]byte("[{\"body\": \"```json\\n{\\\"report_id\\\": 1}\\n```\"}]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for report, err := range feedback.ReadReports(bytes.NewReader(data)) {
			if err == nil {
				require.NoError(t, report.Validate())
				require.Len(t, feedback.Harvest([]*feedback.Report{report, report}), 1)
			}
		}
	})
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(`{"afp_version":"0.2","subject_uri":"pkg:npm/a","sink":{"type":"github_issues","repo":"a/b"},"accepts_remote":true}`), "pkg:npm/a@1")
	f.Add([]byte(`{"afp_version":"0.2","subject_uri":"https://h.example/v1","sink":{"type":"local"}}`), "https://h.example/v1/%2e./a")
	f.Fuzz(func(t *testing.T, data []byte, subject string) {
		if manifest, err := feedback.ParseManifest(data); err == nil && feedback.Owns(manifest.Subject, subject) {
			require.True(t, feedback.Owns(subject, subject))
		}
	})
}
