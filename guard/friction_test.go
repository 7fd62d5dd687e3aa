package guard_test

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/store"
)

// frictionHome opens guards that draft reports, all on one home and one clock.
type frictionHome struct {
	*testing.T
	dir             string
	now             time.Time
	drafted, failed atomic.Int32
}

func newFrictionHome(t *testing.T) *frictionHome {
	return &frictionHome{T: t, dir: t.TempDir(), now: time.Date(2026, 6, 1, 9, 0, 0, 0, time.UTC)}
}

func (h *frictionHome) open() *guard.Guard {
	contract, err := authority.ParseContract("c.json", []byte(`{"version":"ambit/1","capabilities":[{"resource":"shop","actions":["*"]}]}`))
	require.NoError(h, err)
	friction := guard.Friction{Notify: func(_ *feedback.Report, err error) {
		if err != nil {
			h.failed.Add(1)
		} else {
			h.drafted.Add(1)
		}
	}}
	g, err := guard.Open(h.Context(), h.dir, guard.Config{Contract: contract, Now: func() time.Time { return h.now }, Watchers: []guard.Watcher{friction.Watcher()}})
	require.NoError(h, err)
	h.Cleanup(func() { g.Close() })
	return g
}

func (h *frictionHome) finish(g *guard.Guard, arguments string, outcome guard.Outcome) {
	admission, err := g.Admit(h.Context(), guard.Call{Resource: "shop", Action: "refund", Arguments: jsontext.Value(arguments)})
	if assert.NoError(h, errors.Join(err, admission.Err())) {
		assert.NoError(h, admission.Finish(h.Context(), outcome))
	}
}

func (h *frictionHome) reports() (reports []*feedback.Report) {
	drafts, err := feedback.Router{Dir: h.dir}.Drafts()
	require.NoError(h, err)
	for _, draft := range drafts {
		reports = append(reports, draft.Report)
	}
	return reports
}

func TestFrictionDraftsOneRedactedReportAcrossRestarts(t *testing.T) {
	h := newFrictionHome(t)
	for i, customer := range []string{"Alice", "Roberto", "Carol", "Dmitri", "Erin"} {
		g := h.open()
		said := fmt.Sprintf(`{"content":[{"type":"text","text":"no row for %s at postgres://app:swordfish@db/x; tell ops@shop.example"}],"isError":true}`, customer)
		h.finish(g, `{"customer":"`+customer+`","amount":5,"site":"example"}`, guard.Outcome{Output: []byte(said), Err: errors.New("the tool failed")})
		require.NoError(t, g.Close())
		assert.Len(t, h.reports(), min(1, (i+1)/3))
	}
	report := h.reports()[0]
	assert.Equal(t, "afp:app/ambit/shop#refund", report.Subject)
	assert.Equal(t, "no row for <argument> at postgres://app:[REDACTED]@db/x; tell [REDACTED_EMAIL]", report.Observed)
	assert.JSONEq(t, `{"amount":"<a number>","customer":"<a string>","site":"<a string>"}`, string(report.Inputs))
	assert.EqualValues(t, 1, h.drafted.Load())

	require.NoError(t, feedback.Router{Dir: h.dir}.Discard(t.Context(), report.ID, "known", h.now))
	g := h.open()
	for range 3 {
		h.finish(g, "{}", guard.Outcome{Err: errors.New(report.Observed)})
	}
	assert.Empty(t, h.reports(), "a discarded kind stays discarded")
}

func TestFrictionDraftsEachKindOnceWhenGuardsRace(t *testing.T) {
	h := newFrictionHome(t)
	var group sync.WaitGroup
	for range 4 {
		g := h.open()
		for _, err := range []error{nil, context.Canceled, context.DeadlineExceeded, errors.New("429 Too Many Requests"), errors.New("nil pointer")} {
			group.Go(func() { h.finish(g, "", guard.Outcome{Err: err}) })
		}
	}
	group.Wait()
	var faults []feedback.Fault
	for _, report := range h.reports() {
		faults = append(faults, report.Fault)
	}
	assert.ElementsMatch(t, []feedback.Fault{feedback.FaultTimeout, feedback.FaultRateLimit, feedback.FaultTool}, faults)
	assert.EqualValues(t, 3, h.drafted.Load())
}

func TestFrictionIgnoresRareFailuresAndBoundsTheRest(t *testing.T) {
	h := newFrictionHome(t)
	g := h.open()
	for range 4 {
		h.finish(g, "", guard.Outcome{Err: errors.New("rare")})
		h.now = h.now.Add(13 * time.Hour)
	}
	assert.Empty(t, h.reports())
	for i := range 30 {
		h.finish(g, "", guard.Outcome{Err: errors.New(strings.Repeat("z", 1+i/3))})
	}
	assert.Len(t, h.reports(), 8)
}

func TestFrictionThatCannotDraftLeavesTheCallAloneAndTriesAgain(t *testing.T) {
	h := newFrictionHome(t)
	g, obstacle := h.open(), filepath.Join(h.dir, ".afp")
	require.NoError(t, os.WriteFile(obstacle, nil, 0o600))
	for range 3 {
		h.finish(g, "", guard.Outcome{Err: errors.New("broken")})
	}
	assert.EqualValues(t, 1, h.failed.Load())
	require.NoError(t, os.Remove(obstacle))
	h.finish(g, "", guard.Outcome{Err: errors.New("broken")})
	assert.Len(t, h.reports(), 1)
}

func TestFrictionReadsItsStoredRecordAndRefusesANewerOne(t *testing.T) {
	for version, drafts := range map[int]int{1: 1, 2: 0} {
		h := newFrictionHome(t)
		g := h.open()
		record := fmt.Appendf(nil, `{"version":%d,"kinds":[{"report_id":"afp_1","fault":"tool","message":"broken","recent":["2026-06-01T08:00:00Z","2026-06-01T08:30:00Z"],"drafted":false}]}`, version)
		require.NoError(t, g.Store().Commit(t.Context(), h.now, store.Put{Key: store.Key{Space: "friction", Name: "afp:app/ambit/shop#refund"}, Value: record}))
		h.finish(g, "", guard.Outcome{Err: errors.New("broken")})
		assert.Len(t, h.reports(), drafts)
		assert.EqualValues(t, 1-drafts, h.failed.Load())
	}
}

func TestFrictionCostsASuccessNothing(t *testing.T) {
	finished := guard.Friction{}.Watcher().Finished
	assert.Zero(t, testing.AllocsPerRun(10, func() { _, _ = finished(t.Context(), nil, guard.Outcome{Output: nil}) }))
}
