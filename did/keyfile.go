package did

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"

	"github.com/ambit/ambit/internal/safefile"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
)

const keyFormat = "ambit-key/1"

type keyFile struct {
	Format string `json:"format"`
	Seed   []byte `json:"seed"`
}

// readOrCreateKeyFile returns the stored seed, storing fresh if there is none.
// Of several processes that race to create it, all get the winner's.
func readOrCreateKeyFile(folder, agentType string, fresh []byte) ([]byte, error) {
	path := filepath.Join(folder, agentType+".json")
	if seed, err := readKeyFile(path); !errors.Is(err, fs.ErrNotExist) {
		return seed, err
	}
	data, err := json.Marshal(keyFile{keyFormat, fresh})
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	if err := safefile.Create(path, append(data, '\n')); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return readKeyFile(path)
}

func readKeyFile(path string) ([]byte, error) {
	data, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	var file keyFile
	switch err := strictjson.Unmarshal(data, &file); {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case file.Format != keyFormat:
		return nil, fmt.Errorf("%s: has format %q, and this release reads %q", path, file.Format, keyFormat)
	case len(file.Seed) != ed25519.SeedSize:
		return nil, fmt.Errorf("%s: the key is damaged; restore the file from a backup", path)
	}
	return file.Seed, nil
}
