//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

// usage is what a job cost. Peak is in bytes, and zero for a job inside this process.
type usage struct {
	Wall, CPU time.Duration
	Peak      int64
}

// The program also runs as its own helpers, named by the first argument.
const (
	meterRole  = "as-meter"
	serverRole = "as-mcp-server"
)

// playRole does not return if this process is a helper.
func playRole() {
	if len(os.Args) < 2 {
		return
	}
	var err error
	switch os.Args[1] {
	case meterRole:
		err = meter(os.Args[2], os.Args[3:])
	case serverRole:
		err = serveMCP(os.Stdin, os.Stdout)
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// meter runs a command and writes its usage to a file. It is a process of its
// own because Linux starts a child's peak memory at its parent's.
func meter(file string, command []string) error {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM)
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Process.Signal(<-signals) }() // it may have ended
	failure := cmd.Wait()
	used := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	peak := used.Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	if complaint, err := os.Stderr.Stat(); err == nil && complaint.Size() == 0 && cmd.ProcessState.ExitCode() == 1 {
		failure = nil // a negative verdict
	}
	return errors.Join(failure, os.WriteFile(file, fmt.Appendf(nil, "%d %d %d", time.Since(start), cpuOf(used), peak), 0o600))
}

func cpuOf(used *syscall.Rusage) time.Duration {
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

// inProcess measures a job that uses the library.
func (l *lab) inProcess(job func()) usage {
	var before, after syscall.Rusage
	runtime.GC()
	start := time.Now()
	l.ok(syscall.Getrusage(syscall.RUSAGE_SELF, &before))
	job()
	l.ok(syscall.Getrusage(syscall.RUSAGE_SELF, &after))
	return usage{Wall: time.Since(start), CPU: cpuOf(&after) - cpuOf(&before)}
}
