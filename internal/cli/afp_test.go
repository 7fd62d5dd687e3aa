//go:build unix

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/internal/testenv"
)

func TestAFPEightProcessesPromotingOneDraftMakeOneIssue(t *testing.T) {
	for _, sink := range []feedback.SinkType{feedback.SinkGitHub, feedback.SinkGitLab} {
		t.Run(string(sink), func(t *testing.T) {
			forge, dir := testenv.NewForge(t), t.TempDir()
			_, err := feedback.NewManifest("pkg:npm/a", feedback.Sink{Type: sink, Repo: "example/a"}).Write(dir, false)
			require.NoError(t, err)
			report := feedback.Report{
				Subject: "pkg:npm/a@1.0.0", Goal: "g", Expectation: "e", Observed: "o",
				Friction: feedback.Bug, Fault: feedback.FaultTool, Severity: feedback.Blocked,
			}.Complete(time.Now())
			_, err = feedback.Router{Dir: dir}.Submit(t.Context(), report, feedback.SinkDraft)
			require.NoError(t, err)

			var group sync.WaitGroup
			for range 8 {
				group.Go(func() {
					out, err := exec.Command("ambit", "afp", "drafts", "promote", report.ID, "--dir", dir, "--sink", string(sink)).CombinedOutput()
					assert.NoError(t, err, "%s", out)
					assert.True(t, strings.HasSuffix(string(out), " -> "+testenv.ForgeIssue+"\n"), "%s", out)
				})
			}
			group.Wait()
			assert.Len(t, forge.Calls("create"), 1)
			ledger, err := os.ReadFile(filepath.Join(dir, ".afp", "submitted.json"))
			require.NoError(t, err)
			assert.JSONEq(t, `{"`+report.ID+`": "`+testenv.ForgeIssue+`"}`, string(ledger))
		})
	}
}
