package feedback

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/ambit/ambit/internal/secrets"
	"github.com/ambit/ambit/internal/textfile"
)

// ErrNoDraft means that there is no such draft, or that it was discarded.
var ErrNoDraft = errors.New("no such draft")

const (
	draftsFolder   = "drafts"
	promotedFolder = "promoted"
)

// Draft is a report that is kept for a person to read.
type Draft struct {
	Path   string
	Report *Report
}

// draftPath refuses an id that is more than a file's name.
func (r Router) draftPath(folder, id string) (string, error) {
	const longest = 200
	if id == "" || len(id) > longest || id[0] == '.' || strings.ContainsAny(id, `/\`) ||
		strings.ContainsFunc(id, unicode.IsControl) || !filepath.IsLocal(id) {
		reason := fmt.Sprintf("cannot name a file: use at most %d bytes, with no slash and no dot at the start", longest)
		return "", invalid("report", []Problem{{"report_id", reason}})
	}
	return r.path(folder, id+".json"), nil
}

func (r Router) writeDraft(report *Report) (reference string, err error) {
	path, err := r.draftPath(draftsFolder, report.ID)
	if err != nil {
		return "", err
	}
	document, err := report.Document()
	if err != nil {
		return "", err
	}
	return "draft:" + path, writeFile(path, document)
}

// Pending returns the ids of the drafts that are neither submitted nor discarded, without reading them.
func (r Router) Pending() ([]string, error) {
	ledgers, err := r.readLedgers()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(r.path(draftsFolder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var ids []string
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), ".json"); ok && !strings.HasPrefix(id, ".") && !ledgers.settled(id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// Drafts returns the pending drafts, oldest first. If some cannot be read, it
// returns the others with the error.
func (r Router) Drafts() ([]Draft, error) {
	ids, err := r.Pending()
	faults := []error{err}
	var drafts []Draft
	for _, id := range ids {
		if draft, err := r.readDraft(draftsFolder, id); err == nil {
			drafts = append(drafts, draft)
		} else if !errors.Is(err, ErrNoDraft) {
			faults = append(faults, err)
		}
	}
	slices.SortStableFunc(drafts, func(a, b Draft) int { return a.Report.time().Compare(b.Report.time()) })
	return drafts, errors.Join(faults...)
}

// Draft returns one draft, pending or promoted.
func (r Router) Draft(id string) (Draft, error) {
	draft, err := r.readDraft(draftsFolder, id)
	if errors.Is(err, ErrNoDraft) {
		return r.readDraft(promotedFolder, id)
	}
	return draft, err
}

func (r Router) readDraft(folder, id string) (Draft, error) {
	path, err := r.draftPath(folder, id)
	if err != nil {
		return Draft{}, err
	}
	data, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Draft{}, r.noDraft(id)
	}
	if err != nil {
		return Draft{}, err
	}
	report, err := ParseReport(data)
	if err == nil && report.ID != id {
		err = errors.New("its report_id is not the file's name")
	}
	if err != nil {
		return Draft{}, fmt.Errorf("%s is %w: %w", path, ErrDamaged, err)
	}
	return Draft{path, report}, nil
}

func (r Router) noDraft(id string) error {
	return fmt.Errorf("%w: %s in %s", ErrNoDraft, safeName(id), r.path(draftsFolder))
}

// Promote submits a draft as it now is on disk, with all of Submit's checks, and
// it stops being pending. Promoting it again returns the same reference.
func (r Router) Promote(ctx context.Context, id string, sink SinkType) (Receipt, error) {
	if cmp.Or(sink, SinkDraft) == SinkDraft {
		return Receipt{}, fmt.Errorf("promote a draft to %s, %s or %s", SinkLocal, SinkGitHub, SinkGitLab)
	}
	ledgers, err := r.readLedgers()
	if err != nil {
		return Receipt{}, err
	}
	if err := ledgers.refuseDiscarded(id); err != nil {
		return Receipt{}, err
	}
	draft, err := r.Draft(id)
	if err != nil {
		return Receipt{}, err
	}
	if sink == SinkLocal {
		return r.promoteLocally(ctx, draft)
	}
	return r.Submit(ctx, draft.Report, sink)
}

func (l ledgers) refuseDiscarded(id string) error {
	if _, discarded := l.discarded[id]; discarded {
		return fmt.Errorf("%w: %s was discarded", ErrNoDraft, safeName(id))
	}
	return nil
}

// promoteLocally moves the draft aside, since submitted.json is for issues alone.
func (r Router) promoteLocally(ctx context.Context, draft Draft) (Receipt, error) {
	report, err := draft.Report.Screen()
	if err != nil {
		return Receipt{}, err
	}
	name := filepath.Base(draft.Path)
	receipt := Receipt{ReportID: report.ID, Sink: SinkLocal, Reference: r.localReference()}
	err = r.locked(ctx, func() error {
		if receipt.Repeated = !exists(r.path(draftsFolder, name)); receipt.Repeated {
			_, err := r.readDraft(promotedFolder, draft.Report.ID)
			return err
		}
		if _, err := r.appendLocal(report); err != nil {
			return err
		}
		if err := os.MkdirAll(r.path(promotedFolder), 0o700); err != nil {
			return err
		}
		return os.Rename(r.path(draftsFolder, name), r.path(promotedFolder, name))
	})
	if err != nil {
		return Receipt{}, err
	}
	return receipt, nil
}

// Discard deletes a pending draft, even a damaged one, and records why.
func (r Router) Discard(ctx context.Context, id, reason string, now time.Time) error {
	path, err := r.draftPath(draftsFolder, id)
	if err != nil {
		return err
	}
	if !exists(path) {
		return r.noDraft(id)
	}
	return r.locked(ctx, func() error {
		ledgers, err := r.readLedgers()
		if err != nil {
			return err
		}
		if reference, sent := ledgers.submitted[id]; sent {
			return fmt.Errorf("%s was submitted already: %s", id, reference)
		}
		if !exists(path) {
			return r.noDraft(id)
		}
		ledgers.discarded[id] = discard{Reason: RedactEmails(secrets.Redact(reason)), At: now.UTC().Format(time.RFC3339)}
		if err := writeLedger(r.path(discardedFile), ledgers.discarded); err != nil {
			return err
		}
		return os.Remove(path)
	})
}

// exists errs towards yes, so that the next step reports what is wrong with the file.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
