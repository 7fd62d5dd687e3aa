package tracefile

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
)

const sniffLength = audit.SniffLength

func isLog(start []byte) bool {
	return audit.IsSlice(start) || bytes.Contains(start, []byte(`{"actorAgentType":`))
}

// readLog verifies a log and then reads it. One that fails is reported, and its
// traces are still yielded, unsealed.
func (f *file) readLog(ctx context.Context, input io.Reader) {
	log, err := f.snapshot(ctx, input)
	if err != nil {
		f.emit(Item{Err: err})
		return
	}
	defer log.close()
	sealed := false
	if f.Trusted != "" {
		_, err := audit.Verify(ctx, log.reader(), f.Trusted, log.checkpoints...)
		if sealed = err == nil; !sealed && (f.MustVerify || signer(log.reader()) == string(f.Trusted)) {
			f.emit(Item{Err: fmt.Errorf("the log does not verify: %w", err)})
		}
	}
	line, before := 0, f.items
	for entry, err := range audit.Entries(log.reader()) {
		line++
		if err != nil {
			f.emit(Item{Line: line, Err: err})
		} else if item, traced := traceOf(entry, line); traced {
			item.InLog, item.Sealed = true, sealed
			f.emit(item)
		}
		if f.stopped {
			return
		}
	}
	if f.items == before {
		f.emit(Item{Err: errors.New("the log holds no trace; a guard leaves them when it is given --card")})
	}
}

func signer(log io.Reader) string {
	for entry, err := range audit.Entries(log) {
		if err == nil {
			return string(entry.Signer)
		}
	}
	return ""
}

func traceOf(entry audit.Entry, line int) (Item, bool) {
	if entry.Type != audit.EventCallDecided {
		return Item{}, false
	}
	var call struct {
		Trace jsontext.Value `json:"trace"`
	}
	if err := strictjson.Unmarshal(entry.Payload, &call); err != nil {
		return Item{Line: line, Err: fmt.Errorf("line %d: its payload: %w", line, err)}, true
	}
	if call.Trace == nil {
		return Item{}, false
	}
	return parse(textfile.Document{Line: line, Data: call.Trace}), true
}

// snapshot is a log that can be read twice, and does not grow in between.
type snapshot struct {
	reader      func() *io.SectionReader
	checkpoints [][]byte
	close       func()
}

func (f *file) snapshot(ctx context.Context, input io.Reader) (*snapshot, error) {
	if info, err := os.Stat(f.path); f.path != "-" && err == nil && info.Mode().IsRegular() {
		log, err := audit.OpenSnapshot(ctx, f.path)
		if err != nil {
			return nil, err
		}
		return &snapshot{log.Reader, log.Checkpoints, func() { log.Close() }}, nil
	}
	spool, err := os.CreateTemp("", "ambit-log-")
	if err != nil {
		return nil, err
	}
	discard := func() { spool.Close(); os.Remove(spool.Name()) }
	size, err := io.Copy(spool, input)
	if err != nil {
		discard()
		return nil, err
	}
	return &snapshot{reader: func() *io.SectionReader { return io.NewSectionReader(spool, 0, size) }, close: discard}, nil
}
