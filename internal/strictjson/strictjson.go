// Package strictjson is Ambit's one JSON reader and canonical form.
//
// It refuses whatever two parsers could read differently: duplicate names,
// invalid UTF-8, lone surrogates and trailing data. It also enforces the stated
// limits on size and depth, and its errors give a line and a column.
package strictjson

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
)

// The stated limits on a message or document.
const (
	MaxSize  = 64 << 20
	MaxDepth = 128
)

// Refusals past the stated limits.
var (
	ErrTooLarge = fmt.Errorf("larger than the limit of %d MiB", MaxSize>>20)
	ErrTooDeep  = fmt.Errorf("nested deeper than the limit of %d levels", MaxDepth)
)

// Validate reports why data is not exactly one strict JSON value.
func Validate(data []byte) error {
	if err := checkLimits(data); err != nil {
		return err
	}
	if jsontext.Value(data).IsValid() {
		return nil
	}
	var discard jsontext.Value
	return locate(data, json.Unmarshal(data, &discard))
}

// Unmarshal decodes data into out and ignores unknown members.
func Unmarshal(data []byte, out any, options ...json.Options) error {
	if err := checkLimits(data); err != nil {
		return err
	}
	return locate(data, json.Unmarshal(data, out, options...))
}

// UnmarshalClosed is Unmarshal for documents in which an unknown member is an error.
func UnmarshalClosed(data []byte, out any) error {
	return Unmarshal(data, out, json.RejectUnknownMembers(true))
}

func checkLimits(data []byte) error {
	if len(data) > MaxSize {
		return ErrTooLarge
	}
	if len(data) <= MaxDepth || bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) <= MaxDepth {
		return nil
	}
	if _, tooDeepAt := nesting(view(data)); tooDeepAt >= 0 {
		return ErrorAt(data, tooDeepAt, ErrTooDeep)
	}
	return nil
}

// Unclosed is how many more lists and objects a line of JSON opens than it closes.
func Unclosed(line []byte) int {
	depth, _ := nesting(view(line))
	return depth
}

// nesting returns the depth at the end of text, and where it first passes MaxDepth, or -1.
func nesting(text string) (depth, tooDeepAt int) {
	tooDeepAt = -1
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = EndOfString(text, i) - 1
		case '[', '{':
			if depth++; depth > MaxDepth && tooDeepAt < 0 {
				tooDeepAt = i
			}
		case ']', '}':
			depth--
		}
	}
	return depth, tooDeepAt
}
