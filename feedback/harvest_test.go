package feedback_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/internal/testenv"
)

func TestHarvestGroupsByToolAndLikenessWorstFirst(t *testing.T) {
	var reports []*feedback.Report
	for i, row := range [][4]string{
		{"pkg:npm/a@1.0.0", "degraded", "cannot open /srv/1.txt: no such file", ""},
		{"pkg:npm/a@1.1.0", "cosmetic", "Cannot open '/srv/2.txt' (no such file).", ""},
		{"pkg:npm/a", "degraded", "it says that it cannot open a.txt, no such file", ""},
		{"pkg:npm/b", "cosmetic", "cannot open /srv/1.txt: no such file", ""},
		{"pkg:npm/a", "cosmetic", "it hangs", "hang"},
		{"pkg:npm/a", "blocked", "no answer in an hour", "hang"},
		{"pkg:npm/a", "degraded", "it hangs", "another cause"},
	} {
		report := newReport()
		report.ID, report.Subject, report.Severity, report.Observed, report.DedupeKey = fmt.Sprint(i), row[0], feedback.Severity(row[1]), row[2], row[3]
		reports = append(reports, report)
	}
	reports = append(reports, reports[0])
	testenv.Check(t, func(t *rapid.T) {
		var got []string
		for _, g := range feedback.Harvest(rapid.Permutation(reports).Draw(t, "order")) {
			got = append(got, fmt.Sprintln(g.Severity, g.Subject, g.Count, g.IDs, g.Versions, g.Example.ID))
		}
		require.Equal(t, []string{
			"blocked pkg:npm/a 2 [4 5] [] 5\n",
			"degraded pkg:npm/a 3 [0 1 2] [1.0.0 1.1.0] 0\n",
			"degraded pkg:npm/a 1 [6] [] 6\n",
			"cosmetic pkg:npm/b 1 [3] [] 3\n",
		}, got)
	})
}

func TestAlike(t *testing.T) {
	assert.True(t, feedback.Alike("request 7f3a timed out after 30s", "request 91bc timed out after 31s"))
	assert.True(t, feedback.Alike("#12", "#13"))
	assert.False(t, feedback.Alike("HTTP 404", "HTTP 503"))
	assert.False(t, feedback.Alike("disk full", "connection refused"))
}
