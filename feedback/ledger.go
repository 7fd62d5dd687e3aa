package feedback

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"

	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
)

// ErrDamaged means that a file in the .afp folder cannot be read. It is left as it is.
var ErrDamaged = errors.New("damaged, and left as it is")

const (
	submittedFile = "submitted.json"
	discardedFile = "discarded.json"
)

// ledgers say what became of reports, by id.
type ledgers struct {
	submitted map[string]string
	discarded map[string]discard
}

type discard struct {
	Reason string         `json:"reason"`
	At     string         `json:"discarded_at"`
	Other  jsontext.Value `json:",embed"`
}

func (r Router) readLedgers() (ledgers, error) {
	submitted, err := readLedger[string](r.path(submittedFile))
	discarded, alsoErr := readLedger[discard](r.path(discardedFile))
	return ledgers{submitted, discarded}, errors.Join(err, alsoErr)
}

func (l ledgers) settled(id string) bool {
	_, submitted := l.submitted[id]
	_, discarded := l.discarded[id]
	return submitted || discarded
}

func readLedger[Entry any](path string) (map[string]Entry, error) {
	data, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]Entry{}, nil
	}
	if err != nil {
		return nil, err
	}
	var ledger map[string]Entry
	if err = strictjson.Unmarshal(data, &ledger); err == nil && ledger == nil {
		err = errors.New("want an object, got null")
	}
	if err != nil {
		return nil, fmt.Errorf("%s is %w: %w", path, ErrDamaged, err)
	}
	return ledger, nil
}

func writeLedger[Entry any](path string, ledger map[string]Entry) error {
	data, err := json.Marshal(ledger, jsontext.WithIndent("  "), json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return writeFile(path, append(data, '\n'))
}
