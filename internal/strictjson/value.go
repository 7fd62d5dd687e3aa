package strictjson

import (
	"encoding/json/jsontext"
	"iter"
	"strings"
	"unsafe"
)

// The kinds of a Value. Absent is the kind of the zero Value.
const (
	Absent jsontext.Kind = 0
	Null   jsontext.Kind = 'n'
	False  jsontext.Kind = 'f'
	True   jsontext.Kind = 't'
	String jsontext.Kind = '"'
	Number jsontext.Kind = '0'
	Array  jsontext.Kind = '['
	Object jsontext.Kind = '{'
)

// Value is a read-only view of validated JSON. It keeps the text of numbers and
// the place of every value, and builds no tree: each walk scans the text again,
// so take what you need from an object in one pass over Members.
type Value struct {
	raw    string
	offset int
}

// Parse validates data and returns a view of a copy of it.
func Parse(data []byte) (Value, error) {
	if err := Validate(data); err != nil {
		return Value{}, err
	}
	text := string(data)
	start := skipSeparators(text, 0)
	return Value{strings.TrimRight(text[start:], " \t\r\n"), start}, nil
}

// Kind is one of the kinds above.
func (v Value) Kind() jsontext.Kind {
	if v.raw == "" {
		return Absent
	}
	if c := v.raw[0]; c != '-' && (c < '0' || c > '9') {
		return jsontext.Kind(c)
	}
	return Number
}

// Raw is the value's JSON, as written.
func (v Value) Raw() string { return v.raw }

// Offset is where the value starts in the parsed document; see ErrorAt.
func (v Value) Offset() int { return v.offset }

// Text is the content of a string, and the JSON of any other value.
func (v Value) Text() string {
	if v.Kind() != String {
		return v.raw
	}
	return unquote(v.raw)
}

// Members yields an object's members in order, and nothing for other kinds.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.Kind() != Object {
			return
		}
		for i := skipSeparators(v.raw, 1); v.raw[i] != '}'; {
			nameEnd := EndOfString(v.raw, i)
			value, next := v.childAt(skipSeparators(v.raw, nameEnd))
			if !yield(unquote(v.raw[i:nameEnd]), value) {
				return
			}
			i = next
		}
	}
}

// Items yields a list's items in order, and nothing for other kinds.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() != Array {
			return
		}
		for i := skipSeparators(v.raw, 1); v.raw[i] != ']'; {
			item, next := v.childAt(i)
			if !yield(item) {
				return
			}
			i = next
		}
	}
}

// Get returns an object's member, or the zero Value.
func (v Value) Get(name string) Value {
	for candidate, value := range v.Members() {
		if candidate == name {
			return value
		}
	}
	return Value{}
}

// childAt returns the value that starts at i, and where the next one starts.
func (v Value) childAt(i int) (Value, int) {
	end := endOfValue(v.raw, i)
	return Value{v.raw[i:end], v.offset + i}, skipSeparators(v.raw, end)
}

func unquote(quoted string) string {
	if strings.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted) // validated by Parse
	return view(text)
}

func skipSeparators(text string, i int) int {
	for text[i] <= ' ' || text[i] == ',' || text[i] == ':' {
		i++
	}
	return i
}

// EndOfString returns the offset after the string that opens at i.
func EndOfString(text string, i int) int {
	for {
		n := strings.IndexByte(text[i+1:], '"')
		if n < 0 {
			return len(text)
		}
		i += n + 1
		backslashes := 0
		for text[i-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i + 1
		}
	}
}

func endOfValue(text string, i int) int {
	switch text[i] {
	case '"':
		return EndOfString(text, i)
	case '[', '{':
		for depth := 0; ; i++ {
			switch text[i] {
			case '"':
				i = EndOfString(text, i) - 1
			case '[', '{':
				depth++
			case ']', '}':
				if depth--; depth == 0 {
					return i + 1
				}
			}
		}
	default:
		for i < len(text) && text[i] > ' ' && text[i] != ',' && text[i] != ']' && text[i] != '}' {
			i++
		}
		return i
	}
}

// view reads data as a string without copying. Nothing may change data while
// the string is in use.
func view(data []byte) string {
	return unsafe.String(unsafe.SliceData(data), len(data))
}
