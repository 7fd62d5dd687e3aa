package authority

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"

	"github.com/ambit/ambit/internal/strictjson"
)

// Request is one call that an agent wants to make.
type Request struct {
	AgentID  string    `json:"agentId"`
	Resource string    `json:"resource"`
	Action   string    `json:"action"`
	Input    Arguments `json:"input,omitzero"`

	// Dir is the tool's working folder, if the host knows it. Without it the
	// gate cannot tell where a relative path leads. It is no part of the digest.
	Dir string `json:"-"`
}

// ParseRequest reads {"resource", "action", "input"?, "agentId"?}.
func ParseRequest(data []byte) (Request, error) {
	var r Request
	object, err := strictjson.Parse(data)
	if err != nil {
		return r, fmt.Errorf("%w: %w", ErrInvalidRequest, err)
	}
	for name, v := range object.Members() {
		switch name {
		case "agentId":
			r.AgentID, err = stringOf(v)
		case "resource":
			r.Resource, err = stringOf(v)
		case "action":
			r.Action, err = stringOf(v)
		case "input":
			if r.Input, err = argumentsOf(v); err != nil {
				return Request{}, err
			}
		default:
			err = unknownWord("member", name, []string{"resource", "action", "input", "agentId"})
		}
		if err != nil {
			return Request{}, fmt.Errorf("%w: %w", ErrInvalidRequest, strictjson.ErrorAt(data, v.Offset(), err))
		}
	}
	if r.Resource == "" || r.Action == "" {
		return Request{}, fmt.Errorf(`%w: want an object with a "resource" and an "action"`, ErrInvalidRequest)
	}
	return r, nil
}

// Canonical is the request in RFC 8785 form, but with each number as written.
func (r Request) Canonical() []byte {
	out := appendMember(make([]byte, 0, 128+len(r.Input.object.Raw())), `{"action":`, r.Action)
	out = appendMember(out, `,"agentId":`, r.AgentID)
	if !r.Input.IsZero() {
		out = r.Input.object.AppendExact(append(out, `,"input":`...))
	}
	return append(appendMember(out, `,"resource":`, r.Resource), '}')
}

// appendMember replaces invalid UTF-8, for which the gate denies a request.
func appendMember(out []byte, name, text string) []byte {
	out, _ = jsontext.AppendQuote(append(out, name...), text)
	return out
}

// Digest is the SHA-256 of Canonical, in hex: the protocol's actionDigest.
func (r Request) Digest() string { return sha256Hex(r.Canonical()) }

func sha256Hex(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// compactJSON encodes a value of this package on one line, members in order.
func compactJSON(v any) ([]byte, error) { return json.Marshal(v, json.Deterministic(true)) }
