// Package safefile writes files that are private to the user and, after a
// crash, either whole or absent.
package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Create writes a new file. If path exists it is kept, and the error is fs.ErrExist.
func Create(path string, data []byte) error {
	err := publish(path, data, os.Link)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s: %w", path, fs.ErrExist)
	}
	return err
}

// Replace writes a file in place of any that is there.
func Replace(path string, data []byte) error {
	return publish(path, data, os.Rename)
}

func publish(path string, data []byte, move func(from, to string) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-*")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	if err := move(draft.Name(), path); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(path))
}

// SyncFolder makes a folder's new and renamed entries durable.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" { // it cannot flush a folder; NTFS journals the entries
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
