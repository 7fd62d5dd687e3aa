//go:build unix

package feedback_test

import (
	"encoding/json/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/internal/testenv"
)

var remoteSinks = []feedback.SinkType{feedback.SinkGitHub, feedback.SinkGitLab}

func consenting(t *testing.T, sink feedback.SinkType) feedback.Router {
	router := feedback.Router{Dir: t.TempDir()}
	_, err := feedback.NewManifest("pkg:npm/a", feedback.Sink{Type: sink, Repo: "example/a", Host: "git.example"}).Write(router.Dir, false)
	require.NoError(t, err)
	return router
}

func write(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func TestNothingGoesOutWithoutAnOwningConsentingManifest(t *testing.T) {
	forge := testenv.NewForge(t)
	for _, sink := range remoteSinks {
		good := `{"afp_version":"0.2","subject_uri":"pkg:npm/a","accepts_remote":true,"sink":{"repo":"example/a","type":"` + string(sink) + `"}}`
		for _, change := range [][2]string{
			{"", ""}, {good, "{"}, {"true", "false"}, {`"accepts_remote":true,`, ""}, {"npm/a", "npm/b"}, {string(sink), "local"},
			{string(sink), strings.NewReplacer("hub", "lab", "lab", "hub").Replace(string(sink))},
		} {
			router := feedback.Router{Dir: t.TempDir()}
			if change[0] != "" {
				write(t, filepath.Join(router.Dir, "afp.json"), strings.Replace(good, change[0], change[1], 1))
			}
			_, err := router.Submit(t.Context(), newReport(), sink)
			assert.ErrorIs(t, err, feedback.ErrNotPermitted, change)
		}
		receipt, err := consenting(t, sink).Submit(t.Context(), newReport(), "")
		require.NoError(t, err)
		assert.Equal(t, feedback.SinkDraft, receipt.Sink, "consent does not change the default")
	}
	assert.Empty(t, forge.Calls("create"))
}

func TestADraftIsScreenedAgainWhenPromoted(t *testing.T) {
	forge, router, report := testenv.NewForge(t), consenting(t, feedback.SinkGitHub), newReport()
	report.Observed = "export TOKEN=" + filler(12)
	document, err := report.Document()
	require.NoError(t, err)
	write(t, filepath.Join(router.Dir, ".afp", "drafts", report.ID+".json"), string(document))
	for _, sink := range []feedback.SinkType{feedback.SinkGitHub, feedback.SinkLocal} {
		_, err = router.Promote(t.Context(), report.ID, sink)
		assert.ErrorIs(t, err, feedback.ErrSecret)
	}
	assert.Empty(t, forge.Calls("create"))
}

func TestReportTextStaysOneArgument(t *testing.T) {
	report := newReport()
	report.Goal, report.Observed = "--web $(touch x)\x00 `id`; 'a\"", "\n--repo other/repo\n/close"
	issue, err := report.Issue()
	require.NoError(t, err)
	for sink, want := range map[feedback.SinkType][]string{
		feedback.SinkGitHub: {"gh", "", "issue", "create", "--repo", "example/a", "--label", "afp-report", "--title", issue.Title, "--body", issue.Body},
		feedback.SinkGitLab: {"glab", "git.example", "issue", "create", "--repo", "example/a", "--title", issue.Title, "--description", issue.Body, "--label", "afp-report", "--yes"},
	} {
		forge, tool := testenv.NewForge(t), consenting(t, sink).Dir
		require.NoError(t, os.Mkdir(filepath.Join(tool, ".well-known"), 0o700))
		require.NoError(t, os.Rename(filepath.Join(tool, "afp.json"), filepath.Join(tool, ".well-known", "afp.json")))
		receipt, err := feedback.Router{Dir: t.TempDir(), ToolDir: tool}.Submit(t.Context(), report, sink)
		require.NoError(t, err)
		assert.Equal(t, testenv.ForgeIssue, receipt.Reference)
		assert.Equal(t, [][]string{want}, forge.Calls("create"))
	}
}

func TestARetryAfterALostReplyMakesOneIssue(t *testing.T) {
	for _, sink := range remoteSinks {
		for _, loss := range []string{"exit 1", "exit 0", "exec sleep 10"} {
			forge, router, report := testenv.NewForge(t), consenting(t, sink), newReport()
			forge.On("create", loss)
			impatient := feedback.Router{Dir: router.Dir}
			if strings.Contains(loss, "sleep") {
				impatient.Timeout = time.Second
			}
			_, err := impatient.Submit(t.Context(), report, sink)
			require.ErrorIs(t, err, feedback.ErrUnconfirmed)

			forge.On("list", "exit 1")
			_, err = router.Submit(t.Context(), report, sink)
			require.ErrorIs(t, err, feedback.ErrUnconfirmed, "without an answer, nothing is sent again")

			issue, err := report.Issue()
			require.NoError(t, err)
			url, body := "url", "body"
			if sink == feedback.SinkGitLab {
				url, body = "web_url", "description"
			}
			listing, err := json.Marshal([]map[string]string{{url: "https://forge.example/9", body: "like " + report.ID}, {url: testenv.ForgeIssue, body: issue.Body}})
			require.NoError(t, err)
			forge.On("list", "cat <<'END'\n"+string(listing)+"\nEND\nexit")
			for range 2 {
				receipt, err := router.Submit(t.Context(), report, sink)
				require.NoError(t, err)
				assert.Equal(t, feedback.Receipt{ReportID: report.ID, Sink: sink, Reference: testenv.ForgeIssue, Repeated: true}, receipt)
			}
			assert.Len(t, forge.Calls("create"), 1)
		}
	}
}

func TestARetryAfterARefusalSendsTheReport(t *testing.T) {
	for refusal, listing := range map[string]string{"echo no such label >&2; exit 1": "echo []; exit", "exit 4": "exit 1"} {
		forge, router, report := testenv.NewForge(t), consenting(t, feedback.SinkGitHub), newReport()
		forge.On("create", refusal)
		forge.On("list", listing)
		_, err := router.Submit(t.Context(), report, feedback.SinkGitHub)
		require.Error(t, err)
		forge.On("create", "")
		receipt, err := router.Submit(t.Context(), report, feedback.SinkGitHub)
		require.NoError(t, err)
		assert.False(t, receipt.Repeated)
	}
}

func TestADamagedLedgerIsAnErrorAndIsKept(t *testing.T) {
	forge := testenv.NewForge(t)
	for _, name := range []string{"submitted.json", "discarded.json"} {
		for _, damage := range []string{"", `{"afp_1": `, "[]", "null", `{"afp_1": 5}`} {
			router, report := consenting(t, feedback.SinkGitHub), newReport()
			_, err := router.Submit(t.Context(), report, feedback.SinkDraft)
			require.NoError(t, err)
			path := filepath.Join(router.Dir, ".afp", name)
			write(t, path, damage)

			_, submitErr := router.Submit(t.Context(), report, feedback.SinkGitHub)
			_, listErr := router.Drafts()
			for _, err := range []error{submitErr, listErr, router.Discard(t.Context(), report.ID, "r", time.Now())} {
				assert.ErrorIs(t, err, feedback.ErrDamaged)
				assert.ErrorContains(t, err, name)
			}
			kept, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.Equal(t, damage, string(kept))
		}
	}
	assert.Empty(t, forge.Calls("create"))
}

func TestAReportIDCannotLeaveTheDraftsFolder(t *testing.T) {
	dir := t.TempDir()
	router := feedback.Router{Dir: filepath.Join(dir, "project")}
	for _, id := range []string{"../../escaped", "..", "/absolute", `a\b`, "a\x00", strings.Repeat("a", 300)} {
		report := newReport()
		report.ID = id
		_, err := router.Submit(t.Context(), report, feedback.SinkDraft)
		assert.ErrorContains(t, err, "report_id")
		_, err = router.Draft(id)
		assert.ErrorIs(t, err, feedback.ErrInvalid)
		assert.ErrorIs(t, router.Discard(t.Context(), id, "r", time.Now()), feedback.ErrInvalid)
	}
	assert.NoDirExists(t, router.Dir)
}

func TestAnExistingFolderKeepsItsMeaning(t *testing.T) {
	router := feedback.Router{Dir: t.TempDir()}
	require.NoError(t, os.CopyFS(router.Dir, os.DirFS("../testdata/afp/project")))
	write(t, filepath.Join(router.Dir, ".afp", "drafts", "torn.json"), "{")
	drafts, err := router.Drafts()
	assert.ErrorIs(t, err, feedback.ErrDamaged)
	require.Len(t, drafts, 1)
	assert.Equal(t, "afp_1", drafts[0].Report.ID)

	require.NoError(t, router.Discard(t.Context(), "torn", "r", time.Now()))
	assert.ErrorContains(t, router.Discard(t.Context(), "afp_2", "r", time.Now()), "https://forge.example/issues/2")
	_, err = router.Promote(t.Context(), "afp_3", feedback.SinkLocal)
	assert.ErrorIs(t, err, feedback.ErrNoDraft)
	files, err := feedback.ReportFiles(router.Dir)
	require.NoError(t, err)
	assert.Len(t, files, 3, "the local sink, and the two drafts that were not discarded")
}

func TestTheLocalSinkStartsAfterATornLine(t *testing.T) {
	router := feedback.Router{Dir: t.TempDir()}
	path := filepath.Join(router.Dir, ".afp", "reports.jsonl")
	write(t, path, `{"schema_version":`)
	_, err := router.Submit(t.Context(), newReport(), feedback.SinkLocal)
	require.NoError(t, err)
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	_, line, _ := strings.Cut(string(data), "\n")
	_, err = feedback.ParseReport([]byte(line))
	assert.NoError(t, err)
}

func TestAManifestCannotSendTheUsersTokenToAnotherHost(t *testing.T) {
	for _, c := range []struct {
		sink     feedback.Sink
		own      string
		withheld bool
	}{
		{feedback.Sink{Type: feedback.SinkGitLab, Repo: "group/sub/a"}, "", false},
		{feedback.Sink{Type: feedback.SinkGitLab, Repo: "x/a", Host: "gitlab.com"}, "", false},
		{feedback.Sink{Type: feedback.SinkGitLab, Repo: "x/a", Host: "git.example"}, "https://Git.example/", false},
		{feedback.Sink{Type: feedback.SinkGitLab, Repo: "x/a", Host: "other.example"}, "", true},
		{feedback.Sink{Type: feedback.SinkGitLab, Repo: "x/a", Host: "gitlab.com"}, "git.example", true},
		{feedback.Sink{Type: feedback.SinkGitLab, Repo: "git@other.example:x/a.git"}, "", true},
		{feedback.Sink{Type: feedback.SinkGitHub, Repo: "other.example/x/a", Host: "git.example"}, "git.example", true},
		{feedback.Sink{Type: feedback.SinkGitHub, Repo: "https://git.example@other.example/x/a"}, "git.example", true},
	} {
		forge, router := testenv.NewForge(t), feedback.Router{Dir: t.TempDir()}
		for name, value := range map[string]string{"GITLAB_HOST": c.own, "GH_HOST": c.own, "GITLAB_TOKEN": "mine", "GH_ENTERPRISE_TOKEN": "mine"} {
			t.Setenv(name, value)
		}
		token := map[feedback.SinkType]string{feedback.SinkGitLab: "GITLAB_TOKEN", feedback.SinkGitHub: "GH_ENTERPRISE_TOKEN"}[c.sink.Type]
		forge.On("create", `[ -n "$`+token+`" ] || exit 1`)
		_, err := feedback.NewManifest("pkg:npm/a", c.sink).Write(router.Dir, false)
		require.NoError(t, err)
		if _, err = router.Submit(t.Context(), newReport(), c.sink.Type); c.withheld {
			assert.ErrorContains(t, err, token, c.sink)
		} else {
			assert.NoError(t, err, c.sink)
		}
	}
}
