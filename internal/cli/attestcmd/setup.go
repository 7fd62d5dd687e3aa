package attestcmd

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/attest"
	"github.com/ambit/ambit/internal/safefile"
)

type keyFiles struct {
	Pin       attest.Pin `json:"pin"`
	Proving   string     `json:"provingKey"`
	Verifying string     `json:"verifyingKey"`
}

func (c *cli) setup() *cobra.Command {
	return &cobra.Command{
		Use:   "setup FOLDER",
		Short: "Make keys on this machine, and print their pin",
		Long: `Make proving.key and verifying.key in a folder, and print their pin.

Whoever runs this could forge proofs under these keys, so a verifier runs it for its own
use and hands proving.key to members. For keys that several verifiers trust, hold a ceremony.`,
		Example: "  ambit attest setup keys",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			files, err := prepareKeyFiles(args[0])
			if err != nil {
				return err
			}
			c.Notef("compiling the circuit and making keys")
			key, err := attest.Setup(command.Context())
			if err != nil {
				return err
			}
			if err := c.writeKeys(files, key); err != nil {
				return err
			}
			return c.report(files.Pin, files)
		},
	}
}

// prepareKeyFiles fails before the slow work, if the keys would have nowhere to go.
func prepareKeyFiles(folder string) (*keyFiles, error) {
	files := &keyFiles{Proving: filepath.Join(folder, "proving.key"), Verifying: filepath.Join(folder, "verifying.key")}
	for _, path := range []string{files.Proving, files.Verifying} {
		if _, err := os.Lstat(path); err == nil {
			return nil, fmt.Errorf("%s: %w; keys are never overwritten, so choose another folder", path, fs.ErrExist)
		}
	}
	return files, os.MkdirAll(folder, 0o700)
}

func (c *cli) writeKeys(files *keyFiles, key *attest.ProvingKey) error {
	if err := safefile.Create(files.Proving, key.Bytes()); err != nil {
		return err
	}
	if err := safefile.Create(files.Verifying, key.VerifyingKey().Bytes()); err != nil {
		return err
	}
	files.Pin = key.VerifyingKey().Pin()
	c.Notef("wrote %s and %s", files.Proving, files.Verifying)
	return nil
}
