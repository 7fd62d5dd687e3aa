// Package mcpwire reads and writes MCP's JSON-RPC messages and their framing,
// keeping the bytes of each message as they came.
package mcpwire

import (
	"encoding/json/jsontext"
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/strictjson"
)

// Stateless is the first revision of MCP with no initialize and no sessions.
// Revisions are dates, so they compare as text.
const Stateless = "2026-07-28"

// Names in a stateless message's _meta.
const (
	MetaVersion      = "io.modelcontextprotocol/protocolVersion"
	MetaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaSubscription = "io.modelcontextprotocol/subscriptionId"
)

// Message is a request, a notification or a response.
type Message struct {
	Raw                             []byte
	Method                          string
	Body, ID, Params, Result, Error strictjson.Value
}

// IsRequest reports whether the message awaits a response.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID.Kind() != strictjson.Absent }

// IsResponse reports whether the message is a result or an error.
func (m *Message) IsResponse() bool { return m.Method == "" }

// Meta is a member of params._meta.
func (m *Message) Meta(name string) strictjson.Value { return m.Params.Get("_meta").Get(name) }

// Parse reads one message and refuses whatever two parsers could read
// differently. The error is an *Error. The message keeps raw.
func Parse(raw []byte) (*Message, error) {
	body, err := strictjson.Parse(raw)
	if err != nil {
		return nil, unreadable(err)
	}
	m, err := envelope(raw, body)
	if err != nil {
		return nil, err
	}
	if err := CheckNames(m.Params); err != nil {
		return nil, Errorf(CodeInvalidParams, "params: %v", err)
	}
	return m, nil
}

// ParseReply is Parse for what a server sends. It tolerates broken Unicode,
// which a JavaScript server writes whenever it cuts a string in the middle of a
// character: Raw keeps it, and the values show U+FFFD.
func ParseReply(raw []byte) (*Message, error) {
	body, err := strictjson.Parse(raw)
	if err != nil && len(raw) <= strictjson.MaxSize {
		if mended, failure := jsontext.AppendFormat(nil, raw, jsontext.AllowInvalidUTF8(true)); failure == nil {
			body, err = strictjson.Parse(mended)
		}
	}
	if err != nil {
		return nil, unreadable(err)
	}
	return envelope(raw, body)
}

func unreadable(err error) *Error {
	if errors.Is(err, strictjson.ErrTooLarge) || errors.Is(err, strictjson.ErrTooDeep) || errors.Is(err, jsontext.ErrDuplicateName) {
		return Errorf(CodeInvalidRequest, "the message is refused: %v", err)
	}
	return Errorf(CodeParse, "the message is not valid JSON: %v", err)
}

func envelope(raw []byte, body strictjson.Value) (*Message, error) {
	if body.Kind() == strictjson.Array {
		return nil, Errorf(CodeInvalidRequest, "batches are refused: send each message on its own")
	}
	if err := CheckNames(body, "jsonrpc", "id", "method", "params", "result", "error"); err != nil {
		return nil, Errorf(CodeInvalidRequest, "%v", err)
	}
	m := &Message{Raw: raw, Body: body}
	var version, method strictjson.Value
	for name, value := range body.Members() {
		switch name {
		case "jsonrpc":
			version = value
		case "method":
			method, m.Method = value, value.Text()
		case "id":
			m.ID = value
		case "params":
			m.Params = value
		case "result":
			m.Result = value
		case "error":
			m.Error = value
		}
	}
	if fault := m.fault(version, method); fault != "" {
		return nil, Errorf(CodeInvalidRequest, "%s", fault)
	}
	return m, nil
}

func (m *Message) fault(version, method strictjson.Value) string {
	hasResult, hasError := m.Result.Kind() != strictjson.Absent, isSet(m.Error)
	switch {
	case version.Kind() != strictjson.String || version.Text() != "2.0":
		return `a message is an object with "jsonrpc": "2.0"`
	case method.Kind() == strictjson.Absent && (!hasResult && !hasError || hasError && isSet(m.Result)):
		return "a message has one of method, result and error"
	case method.Kind() == strictjson.Absent && hasError && !isSet(m.ID):
		return ""
	case (method.Kind() == strictjson.Absent || m.ID.Kind() != strictjson.Absent) && Key(m.ID) == "":
		return "id must be a string or a whole number"
	case method.Kind() == strictjson.Absent:
		return ""
	case hasResult || hasError:
		return "a message has one of method, result and error"
	case method.Kind() != strictjson.String || m.Method == "" || strings.ContainsFunc(m.Method, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "method must be a string of visible ASCII characters"
	case isSet(m.Params) && m.Params.Kind() != strictjson.Object:
		return "params must be an object"
	}
	return ""
}

func isSet(v strictjson.Value) bool {
	return v.Kind() != strictjson.Absent && v.Kind() != strictjson.Null
}

// Key is equal for ids that a peer may take for the same, such as 1 and 1.0,
// and empty for a value that is no id.
func Key(id strictjson.Value) string {
	switch id.Kind() {
	case strictjson.String:
		return `"` + id.Text()
	case strictjson.Number:
		if n, err := strconv.ParseFloat(id.Raw(), 64); err == nil && n == math.Trunc(n) {
			return strconv.FormatFloat(n+0, 'f', 0, 64) // adding zero turns -0 into 0
		}
	}
	return ""
}

// CheckNames refuses an object in which a name differs only in case from
// another, or from one of known. Many decoders ignore case, and would read a
// member that was not the one checked.
func CheckNames(object strictjson.Value, known ...string) error {
	spellings := make(map[string]string, 8)
	for _, name := range known {
		spellings[fold(name)] = name
	}
	for name := range object.Members() {
		folded := fold(name)
		if other, seen := spellings[folded]; seen && other != name {
			return errors.New("the name " + quoted(name) + " differs only in case from " + quoted(other))
		}
		spellings[folded] = name
	}
	return nil
}

// fold also drops what follows a NUL, where a C decoder stops.
func fold(name string) string {
	name, _, _ = strings.Cut(name, "\x00")
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, name)
}

func quoted(text string) string { return strconv.Quote(safetext.Shorten(text, 80)) }
