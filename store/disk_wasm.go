package store

import (
	"context"
	"errors"
	"fmt"
)

// Disk is not available on WebAssembly, which SQLite is not built for.
type Disk struct{ DataStore }

// Open fails with errors.ErrUnsupported. Use NewMemory, or a host's DataStore.
func Open(_ context.Context, path string) (*Disk, error) {
	return nil, fmt.Errorf("store %s: %w on WebAssembly", path, errors.ErrUnsupported)
}

// Close does nothing.
func (*Disk) Close() error { return nil }
