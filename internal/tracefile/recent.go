package tracefile

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/trace"
)

// Recent returns a card's traces from the last entries of a log, oldest first, at
// a cost that does not grow with the log. It verifies nothing, and passes over
// what it cannot read.
func Recent(ctx context.Context, logPath, cardID string) (traces []*trace.Trace, err error) {
	entriesLeft, bytesLeft := 48, 1<<20
	log, err := audit.OpenSnapshot(ctx, logPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer log.Close()
	for entry, unreadable := range log.Backward() {
		if item, _ := traceOf(entry, 0); unreadable == nil && item.Trace != nil && item.Trace.CardID == cardID {
			traces = append(traces, item.Trace)
		}
		if entriesLeft, bytesLeft = entriesLeft-1, bytesLeft-len(entry.Line); entriesLeft == 0 || bytesLeft <= 0 {
			break
		}
	}
	slices.Reverse(traces)
	return traces, nil
}
