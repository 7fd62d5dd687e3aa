package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ambit/ambit/internal/safefile"
)

// checkpointFolder lies beside a log. It holds the writers' lock, the latest
// checkpoint, and each checkpoint that was handed out, named by its size.
type checkpointFolder string

func folderOf(logPath string) checkpointFolder {
	return checkpointFolder(strings.TrimSuffix(logPath, ".jsonl") + ".checkpoints")
}

func (d checkpointFolder) lock() string   { return string(d) + string(filepath.Separator) + "lock" }
func (d checkpointFolder) latest() string { return string(d) + string(filepath.Separator) + "latest" }

func (d checkpointFolder) issued(size int64) string {
	return filepath.Join(string(d), strconv.FormatInt(size, 10))
}

// readLatest returns nil if there is no checkpoint. The file is never flushed, so
// a power cut can leave it empty or zeroed, which counts as none.
func (d checkpointFolder) readLatest() ([]byte, error) {
	signed, err := os.ReadFile(d.latest())
	if errors.Is(err, fs.ErrNotExist) || (err == nil && len(bytes.Trim(signed, "\x00")) == 0) {
		return nil, nil
	}
	return signed, err
}

func (d checkpointFolder) issuedSizes() ([]int64, error) {
	files, err := os.ReadDir(string(d))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var sizes []int64
	for _, file := range files {
		if size, err := strconv.ParseInt(file.Name(), 10, 64); err == nil {
			sizes = append(sizes, size)
		}
	}
	slices.Sort(sizes)
	return sizes, nil
}

// LastCheckpoints returns the last checkpoints saved beside the log at path, against
// which to verify a copy of it. They are not yet verified.
func LastCheckpoints(path string) ([][]byte, error) { return folderOf(path).last() }

// last returns the latest checkpoint and the largest that was handed out, if they exist.
func (d checkpointFolder) last() (checkpoints [][]byte, err error) {
	latest, err := d.readLatest()
	if err != nil {
		return nil, err
	}
	if latest != nil {
		checkpoints = append(checkpoints, latest)
	}
	sizes, err := d.issuedSizes()
	if err != nil || len(sizes) == 0 {
		return checkpoints, err
	}
	issued, err := os.ReadFile(d.issued(sizes[len(sizes)-1]))
	return append(checkpoints, issued), err
}

func (d checkpointFolder) issue(c Checkpoint) error {
	if err := safefile.Create(d.issued(c.Size), c.Note); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// loadCheckpoint reads the latest checkpoint, if it has changed.
func (f *logFile) loadCheckpoint() error {
	info, err := os.Stat(f.folder.latest())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		f.saved, f.savedFile = position{}, nil
		return nil
	case err != nil:
		return err
	case f.savedFile != nil && os.SameFile(info, f.savedFile) && info.ModTime().Equal(f.savedFile.ModTime()) && info.Size() == f.savedFile.Size():
		return nil
	}
	signed, err := f.folder.readLatest()
	if err != nil || signed == nil {
		return err
	}
	checkpoint, err := OpenCheckpoint(signed, f.signer.DID())
	if err != nil {
		return err
	}
	resume := checkpoint.extension.Resume
	if resume == nil || !resume.wellFormed() {
		return fmt.Errorf("%w: %s was not saved by a writer", ErrCheckpoint, f.folder.latest())
	}
	c := chain{keys: f.keys}
	if err := c.learn(checkpoint.Signer); err != nil {
		return fmt.Errorf("%w: %w", ErrCheckpoint, err)
	}
	f.saved, f.savedFile, f.keys = *resume, info, c.keys
	return nil
}

func (f *logFile) unsaved() bool { return f.at.Head.Size > f.saved.Head.Size }

func (f *logFile) lockAndSave(ctx context.Context) error {
	if !f.unsaved() {
		return nil
	}
	return f.locked(ctx, func() error { return f.saveCheckpoint(ctx) })
}

// saveCheckpoint signs the entries that this process has written or verified, on top
// of the checkpoint before. It needs the lock. The file is not flushed: one that
// is lost or stale costs only some reading, while one ahead of the log would stop it.
func (f *logFile) saveCheckpoint(ctx context.Context) error {
	if !f.unsaved() {
		return nil
	}
	if f.unflushed {
		if err := f.disk.Sync(); err != nil {
			return err
		}
		f.unflushed = false
	}
	at := f.at.clone()
	checkpoint, err := signCheckpoint(ctx, f.signer, string(f.signer.DID()), at, extension{Resume: &at})
	if err != nil {
		return err
	}
	next := f.folder.latest() + ".next"
	if err := os.WriteFile(next, checkpoint.Note, 0o600); err != nil {
		return err
	}
	if err := os.Rename(next, f.folder.latest()); err != nil {
		return err
	}
	f.saved = at
	f.savedFile, err = os.Stat(f.folder.latest())
	return err
}
