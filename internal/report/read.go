package report

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/drift"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
)

// Call is one row of the timeline. Its texts are cut short, and have no hidden characters.
type Call struct {
	Entry      int64     `json:"entry"`
	At         time.Time `json:"at"`
	Session    string    `json:"session,omitempty"`
	Tool       string    `json:"tool"`
	Arguments  string    `json:"arguments,omitempty"`
	Decision   string    `json:"decision"`
	Why        string    `json:"why,omitempty"`
	Outcome    string    `json:"outcome,omitempty"` // how it ended, or the person's answer
	Excerpt    string    `json:"excerpt,omitempty"`
	ApprovedBy string    `json:"approvedBy,omitempty"`

	id     string
	offset int64 // of its line in the log
}

func shown(text string) string {
	const longest = 300
	return strings.Clone(safetext.Line(safetext.Shorten(text, longest)))
}

type logReader struct {
	*Report
	places  map[string]int // of calls in the timeline, by id, counting those dropped
	dropped int
}

func newLogReader(r *Report) *logReader { return &logReader{Report: r, places: map[string]int{}} }

func (r *logReader) read(ctx context.Context, log io.Reader) error {
	lines := textfile.NewLines(log)
	for offset, last := int64(0), false; !last && ctx.Err() == nil; {
		line, err := lines.Next()
		if last = errors.Is(err, io.EOF); err != nil && !last {
			return err
		}
		if text := bytes.TrimSpace(line); len(text) > 0 && !audit.IsSlice(text) && r.add(text, offset) != nil {
			r.Integrity.Unreadable++
		}
		offset += int64(len(line))
	}
	r.keepLatest(MostCalls)
	slices.Reverse(r.Contracts)
	return ctx.Err()
}

func (r *logReader) add(line []byte, offset int64) error {
	entry, err := audit.ParseEntry(line)
	if err != nil {
		return err
	}
	if r.Last = entry.At; r.First.IsZero() {
		r.First = entry.At
	}
	switch entry.Type {
	case audit.EventCallDecided:
		return withPayload(entry, func(call audit.CallDecided) { r.decided(entry, call, offset) })
	case audit.EventCallFinished:
		return withPayload(entry, func(end audit.CallFinished) { r.ended(end.CallID, end.Status, end.Excerpt) })
	case audit.EventApprovalDecided:
		return withPayload(entry, func(answer audit.ApprovalDecided) { r.ended(answer.CallID, answer.Decision, "by "+answer.By) })
	case audit.EventContractLoaded:
		return withPayload(entry, func(c audit.ContractLoaded) { r.Contracts = latest(r.Contracts, scored(c, entry.At), mostContracts) })
	case audit.EventAuthorityChanged:
		return withPayload(entry, func(c audit.AuthorityChanged) { r.Changes = latest(r.Changes, Change{entry.At, c}, mostChanges) })
	case guard.EventDriftDetected:
		return withPayload(entry, func(alert drift.Alert) { r.Alerts, r.Drift = r.Alerts+1, latest(r.Drift, alert, mostAlerts) })
	}
	return nil
}

func withPayload[T any](entry audit.Entry, use func(T)) error {
	var payload T
	err := strictjson.Unmarshal(entry.Payload, &payload)
	if err == nil {
		use(payload)
	}
	return err
}

func latest[T any](kept []T, next T, most int) []T {
	return append(kept[max(0, len(kept)+1-most):], next)
}

func (r *logReader) decided(entry audit.Entry, call audit.CallDecided, offset int64) {
	r.Calls++
	r.Decisions[call.Decision]++
	if call.Trace != nil {
		r.Traces++
	}
	row := Call{
		Entry: entry.Sequence, At: entry.At, Session: shown(entry.Session), Tool: shown(call.Resource + ":" + call.Action),
		Arguments: shown(string(call.Arguments)), Decision: shown(call.Decision), Why: shown(strings.Join(call.Reasons, " ")),
		ApprovedBy: shown(call.ApprovedBy), id: call.CallID, offset: offset,
	}
	if call.Observed {
		row.Why = "Ran anyway, in observe mode. " + row.Why
	}
	r.places[call.CallID], r.Timeline = r.dropped+len(r.Timeline), append(r.Timeline, row)
	if len(r.Timeline) == 2*MostCalls {
		r.keepLatest(MostCalls)
	}
}

func (r *logReader) keepLatest(calls int) {
	old := max(0, len(r.Timeline)-calls)
	for _, call := range r.Timeline[:old] {
		delete(r.places, call.id)
	}
	r.Timeline, r.dropped = slices.Delete(r.Timeline, 0, old), r.dropped+old
}

func (r *logReader) ended(callID, outcome, excerpt string) {
	if place, ok := r.places[callID]; ok {
		call := &r.Timeline[place-r.dropped]
		call.Outcome, call.Excerpt = shown(outcome), shown(excerpt)
	}
}

// scored rates a contract, or the last link of a chain.
func scored(loaded audit.ContractLoaded, at time.Time) Contract {
	result := Contract{Digest: loaded.Digest}
	contract, err := authority.ParseContract("", loaded.Contract)
	if chain, chainErr := authority.ParseChain(loaded.Contract); err != nil && chainErr == nil {
		var terms []*authority.Contract
		if terms, err = chain.Terms(); err == nil {
			contract = terms[len(terms)-1]
		}
	}
	if err != nil {
		return result
	}
	if score, err := contract.Score(nil, at); err == nil {
		result.Purpose, result.Score = contract.Purpose, &score
	}
	return result
}
