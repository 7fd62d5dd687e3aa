// Package proctree runs a program so that it and everything it starts end
// together, even if this process is killed.
//
// On Unix the tree is a process group, which a descendant can leave on purpose
// with setsid. On Windows it is a job object.
package proctree

import (
	"os/exec"
	"sync"
	"time"
)

// Tree is a running program and its descendants.
type Tree struct {
	mu     sync.Mutex
	group  *group // nil once the tree is gone, when its id may be reused
	exited chan struct{}
	err    error
}

// Start starts cmd, keeping whatever its SysProcAttr already asks for. When the
// program exits, what it left behind is killed. The caller must not Wait on cmd.
func Start(cmd *exec.Cmd) (*Tree, error) {
	if cmd.WaitDelay == 0 {
		cmd.WaitDelay = time.Second // a descendant may hold the pipes open
	}
	group, err := startGroup(cmd)
	if err != nil {
		return nil, err
	}
	t := &Tree{group: group, exited: make(chan struct{})}
	go func() {
		t.err = cmd.Wait()
		t.mu.Lock()
		defer t.mu.Unlock()
		group.release()
		t.group = nil
		close(t.exited)
	}()
	return t, nil
}

// Done is closed once the program has exited and its descendants are killed.
func (t *Tree) Done() <-chan struct{} { return t.exited }

// Wait waits for Done and returns what exec.Cmd.Wait returned.
func (t *Tree) Wait() error {
	<-t.exited
	return t.err
}

// Stop asks the whole tree to end, kills it after grace, and waits. Windows has
// no way to ask, so there it kills at once.
func (t *Tree) Stop(grace time.Duration) {
	t.whileAlive((*group).terminate)
	select {
	case <-t.exited:
	case <-time.After(grace):
		t.whileAlive((*group).kill)
		<-t.exited
	}
}

func (t *Tree) whileAlive(act func(*group)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.group != nil {
		act(t.group)
	}
}
