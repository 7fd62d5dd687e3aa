package guard

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/store"
)

const (
	failuresToDraft = 3
	failureWindow   = 24 * time.Hour
	draftsPerTool   = 8
	kindsPerTool    = 32
	failuresVersion = 1
)

// Friction drafts an AFP report when a tool fails in the same way three times
// within 24 hours: one draft for each kind of failure, which it never sends. It
// counts in the guard's store, so across restarts and processes.
type Friction struct {
	// Dir holds the .afp folder; by default, the guard's home.
	Dir string
	// Subjects are the tools' AFP subject URIs, by resource. The entry "" serves
	// for the rest; without it, they are afp:app/ambit/RESOURCE.
	Subjects map[string]string
	// Notify, if not nil, hears of each new draft, or of why there is none. Such
	// an error never affects the call.
	Notify func(*feedback.Report, error)
}

// Watcher returns what to put in Config.Watchers.
func (f Friction) Watcher() Watcher {
	return Watcher{Finished: func(ctx context.Context, a *Admission, outcome Outcome) ([]audit.Event, error) {
		if status := outcome.Status(); status == audit.StatusOK || status == audit.StatusCancelled {
			return nil, nil
		}
		if report, err := f.count(ctx, a, outcome); f.Notify != nil && (report != nil || err != nil) {
			f.Notify(report, err)
		}
		return nil, nil
	}}
}

// failures is the stored record of one tool.
type failures struct {
	Version int           `json:"version"`
	Kinds   []failureKind `json:"kinds"`
}

type failureKind struct {
	// ReportID is fixed at the first failure, so processes that race write one file.
	ReportID string         `json:"report_id"`
	Fault    feedback.Fault `json:"fault"`
	Message  string         `json:"message"`
	Recent   []time.Time    `json:"recent"`
	Drafted  bool           `json:"drafted"`
}

// count notes a failure, and returns the report if this one drafted it.
func (f Friction) count(ctx context.Context, a *Admission, outcome Outcome) (*feedback.Report, error) {
	g, now := a.guard, a.guard.now()
	report, err := f.describe(a.Call, outcome).Complete(now).Redacted()
	if err != nil {
		return nil, err
	}
	key := store.Key{Space: "friction", Name: report.Subject}
	for {
		record, old, err := readFailures(ctx, g.store, now, key)
		if err != nil {
			return nil, err
		}
		kind := record.note(report, now)
		if kind == nil {
			return nil, nil
		}
		var drafted *feedback.Report
		if kind.Drafted = len(kind.Recent) >= failuresToDraft; kind.Drafted {
			if drafted, err = f.draft(ctx, g, *report, kind); err != nil {
				return nil, err
			}
		}
		if err := record.swap(ctx, g.store, now, key, old); !errors.Is(err, store.ErrConflict) {
			return drafted, err
		}
	}
}

func readFailures(ctx context.Context, s store.DataStore, now time.Time, key store.Key) (record failures, stored []byte, err error) {
	found, err := s.Get(ctx, now, key)
	if err != nil || len(found) == 0 {
		return failures{Version: failuresVersion}, nil, err
	}
	if err = strictjson.Unmarshal(found[0].Value, &record); record.Version > failuresVersion {
		err = fmt.Errorf("the record of failures has version %d; this Ambit reads version %d", record.Version, failuresVersion)
	}
	return record, found[0].Value, err
}

func (r *failures) swap(ctx context.Context, s store.DataStore, now time.Time, key store.Key, old []byte) (err error) {
	record := store.Record{Key: key}
	if r.drafts() == 0 {
		record.Expires = now.Add(failureWindow)
	}
	if record.Value, err = json.Marshal(r); err != nil {
		return err
	}
	return s.Commit(ctx, now, store.Swap{Record: record, Old: old})
}

func (r *failures) drafts() (n int) {
	for _, kind := range r.Kinds {
		if kind.Drafted {
			n++
		}
	}
	return n
}

// note adds a failure to its kind. It returns nil if there is nothing left to draft.
func (r *failures) note(report *feedback.Report, now time.Time) *failureKind {
	i := slices.IndexFunc(r.Kinds, func(k failureKind) bool { return k.Fault == report.Fault && feedback.Alike(k.Message, report.Observed) })
	if i >= 0 && r.Kinds[i].Drafted || r.drafts() >= draftsPerTool {
		return nil
	}
	kind := failureKind{ReportID: report.ID, Fault: report.Fault, Message: report.Observed}
	if i >= 0 {
		kind = r.Kinds[i]
	} else if len(r.Kinds) >= kindsPerTool { // forget the one seen longest ago
		i = slices.IndexFunc(r.Kinds, func(k failureKind) bool { return !k.Drafted })
	}
	if i >= 0 {
		r.Kinds = slices.Delete(r.Kinds, i, i+1)
	}
	kind.Recent = append(slices.DeleteFunc(kind.Recent, func(at time.Time) bool { return now.Sub(at) > failureWindow }), now)
	r.Kinds = append(r.Kinds, kind)
	return &r.Kinds[len(r.Kinds)-1]
}

func (f Friction) draft(ctx context.Context, g *Guard, report feedback.Report, kind *failureKind) (*feedback.Report, error) {
	dir := f.Dir
	if dir == "" && g.home != nil {
		dir = g.home.Dir
	}
	if dir == "" {
		return nil, errors.New("a guard with no home needs Friction.Dir")
	}
	report.ID = kind.ReportID
	for _, at := range kind.Recent {
		report.Evidence = append(report.Evidence, jsontext.Value(`"failed at `+at.UTC().Format(time.RFC3339)+`"`))
	}
	_, err := feedback.Router{Dir: dir}.Submit(ctx, &report, feedback.SinkDraft)
	return &report, err
}

func (f Friction) describe(call Call, outcome Outcome) feedback.Report {
	resource, action := loggable(call.Resource), loggable(call.Action)
	subject, _, _ := strings.Cut(cmp.Or(f.Subjects[call.Resource], f.Subjects[""], "afp:app/ambit/"+url.PathEscape(resource)), "#")
	arguments, _ := strictjson.Parse(call.Arguments) // absent if there are none
	message := failureMessage(outcome, arguments)
	return feedback.Report{
		Subject:      subject + "#" + url.PathEscape(action),
		Goal:         fmt.Sprintf("Call %s on %s", action, resource),
		Expectation:  "The call returns a result",
		Observed:     message,
		Friction:     feedback.Bug,
		Fault:        faultOf(outcome, message),
		Severity:     feedback.Degraded,
		Inputs:       argumentTypes(arguments),
		Harness:      "ambit",
		ToolCallName: action,
		ToolCallID:   loggable(call.ID),
		Confidence:   "low", // nobody has looked at it yet
	}
}
