package secrets

import "strings"

// class is a set of bytes.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	hexLetter
	dash
	underscore
	dot
	slash
	plusOrEquals
	dollar
	blank
	quote
	tilde
	bare // may be part of a value that has no quotes

	letter       = lower | upper
	alphanumeric = letter | digit
	hex          = digit | hexLetter
	urlSafe      = alphanumeric | dash | underscore
	base64       = alphanumeric | slash | plusOrEquals
	credential   = urlSafe | base64 | dot | tilde
	nameByte     = urlSafe | dot
)

var classes = func() (table [256]class) {
	for c := '!'; c <= 0xff; c++ {
		table[c] = bare
	}
	for _, c := range "\"'`\\<" {
		table[c] = 0
	}
	for i, members := range [...]string{
		"abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789", "abcdefABCDEF",
		"-", "_", ".", "/", "+=", "$", " \t", "\"'`", "~",
	} {
		for _, c := range members {
			table[c] |= 1 << i
		}
	}
	return table
}()

// at reports whether text has a byte of the class at i, which may be out of range.
func (c class) at(text string, i int) bool {
	return uint(i) < uint(len(text)) && classes[text[i]]&c != 0
}

// span returns the end of the run of at most limit bytes that starts at from.
func (c class) span(text string, from, limit int) int {
	for end := min(len(text), from+limit); from < end && classes[text[from]]&c != 0; {
		from++
	}
	return from
}

// spanBack returns the start of the run of at most limit bytes that ends at to.
func (c class) spanBack(text string, to, limit int) int {
	for start := max(0, to-limit); to > start && classes[text[to-1]]&c != 0; {
		to--
	}
	return to
}

// startsWord reports whether a word starts at i. The letters and digits that end
// an escape (\n, \u000a, %20, a terminal's colour) are no part of it.
func startsWord(text string, i int) bool {
	if !alphanumeric.at(text, i-1) {
		return true
	}
	has := func(back int, s string) bool { return i >= back && strings.HasPrefix(text[i-back:], s) }
	if has(2, `\`) || has(3, "%") || has(4, `\x`) || has(6, `\u`) {
		return true
	}
	code := digit.spanBack(text, i-1, 3)
	return text[i-1] == 'm' && code > 0 && (text[code-1] == '[' || text[code-1] == ';')
}
