package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/ambit/ambit/internal/strictjson"
)

// Document is one JSON document of a file, not yet validated.
type Document struct {
	Line int    // where it starts, from 1
	Data []byte // valid until the next one is yielded
}

// Locate moves the place in an error about d.Data to its place in the file.
func (d Document) Locate(err error) error {
	if located, ok := err.(*strictjson.Error); ok { //nolint:errorlint // a wrapped one has its place in its text already
		moved := *located
		moved.Line += d.Line - 1
		return &moved
	}
	return fmt.Errorf("line %d: %w", d.Line, err)
}

// Documents streams the JSON documents of a file: one a line, or each spread
// over several lines. It does not validate them, so a bad line of JSON Lines
// costs only itself. An error ends the stream.
func Documents(r io.Reader) iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) {
		lines := NewLines(NewReader(r))
		var spread Document
		depth, oneALine := 0, false
		for number, last := 1, false; !last; number++ {
			line, err := lines.Next()
			if last = errors.Is(err, io.EOF); err != nil && !last {
				unread := Document{Line: number}
				yield(unread, unread.Locate(err))
				return
			}
			line = bytes.TrimRight(line, "\r\n")
			if depth == 0 && len(bytes.TrimSpace(line)) == 0 {
				continue
			}
			if depth > 0 && isCutShort(spread.Data, line) {
				if !yield(spread, nil) {
					return
				}
				depth, oneALine = 0, true
			}
			if depth == 0 && (oneALine || strictjson.Unclosed(line) <= 0) {
				oneALine = oneALine || spread.Line == 0
				if !yield(Document{number, line}, nil) {
					return
				}
				continue
			}
			if depth == 0 {
				spread = Document{number, spread.Data[:0]}
			}
			spread.Data = append(append(spread.Data, line...), '\n')
			if len(spread.Data) > strictjson.MaxSize {
				yield(Document{Line: spread.Line}, spread.Locate(strictjson.ErrTooLarge))
				return
			}
			if depth = max(0, depth+strictjson.Unclosed(line)); depth == 0 && !yield(spread, nil) {
				return
			}
		}
		if depth > 0 {
			yield(spread, nil)
		}
	}
}

// isCutShort tells a truncated first record of JSON Lines from the first line
// of a spread document, which ends in punctuation if an object follows it.
func isCutShort(sofar, next []byte) bool {
	if !bytes.HasPrefix(next, []byte("{")) || bytes.IndexByte(sofar, '\n') != len(sofar)-1 {
		return false
	}
	first := bytes.TrimSpace(sofar)
	return !bytes.ContainsAny(first[len(first)-1:], "[,:")
}
