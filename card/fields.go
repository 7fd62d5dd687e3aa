package card

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"

	"github.com/ambit/ambit/internal/strictjson"
)

// Fields is a JSON object that conditions can read, such as an action's
// parameters. It is immutable and keeps the text of numbers. The zero value is empty.
type Fields struct {
	object  strictjson.Value
	members []member // so that each condition need not scan the text again
}

type member struct {
	name  string
	value strictjson.Value
}

// ParseFields reads a JSON object. Null and no data are empty.
func ParseFields(data []byte) (Fields, error) {
	if len(data) == 0 {
		return Fields{}, nil
	}
	value, err := strictjson.Parse(data)
	if err == nil && given(value) && value.Kind() != strictjson.Object {
		err = fmt.Errorf("want an object, got %s", strictjson.Describe(value.Kind()))
	}
	return FieldsAt(value), err
}

// FieldsOf encodes a struct or a map.
func FieldsOf(v any) (Fields, error) {
	data, err := json.Marshal(v, json.Deterministic(true))
	if err != nil {
		return Fields{}, err
	}
	return ParseFields(data)
}

// FieldsAt is for Ambit's own readers, which have validated the JSON already.
func FieldsAt(object strictjson.Value) Fields {
	if object.Kind() != strictjson.Object {
		return Fields{}
	}
	members := make([]member, 0, 4)
	for name, value := range object.Members() {
		members = append(members, member{name, value})
	}
	return Fields{object, members}
}

func (f *Fields) get(name string) strictjson.Value {
	for i := range f.members {
		if f.members[i].name == name {
			return f.members[i].value
		}
	}
	return strictjson.Value{}
}

// Text is the content of the string at a path of member names, the JSON of any
// other value there, or "" if there is none.
func (f Fields) Text(path ...string) string {
	value := f.object
	for _, name := range path {
		value = value.Get(name)
	}
	if !given(value) {
		return ""
	}
	return value.Text()
}

// JSON is the object as written, or nil for the zero value.
func (f Fields) JSON() jsontext.Value {
	if f.IsZero() {
		return nil
	}
	return jsontext.Value(f.object.Raw())
}

// IsZero reports whether there is no object.
func (f Fields) IsZero() bool { return f.object.Kind() == strictjson.Absent }

// MarshalJSON writes the object.
func (f Fields) MarshalJSON() ([]byte, error) {
	if f.IsZero() {
		return []byte("{}"), nil
	}
	return f.JSON(), nil
}

// UnmarshalJSON is ParseFields.
func (f *Fields) UnmarshalJSON(data []byte) (err error) {
	*f, err = ParseFields(data)
	return err
}
