package audit

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/safefile"
	"github.com/ambit/ambit/internal/textfile"
)

// LogRecovered reports a torn write, which was never acknowledged to its writer.
type LogRecovered struct {
	Offset    int64 `json:"offset"`    // where the unfinished line began
	Discarded int   `json:"discarded"` // in bytes; 0 if it lacked only its newline, and was kept
	Digest    Hash  `json:"digest"`    // the SHA-256 of the unfinished line
}

// disk is the part of *os.File that a log uses.
type disk interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Truncate(size int64) error
	Sync() error
}

// logFile is one process's view of the file. It is for one goroutine at a time.
type logFile struct {
	path   string
	disk   disk
	opened fs.FileInfo
	lock   *flock.Flock
	folder checkpointFolder

	signer *did.Signer
	keys   *did.Verifier

	at        position // the end of the last whole entry
	tear      []byte   // what follows it
	tearWhole bool     // the tear is an entry that lacks only its newline
	unflushed bool     // another writer's entries may not have reached the disk

	saved     position // of the latest checkpoint
	savedFile fs.FileInfo
	buffer    []byte
	broken    error
}

func openLogFile(path string, signer *did.Signer) (*logFile, error) {
	keys, err := did.NewVerifier(signer.Record())
	if err != nil {
		return nil, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	folder := folderOf(path)
	if err := os.MkdirAll(string(folder), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	opened, err := file.Stat()
	if err == nil && !opened.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", path)
	}
	if err == nil && opened.Size() == 0 {
		err = safefile.SyncFolder(filepath.Dir(path))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &logFile{path: path, disk: file, opened: opened, lock: flock.New(folder.lock()), folder: folder, signer: signer, keys: keys}, nil
}

func (f *logFile) close() error {
	f.broken = ErrClosed
	return f.disk.Close()
}

// tryLock takes the lock for the next call of locked, if nobody else has it.
func (f *logFile) tryLock() bool {
	if f.broken != nil {
		return false
	}
	taken, _ := f.lock.TryLock() // locked meets any fault again
	return taken
}

// locked runs work with the file locked and f.at at its end.
func (f *logFile) locked(ctx context.Context, work func() error) error {
	if f.broken != nil {
		return f.broken
	}
	if err := f.lock.Lock(); err != nil {
		return err
	}
	defer f.lock.Close()
	if err := f.catchUp(ctx); err != nil {
		if errors.Is(err, ErrTruncated) || errors.Is(err, ErrAltered) || errors.Is(err, ErrUntrusted) || errors.Is(err, ErrCheckpoint) {
			return fmt.Errorf("%w; restore the log, or move it and %s aside to start a new one", err, f.folder)
		}
		return err
	}
	return work()
}

// catchUp verifies what other processes have written since this one last looked.
func (f *logFile) catchUp(ctx context.Context) error {
	// The checkpoint comes first: it was written after the entries that it covers.
	if err := f.loadCheckpoint(); err != nil {
		return err
	}
	info, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && !os.SameFile(info, f.opened)) {
		return ErrReplaced
	} else if err != nil {
		return err
	}
	if err := f.stillHolds(f.at, info.Size()); err != nil {
		return err
	}
	if f.saved.Head.Size > f.at.Head.Size {
		if err := f.stillHolds(f.saved, info.Size()); err != nil {
			return err
		}
		f.at = f.saved.clone()
	}
	if f.tear = nil; info.Size() > f.at.Offset {
		if err := f.readOn(ctx, info.Size()); err != nil {
			return err
		}
	}
	return f.followRotation(ctx)
}

// stillHolds checks that the entry that ended at p still does.
func (f *logFile) stillHolds(p position, size int64) error {
	if size < p.Offset {
		return fmt.Errorf("%w: the log had %d entries in %d bytes, and is now truncated to %d bytes", ErrTruncated, p.Head.Size, p.Offset, size)
	}
	if p.Offset == 0 {
		return nil
	}
	want := p.Ending + signatureEnd + "\n"
	found := make([]byte, len(want))
	if _, err := f.disk.ReadAt(found, p.Offset-int64(len(want))); err != nil {
		return err
	}
	if string(found) != want {
		return fmt.Errorf("%w: entry %d is not where it was written", ErrAltered, p.Head.Size)
	}
	return nil
}

func (f *logFile) readOn(ctx context.Context, size int64) error {
	c := chain{position: f.at.clone(), keys: f.keys, lines: f.at.Head.Size}
	tear, err := c.follow(ctx, textfile.NewLines(io.NewSectionReader(f.disk, f.at.Offset, size-f.at.Offset)))
	if err != nil {
		return err
	}
	f.at, f.keys, f.unflushed = c.clone(), c.keys, true
	if len(tear) == 0 {
		return nil
	}
	if c.accept([]candidate{{Line: tear}}) != nil {
		f.tear, f.tearWhole = bytes.Clone(tear), false
		return nil
	}
	if _, err := f.disk.WriteAt([]byte("\n"), size); err != nil {
		return err
	}
	f.at, f.keys, f.tear, f.tearWhole = c.position, c.keys, bytes.Clone(tear), true
	return nil
}

// followRotation takes up the key to which another process has passed the log.
func (f *logFile) followRotation(ctx context.Context) error {
	if len(f.signer.Record().Rotations) >= len(f.keys.Record().Rotations) {
		return nil
	}
	signer, err := f.signer.Refreshed(ctx)
	if err != nil {
		return err
	}
	if !signer.Record().Extends(f.keys.Record()) {
		return ErrRetired
	}
	keys, err := did.NewVerifier(signer.Record())
	if err == nil {
		f.signer, f.keys = signer, keys
	}
	return err
}

// ownEntries are those that the log owes before any other.
func (f *logFile) ownEntries() ([]draft, error) {
	drafts, err := draftRotation(f.signer, f.at.Head)
	if err != nil || f.tear == nil {
		return drafts, err
	}
	report := LogRecovered{f.at.Offset, len(f.tear), sha256.Sum256(f.tear)}
	summary := fmt.Sprintf("a write was torn; its %d bytes were discarded", len(f.tear))
	if f.tearWhole {
		report.Offset, report.Discarded = f.at.Offset-int64(len(f.tear))-1, 0
		summary = "a write was torn just before its newline; the entry was kept"
	}
	recovered, err := draftOwn(f.signer.DID(), EventLogRecovered, summary, report)
	return append(drafts, recovered...), err
}

// write makes entries durable, or leaves the file as it was.
func (f *logFile) write(entries []*linked, head Head) error {
	if len(entries) == 0 {
		return nil
	}
	text := f.buffer[:0]
	for _, entry := range entries {
		text = append(entry.appendTo(text), '\n')
	}
	if cap(text) <= windowBytes {
		f.buffer = text
	}
	if err := f.overwriteTear(text); err != nil {
		f.rollBack()
		return err
	}
	for i, entry := range entries {
		f.at.Frontier.grow(f.at.Head.Size+int64(i)+1, entry.hash, nil)
	}
	end := len(text) - len(signatureEnd+"\n")
	f.at.Head, f.at.Offset, f.at.Ending = head, f.at.Offset+int64(len(text)), string(text[end-encodedSignature:end])
	f.unflushed = false
	return nil
}

// overwriteTear writes before it truncates, so that no crash removes a tear unreported.
func (f *logFile) overwriteTear(text []byte) error {
	if _, err := f.disk.WriteAt(text, f.at.Offset); err != nil {
		return err
	}
	if !f.tearWhole && len(f.tear) > len(text) {
		if err := f.disk.Truncate(f.at.Offset + int64(len(text))); err != nil {
			return err
		}
	}
	return f.disk.Sync()
}

// rollBack removes a failed write. After a failed flush the system may have dropped
// those pages while still showing them, so nothing may be chained to them.
func (f *logFile) rollBack() {
	if err := f.disk.Truncate(f.at.Offset); err != nil {
		f.broken = fmt.Errorf("a failed write could not be undone, so the log must be opened again: %w", err)
		return
	}
	if f.tear != nil && !f.tearWhole {
		_, _ = f.disk.WriteAt(f.tear, f.at.Offset) // for the next writer to report, if there is room
	}
	_ = f.disk.Sync() // if this fails too, the next append's flush covers it
}
