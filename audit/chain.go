package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
)

// chain verifies entries from a position onward. After a fault, the position is
// that of the last good entry.
type chain struct {
	position
	keys  *did.Verifier
	lines int64 // read so far

	keepNode func(tlog.Hash)   // optional
	visit    func(Entry) error // optional; called once the position includes the entry
}

// candidate is a line on its way through verification.
type candidate struct {
	Entry
	hash  Hash
	claim did.Claim
	err   error
}

// A window is the lines that are checked together. These bound it for each core.
const (
	windowLines = 8 * did.BatchSize
	windowBytes = 1 << 20
)

// follow verifies the rest of lines. It returns any unfinished last line unjudged.
func (c *chain) follow(ctx context.Context, lines *textfile.Lines) (unfinished []byte, err error) {
	cores := runtime.GOMAXPROCS(0)
	var window []candidate
	for size := 0; ; {
		line, end := lines.Next()
		if end == nil {
			window = append(window, candidate{Line: bytes.Clone(line[:len(line)-1])})
			if size += len(line); len(window) < cores*windowLines && size < cores*windowBytes {
				continue
			}
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		switch err := c.accept(window); {
		case err != nil:
			return nil, err
		case errors.Is(end, io.EOF):
			return line, nil
		case end != nil:
			return nil, c.fault(end)
		}
		clear(window)
		window, size = window[:0], 0
	}
}

// accept advances over a window, up to its first fault. Only the links between
// entries, which cost next to nothing, are checked on one core.
func (c *chain) accept(window []candidate) error {
	inParallel(len(window), did.BatchSize/2, func(from, to int) {
		for i := from; i < to; i++ {
			window[i].parse()
		}
	})
	inParallel(c.checkLinks(window), did.BatchSize, func(from, to int) { c.checkSignatures(window[from:to]) })
	for i := range window {
		entry := &window[i]
		if entry.err != nil {
			return c.fault(entry.err)
		}
		c.Head, c.Ending = entry.head(), entry.Signature
		c.Frontier.grow(c.Head.Size, entry.hash, c.keepNode)
		c.Offset, c.lines = c.Offset+int64(len(entry.Line))+1, c.lines+1
		if c.visit != nil {
			if err := c.visit(entry.Entry); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *chain) fault(err error) error {
	return &EntryError{Line: c.lines + 1, Sequence: c.Head.Size + 1, Err: err}
}

// checkLinks returns how many entries follow one another, and marks the next, if any.
func (c *chain) checkLinks(window []candidate) int {
	head := c.Head
	for i := range window {
		entry := &window[i]
		if entry.err == nil {
			entry.err = c.checkLink(head, entry)
		}
		if entry.err != nil {
			return i
		}
		head = entry.head()
	}
	return len(window)
}

func (c *chain) checkLink(head Head, e *candidate) error {
	switch trusted := c.keys.Record().DID; {
	case e.Signer != trusted:
		return fmt.Errorf("%w: it names the signer %.140q, not %s", ErrUntrusted, e.Signer, trusted)
	case e.Sequence > head.Size+1:
		return fmt.Errorf("%w: entry %d stands in its place, so it was removed or moved", ErrAltered, e.Sequence)
	case e.Sequence <= head.Size:
		return fmt.Errorf("%w: entry %d stands in its place, repeated or out of order", ErrAltered, e.Sequence)
	case (e.PreviousHash == nil) != (head.Size == 0), head.Size > 0 && *e.PreviousHash != head.Hash:
		return fmt.Errorf("%w: its previousHash is not the hash of the entry before it", ErrAltered)
	case e.Type == EventKeyRotated:
		return c.learnRotation(head, e)
	case e.Rotations < head.Rotations:
		return fmt.Errorf("%w: it names a key that was rotated out earlier in the log", ErrUntrusted)
	case e.Rotations > head.Rotations:
		return fmt.Errorf("%w: it names a key that no rotation in the log has brought in", ErrUntrusted)
	}
	return nil
}

func (c *chain) learnRotation(head Head, e *candidate) error {
	var record did.Record
	if err := strictjson.Unmarshal(e.Payload, &record); err != nil || len(record.Rotations) != e.Rotations || e.Rotations <= head.Rotations {
		return fmt.Errorf("%w: it is not a rotation to a later key", ErrAltered)
	}
	if err := c.learn(record); err != nil {
		return fmt.Errorf("%w: %w", ErrUntrusted, err)
	}
	return nil
}

// learn takes in the rotations of record, unless they contradict those known.
func (c *chain) learn(record did.Record) error {
	later, err := c.keys.Record().Later(record)
	if err != nil || len(later.Rotations) == len(c.keys.Record().Rotations) {
		return err
	}
	keys, err := did.NewVerifier(later)
	if err == nil {
		c.keys = keys
	}
	return err
}

func (c *chain) checkSignatures(entries []candidate) {
	claims := make([]did.Claim, len(entries))
	for i := range entries {
		claims[i] = entries[i].claim
	}
	if bad := c.keys.FirstFalse(claims); bad >= 0 {
		entries[bad].err = errEdited
	}
}

var errEdited = fmt.Errorf("%w: %w, so it was edited or signed with another key", ErrAltered, did.ErrSignature)

func (e *candidate) head() Head { return Head{e.Sequence, e.hash, e.Rotations} }

func (e *candidate) parse() {
	line := e.Line
	if e.err = checkUnconverted(line); e.err != nil {
		return
	}
	switch e.Entry, e.err = ParseEntry(line); {
	case errors.Is(e.err, ErrFormat):
	case e.err != nil:
		e.err = fmt.Errorf("%w: %w", ErrAltered, e.err)
	case e.Format == "":
		e.err = fmt.Errorf("%w: it is an AIP entry with no format member, of which only the chain can be checked", ErrFormat)
	default:
		e.hash, e.claim.Signature, e.err = splitSignature(line)
		e.claim.Rotations, e.claim.Message = e.Rotations, signedMessage(e.hash)
	}
}

// checkUnconverted names what editors and transfers do to a text file.
func checkUnconverted(line []byte) error {
	switch {
	case bytes.HasPrefix(line, []byte("\xef\xbb\xbf")):
		return fmt.Errorf("%w: a byte-order mark was put before it", ErrAltered)
	case bytes.HasPrefix(line, []byte("\xff\xfe")), bytes.HasPrefix(line, []byte("\xfe\xff")):
		return fmt.Errorf("%w: the file was converted to UTF-16, with a byte-order mark", ErrAltered)
	case len(bytes.TrimSpace(line)) == 0:
		return fmt.Errorf("%w: a blank line was inserted", ErrAltered)
	case line[len(line)-1] == '\r':
		return fmt.Errorf("%w: its line ending was changed to CRLF", ErrAltered)
	}
	return nil
}
