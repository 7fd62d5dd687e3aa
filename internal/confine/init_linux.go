//go:build amd64 || arm64

package confine

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const initName = "ambit-box-init"

// The first byte of init's one report.
const (
	reportExited byte = iota + 1
	reportExpired
	reportNotFound
	reportCannotRun
	reportUnavailable
	reportBroken
)

func init() {
	if len(os.Args) == 1 && os.Args[0] == initName && os.Getpid() == 1 {
		supervise(os.NewFile(3, "lifeline"))
	}
}

// supervise is process 1 of a box. It never returns.
func supervise(line *os.File) {
	end := func(kind byte, status int, detail any) {
		_, _ = fmt.Fprintf(line, "%c%v", kind, detail)
		syscall.Exit(status)
	}
	orders := bufio.NewReader(line)
	plan, err := decode(orders)
	if err != nil {
		end(reportBroken, 1, err)
	}
	go func() {
		_, _ = orders.ReadByte() // returns when the parent dies, however it does
		syscall.Exit(1)
	}()
	time.AfterFunc(plan.Lifetime, func() { end(reportExpired, 1, "") })

	if err := isolate(plan); err != nil {
		end(reportUnavailable, 1, err)
	}
	if err := buildRoot(plan); err != nil {
		end(reportBroken, 1, err)
	}
	started := make(chan int)
	go func() {
		// The restrictions are this thread's alone, and it ends with the goroutine.
		// Process 1 stays outside them, where the program can neither trace nor signal it.
		runtime.LockOSThread()
		if err := restrictThread(plan); err != nil {
			end(reportUnavailable, 1, err)
		}
		pid, err := start(plan)
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			end(reportNotFound, 1, plan.Argv[0])
		} else if err != nil {
			end(reportCannotRun, 1, err)
		}
		started <- pid
	}()
	end(reportExited, reap(<-started), "")
}

// isolate cuts what namespaces leave attached.
func isolate(plan *Plan) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("user namespaces may not mount here: %w", err)
	}
	err := errors.Join(
		unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC),
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0),
		unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}),
		unix.Sethostname([]byte("localhost")),
	)
	if err != nil || plan.Network {
		return err
	}
	return raiseLoopback()
}

// raiseLoopback lets the box's processes reach each other. It is not the host's loopback.
func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

func start(plan *Plan) (pid int, err error) {
	for _, entry := range plan.Env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			err = os.Setenv("PATH", path)
		}
	}
	if err != nil {
		return 0, err
	}
	program, err := exec.LookPath(plan.Argv[0])
	if err != nil {
		return 0, err
	}
	// The inherited one lies on the host's mount, where root could change its mode.
	null, err := unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	return syscall.ForkExec(program, plan.Argv, &syscall.ProcAttr{
		Env: plan.Env, Files: []uintptr{uintptr(null), 1, 2}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
}

// reap collects orphans until the program itself ends.
func reap(program int) int {
	for {
		var status unix.WaitStatus
		switch pid, err := unix.Wait4(-1, &status, 0, nil); {
		case err != nil && !errors.Is(err, unix.EINTR):
			return 1
		case pid != program:
		case status.Signaled():
			return 128 + int(status.Signal())
		default:
			return status.ExitStatus()
		}
	}
}
