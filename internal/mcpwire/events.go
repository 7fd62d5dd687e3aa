package mcpwire

import (
	"bufio"
	"bytes"
	"io"
	"strconv"
	"time"

	"github.com/ambit/ambit/internal/strictjson"
)

// Events reads the HTTP framing: server-sent events, one message an event.
type Events struct {
	LastID string        // where to resume the stream, if the server allows that
	Retry  time.Duration // how long the server asks to wait before resuming
	// Aside, if not nil, gets each keep-alive and retry hint, framed to be passed on.
	Aside func(frame []byte)
	lines Lines
}

// Read starts on a new stream, or on the continuation of the last one.
func (e *Events) Read(in io.Reader) {
	e.lines = Lines{in: bufio.NewReader(in), limit: strictjson.MaxSize + len("data: ")}
}

// Next returns the next message. An event that the stream cuts short is dropped.
func (e *Events) Next() ([]byte, error) {
	var data []byte
	id, isMessage := e.LastID, true
	for {
		line, err := e.lines.read()
		if err != nil {
			return nil, err
		}
		if len(line) == 0 {
			e.LastID = id
			if isMessage && len(bytes.TrimSpace(data)) > 0 {
				return data[:len(data)-1], nil
			}
			data, isMessage = nil, true
			continue
		}
		field, value, _ := bytes.Cut(bytes.TrimPrefix(line, []byte(byteOrderMark)), []byte(":"))
		switch value = bytes.TrimPrefix(value, []byte(" ")); string(field) {
		case "data":
			if len(data)+len(value) > strictjson.MaxSize {
				return nil, ErrTooLarge
			}
			data = append(append(data, value...), '\n')
		case "":
			e.aside(":\n\n")
		case "event":
			isMessage = len(value) == 0 || string(value) == "message"
		case "id":
			id = string(value)
		case "retry":
			if milliseconds, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				e.Retry = time.Duration(milliseconds) * time.Millisecond
				e.aside("retry: " + string(value) + "\n\n")
			}
		}
	}
}

func (e *Events) aside(frame string) {
	if e.Aside != nil {
		e.Aside([]byte(frame))
	}
}

// Event frames valid JSON as one event.
func Event(message []byte) []byte {
	const start = "event: message\ndata: "
	out := append(make([]byte, 0, len(start)+len(message)+2), start...)
	return append(appendFlat(out, message), "\n\n"...)
}
