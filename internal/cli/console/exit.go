package console

import (
	"errors"
	"fmt"
)

// The exit statuses that all commands share.
const (
	StatusFailure = 1 // a negative verdict or unusable input
	StatusUsage   = 2
)

// ExitError ends the command with a status. Err, if any, is printed.
type ExitError struct {
	Status int
	Err    error
}

func (e *ExitError) Error() string {
	if e.Err == nil {
		return fmt.Sprint("exit status ", e.Status)
	}
	return e.Err.Error()
}

func (e *ExitError) Unwrap() error { return e.Err }

// Exit ends a command that has already said why.
func Exit(status int) error { return &ExitError{Status: status} }

// Usagef reports wrong usage.
func Usagef(format string, args ...any) error {
	return &ExitError{StatusUsage, fmt.Errorf(format, args...)}
}

// Report prints a command's error and returns its exit status.
func (c *Console) Report(err error) int {
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[*ExitError](err)
	if !ok {
		exit = &ExitError{StatusFailure, err}
	}
	if exit.Err != nil {
		c.Notef("%v", err)
	}
	return exit.Status
}
