package did

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"

	"github.com/ambit/ambit/internal/safefile"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
)

const keyFormat = "ambit-key/1"

type keyFile struct {
	Format string `json:"format"`
	Seed   []byte `json:"seed"`
	// A rotated key carries its whole history, so older files can be destroyed.
	Record *Record `json:"record,omitempty"`
}

// keyFolder holds TYPE.json for a first key and TYPE.N.json for the key after N
// rotations. The empty folder stores nothing.
type keyFolder string

func keyFileName(agentType string, rotations int) string {
	if rotations == 0 {
		return agentType + ".json"
	}
	return agentType + "." + strconv.Itoa(rotations) + ".json"
}

func (f keyFolder) newest(agentType string) (rotations int, found bool, err error) {
	if f == "" {
		return 0, false, nil
	}
	files, err := os.ReadDir(string(f))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, false, err
	}
	for _, file := range files {
		n, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(file.Name(), agentType+"."), ".json"))
		if file.Name() == keyFileName(agentType, n) {
			rotations, found = max(rotations, n), true
		}
	}
	return rotations, found, nil
}

func (f keyFolder) create(record Record, seed []byte) error {
	if f == "" {
		return nil
	}
	file := keyFile{Format: keyFormat, Seed: seed}
	if len(record.Rotations) > 0 {
		file.Record = &record
	}
	data, err := json.Marshal(file)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	name := keyFileName(record.DID.AgentType(), len(record.Rotations))
	return safefile.Create(filepath.Join(string(f), name), append(data, '\n'))
}

// read returns the record of a stored key, whose seed it hands to hold.
func (f keyFolder) read(agentType string, rotations int, hold func(seed []byte) PublicKey) (Record, error) {
	path := filepath.Join(string(f), keyFileName(agentType, rotations))
	data, err := textfile.Read(path)
	if err != nil {
		return Record{}, err
	}
	damaged := fmt.Errorf("%s: the key is damaged; restore the file from a backup", path)
	var file keyFile
	switch err := strictjson.Unmarshal(data, &file); {
	case err != nil:
		return Record{}, fmt.Errorf("%s: %w", path, err)
	case file.Format != keyFormat:
		return Record{}, fmt.Errorf("%s: has format %q, and this release reads %q", path, file.Format, keyFormat)
	case len(file.Seed) != ed25519.SeedSize:
		return Record{}, damaged
	}
	key := hold(file.Seed)
	if rotations == 0 && file.Record == nil {
		id, err := New(agentType, key)
		return Record{DID: id, Key: key}, err
	}
	record := file.Record
	if record == nil || record.Key != key || record.DID.AgentType() != agentType ||
		len(record.Rotations) != rotations || record.Validate() != nil {
		return Record{}, damaged
	}
	return *record, nil
}
