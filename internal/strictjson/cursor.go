package strictjson

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// Cursor validates and decodes a document in one pass, for readers too hot for
// reflection. It accepts exactly what Validate accepts. Each method consumes one
// value, and reads null as the zero value. After a fault, all do nothing.
type Cursor struct {
	text     string
	at       int // the start of the next token
	depth    int
	fault    error
	faultsAt int
}

var errSyntax = errors.New("not JSON")

// Start begins to read a copy of data. Strings that are read share that copy.
func (c *Cursor) Start(data []byte) {
	if *c = (Cursor{}); len(data) > MaxSize {
		c.fail(0, ErrTooLarge)
		return
	}
	c.text = string(data)
	c.advance(0)
}

// Source is the whole document.
func (c *Cursor) Source() string { return c.text }

// End reports the first fault, with its place, once the top value has been read.
func (c *Cursor) End() error {
	switch {
	case c.fault == nil && c.at == len(c.text):
		return nil
	case errors.Is(c.fault, ErrTooLarge):
		return c.fault
	}
	data := []byte(c.text)
	if err := Validate(data); err != nil {
		return err
	}
	located := ErrorAt(data, c.faultsAt, c.fault)
	located.Pointer = pointerAt(data, c.faultsAt)
	return located
}

// Kind is the kind of the next value.
func (c *Cursor) Kind() jsontext.Kind { return Value{raw: c.text[c.at:]}.Kind() }

// Object calls member at the value of each member, and skips those it leaves
// unread. It reports whether there was an object.
func (c *Cursor) Object(member func(name string)) bool {
	if !c.open(Object) {
		return false
	}
	var few [12]string
	var many map[string]struct{}
	for n := 0; c.more('}', n); n++ {
		if c.peek() != '"' {
			c.fail(c.at, errSyntax)
			break
		}
		name := c.quoted()
		if _, repeated := many[name]; repeated || slices.Contains(few[:min(n, len(few))], name) || c.peek() != ':' {
			c.fail(c.at, errSyntax)
			break
		}
		switch {
		case n < len(few):
			few[n] = name
		case many == nil:
			many = map[string]struct{}{name: {}}
		default:
			many[name] = struct{}{}
		}
		c.advance(c.at + 1)
		start := c.at
		if member(name); c.at == start {
			c.skip()
		}
	}
	return true
}

// List calls item at each item, and skips those it leaves unread. It reports
// whether there was a list.
func (c *Cursor) List(item func()) bool {
	if !c.open(Array) {
		return false
	}
	for n := 0; c.more(']', n); n++ {
		start := c.at
		if item(); c.at == start {
			c.skip()
		}
	}
	return true
}

// Text reads a string.
func (c *Cursor) Text() string {
	if c.peek() != '"' {
		c.null(String)
		return ""
	}
	return c.quoted()
}

// Bool reads true or false.
func (c *Cursor) Bool() bool {
	switch c.peek() {
	case 't':
		c.literal("true")
		return true
	case 'f':
		c.literal("false")
	default:
		c.null(True)
	}
	return false
}

// Float reads a number, and reports whether there was one.
func (c *Cursor) Float() (float64, bool) {
	if c.Kind() != Number {
		c.null(Number)
		return 0, false
	}
	start := c.at
	number, err := strconv.ParseFloat(c.number(), 64)
	if err != nil {
		c.fail(start, strconv.ErrRange)
	}
	return number, true
}

// Value reads a value of any kind.
func (c *Cursor) Value() Value {
	start := c.at
	c.skip()
	return c.Since(start)
}

// Offset is where the next value starts.
func (c *Cursor) Offset() int { return c.at }

// Since is the value that has been read since Offset was start.
func (c *Cursor) Since(start int) Value {
	if c.fault != nil {
		return Value{}
	}
	end := c.at
	for c.text[end-1] <= ' ' {
		end--
	}
	return Value{c.text[start:end], start}
}

// Refuse blames the value that starts at an offset, unless there is a fault already.
func (c *Cursor) Refuse(offset int, err error) { c.fail(offset, err) }

func (c *Cursor) fail(offset int, err error) {
	if c.fault == nil {
		c.fault, c.faultsAt = err, offset
	}
	c.at = len(c.text)
}

func (c *Cursor) null(wanted jsontext.Kind) {
	if c.peek() == 'n' {
		c.literal("null")
	} else if c.fault == nil {
		c.fail(c.at, fmt.Errorf("want %s, got %s", Describe(wanted), Describe(c.Kind())))
	}
}

func (c *Cursor) open(kind jsontext.Kind) bool {
	if c.peek() != byte(kind) {
		c.null(kind)
		return false
	}
	if c.depth++; c.depth > MaxDepth {
		c.fail(c.at, ErrTooDeep)
		return false
	}
	c.advance(c.at + 1)
	return true
}

// more moves to the next element of a list or object, or past its end.
func (c *Cursor) more(closer byte, read int) bool {
	switch next := c.peek(); {
	case next == closer:
		c.depth--
		c.advance(c.at + 1)
		return false
	case read == 0:
		return true
	case next == ',':
		c.advance(c.at + 1)
		return true
	}
	c.fail(c.at, errSyntax)
	return false
}

// pointerAt names the value that starts at an offset of valid JSON.
func pointerAt(data []byte, offset int) jsontext.Pointer {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	for decoder.InputOffset() <= int64(offset) {
		if _, err := decoder.ReadToken(); err != nil {
			break
		}
	}
	return decoder.StackPointer()
}

// ErrorAtMember places err at the member of valid JSON that pointer names or, if
// that is missing, at the nearest one around it.
func ErrorAtMember(data []byte, pointer jsontext.Pointer, err error) *Error {
	value, _ := Parse(data)
	for token := range pointer.Tokens() {
		next, index := value.Get(token), 0
		for item := range value.Items() {
			if strconv.Itoa(index) == token {
				next = item
			}
			index++
		}
		if next.Kind() == Absent {
			break
		}
		value = next
	}
	located := ErrorAt(data, value.Offset(), err)
	located.Pointer = pointer
	return located
}
