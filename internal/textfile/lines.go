package textfile

import (
	"bufio"
	"errors"
	"io"

	"github.com/ambit/ambit/internal/strictjson"
)

// Lines reads lines of up to the stated limit, byte for byte, in linear time.
type Lines struct {
	reader *bufio.Reader
	long   []byte
}

// NewLines reads lines from r.
func NewLines(r io.Reader) *Lines {
	return &Lines{reader: bufio.NewReaderSize(r, 64<<10)}
}

// Next returns the next line with its ending, valid until the next call. A last
// line with no ending comes with io.EOF, and so may be empty. After
// strictjson.ErrTooLarge, Next goes on in the middle of that line.
func (l *Lines) Next() ([]byte, error) {
	line, err := l.reader.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, err
	}
	l.long = append(l.long[:0], line...)
	for errors.Is(err, bufio.ErrBufferFull) {
		line, err = l.reader.ReadSlice('\n')
		if len(l.long)+len(line) > strictjson.MaxSize+len("\r\n") {
			return nil, strictjson.ErrTooLarge
		}
		l.long = append(l.long, line...)
	}
	return l.long, err
}
