package hook

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"slices"

	"github.com/ambit/ambit/internal/strictjson"
)

// An object is a JSON object that keeps its members' order and spelling through an edit.
type object []member

type member struct {
	name  string
	value jsontext.Value
}

// parseObject takes an absent value for an empty object.
func parseObject(data jsontext.Value) (o object, err error) {
	if data == nil {
		return nil, nil
	}
	value, err := strictjson.Parse(data)
	if err != nil {
		return nil, err
	}
	if data.Kind() != '{' {
		return nil, errors.New("want an object")
	}
	for name, inner := range value.Members() {
		o = append(o, member{name, jsontext.Value(inner.Raw())})
	}
	return o, nil
}

// parseList takes an absent value for an empty list.
func parseList(data jsontext.Value) (items []jsontext.Value, err error) {
	if data == nil {
		return nil, nil
	}
	if data.Kind() != '[' {
		return nil, errors.New("want a list")
	}
	err = json.Unmarshal(data, &items)
	return items, err
}

func (o object) index(name string) int {
	return slices.IndexFunc(o, func(m member) bool { return m.name == name })
}

func (o object) get(name string) jsontext.Value {
	if i := o.index(name); i >= 0 {
		return o[i].value
	}
	return nil
}

// text is empty unless the member is a string.
func (o object) text(name string) string {
	text, _ := jsontext.AppendUnquote(nil, o.get(name))
	return string(text)
}

// with sets a member or, given nil, removes it.
func (o object) with(name string, value jsontext.Value) object {
	o = slices.Clone(o)
	if i := o.index(name); i >= 0 {
		o[i].value = value
	} else {
		o = append(o, member{name, value})
	}
	return slices.DeleteFunc(o, func(m member) bool { return m.value == nil })
}

// encode returns nil for an object with no members.
func (o object) encode() jsontext.Value {
	var members []jsontext.Value
	for _, m := range o {
		name, _ := jsontext.AppendQuote(nil, m.name) // it was read as valid UTF-8
		members = append(members, slices.Concat(name, []byte(":"), m.value))
	}
	return enclose("{", members, "}")
}

// encodeList returns nil for a list with no items.
func encodeList(items []jsontext.Value) jsontext.Value { return enclose("[", items, "]") }

func enclose(opening string, parts []jsontext.Value, closing string) jsontext.Value {
	if len(parts) == 0 {
		return nil
	}
	var text []byte
	for _, part := range parts {
		text = append(append(text, part...), ',')
	}
	return slices.Concat([]byte(opening), bytes.TrimSuffix(text, []byte(",")), []byte(closing))
}
