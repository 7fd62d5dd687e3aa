package mcpwire

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strings"

	"github.com/ambit/ambit/internal/strictjson"
)

// JSON-RPC error codes: the standard's, MCP's, and Ambit's own CodeRefused.
const (
	CodeParse          = -32700
	CodeInvalidRequest = -32600
	CodeNoMethod       = -32601
	CodeInvalidParams  = -32602
	CodeInternal       = -32603
	CodeTimeout        = -32001
	CodeRefused        = -32010
	CodeHeaderMismatch = -32020
	CodeNoCapability   = -32021
	CodeNoVersion      = -32022
)

// Error is a JSON-RPC error.
type Error struct {
	Code    int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an Error.
func Errorf(code int, format string, args ...any) *Error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

// Quote is text as a JSON string.
func Quote(text string) string {
	out, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
	return string(out)
}

// Failure is the response that reports err, as an internal error unless it is an *Error.
func Failure(id strictjson.Value, err error) []byte {
	code, to := CodeInternal, id.Raw()
	if known, ok := errors.AsType[*Error](err); ok {
		code = known.Code
	}
	if to == "" {
		to = "null"
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, to, code, Quote("ambit: "+err.Error()))
}

// Success is the response that carries result, which is JSON.
func Success(id strictjson.Value, result string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`, id.Raw(), result)
}

// Request is a request with a string id. params is JSON.
func Request(id, method, params string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"method":%s,"params":%s}`, Quote(id), Quote(method), params)
}

// Cancellation withdraws the request whose id is the JSON given.
func Cancellation(id, reason string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s,"reason":%s}}`, id, Quote(reason))
}

// Set returns the JSON of object with the member at path set to value, or
// removed if value is empty. Every other value keeps its bytes.
func Set(object strictjson.Value, value string, path ...string) string {
	if len(path) > 1 {
		value = Set(object.Get(path[0]), value, path[1:]...)
	}
	var members []string
	for name, old := range object.Members() {
		if name != path[0] {
			members = append(members, Quote(name)+":"+old.Raw())
		}
	}
	if value != "" {
		members = append(members, Quote(path[0])+":"+value)
	}
	return "{" + strings.Join(members, ",") + "}"
}

// With returns a copy of the message with one member Set.
func (m *Message) With(value string, path ...string) (*Message, error) {
	return ParseReply([]byte(Set(m.Body, value, path...)))
}
