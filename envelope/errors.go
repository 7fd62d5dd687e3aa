package envelope

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ambit/ambit/internal/safetext"
)

// Error is a coded fault, and the body of an ERROR envelope. A code that the
// registry lacks is passed on as it came, with its name.
type Error struct {
	Code    Code   `json:"code"`
	Name    string `json:"name,omitempty"`
	Message string `json:"message,omitempty"`
	TaskID  string `json:"taskId,omitempty"` // the task that has failed, if any

	cause error
}

// Errorf returns an *Error with this code. Its message may be sent to the peer.
func (c Code) Errorf(format string, args ...any) error {
	cause := fmt.Errorf(format, args...)
	return &Error{Code: c, Name: c.Name(), Message: strings.ToValidUTF8(cause.Error(), "\ufffd"), cause: cause}
}

// Error is safe to print, whatever a peer put in the fields.
func (e *Error) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("%.64s %.64s", string(e.Code), e.Name))
	if e.Message != "" {
		text += fmt.Sprintf(": %.1000s", e.Message)
	}
	return safetext.Line(text)
}

// Is matches the error's Code.
func (e *Error) Is(target error) bool { return target == error(e.Code) }

func (e *Error) Unwrap() error { return e.cause }

// ErrorFor is what to tell a peer about err. An error with no code becomes
// ErrInternal, and its text stays private.
func ErrorFor(err error) *Error {
	if coded, ok := errors.AsType[*Error](err); ok {
		clone := *coded
		return &clone
	}
	code, ok := errors.AsType[Code](err)
	if !ok {
		code = ErrInternal
	}
	return &Error{Code: code, Name: code.Name(), cause: err}
}
