package authority

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"

	"github.com/ambit/ambit/internal/strictjson"
)

// ErrInvalidRequest marks a request, or arguments, that cannot be read.
var ErrInvalidRequest = errors.New("invalid request")

// Arguments is the input of a call: one strict JSON object, with the text of
// its numbers intact. It is immutable. The zero value is no input at all.
type Arguments struct {
	object  strictjson.Value
	members []member
}

type member struct {
	name string
	value
}

// A value is JSON whose string content is decoded once.
type value struct {
	strictjson.Value
	text string
}

func valueOf(v strictjson.Value) value { return value{v, v.Text()} }

// ParseArguments reads a JSON object. Empty data and null mean no input. It
// refuses what parsers read differently, such as duplicate names.
func ParseArguments(data []byte) (Arguments, error) {
	if len(data) == 0 {
		return Arguments{}, nil
	}
	object, err := strictjson.Parse(data)
	if err != nil {
		return Arguments{}, fmt.Errorf("%w: arguments: %w", ErrInvalidRequest, err)
	}
	return argumentsOf(object)
}

func argumentsOf(object strictjson.Value) (Arguments, error) {
	if object.Kind() == strictjson.Null {
		return Arguments{}, nil
	}
	if object.Kind() != strictjson.Object {
		return Arguments{}, fmt.Errorf("%w: arguments: want an object, got %s", ErrInvalidRequest, strictjson.Describe(object.Kind()))
	}
	const usual = 4
	members := make([]member, 0, usual)
	for name, v := range object.Members() {
		members = append(members, member{name, valueOf(v)})
	}
	return Arguments{object, members}, nil
}

// IsZero reports whether there is no input, which is not the same as {}.
func (a Arguments) IsZero() bool { return a.object.Kind() == strictjson.Absent }

// JSON returns the arguments as they were written, or nil if there are none.
func (a Arguments) JSON() jsontext.Value {
	if a.IsZero() {
		return nil
	}
	return jsontext.Value(a.object.Raw())
}

// MarshalJSON writes the arguments as they were written, or null.
func (a Arguments) MarshalJSON() ([]byte, error) {
	if a.IsZero() {
		return []byte("null"), nil
	}
	return a.JSON(), nil
}

// UnmarshalJSON is ParseArguments.
func (a *Arguments) UnmarshalJSON(data []byte) (err error) {
	*a, err = ParseArguments(data)
	return err
}

func (a Arguments) find(name string) *member {
	for i := range a.members {
		if a.members[i].name == name {
			return &a.members[i]
		}
	}
	return nil
}

func (a Arguments) get(name string) value {
	if m := a.find(name); m != nil {
		return m.value
	}
	return value{}
}
