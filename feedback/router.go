package feedback

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/ambit/ambit/internal/safefile"
)

// Router deposits reports for one tool or project. Any number of goroutines and
// processes may share its folder.
type Router struct {
	// Dir holds the .afp folder.
	Dir string
	// ToolDir is the tool's root, which holds its manifest. Empty means Dir.
	ToolDir string
	// Timeout bounds each run of gh or glab. Zero means a minute.
	Timeout time.Duration
}

// Receipt says where a report went.
type Receipt struct {
	ReportID  string   `json:"report_id"`
	Sink      SinkType `json:"sink"`
	Reference string   `json:"reference"` // "draft:PATH", "local:PATH" or the URL
	Repeated  bool     `json:"repeated"`  // it was there already
}

// Submit screens a report and deposits it; it is durable on return. The empty
// sink is [SinkDraft].
//
// A remote sink needs the consent of the tool's manifest, or the error is
// [ErrNotPermitted]. A report makes one issue however often it is submitted: if
// an earlier attempt got no answer, Submit looks for that issue first, and fails
// with [ErrUnconfirmed] if it cannot tell.
func (r Router) Submit(ctx context.Context, report *Report, sink SinkType) (Receipt, error) {
	sink = cmp.Or(sink, SinkDraft)
	if err := checkSinkType(string(sink)); err != nil {
		return Receipt{}, fmt.Errorf("unknown sink %q: %w", sink, err)
	}
	report, err := report.Screen()
	if err != nil {
		return Receipt{}, err
	}
	receipt := Receipt{ReportID: report.ID, Sink: sink}
	switch sink {
	case SinkDraft:
		receipt.Reference, err = r.writeDraft(report)
	case SinkLocal:
		err = r.locked(ctx, func() (err error) {
			receipt.Reference, err = r.appendLocal(report)
			return err
		})
	default:
		receipt.Reference, receipt.Repeated, err = r.deliver(ctx, report, sink)
	}
	if err != nil {
		return Receipt{}, err
	}
	return receipt, nil
}

func (r Router) manifest() (*Manifest, string, error) {
	return FindManifest(cmp.Or(r.ToolDir, r.Dir, "."))
}

// path is absolute, so that a reference means the same from any folder.
func (r Router) path(names ...string) string {
	path := filepath.Join(append([]string{r.Dir, ".afp"}, names...)...)
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// locked runs change while no other goroutine or process changes the ledgers.
func (r Router) locked(ctx context.Context, change func() error) error {
	if err := os.MkdirAll(r.path(), 0o700); err != nil {
		return err
	}
	lock := flock.New(r.path("lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", r.path(), err)
	}
	defer lock.Close()
	return change()
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return safefile.Replace(path, data)
}

const localFile = "reports.jsonl"

func (r Router) localReference() string { return "local:" + r.path(localFile) }

func (r Router) appendLocal(report *Report) (reference string, err error) {
	line, err := report.encode()
	if err != nil {
		return "", err
	}
	root, err := os.OpenRoot(r.path()) // a cloned project may have put a link there
	if err != nil {
		return "", err
	}
	defer root.Close()
	file, err := root.OpenFile(localFile, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return "", fmt.Errorf("%s: %w", r.path(), err)
	}
	if endsMidLine(file) {
		line = append([]byte("\n"), line...)
	}
	_, err = file.Write(append(line, '\n'))
	return r.localReference(), errors.Join(err, file.Sync(), file.Close(), safefile.SyncFolder(r.path()))
}

func endsMidLine(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return false
	}
	var last [1]byte
	_, err = file.ReadAt(last[:], info.Size()-1)
	return err != nil || last[0] != '\n'
}
