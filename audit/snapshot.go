package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"

	"github.com/gofrs/flock"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
)

// Snapshot is a log file as it stood between two writes. It is how to read a log
// that writers may be using. It writes nothing and needs no key.
type Snapshot struct {
	// Checkpoints are the last that were saved beside the log, not yet verified.
	Checkpoints [][]byte

	file *os.File
	size int64
}

// OpenSnapshot opens the log at path for reading.
func OpenSnapshot(ctx context.Context, path string) (*Snapshot, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s, folder := &Snapshot{file: file}, folderOf(path)
	err = await(ctx, func() error {
		lock := flock.New(folder.lock(), flock.SetFlag(os.O_RDONLY))
		if err := lock.RLock(); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		defer lock.Close()
		var err error
		if s.Checkpoints, err = folder.last(); err != nil {
			return err
		}
		s.size, err = file.Seek(0, io.SeekEnd)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return s, nil
}

// Close releases the file.
func (s *Snapshot) Close() error { return s.file.Close() }

// Reader reads the log from its start.
func (s *Snapshot) Reader() *io.SectionReader { return io.NewSectionReader(s.file, 0, s.size) }

// Verify checks the whole log against its own checkpoints and any others.
func (s *Snapshot) Verify(ctx context.Context, trusted did.DID, others ...[]byte) (Report, error) {
	v, err := newVerification(trusted, slices.Concat(s.Checkpoints, others))
	if err != nil {
		return Report{Signer: trusted}, err
	}
	err = v.run(ctx, textfile.NewLines(s.Reader()))
	return v.report, err
}

// Backward yields the entries from the last to the first, reading no more of the
// file than it must, and verifies nothing. Reading can go on after a bad line.
func (s *Snapshot) Backward() iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		var held []byte // the file from start, up to the lines already yielded
		for start := s.size; start > 0 || len(held) > 0; {
			cut := bytes.LastIndexByte(held[:max(len(held)-1, 0)], '\n') + 1
			if cut == 0 && start > 0 {
				more, err := s.readBefore(start, held)
				if err != nil {
					yield(Entry{}, err)
					return
				}
				start, held = start-int64(len(more)-len(held)), more
				continue
			}
			line := held[cut:]
			held = held[:cut]
			if len(bytes.TrimSpace(line)) > 0 && !IsSlice(line) && !yield(parseAt(line, start+int64(cut))) {
				return
			}
		}
	}
}

// readBefore puts more of the file in front of held, doubling it to stay linear.
func (s *Snapshot) readBefore(start int64, held []byte) ([]byte, error) {
	if len(held) > strictjson.MaxSize+len("\r\n") {
		return nil, fmt.Errorf("the line at byte %d: %w", start, strictjson.ErrTooLarge)
	}
	n := min(start, int64(max(len(held), 64<<10)))
	more := make([]byte, n, n+int64(len(held)))
	_, err := s.file.ReadAt(more, start-n)
	return append(more, held...), err
}

func parseAt(line []byte, offset int64) (Entry, error) {
	entry, err := ParseEntry(bytes.Clone(bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\xef\xbb\xbf")))))
	if err == nil {
		return entry, nil
	}
	if line[len(line)-1] != '\n' {
		err = ErrTorn
	}
	return entry, fmt.Errorf("the line at byte %d: %w", offset, err)
}
