package mcpwire

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/ambit/ambit/internal/strictjson"
)

const (
	byteOrderMark = "\xef\xbb\xbf"
	tailSize      = 512
)

// ErrTooLarge refuses a message past the stated limit.
var ErrTooLarge = &Error{CodeInvalidRequest, "the message is " + strictjson.ErrTooLarge.Error()}

// Lines reads the stdio framing: one message a line.
type Lines struct {
	in      *bufio.Reader
	limit   int
	tail    []byte // the end of the line that was too large
	midLine bool
}

// NewLines reads messages from in.
func NewLines(in io.Reader) *Lines {
	return &Lines{in: bufio.NewReaderSize(in, 64<<10), limit: strictjson.MaxSize}
}

// Next returns the next line that is not blank, for the caller to keep. As soon
// as a line passes the limit it returns the start of it with ErrTooLarge; the
// rest is skipped.
func (l *Lines) Next() ([]byte, error) {
	for {
		l.Skip()
		line, err := l.read()
		line = bytes.TrimPrefix(line, []byte(byteOrderMark))
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return line, err
		case len(bytes.TrimSpace(line)) > 0:
			return line, nil
		case err != nil:
			return nil, err
		}
	}
}

func (l *Lines) read() (line []byte, err error) {
	for {
		piece, err := l.in.ReadSlice('\n')
		line = append(line, piece...)
		unfinished := errors.Is(err, bufio.ErrBufferFull)
		content := bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
		if len(content) > l.limit {
			l.midLine, l.tail = unfinished, bytes.Clone(line[max(0, len(line)-tailSize):])
			return content, ErrTooLarge
		}
		if !unfinished {
			return content, err
		}
	}
}

// Skip reads to the end of a line that was too large, and returns its last bytes.
func (l *Lines) Skip() []byte {
	for l.midLine {
		piece, err := l.in.ReadSlice('\n')
		l.midLine = errors.Is(err, bufio.ErrBufferFull)
		l.tail = append(l.tail[max(0, len(l.tail)-tailSize):], piece[max(0, len(piece)-tailSize):]...)
	}
	return l.tail
}

// Line frames valid JSON as one line. Line breaks between its tokens become
// spaces: a peer that splits lines at a carriage return, as Python does, would
// otherwise find a second message inside the first.
func Line(message []byte) []byte {
	return append(appendFlat(make([]byte, 0, len(message)+1), message), '\n')
}

func appendFlat(out, message []byte) []byte {
	start := len(out)
	out = append(out, message...)
	for _, lineBreak := range []byte{'\r', '\n'} {
		for rest := out[start:]; ; {
			at := bytes.IndexByte(rest, lineBreak)
			if at < 0 {
				break
			}
			rest[at], rest = ' ', rest[at+1:]
		}
	}
	return out
}
