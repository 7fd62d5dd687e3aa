//go:build amd64 || arm64

package confine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// Available reports why Run cannot work here, as far as that shows without trying.
func Available() error { return needLandlock(3, "Linux 6.2") }

func needLandlock(version int, kernel string) error {
	if have, err := ll.LandlockGetABIVersion(); err != nil || have < version {
		return fmt.Errorf("%w: it takes %s or later with Landlock switched on", ErrUnavailable, kernel)
	}
	return nil
}

// Run returns the program's exit status, or 128 plus the signal that ended it. By
// then, everything that the program started is dead.
func Run(ctx context.Context, plan *Plan, stdout, stderr io.Writer) (status int, err error) {
	if err = Available(); err == nil && plan.Network {
		// The host's network comes with its abstract sockets, which only this version fences off.
		err = needLandlock(6, "Linux 6.12, for a process with the network,")
	}
	if err != nil {
		return -1, err
	}
	orders, err := plan.encode()
	if err != nil {
		return -1, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	line, theirs := os.NewFile(uintptr(pair[0]), "lifeline"), os.NewFile(uintptr(pair[1]), "lifeline")
	defer line.Close()

	cmd := exec.CommandContext(ctx, "/proc/self/exe")
	cmd.Args, cmd.Env, cmd.Dir = []string{initName}, []string{}, "/"
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles, cmd.SysProcAttr = stdout, stderr, []*os.File{theirs}, namespaces(plan.Network)
	err = cmd.Start()
	if theirs.Close(); err != nil {
		if ctx.Err() != nil {
			return -1, ctx.Err()
		}
		return -1, fmt.Errorf("%w: cannot enter new user namespaces: %w", ErrUnavailable, err)
	}
	_, _ = line.Write(orders) // if init is gone, the lack of a report says so
	report, _ := io.ReadAll(line)
	err = cmd.Wait()
	if ctx.Err() != nil && err != nil {
		return -1, ctx.Err()
	}
	return statusOf(string(report), cmd.ProcessState)
}

func statusOf(report string, state *os.ProcessState) (int, error) {
	if report == "" {
		return -1, fmt.Errorf("the box ended before its program: %v", state)
	}
	switch kind, text := report[0], report[1:]; kind {
	case reportExited:
		return state.ExitCode(), nil
	case reportExpired:
		return -1, context.DeadlineExceeded
	case reportNotFound:
		return -1, fmt.Errorf("%w in the box: %s", ErrNotFound, text)
	case reportCannotRun:
		return -1, fmt.Errorf("%w: %s", ErrCannotRun, text)
	case reportUnavailable:
		return -1, fmt.Errorf("%w: %s", ErrUnavailable, text)
	default:
		return -1, errors.New("cannot build the box: " + text)
	}
}

func namespaces(network bool) *syscall.SysProcAttr {
	flags := unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	if !network {
		flags |= unix.CLONE_NEWNET
	}
	self := func(id int) []syscall.SysProcIDMap {
		return []syscall.SysProcIDMap{{ContainerID: id, HostID: id, Size: 1}}
	}
	return &syscall.SysProcAttr{
		Cloneflags:  uintptr(flags),
		UidMappings: self(os.Geteuid()),
		GidMappings: self(os.Getegid()),
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN},
		Setsid:      true, // which gives up the controlling terminal
	}
}
