package audit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
)

// Entries streams the entries of a log or a slice, and verifies nothing. A line
// that is no entry yields an *EntryError, after which reading can go on.
func Entries(r io.Reader) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		lines := textfile.NewLines(textfile.NewReader(r))
		for number := int64(1); ; number++ {
			line, end := lines.Next()
			if end != nil && !errors.Is(end, io.EOF) {
				yield(Entry{}, &EntryError{Line: number, Err: end})
				return
			}
			if line = bytes.TrimSpace(line); len(line) > 0 && !IsSlice(line) {
				entry, err := ParseEntry(bytes.Clone(line))
				if err != nil && end != nil && !errors.Is(err, ErrFormat) {
					err = ErrTorn
				}
				if err != nil {
					err = &EntryError{Line: number, Err: err}
				}
				if !yield(entry, err) {
					return
				}
			}
			if end != nil {
				return
			}
		}
	}
}

// ParseEntry reads one line, which the entry keeps, and verifies nothing. It also
// reads other programs' AIP entries, whose Format is empty.
func ParseEntry(line []byte) (Entry, error) {
	var entry Entry
	if err := strictjson.Unmarshal(line, &entry); err != nil || entry.Format != Format {
		return parseForeign(line, err)
	}
	entry.Line = line
	return entry, nil
}

// parseForeign explains a line that is not in this release's format, or reads it
// as a plain AIP entry with the member names of 1.1.0 or 1.0.1.
func parseForeign(line []byte, notOurs error) (Entry, error) {
	value, err := strictjson.Parse(line)
	if err != nil {
		return Entry{}, notAnEntry(err)
	}
	switch format := value.Get("format"); {
	case format.Text() == Format:
		return Entry{}, notAnEntry(notOurs)
	case format.Kind() != strictjson.Absent:
		return Entry{}, unknownFormat(format.Text(), Format)
	}
	entry := Entry{Line: line}
	if err := entry.readAIP(value); err != nil {
		return Entry{}, err
	}
	return entry, nil
}

func notAnEntry(err error) error {
	if placed, ok := errors.AsType[*strictjson.Error](err); ok {
		return fmt.Errorf("not an entry: column %d: %w", placed.Column, placed.Err)
	}
	return fmt.Errorf("not an entry: %w", err)
}

// Filter selects entries. The zero Filter selects all.
type Filter struct {
	Since, Until  time.Time // both included
	Type, Session string
	Decision      string // of a call or an approval
	CallID        string
}

// Match reports whether the filter selects an entry.
func (f Filter) Match(e Entry) bool {
	if (!f.Since.IsZero() && e.At.Before(f.Since)) || (!f.Until.IsZero() && e.At.After(f.Until)) ||
		!wanted(f.Type, e.Type) || !wanted(f.Session, e.Session) {
		return false
	}
	if f.Decision == "" && f.CallID == "" {
		return true
	}
	payload, _ := strictjson.Parse(e.Payload) // an absent payload has neither member
	return wanted(f.Decision, payload.Get("decision").Text()) && wanted(f.CallID, payload.Get("callId").Text())
}

func wanted(want, got string) bool { return want == "" || want == got }
