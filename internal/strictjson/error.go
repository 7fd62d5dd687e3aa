package strictjson

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"unicode/utf8"
)

// Error is a fault at a known place in a document.
type Error struct {
	Line, Column int              // from 1; a column counts characters
	Pointer      jsontext.Pointer // the member at fault, if known
	Err          error
}

func (e *Error) Error() string {
	if e.Pointer == "" {
		return fmt.Sprintf("line %d, column %d: %v", e.Line, e.Column, e.Err)
	}
	return fmt.Sprintf("line %d, column %d: %s: %v", e.Line, e.Column, e.Pointer, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// ErrorAt places err at a byte offset of data.
func ErrorAt(data []byte, offset int, err error) *Error {
	before := data[:min(offset, len(data))]
	lineStart := bytes.LastIndexByte(before, '\n') + 1
	return &Error{
		Line:   bytes.Count(before, []byte("\n")) + 1,
		Column: utf8.RuneCount(before[lineStart:]) + 1,
		Err:    err,
	}
}

// locate rewords a decoding error for the document's author. It leaves out the
// offending value, which may be a secret.
func locate(data []byte, err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		cause := syntax.Err
		if len(bytes.TrimSpace(data)) == 0 {
			cause = fmt.Errorf("it is empty: %w", cause)
		} else if errors.Is(cause, io.ErrUnexpectedEOF) {
			cause = fmt.Errorf("the JSON is cut short: %w", cause)
		}
		located := ErrorAt(data, int(syntax.ByteOffset), cause)
		located.Pointer = syntax.JSONPointer
		return located
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		cause := semantic.Err
		if cause == nil {
			cause = fmt.Errorf("want %s, got %s", describeType(semantic.GoType), Describe(semantic.JSONKind))
		} else if semantic.JSONKind == Number && errors.Is(cause, strconv.ErrSyntax) {
			cause = errors.New("want a whole number, written with no point or exponent")
		}
		located := ErrorAt(data, int(semantic.ByteOffset), cause)
		located.Pointer = semantic.JSONPointer
		return located
	}
	return err
}

// Describe names a kind of value for a message, as in "want an object".
func Describe(kind jsontext.Kind) string {
	switch kind {
	case Null:
		return "null"
	case True, False:
		return "true or false"
	case String:
		return "a string"
	case Number:
		return "a number"
	case Array:
		return "a list"
	case Object:
		return "an object"
	default:
		return "nothing"
	}
}

func describeType(t reflect.Type) string {
	if t == nil {
		return "another type"
	}
	if _, ok := reflect.PointerTo(t).MethodByName("UnmarshalText"); ok {
		return Describe(String)
	}
	switch t.Kind() {
	case reflect.Bool:
		return Describe(True)
	case reflect.String:
		return Describe(String)
	case reflect.Slice, reflect.Array:
		return Describe(Array)
	case reflect.Struct, reflect.Map:
		return Describe(Object)
	default:
		return Describe(Number)
	}
}
