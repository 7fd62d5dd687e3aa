package evaluate

import (
	"encoding/json/jsontext"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ambit/ambit/internal/strictjson"
)

// fields is the members of an object, split once. A null counts as absent.
type fields []field

type field struct {
	name  string
	value strictjson.Value
}

func fieldsOf(object strictjson.Value) fields {
	f := make(fields, 0, 8)
	for name, value := range object.Members() {
		if value.Kind() != strictjson.Null {
			f = append(f, field{name, value})
		}
	}
	return f
}

// get returns the first of the named members that is present.
func (f fields) get(names ...string) strictjson.Value {
	for _, name := range names {
		for i := range f {
			if f[i].name == name {
				return f[i].value
			}
		}
	}
	return strictjson.Value{}
}

func (f fields) has(names ...string) bool    { return f.get(names...).Kind() != strictjson.Absent }
func (f fields) text(names ...string) string { return f.get(names...).Text() }
func (f fields) is(names ...string) bool     { return f.get(names...).Kind() == strictjson.True }
func (f fields) in(names ...string) fields   { return fieldsOf(f.get(names...)) }

func firstItem(list strictjson.Value) strictjson.Value {
	for item := range list.Items() {
		return item
	}
	return strictjson.Value{}
}

// unwrapped is the list or object that a string holds as JSON, or else the value itself.
func unwrapped(value strictjson.Value) strictjson.Value {
	if value.Kind() != strictjson.String {
		return value
	}
	text := strings.TrimSpace(value.Text())
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return value
	}
	inner, err := strictjson.Parse([]byte(text))
	if err != nil {
		return value
	}
	return inner
}

// argumentsOf is a value in the form of Step.Input.
func argumentsOf(value strictjson.Value) jsontext.Value {
	switch inner := unwrapped(value); {
	case inner.Kind() == strictjson.Absent || inner.Kind() == strictjson.Null:
		return nil
	case inner.Kind() == strictjson.Object:
		return jsontext.Value(inner.Raw())
	case inner.Raw() == `""`:
		return jsontext.Value(`{}`)
	}
	return jsontext.Value(`{"raw":` + value.Raw() + `}`)
}

// timeOf reads RFC 3339, in UTC if it has no zone, or a count since 1970 in
// whichever unit gives a date of our era. It is zero for anything else.
func timeOf(value strictjson.Value) time.Time {
	text := value.Text()
	if text == "" {
		return time.Time{}
	}
	if strings.Contains(text, ":") {
		text = strings.Replace(text, " ", "T", 1)
		at, err := time.Parse(time.RFC3339Nano, text)
		if err != nil {
			at, _ = time.Parse(time.RFC3339Nano, text+"Z")
		}
		return at
	}
	count, err := strconv.ParseFloat(text, 64)
	if err != nil || !(count >= 1 && count < math.MaxInt64) {
		return time.Time{}
	}
	if nanoseconds, err := strconv.ParseInt(text, 10, 64); err == nil && count >= 1e17 {
		return time.Unix(0, nanoseconds).UTC()
	}
	for count < 5e15 {
		count *= 1000
	}
	return time.Unix(0, int64(count)).UTC()
}
