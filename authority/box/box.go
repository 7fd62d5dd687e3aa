// Package box runs an agent's processes and other actions under a guard, and gives a
// Ledger receipt for each.
//
// On Linux the kernel confines a process to its workspace, the system's programs and
// the folders that the contract grants. Elsewhere a Box runs no process unless its
// Config says Unconfined. A callback is decided, timed and recorded, but never confined.
//
// To confine a process, a Box starts the calling binary again, and takes over before
// main. There is nothing to set up, but other packages' init functions may run first.
package box

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/confine"
)

// The defaults of a Config.
const (
	DefaultTimeout   = 30 * time.Second
	DefaultMaxOutput = 1 << 20
)

// Why an action did not run, or failed. A time-out is context.DeadlineExceeded, and a
// decision against an action is a *guard.BlockedError.
var (
	ErrNoConfinement = confine.ErrUnavailable
	ErrNotFound      = confine.ErrNotFound
	ErrCannotRun     = confine.ErrCannotRun
	ErrBoundary      = errors.New("the box cannot hold to the contract")
	ErrTrespass      = errors.New("the process made a path that it may not write")
	ErrExit          = errors.New("the process failed")
	ErrClosed        = errors.New("the box is closed")
)

// Config sets up a Box. The zero value is confined, in a temporary workspace.
type Config struct {
	// Workspace is a folder that processes may read and write, as far as the contract
	// does not restrict it. By default it is a new one, which Close removes.
	Workspace string
	// Env is added to a process's PATH, HOME and TMPDIR. Nothing is inherited.
	Env map[string]string
	// Timeout bounds each action.
	Timeout time.Duration
	// MaxOutput is how many bytes are kept of each of a process's two streams.
	MaxOutput int
	// Offline blocks network actions and cuts processes off, whatever the contract grants.
	Offline bool
	// Unconfined runs processes with all of this user's access to files and the network.
	Unconfined bool

	// AgentName and Framework go in receipts.
	AgentName, Framework string
}

// Box runs the actions of one agent. It is safe for concurrent use.
type Box struct {
	guard  *guard.Guard
	config Config

	running   sync.WaitGroup
	mu        sync.Mutex
	closed    bool
	workspace string
	summary   Summary
	tools     []authority.LedgerTool
	policy    authority.LedgerPolicy
	failures  []authority.LedgerError
	approved  bool
}

// New returns a box whose actions g decides and logs. Close it before g.
func New(g *guard.Guard, config Config) (*Box, error) {
	if g == nil {
		return nil, errors.New("a box needs a guard")
	}
	if config.Timeout < 0 || config.MaxOutput < 0 {
		return nil, errors.New("a box's time-out and cap on output cannot be negative")
	}
	for name, value := range config.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return nil, fmt.Errorf("%q cannot be set in an environment", name)
		}
	}
	config.Timeout, config.MaxOutput = cmp.Or(config.Timeout, DefaultTimeout), cmp.Or(config.MaxOutput, DefaultMaxOutput)
	config.Env = maps.Clone(config.Env)
	b := &Box{guard: g, config: config}
	b.summary = Summary{BoxID: authority.NewID("box"), AgentID: g.AgentID(), ContractID: g.Grant().ID(), StartedAt: authority.InstantOf(g.Now())}
	if config.Workspace != "" {
		var err error
		if b.workspace, err = realFolder(config.Workspace); err != nil {
			return nil, fmt.Errorf("workspace: %w", err)
		}
	}
	return b, nil
}

// Workspace returns the folder in which processes work, making it on first use.
func (b *Box) Workspace() (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return "", ErrClosed
	}
	if b.workspace == "" {
		made, err := os.MkdirTemp("", "ambit-box-")
		if err != nil {
			return "", err
		}
		if b.workspace, err = realFolder(made); err != nil {
			return "", err
		}
	}
	return b.workspace, nil
}

// enter counts an action as running, so that Close waits for it.
func (b *Box) enter() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return ErrClosed
	}
	b.running.Add(1)
	return nil
}

// Close waits for running actions, and removes the workspace unless the caller supplied it.
func (b *Box) Close() error {
	b.mu.Lock()
	again := b.closed
	b.closed = true
	b.mu.Unlock()
	b.running.Wait()
	if again || b.config.Workspace != "" || b.workspace == "" || os.RemoveAll(b.workspace) == nil {
		return nil
	}
	// A process may leave folders that their owner cannot empty.
	_ = filepath.WalkDir(b.workspace, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what this leaves
		}
		return nil
	})
	return os.RemoveAll(b.workspace)
}

func realFolder(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", path)
	}
	return path, nil
}

// within reports whether a clean path is folder or lies in it.
func within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(folder[len(folder)-1]))
}
