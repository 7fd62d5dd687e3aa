package control

import (
	"fmt"
	"net/http"

	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/secrets"
)

// Error is a refused request. Its Code is stable; docs/control-plane.md lists them.
type Error struct {
	Status int    `json:"-"`
	Code   string `json:"error"`
	Detail string `json:"detail,omitempty"` // where a document is at fault, for a person
}

func (e *Error) Error() string {
	if e.Detail == "" {
		return fmt.Sprintf("%d %s", e.Status, e.Code)
	}
	return fmt.Sprintf("%d %s: %s", e.Status, e.Code, e.Detail)
}

// Is matches on the code: errors.Is(err, &Error{Code: "contract_not_found"}).
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && other.Code == e.Code
}

func badRequest(code string) *Error   { return &Error{Status: http.StatusBadRequest, Code: code} }
func unauthorized(code string) *Error { return &Error{Status: http.StatusUnauthorized, Code: code} }
func forbidden(code string) *Error    { return &Error{Status: http.StatusForbidden, Code: code} }
func notFound(code string) *Error     { return &Error{Status: http.StatusNotFound, Code: code} }

// because adds a cause that lies in the caller's own document.
func (e *Error) because(cause error) *Error {
	const longest = 1000
	e.Detail = safetext.Shorten(secrets.Redact(cause.Error()), longest)
	return e
}
