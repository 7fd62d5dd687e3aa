package audit

import (
	"errors"
	"fmt"
)

// Why a log, a checkpoint or a proof is refused.
var (
	ErrAltered    = errors.New("altered")
	ErrUntrusted  = errors.New("not signed by the trusted identity")
	ErrTruncated  = errors.New("entries are missing from the end")
	ErrTorn       = errors.New("the file ends in the middle of an entry")
	ErrFormat     = errors.New("unknown format")
	ErrCheckpoint = errors.New("bad checkpoint")
	ErrProof      = errors.New("the proof does not hold")
)

// Why an append is refused.
var (
	ErrEvent    = errors.New("bad event")
	ErrClosed   = errors.New("the log is closed")
	ErrReplaced = errors.New("the file was removed or replaced while it was open")
	ErrRetired  = errors.New("the log has passed to a later key, which this provider does not hold")
)

// EntryError is a fault in one line of a log.
type EntryError struct {
	Line     int64 // from 1
	Sequence int64 // of the entry that belongs there; 0 if unknown
	Err      error
}

func (e *EntryError) Error() string {
	if e.Sequence == 0 {
		return fmt.Sprintf("line %d: %v", e.Line, e.Err)
	}
	return fmt.Sprintf("entry %d (line %d): %v", e.Sequence, e.Line, e.Err)
}

func (e *EntryError) Unwrap() error { return e.Err }

func unknownFormat(found, known string) error {
	return fmt.Errorf("%w: it is %.40q, and this release reads %q", ErrFormat, found, known)
}
