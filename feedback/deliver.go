package feedback

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"time"
)

// ErrUnconfirmed means that an issue was asked for and may or may not exist.
var ErrUnconfirmed = errors.New("the issue may have been created")

// deliver files a screened report as an issue, once.
func (r Router) deliver(ctx context.Context, report *Report, sink SinkType) (reference string, repeated bool, err error) {
	manifest, _, err := r.manifest()
	if err != nil {
		return "", false, fmt.Errorf("%w: %w", ErrNotPermitted, err)
	}
	if err := manifest.Permits(sink, report.Subject); err != nil {
		return "", false, err
	}
	err = r.locked(ctx, func() error {
		ledgers, err := r.readLedgers()
		if err != nil {
			return err
		}
		if reference, repeated = ledgers.submitted[report.ID]; repeated {
			return nil
		}
		if err := ledgers.refuseDiscarded(report.ID); err != nil {
			return err
		}
		// The mark outlives a crash or a lost reply, and makes the next attempt look first.
		mark := r.path("sending", fmt.Sprintf("%x", sha256.Sum256([]byte(report.ID)))[:32])
		if reference, repeated, err = fileOnce(ctx, tracker{manifest.Sink, cmp.Or(r.Timeout, time.Minute)}, report, mark); err != nil {
			return err
		}
		ledgers.submitted[report.ID] = reference
		if err := writeLedger(r.path(submittedFile), ledgers.submitted); err != nil {
			return fmt.Errorf("the issue is %s, but it could not be recorded: %w", reference, err)
		}
		return os.Remove(mark)
	})
	return reference, repeated, err
}

func fileOnce(ctx context.Context, t tracker, report *Report, mark string) (url string, found bool, err error) {
	issue, err := report.Issue()
	if err != nil {
		return "", false, err
	}
	if exists(mark) {
		if url, err = t.find(ctx, report.ID); err != nil {
			return "", false, fmt.Errorf("%w by an earlier attempt, and looking for it failed: %w\nTry again; or, if %s has no issue for %s, delete %s first",
				ErrUnconfirmed, err, t.sink.Repo, report.ID, mark)
		}
		if url != "" {
			return url, true, nil
		}
	}
	if err := writeFile(mark, []byte(report.ID+"\n")); err != nil {
		return "", false, err
	}
	url, err = t.create(ctx, issue)
	if errors.Is(err, errNotSent) {
		return "", false, errors.Join(err, os.Remove(mark))
	}
	if err != nil {
		return "", false, fmt.Errorf("%w\nThough %w, trying again is safe: it is looked for first", err, ErrUnconfirmed)
	}
	return url, false, nil
}
