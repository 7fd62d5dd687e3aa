package mcpwire

import (
	"encoding/base64"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/ambit/ambit/internal/strictjson"
)

// The headers of streamable HTTP.
const (
	HeaderSession = "Mcp-Session-Id"
	HeaderVersion = "Mcp-Protocol-Version"
	headerMethod  = "Mcp-Method"
	headerName    = "Mcp-Name"
	headerParam   = "Mcp-Param-"

	encodedStart, encodedEnd = "=?base64?", "?="
)

// mirror is a header that repeats a value of the body, for gateways to route by.
type mirror struct {
	header string
	value  strictjson.Value
}

func (m *Message) mirrors() []mirror {
	mirrors := []mirror{{headerMethod, m.Body.Get("method")}}
	switch m.Method {
	case "tools/call", "prompts/get":
		return append(mirrors, mirror{headerName, m.Params.Get("name")})
	case "resources/read":
		return append(mirrors, mirror{headerName, m.Params.Get("uri")})
	case "tasks/get", "tasks/update", "tasks/cancel":
		return append(mirrors, mirror{headerName, m.Params.Get("taskId")})
	}
	return mirrors
}

// argumentMirrors follows the x-mcp-header marks in a tool's input schema.
func argumentMirrors(schema, arguments strictjson.Value) (mirrors []mirror) {
	for name, property := range schema.Get("properties").Members() {
		mark := property.Get("x-mcp-header")
		if mark.Kind() == strictjson.String && httpguts.ValidHeaderFieldName(mark.Text()) {
			mirrors = append(mirrors, mirror{headerParam + mark.Text(), arguments.Get(name)})
		} else if strings.Contains(property.Raw(), "x-mcp-header") {
			mirrors = append(mirrors, argumentMirrors(property, arguments.Get(name))...)
		}
	}
	return mirrors
}

// SetHeaders writes the headers that a stateless message needs. schema is the
// input schema of the tool that it calls, if any.
func SetHeaders(header http.Header, m *Message, schema strictjson.Value) {
	for _, mirror := range append(m.mirrors(), argumentMirrors(schema, m.Params.Get("arguments"))...) {
		if isSet(mirror.value) {
			header.Set(mirror.header, encodeHeader(mirror.value.Text()))
		}
	}
}

// CheckHeaders refuses a message whose headers say something else than its
// body, or that lacks a header its revision requires.
func CheckHeaders(header http.Header, m *Message) error {
	for _, name := range []string{HeaderVersion, HeaderSession} {
		if len(header.Values(name)) > 1 {
			return Errorf(CodeHeaderMismatch, "the %s header is given twice", name)
		}
	}
	version, inBody := header.Get(HeaderVersion), m.Meta(MetaVersion)
	if inBody.Kind() == strictjson.String && inBody.Text() != version {
		return Errorf(CodeHeaderMismatch, "the %s header does not match the revision in _meta", HeaderVersion)
	}
	return checkMirrors(header, m.mirrors(), m.IsRequest())
}

// CheckArgumentHeaders is CheckHeaders for the arguments that a tool's input
// schema repeats in headers.
func CheckArgumentHeaders(header http.Header, m *Message, schema strictjson.Value) error {
	return checkMirrors(header, argumentMirrors(schema, m.Params.Get("arguments")), true)
}

func checkMirrors(header http.Header, mirrors []mirror, isRequest bool) error {
	required := isRequest && header.Get(HeaderVersion) >= Stateless
	for _, mirror := range mirrors {
		switch values := header.Values(mirror.header); {
		case len(values) == 0 && required && isSet(mirror.value) && mirror.value.Text() != "":
			return Errorf(CodeHeaderMismatch, "the %s header is missing", mirror.header)
		case len(values) > 1 || len(values) == 1 && !agrees(values[0], mirror.value):
			return Errorf(CodeHeaderMismatch, "the %s header does not match the body", mirror.header)
		}
	}
	return nil
}

func agrees(header string, value strictjson.Value) bool {
	if isEncoded(header) {
		decoded, err := base64.StdEncoding.DecodeString(header[len(encodedStart) : len(header)-len(encodedEnd)])
		if err != nil {
			return false
		}
		header = string(decoded)
	}
	if value.Kind() == strictjson.Number && header != value.Raw() {
		number, err := strictjson.Canonical([]byte(value.Raw()))
		inHeader, failure := strictjson.Canonical([]byte(header))
		return err == nil && failure == nil && string(number) == string(inHeader)
	}
	return isSet(value) && header == value.Text()
}

func isEncoded(text string) bool {
	rest, ok := strings.CutPrefix(text, encodedStart)
	return ok && strings.HasSuffix(rest, encodedEnd)
}

func encodeHeader(text string) string {
	if isEncoded(text) || strings.Trim(text, " ") != text || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return encodedStart + base64.StdEncoding.EncodeToString([]byte(text)) + encodedEnd
	}
	return text
}
