// Package home is the layout of the folder in which Ambit keeps its state.
package home

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/did"
)

// The agent types of a home's keys. They are separate so that the key that
// speaks for the agent can neither approve its calls nor write its log.
const (
	Guard    = "GUARD"    // signs the log and its checkpoints
	Operator = "OPERATOR" // signs approvals and contracts
	Agent    = "AGENT"    // the guarded agent
)

// Home is a folder of state.
type Home struct {
	Dir  string // absolute
	Keys *did.Keyring
}

// At names a home without touching the disk.
func At(dir string) (*Home, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	return &Home{dir, did.NewFileProvider(filepath.Join(dir, "keys"))}, nil
}

// Create makes the folder, private to the user, unless it exists.
func (h *Home) Create() error {
	if err := os.MkdirAll(h.Dir, 0o700); err != nil {
		return fmt.Errorf("create the home: %w", err)
	}
	return nil
}

// Signer returns one of the home's identities, making it on first use.
func (h *Home) Signer(ctx context.Context, agentType string) (*did.Signer, error) {
	return did.NewSigner(ctx, h.Keys, agentType)
}

// Log is the path of the audit log.
func (h *Home) Log() string { return filepath.Join(h.Dir, "audit.jsonl") }

// OpenLog opens the audit log for writing, with the guard's key.
func (h *Home) OpenLog(ctx context.Context) (*audit.Log, error) {
	signer, err := h.Signer(ctx, Guard)
	if err != nil {
		return nil, err
	}
	return audit.Open(ctx, h.Log(), signer)
}

// State is the path of the embedded database.
func (h *Home) State() string { return filepath.Join(h.Dir, "state.db") }
