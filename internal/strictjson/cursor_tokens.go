package strictjson

import (
	"encoding/json/jsontext"
	"math/bits"
	"strings"
)

func (c *Cursor) peek() byte {
	if c.at < len(c.text) {
		return c.text[c.at]
	}
	return 0
}

// advance moves to the first token at or after i.
func (c *Cursor) advance(i int) {
	const spaces = 1<<' ' | 1<<'\n' | 1<<'\r' | 1<<'\t'
	for i < len(c.text) && c.text[i] <= ' ' && uint64(spaces)>>c.text[i]&1 != 0 {
		i++
	}
	c.at = i
}

func (c *Cursor) skip() {
	switch c.Kind() {
	case String:
		c.quoted()
	case Number:
		c.number()
	case Object:
		c.Object(func(string) {})
	case Array:
		c.List(func() {})
	case True, False:
		c.Bool()
	default:
		c.literal("null")
	}
}

func (c *Cursor) literal(word string) {
	if !strings.HasPrefix(c.text[c.at:], word) {
		c.fail(c.at, errSyntax)
		return
	}
	c.advance(c.at + len(word))
}

// quoted reads a string. Anything but plain ASCII is left to jsontext to judge.
func (c *Cursor) quoted() string {
	start := c.at
	if end := endOfPlainText(c.text, start+1); end < len(c.text) && c.text[end] == '"' {
		c.advance(end + 1)
		return c.text[start+1 : end]
	}
	end := EndOfString(c.text, start)
	text, err := jsontext.AppendUnquote(make([]byte, 0, end-start), c.text[start:end])
	if err != nil {
		c.fail(start, errSyntax)
		return ""
	}
	c.advance(end)
	return view(text)
}

// endOfPlainText finds the next quote, backslash, control or non-ASCII byte,
// looking at eight bytes at a time.
func endOfPlainText(text string, i int) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		b := text[i : i+8]
		word := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		if found := (word | (word - ' '*ones) | (word ^ '"'*ones - ones) | (word ^ '\\'*ones - ones)) & highBits; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] < 0x80 && text[i] != '"' && text[i] != '\\' {
		i++
	}
	return i
}

func (c *Cursor) number() string {
	start := c.at
	c.accept('-', '-')
	valid := c.accept('0', '0') || c.digits()
	if valid && c.accept('.', '.') {
		valid = c.digits()
	}
	if valid && c.accept('e', 'E') {
		c.accept('+', '-')
		valid = c.digits()
	}
	if !valid {
		c.fail(start, errSyntax)
		return ""
	}
	number := c.text[start:c.at]
	c.advance(c.at)
	return number
}

func (c *Cursor) accept(one, other byte) bool {
	next := c.peek()
	if next != one && next != other {
		return false
	}
	c.at++
	return true
}

func (c *Cursor) digits() bool {
	start := c.at
	for c.peek()-'0' <= 9 {
		c.at++
	}
	return c.at > start
}
