package audit

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/textfile"
)

// Report is what verification found. After a fault, it covers the entries before it.
type Report struct {
	Signer  did.DID `json:"signer"`
	Entries int64   `json:"entries"`
	Head    Head    `json:"head"`
	// Covered is the last entry that a checkpoint vouches for.
	Covered int64 `json:"covered"`
	// Complete says that a checkpoint vouches for the very last entry. Otherwise
	// the log is a valid prefix: entries past Covered may have been cut unseen.
	Complete bool `json:"complete"`
	// Recoveries counts the torn writes that the log reports.
	Recoveries int    `json:"recoveries"`
	Slice      *Slice `json:"slice,omitempty"`
}

// Verify checks every entry and signature of a log or an exported slice, on all
// cores and in constant memory, and holds it against each signed checkpoint. A
// fault in an entry is an *EntryError that names the first.
func Verify(ctx context.Context, r io.Reader, trusted did.DID, checkpoints ...[]byte) (Report, error) {
	v, err := newVerification(trusted, checkpoints)
	if err != nil {
		return Report{Signer: trusted}, err
	}
	buffered := bufio.NewReaderSize(r, 64<<10)
	if start, _ := buffered.Peek(SniffLength); IsSlice(start) {
		err = v.runSlice(ctx, textfile.NewLines(buffered))
	} else {
		err = v.run(ctx, textfile.NewLines(buffered))
	}
	return v.report, err
}

// SignCheckpoint verifies a log that was made with Seal, and signs a checkpoint
// of it. Give the last one signed, if there is one, so that the new one cannot
// contradict it. The name tells apart the logs of one signer, and may be empty.
func SignCheckpoint(ctx context.Context, r io.Reader, signer *did.Signer, name string, last ...[]byte) (Checkpoint, error) {
	if signer == nil {
		return Checkpoint{}, did.ErrNoProvider
	}
	v, err := newVerification(signer.DID(), last)
	if err != nil {
		return Checkpoint{}, err
	}
	if err := v.run(ctx, textfile.NewLines(r)); err != nil {
		return Checkpoint{}, err
	}
	if signer, err = successor(ctx, signer, v.Head); err != nil {
		return Checkpoint{}, err
	}
	return signCheckpoint(ctx, signer, strings.TrimSuffix(string(signer.DID())+"/"+name, "/"), v.position, extension{})
}

// verification is a chain that is held against checkpoints.
type verification struct {
	chain
	checkpoints []Checkpoint
	report      Report
}

func newVerification(trusted did.DID, signed [][]byte) (*verification, error) {
	first, err := trusted.Record()
	if err != nil {
		return nil, err
	}
	v := &verification{report: Report{Signer: trusted}}
	if v.keys, err = did.NewVerifier(first); err != nil {
		return nil, err
	}
	for _, text := range signed {
		checkpoint, err := OpenCheckpoint(text, trusted)
		if err != nil {
			return nil, err
		}
		if err := v.learn(checkpoint.Signer); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrCheckpoint, err)
		}
		v.checkpoints = append(v.checkpoints, checkpoint)
	}
	v.visit = v.count
	return v, nil
}

func (v *verification) run(ctx context.Context, lines *textfile.Lines) error {
	if err := v.readAll(ctx, lines); err != nil {
		return err
	}
	for _, checkpoint := range v.checkpoints {
		if checkpoint.Size > v.Head.Size {
			return v.fault(fmt.Errorf("%w: the log is truncated to %d entries, and a checkpoint has %d", ErrTruncated, v.Head.Size, checkpoint.Size))
		}
	}
	v.report.Complete = len(v.checkpoints) > 0 && v.report.Covered == v.Head.Size
	return nil
}

func (v *verification) readAll(ctx context.Context, lines *textfile.Lines) error {
	if err := v.matchCheckpoints(); err != nil {
		return err
	}
	unfinished, err := v.follow(ctx, lines)
	if err != nil || len(unfinished) == 0 {
		return err
	}
	if err := checkUnconverted(unfinished); err != nil {
		return v.fault(err)
	}
	if _, _, err := splitSignature(unfinished); err == nil {
		return v.fault(fmt.Errorf("%w: the final newline is missing", ErrTorn))
	}
	return v.fault(fmt.Errorf("%w: a write was torn, or the file was cut", ErrTorn))
}

func (v *verification) count(entry Entry) error {
	v.report.Entries, v.report.Head = v.report.Entries+1, v.Head
	if entry.Type == EventLogRecovered {
		v.report.Recoveries++
	}
	return v.matchCheckpoints()
}

// matchCheckpoints holds the chain against the checkpoints of its present size.
func (v *verification) matchCheckpoints() error {
	for i := range v.checkpoints {
		switch checkpoint := &v.checkpoints[i]; {
		case checkpoint.Size != v.Head.Size:
		case checkpoint.Root != v.Frontier.root():
			return errRewritten(checkpoint.Size)
		case len(checkpoint.Signer.Rotations) < v.Head.Rotations:
			return fmt.Errorf("%w: %w: its key was rotated out before entry %d", ErrCheckpoint, ErrUntrusted, checkpoint.Size)
		default:
			v.report.Covered = checkpoint.Size
		}
	}
	return nil
}

func errRewritten(size int64) error {
	return fmt.Errorf("%w: the first %d entries are not those of the checkpoint, so the log was rewritten or is another log", ErrAltered, size)
}
