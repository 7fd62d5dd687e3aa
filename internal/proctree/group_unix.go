//go:build unix

package proctree

import (
	"io"
	"os/exec"
	"strconv"
	"syscall"
)

type group struct {
	id       int
	watchdog *exec.Cmd
	lifeline io.Closer
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = !cmd.SysProcAttr.Setsid // a new session is a new group already
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g := &group{id: cmd.Process.Pid}
	g.watch()
	return g, nil
}

// watch covers the one exit that runs no code, SIGKILL: a shell waits on a pipe
// that only this process holds. An image with no shell goes without, since its
// processes end with the container.
func (g *group) watch() {
	watchdog := exec.Command("/bin/sh", "-c", `read -r line; kill -s KILL -- "-$1"`, "ambit-watchdog", strconv.Itoa(g.id))
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	watchdog.Env = []string{}
	lifeline, err := watchdog.StdinPipe()
	if err == nil && watchdog.Start() == nil {
		g.watchdog, g.lifeline = watchdog, lifeline
	}
}

func (g *group) terminate() { _ = syscall.Kill(-g.id, syscall.SIGTERM) }

func (g *group) kill() { _ = syscall.Kill(-g.id, syscall.SIGKILL) }

func (g *group) release() {
	g.kill()
	if g.watchdog != nil {
		_ = g.watchdog.Process.Kill()
		_ = g.watchdog.Wait()
		_ = g.lifeline.Close()
	}
}
