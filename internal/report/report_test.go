package report_test

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/internal/report"
	"github.com/ambit/ambit/internal/testenv"
	"github.com/ambit/ambit/internal/webpage"
)

// logText is an unsigned log: a report reads whatever it is given.
type logText struct {
	bytes.Buffer
	entries int64
}

func (l *logText) add(t testing.TB, kind, session string, payload any) {
	data, err := json.Marshal(payload)
	require.NoError(t, err)
	l.entries++
	entry := audit.Entry{Format: audit.Format, ID: "e", Sequence: l.entries, Type: kind, Session: session, At: time.Unix(1_800_000_000+l.entries, 0), Payload: data}
	require.NoError(t, json.MarshalWrite(l, entry))
	l.WriteByte('\n')
}

func (l *logText) build(t testing.TB, fault error) *report.Report {
	built, err := report.Build(t.Context(), io.NewSectionReader(bytes.NewReader(l.Bytes()), 0, int64(l.Len())), audit.Report{Entries: l.entries}, fault)
	require.NoError(t, err)
	return built
}

func browse(t *testing.T, built *report.Report, steps ...testenv.Step) []string {
	page := filepath.Join(t.TempDir(), "report.html")
	require.NoError(t, webpage.Save(page, built.WriteHTML))
	return testenv.Browse(t, page, steps...)
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `</script><!--<img src=x onerror=alert(1)>"'{{.}}`
	quoted, err := json.Marshal(markup)
	require.NoError(t, err)
	var log logText
	log.add(t, audit.EventContractLoaded, "", audit.ContractLoaded{Digest: markup, Contract: fmt.Appendf(nil, `{"version":"ambit/1","purpose":%s,"capabilities":[{"resource":%[1]s,"actions":["delete"]}]}`, quoted)})
	log.add(t, audit.EventCallDecided, markup, audit.CallDecided{CallID: "1", Resource: markup, Action: "a\u202eb", Arguments: fmt.Appendf(nil, `{"q":%s}`, quoted), Decision: markup, Reasons: []string{markup}})
	log.add(t, audit.EventCallFinished, markup, audit.CallFinished{CallID: "1", Status: "error", Excerpt: markup})
	log.add(t, audit.EventAuthorityChanged, "", audit.AuthorityChanged{Change: "revoke", Subject: markup, Reason: markup})
	log.WriteString("not an entry\n")

	read := browse(t, log.build(t, errors.New(markup)), []testenv.Step{{"count", "img"}, {"text", "#calls"}, {"text", "#score"}, {"text", "[role=alert]"}}...)
	assert.Equal(t, "0", read[0])
	assert.Contains(t, read[1], markup+`:a\u202eb`)
	assert.Contains(t, read[1], "error "+markup)
	assert.Contains(t, read[2], markup)
	assert.Contains(t, read[3], markup)
	assert.Contains(t, read[3], "left out: 1")
}

func manyCalls(t testing.TB, calls int) *logText {
	var log logText
	for i := range calls {
		call := audit.CallDecided{CallID: fmt.Sprint(i), Resource: "fs", Action: "read", Arguments: fmt.Appendf(nil, `{"path":"/srv/%d.txt"}`, i), Decision: "allow"}
		if i%1000 == 7 {
			call.Decision = "deny"
		}
		log.add(t, audit.EventCallDecided, "", call)
	}
	return &log
}

func TestAHundredThousandCallsCanBePagedAndSearched(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	testenv.Program(t, "chromium")
	read := browse(t, manyCalls(t, 100_000).build(t, nil), []testenv.Step{
		{"text", "#position"}, {"count", "#calls tr"},
		{"click", "#earlier"}, {"text", "#position"},
		{"select", "#decision", "deny"}, {"text", "#position"},
		{"fill", "#search", "/SRV/54007."}, {"text", "#calls td.deny"}, {"text", "#position"},
	}...)
	assert.Equal(t, []string{"99901–100000 of 100000", "100", "99801–99900 of 100000", "1–100 of 100", "deny", "1–1 of 1"}, read)
}

func BenchmarkReport(b *testing.B) {
	log := manyCalls(b, 10_000)
	for b.Loop() {
		require.NoError(b, log.build(b, nil).WriteHTML(io.Discard))
	}
}
