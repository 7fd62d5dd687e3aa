package learn

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/internal/strictjson"
)

const (
	pieceSize  = 2 << 20
	bufferSize = 64 << 10
)

// Read is evaluate.Read for Learn, which does not need a session whole: a guard's
// log comes in pieces, so its length costs no memory. It stops at the first error.
func Read(name string, r io.Reader) iter.Seq2[evaluate.Trace, error] {
	return func(yield func(evaluate.Trace, error) bool) {
		buffered := bufio.NewReaderSize(r, bufferSize)
		if !isLog(buffered) {
			evaluate.Read(name, buffered)(yield)
			return
		}
		var piece []byte
		for lines, more := 0, true; more; lines += bytes.Count(piece, []byte("\n")) {
			var err error
			if piece, err = nextPiece(buffered, piece[:0]); err != nil && !errors.Is(err, io.EOF) {
				yield(evaluate.Trace{}, fmt.Errorf("%s: %w", name, err))
				return
			}
			more = readPiece(name, piece, lines, yield) && err == nil
		}
	}
}

func isLog(r *bufio.Reader) bool {
	start, _ := r.Peek(bufferSize) // a read that fails here fails again
	first, _, whole := bytes.Cut(start, []byte("\n"))
	if !whole { // the first entry holds a contract, which may be long
		return bytes.HasPrefix(start, []byte(`{"entryId":`)) || bytes.Contains(first, []byte(`"eventType":"`+audit.EventContractLoaded+`"`))
	}
	_, err := audit.ParseEntry(first)
	return err == nil
}

// nextPiece reads whole lines, up to one that is past the limit on a document.
func nextPiece(r *bufio.Reader, piece []byte) ([]byte, error) {
	for {
		part, err := r.ReadSlice('\n')
		switch piece = append(piece, part...); {
		case len(piece) > pieceSize+strictjson.MaxSize:
			return nil, fmt.Errorf("a line is %w", strictjson.ErrTooLarge)
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil || len(piece) >= pieceSize:
			return piece, err
		}
	}
}

func readPiece(name string, piece []byte, linesBefore int, yield func(evaluate.Trace, error) bool) bool {
	if len(bytes.TrimSpace(piece)) == 0 {
		return true
	}
	for trace, err := range evaluate.Read(name, bytes.NewReader(piece)) {
		switch trace.Source.Line += linesBefore; {
		case errors.Is(err, evaluate.ErrNoSteps):
		case err != nil:
			yield(trace, faultIn(name, piece, linesBefore, err))
			return false
		case !yield(trace, nil):
			return false
		}
	}
	return true
}

// faultIn reads a piece again behind blank lines, so that the error has its line in the file.
func faultIn(name string, piece []byte, linesBefore int, fault error) error {
	for _, err := range evaluate.Read(name, io.MultiReader(bytes.NewReader(bytes.Repeat([]byte("\n"), linesBefore)), bytes.NewReader(piece))) {
		if err != nil {
			return err
		}
	}
	return fault
}
